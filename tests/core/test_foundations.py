import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import InputError, Ragged
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.io.files import check_writable, replacing


@given(st.lists(st.lists(st.integers(0, 9), max_size=3), max_size=6), st.slices(7))
def test_ragged_rows_act_like_a_list_of_lists(rows, part):
    ragged = Ragged.from_rows(rows, np.int32)
    assert ragged.tolist() == [row.tolist() for row in ragged] == rows
    assert [ragged[i].tolist() for i in range(-len(rows), 0)] == rows
    assert Ragged.concatenate([ragged[part], ragged]).tolist() == rows[part] + rows


def test_a_lone_surrogate_is_located():
    with pytest.raises(InputError, match="surrogate at character 1"):
        Strings.encode(["a\ud800b"])


@pytest.mark.parametrize("threads", [1, 3])
def test_shards_come_back_in_order_and_are_read_lazily(threads):
    shards = iter(range(1000))
    results = map_shards(lambda n: n * n, shards, threads)
    assert [next(results) for _ in range(5)] == [0, 1, 4, 9, 16]
    assert next(shards) < 20


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as temporary:
        temporary.write_text(f"new {1 / 0}")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_replacing_keeps_a_file_private(tmp_path):
    path = tmp_path / "model"
    path.touch(0o600)
    with replacing(path) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "is a folder"), ("no/model", "no folder"), ("text", "also an input")]
)
def test_a_bad_output_is_refused(tmp_path, name, cause):
    (tmp_path / "text").touch()
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name, [tmp_path / "text"])


@pytest.mark.parametrize("errors", ["replace", "surrogateescape"])
@pytest.mark.parametrize("lowest", [0, 1])
def test_many_strings_decode_as_each_would_alone(errors, lowest):
    generator = np.random.default_rng(0)
    items = [bytes(generator.integers(lowest, 256, n % 5, np.uint8)) for n in range(2000)]
    strings = Strings.from_bytes(items)
    expected = [item.decode(errors=errors) for item in items]
    assert strings.decode(errors) == expected
    assert Strings(strings.data, strings.offsets[7:]).decode(errors) == expected[7:]
