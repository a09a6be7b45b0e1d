import json
import sys

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from firth import InputError, Ragged
from firth.core.strings import Strings
from firth.io import storage

ARRAYS = {
    "bytes": np.arange(3, dtype=np.uint8),
    "half": np.ones((3, 1), np.float16),
    "matrix": np.arange(12, dtype=np.float32).reshape(3, 4).T,
    "none": np.zeros((0, 5), np.int32),
    "scalar": np.array(7, np.int64),
    "flags": np.array([True, False]),
}


@pytest.fixture
def path(tmp_path):
    storage.save(tmp_path / "thing", "index", 2, ARRAYS, {"b": np.float32(0.5), "a": ["é"]})
    return tmp_path / "thing"


def assert_same(arrays):
    assert arrays.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


@pytest.mark.parametrize("name", ["thing", "thing.gz"])
def test_round_trip_gives_aligned_read_only_arrays(tmp_path, name):
    storage.save(tmp_path / name, "index", 2, ARRAYS, {"rate": np.float32(0.5)})
    stored = storage.load(tmp_path / name, "index", 3)
    assert_same(stored.arrays)
    assert (stored.version, stored.field("rate", float)) == (2, 0.5)
    assert all(a.flags.aligned and not a.flags.writeable for a in stored.arrays.values())


def test_safetensors_reads_ours_and_we_read_its(path):
    assert_same(safetensors.numpy.load_file(path))
    description = json.dumps({"kind": "index", "version": 1, "metadata": {}})
    arrays = {name: array.copy() for name, array in ARRAYS.items()}
    safetensors.numpy.save_file(arrays, path, {"firth": description})
    assert_same(storage.load(path, "index", 1).arrays)


def test_equal_content_gives_equal_bytes(path, tmp_path):
    reordered = dict(reversed(ARRAYS.items()))
    storage.save(tmp_path / "other", "index", 2, reordered, {"a": ["é"], "b": 0.5})
    assert (tmp_path / "other").read_bytes() == path.read_bytes()


def test_other_files_are_refused_by_name(path):
    with pytest.raises(InputError, match=r"version 2 of the index format.*upgrade"):
        storage.load(path, "index", 1)
    with pytest.raises(InputError, match="'index' file, not a 'vectors' file"):
        storage.load(path, "vectors", 9)
    safetensors.numpy.save_file({"weight": np.ones(2)}, path)
    with pytest.raises(InputError, match="safetensors file, but not a firth index"):
        storage.load(path, "index", 2)


def test_every_cut_is_noticed(path):
    content = path.read_bytes()
    for size in range(len(content)):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match="cut off" if size > 8 else "not a firth"):
            storage.load(path, "index", 2)


@given(st.integers(0, 500), st.sampled_from(b'09-."[{,\xffe'))
def test_a_damaged_header_gives_no_other_exception(tmp_path_factory, position, byte):
    path = tmp_path_factory.mktemp("damaged") / "thing"
    storage.save(path, "index", 2, ARRAYS, {})
    content = bytearray(path.read_bytes())
    content[position] = byte
    path.write_bytes(content)
    try:
        assert len(storage.load(path, "index", 2).arrays) <= len(ARRAYS)
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not replace a mapped file")
def test_saving_over_the_mapped_file(path):
    old = storage.load(path, "index", 2)
    storage.save(path, "index", 2, {"matrix": old.arrays["matrix"][:1]}, {})
    assert_same(old.arrays)
    assert storage.load(path, "index", 2).arrays["matrix"].tolist() == [[0, 4, 8]]


def test_a_failed_save_keeps_the_old_file(path):
    with pytest.raises(InputError, match="not JSON"):
        storage.save(path, "index", 2, {}, {"set": {1}})
    assert_same(storage.load(path, "index", 2).arrays)


def test_accessors_validate(path):
    arrays = {
        **storage.string_arrays("words", Strings.encode(["a", "", "é"])),
        **storage.ragged_arrays("rows", Ragged.from_rows([[1, 2], [3]], np.int32)),
        "falling": np.array([0, 4, 3]),
    }
    storage.save(path, "index", 1, arrays, {"size": "3"})
    stored = storage.load(path, "index", 1)
    assert stored.strings("words", 3).decode() == ["a", "", "é"]
    assert stored.ragged("rows", np.int32).tolist() == [[1, 2], [3]]
    assert stored.indices("falling", np.int64, [3], 5).tolist() == [0, 4, 3]
    for read in [
        lambda: stored.strings("words", 2),
        lambda: stored.ragged("rows", np.int64),
        lambda: stored.array("absent", np.int64, [None]),
        lambda: stored.array("falling", np.int64, [None, None]),
        lambda: stored.indices("falling", np.int64, [3], 4),
        lambda: stored.offsets("falling", 3),
        lambda: stored.offsets("rows.offsets", 4),
        lambda: stored.field("size", int),
    ]:
        with pytest.raises(InputError, match="is damaged"):
            read()
