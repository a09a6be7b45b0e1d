"""A damaged file gives a one-line error or a usable model: no crash, hang or huge allocation."""

import json
import os
import random
import struct
import tracemalloc

import numpy as np
import pytest

import firth
from released_files import FOLDER, QUESTIONS, TEXTS

ROUNDS = int(os.environ.get("FIRTH_FUZZ_ROUNDS", 60))
MOST_BYTES = 200_000_000
NUMBERS = [0, 1, 2, -1, 127, 255, 65_536, 10**6, 2**31 - 1, -(2**31)]
VALUES = [*NUMBERS, 10**30, 0.5, float("inf"), float("nan"), None, True, "", "x", [], [[]], {}]
SCRAPS = [b"\n", b"\r", b" ", b"\0", b"\xff", b"-", b"e", b".", b"nan", b"1e99", b"9" * 12]


def damaged_bytes(content, draw):
    """Most damage is near the start, where sizes and settings stand."""
    at = draw.randrange(draw.choice([min(len(content), 100), len(content)]))
    number, scrap = struct.pack("<i", draw.choice(NUMBERS)), draw.choice(SCRAPS)
    start, end, new = draw.choice(
        [
            (at - at % 4, at - at % 4 + 4, number),
            (at, at + 4, number),
            (at, at + 1, draw.randbytes(1)),
            (at, at + draw.randrange(3), scrap),
            (at, draw.choice([at + 1, at + 8, len(content)]), b""),
        ]
    )
    return content[:start] + new + content[end:]


def places(tree):
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 3)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def damaged_parts(content, draw):
    """A file of firth's whose frame is still sound, with one value of an array or of JSON wrong."""
    end = 8 + int.from_bytes(content[:8], "little")
    header, data = json.loads(content[8:end]), bytearray(content[end:])
    description = json.loads(header.pop("__metadata__")["firth"])
    first, last = header[draw.choice(list(header))]["data_offsets"]
    if draw.random() < 0.4 and last - first >= 4:
        struct.pack_into("<i", data, draw.randrange(first, last - 3, 4), draw.choice(NUMBERS))
    else:
        parent, key = draw.choice(list(places(draw.choice([header, description, description]))))
        parent[key] = draw.choice(VALUES)
        if draw.random() < 0.1:
            del parent[key]
    text = json.dumps({"__metadata__": {"firth": json.dumps(description)}, **header}).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data


def assert_survives(content, damage, ask, path):
    draw, refused, failures = random.Random(0), 0, {}
    path.write_bytes(content)
    ask(path)  # Imports and compiling count for nothing.
    tracemalloc.start()
    try:
        for number in range(ROUNDS):
            copy = path.with_name(f"{path.stem}-{number}{path.suffix}")
            copy.write_bytes(damage(content, draw))
            tracemalloc.reset_peak()
            try:
                ask(copy)
            except firth.FirthError as error:
                refused += 1
                assert "\n" not in str(error)
            except Exception as error:
                failures[repr(error)] = copy
            assert tracemalloc.get_traced_memory()[1] < MOST_BYTES, copy
    finally:
        tracemalloc.stop()
    assert not failures
    assert refused > ROUNDS // 10


def ask_vectors(path):
    vectors = firth.Vectors.load(path)
    if len(vectors):
        vectors.most_similar(vectors.words[0])
        vectors.from_ngrams(["Foxlike"])
        vectors.shrink(precision="int8").save(path.with_name("again.firth"))


pytestmark = pytest.mark.filterwarnings("ignore::firth.FirthWarning", "ignore::RuntimeWarning")
STORED = sorted(path.name for path in (FOLDER / "0.1.0").glob("*.firth"))


@pytest.mark.parametrize("name", STORED)
def test_firths_own_files(name, tmp_path):
    kind = name.removesuffix(".firth").partition("-")[0]
    ask = ask_vectors if kind == "vectors" else QUESTIONS[kind]
    assert_survives((FOLDER / "0.1.0" / name).read_bytes(), damaged_parts, ask, tmp_path / name)


def test_topics(tmp_path):
    firth.LDA(2, 1).fit(TEXTS).save(path := tmp_path / "topics.firth")
    ask = lambda path: firth.LDA.load(path).transform(TEXTS)  # noqa: E731
    assert_survives(path.read_bytes(), damaged_parts, ask, path)


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove", "fasttext", "firth"])
def test_files_of_vectors(format, tmp_path):
    firth.Vectors.load(FOLDER / "0.1.0/vectors-ngrams.firth").save(path := tmp_path / "v", format)
    assert_survives(path.read_bytes(), damaged_bytes, ask_vectors, path)


def quantized(rows, dim, parts):
    """A classifier of one word and two labels, in fastText's .ftz format, pruned to `rows` rows."""
    settings = struct.pack("<14id", 793712314, 12, dim, 5, 5, 1, 5, 2, 3, 3, 10**6, 2, 3, 100, 1e-4)
    entries = [(b"fox", 0), (b"__label__a", 1), (b"__label__b", 1)]
    words = b"".join(word + struct.pack("<xqb", 5, kind) for word, kind in entries)
    kept = np.repeat(np.arange(rows - 1, dtype="<i4"), 2).tobytes()
    codes = struct.pack("<??2qi", True, True, rows, dim, rows * parts) + bytes(rows * parts)

    def quantizer(dim, parts):
        return struct.pack("<4i", dim, parts, *[dim // parts] * 2) + np.ones(256 * dim, "<f4").data

    inputs = codes + quantizer(dim, parts) + bytes(rows) + quantizer(1, 1)
    outputs = struct.pack("<?2q", False, 2, dim) + np.ones(2 * dim, "<f4").tobytes()
    return settings + struct.pack("<3i2q", 3, 1, 2, 15, rows - 1) + words + kept + inputs + outputs


@pytest.mark.parametrize("ask", [ask_vectors, QUESTIONS["classifier"]])
def test_quantized_fasttext(ask, tmp_path):
    def damage(content, draw):
        return damaged_bytes(content[:260], draw) + content[260:]  # The rest is centroids.

    assert_survives(quantized(4, 2, 2), damage, ask, tmp_path / "model.ftz")


def test_a_small_quantized_file_cannot_unpack_to_gigabytes(tmp_path):
    (tmp_path / "model.ftz").write_bytes(quantized(400_000, 4096, 1))
    with pytest.raises(firth.InputError, match="quantized codes"):
        firth.Vectors.load(tmp_path / "model.ftz")
