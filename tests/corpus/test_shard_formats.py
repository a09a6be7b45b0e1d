"""Shards for other frameworks, read as their own readers do."""

import json
import struct

import numpy as np
import pytest

from firth import InputError, Tokenizer
from firth.corpus import batches, shard_formats
from firth.corpus.shards import read_shards, write_shards

TEXTS = ["w1 w2 w3", "w4", " ", "w5 w6 w7 w8 w9 w1 w2", " ", "w3 w4", "w5 w6", "w7"]


def words(count):
    return Tokenizer.plain("words", [f"w{n}" for n in reversed(range(count))])


def indexed_dataset(index):
    content = index.read_bytes()
    magic, version, code, sequences, documents = struct.unpack_from("<9sQBQQ", content)
    assert (magic, version, documents) == (b"MMIDIDX\0\0", 1, sequences + 1)
    lengths = np.frombuffer(content, "<i4", sequences, 34)
    pointers = np.frombuffer(content, "<i8", sequences, 34 + 4 * sequences)
    assert np.frombuffer(content, "<i8", -1, 34 + 12 * sequences).tolist() == [*range(documents)]
    data, dtype = index.with_suffix(".bin").read_bytes(), {4: "<i4", 8: "<u2"}[code]
    rows = zip(lengths, pointers, strict=True)
    return code, [np.frombuffer(data, dtype, length, at).tolist() for length, at in rows]


@pytest.mark.parametrize(("size", "code"), [(10, 8), (65_510, 4)])
@pytest.mark.parametrize("block", [4, 1000])
def test_megatron_has_whole_documents(size, code, block, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_BYTES", block)
    monkeypatch.setattr(shard_formats, "_INDEX_ROWS", 2)
    tokenizer, texts = words(size), [" ", *TEXTS]
    rows = tokenizer.encode_batch(texts).tolist()
    write_shards(texts, tokenizer, tmp_path / "one", format="megatron")
    assert indexed_dataset(tmp_path / "one" / "tokens-00000.idx") == (code, rows)
    write_shards(texts, tokenizer, tmp_path / "many", format="megatron", shard_tokens=4)
    found = [indexed_dataset(index)[1] for index in sorted((tmp_path / "many").glob("*.idx"))]
    assert found == [rows[:4], rows[4:6], rows[6:8], rows[8:]]
    assert [row for part in read_shards(tmp_path / "many") for row in part.tolist()] == rows


@pytest.mark.parametrize(
    ("size", "start", "dtype"), [(10, [20240520, 1], "<u2"), (70_000, [20240801, 7], "<u4")]
)
def test_llmc_has_a_header_in_each_shard(size, start, dtype, tmp_path):
    tokenizer, found = words(size), []
    settings = {"format": "llm.c", "shard_tokens": 5, "end_token": "w0"}
    write_shards(TEXTS[:2], tokenizer, tmp_path, **settings)  # The next run extends its last shard.
    write_shards(TEXTS, tokenizer, tmp_path, **settings)
    for path in sorted(tmp_path.glob("*.bin")):
        ids = np.fromfile(path, dtype, offset=1024).tolist()
        assert np.fromfile(path, "<i4", 256).tolist() == [*start, len(ids), *[0] * 253]
        found += ids
    assert found == tokenizer.encode(" w0 ".join([*TEXTS, ""]))


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="format must be one of firth, megatron"):
        write_shards(TEXTS, words(10), tmp_path, format="nemo")
    with pytest.raises(InputError, match="to 2,147,483,647"):
        write_shards(TEXTS, words(10), tmp_path, format="llm.c", shard_tokens=2**31)
    manifest = write_shards(TEXTS, words(10), tmp_path, format="llm.c", shard_tokens=5)
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"shards": []}))
    with pytest.raises(InputError, match="do not add up"):
        next(read_shards(tmp_path))
