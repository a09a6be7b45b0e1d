import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import InputError, Ragged
from firth.core.files import check_output, replacing
from firth.core.strings import Strings
from firth.core.workers import map_shards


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
        check_output(tmp_path / name, [tmp_path / "text"])


def test_a_cached_kernel_runs_without_the_compiler():
    script = (
        "import sys, numpy; from firth.core.sampling import alias_table\n"
        "alias_table(numpy.ones(3)); print({'numba.np.linalg', 'scipy.linalg'} & set(sys.modules))"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)]
    assert outputs[1].strip() == b"set()"


def test_editing_a_part_recompiles_the_kernel_that_is_given_it(tmp_path):
    (tmp_path / "loop.py").write_text(
        "from firth.core.jit import kernel, polymorphic\n"
        "@polymorphic\ndef value(part): ...\n"
        "@kernel\ndef run(part): return value(part)\n"
    )
    part = (
        "import typing, loop\nfrom firth.core.jit import implements\n"
        "class Part(typing.NamedTuple): x: int\n"
        "@implements(loop.value, Part)\ndef _(part): return part.x + {}\n"
    )
    script = "import loop, part; print(loop.run(part.Part(1)), len(loop.run.stats.cache_hits))"
    outputs = []
    for step in (1, 1, 10):
        (tmp_path / "part.py").write_text(part.format(step))
        command = [sys.executable, "-B", "-c", script]
        outputs.append(subprocess.check_output(command, cwd=tmp_path, text=True).split())
    assert outputs == [["2", "0"], ["2", "1"], ["11", "0"]]


@pytest.mark.parametrize("errors", ["replace", "surrogateescape"])
@pytest.mark.parametrize("lowest", [0, 1])
def test_many_strings_decode_as_each_would_alone(errors, lowest):
    generator = np.random.default_rng(0)
    items = [bytes(generator.integers(lowest, 256, n % 5, np.uint8)) for n in range(2000)]
    strings = Strings.from_bytes(items)
    expected = [item.decode(errors=errors) for item in items]
    assert strings.decode(errors) == expected
    assert Strings(strings.data, strings.offsets[7:]).decode(errors) == expected[7:]
