import bz2
import gzip
import lzma
import shutil
import tracemalloc
import warnings

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from firth import FirthWarning, InputError, Vectors
from firth.analysis.analyzer import DEFAULT_WORDS
from firth.vectors.formats import detect, projector, text, text_rows

FORMATS = ["firth", "word2vec", "word2vec-binary", "glove"]
SAMPLE = Vectors(
    ["the", "é", "中", "a\xa0b", "2020", *(f"w{i}" for i in range(295))],
    np.random.default_rng(0).normal(size=(300, 7)),
)


@pytest.fixture(params=[False, True], ids=["python", "kernel"])
def load(request, tmp_path, monkeypatch):
    """Load bytes as a file with a name that tells nothing, by each of the two text parsers."""
    monkeypatch.setattr(
        text, "parse_block", lambda *args, **_: text_rows.parse_block(*args[:2], request.param)
    )

    def load_bytes(content, **options):
        (tmp_path / "file").write_bytes(content)
        return Vectors.load(tmp_path / "file", **options)

    return load_bytes


def floats(*values):
    return np.float32(values).tobytes()


def as_dict(vectors):
    return dict(zip(vectors.words, vectors.matrix.tolist(), strict=True))


def saved(vectors, folder, format):
    vectors.save(folder / "saved", format)
    return (folder / "saved").read_bytes()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_format_and_compression_come_from_content(load, tmp_path, monkeypatch, format, compress):
    monkeypatch.setattr(detect, "BLOCK_BYTES", 1000)
    content = compress(saved(SAMPLE, tmp_path, format))
    assert as_dict(load(content)) == as_dict(load(content, limit=999)) == as_dict(SAMPLE)
    assert list(as_dict(load(content, limit=99)).items()) == list(as_dict(SAMPLE).items())[:99]


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\na 1 0\nb 0.5 -2\n",
        b"\xef\xbb\xbf2 2\r\na 1 0 \r\nb 0.5 -2 ",
        b"\xef\xbb\xbfa 1 0\r\nb .5 -2.\r\n\r\n",
        b"\n2 2 \n\na\t1\t0\n  \n  b   5e-1  -2E0\n",
        b"2 2\ra 1 0\rb 0.5 -2\r",
        b"a +1 0\rb 0.5 -2",
        b"2 2\na " + floats(1, 0) + b"b " + floats(0.5, -2),
        b"2 2\na " + floats(1, 0) + b"\nb " + floats(0.5, -2) + b"\n",
    ],
)
@pytest.mark.filterwarnings("error")
def test_files_as_they_are_really_saved(load, content):
    assert as_dict(load(content)) == {"a": [1, 0], "b": [0.5, -2]}


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
@pytest.mark.parametrize("word", ["new york", ".\xa0.\xa0.", ". . .", "route 66", "\x85", " ", ""])
def test_words_with_whitespace(load, header, word):
    content = header + f"{word} 1.0 0.0\na 1 2\nb 3 4\n".encode()
    assert as_dict(load(content)) == {word: [1, 0], "a": [1, 2], "b": [3, 4]}


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
@pytest.mark.parametrize("word", ["windows 3.1", "ieee 802.11"])
def test_a_phrase_may_end_in_a_short_decimal(load, header, word):
    content = header + f"a 1 2\n{word} 0.03125 -0.15625\nb 3 4\n".encode()
    assert as_dict(load(content))[word] == [0.03125, -0.15625]


@pytest.mark.parametrize("word", ["", " "])
@pytest.mark.parametrize("first", [0.3, np.frombuffer(b" \x01\x02\x3f", "<f4")[0]])
def test_blank_words_in_binary_files(load, word, first):
    vectors = load(b"2 3\n%b %bb %b" % (word.encode(), floats(first, 0.7, -0.1), floats(1, 2, 3)))
    assert vectors.words == [word, "b"]
    assert vectors.matrix.tobytes() == floats(first, 0.7, -0.1, 1, 2, 3)


@pytest.mark.parametrize("row", [b" 1 2\n", b" " + floats(1, 2)])
def test_a_word_cut_inside_a_character_stays_distinct(load, tmp_path, row):
    with pytest.warns(FirthWarning, match="not valid UTF-8"):
        vectors = load(b"2 2\ncaf\xc3" + row + b"caf" + row)
    assert vectors.words == ["caf\udcc3", "caf"]
    assert load(saved(vectors, tmp_path, "firth")).words == vectors.words
    assert b"caf\xc3 " in saved(vectors, tmp_path, "word2vec")


def test_the_first_of_repeated_words_wins(load):
    with pytest.warns(FirthWarning, match="repeated.*'a'") as caught:
        assert as_dict(load(b"4 1\na 1\na 2\nb 3\na 4\n")) == {"a": [1], "b": [3]}
    assert len(caught) == 1


def test_rows_past_the_count_are_kept(load):
    with warnings.catch_warnings(action="error"):
        assert load(b"1 1\na 1\n<unk> 2\n").words == ["a", "<unk>"]
    with pytest.warns(FirthWarning, match="past the 1 of its first line"):
        assert load(b"1 1\na 1\nb 2\n").words == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"2 3\nb 1 2 3\na 7\n", "line 3: expected a word and 3 numbers, but found 1"),
        (b"1 3\na 7\n", "line 2: expected"),
        (b"b 1 2 3\n\na 7\n", "line 3: expected"),
        (b"a 7\nb 1 2 3\nc 1 2 3\n", "line 1: expected"),
        (b"1 2\na 0.1 0.2 0.3\n", "line 2: .* found 3"),
        (b"1 2\na 0.312 0.12345678 0.2345678\n", "line 2: .* found 3"),
        (b"1 2\na 1 2 3\n", "line 2: .* found 3"),
        (b"1 2\na 0.123 x\n", "line 2: 'x' is not a number"),
        (b"1 2\na 0,1 0,2\n", "decimals with a point"),
        (b"1 2\na 1 nan\n", "line 2: 'nan' is not a finite"),
        (b"1 2\na 1 1e39\n", "line 2: '1e39' is not a finite"),
        (b"3 2\na 1 2\n", "cut off.* 3 words"),
        (b"2 2\na " + floats(1, 2) + b"b " + floats(1), "cut off"),
        (b"1 2\na " + floats(1, 2) + b"b " + floats(1, 2), "more than the 1 words"),
        (b"1 2\na " + floats(1, np.nan), "'a' holds NaN"),
        (b"1 99999999\n", "1 to 65,536 dimensions"),
        (b"0.1\t0.2\n0.3\t0.4\n", "no words"),
        (b"Once upon a time.\n", "not a file of word vectors"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        ("a 1 2".encode("utf-16"), "UTF-16"),
        (b"", "is empty"),
    ],
)
def test_bad_files_are_explained(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("packing", ["zip", "gztar"])
@pytest.mark.parametrize("format", ["firth", "word2vec", "word2vec-binary", "fasttext"])
def test_an_archive_of_one_file_is_that_file(packing, format, tmp_path):
    (folder := tmp_path / "download").mkdir()
    SAMPLE.save(folder / "first", format)
    archive = shutil.make_archive(tmp_path / "one", packing, folder)
    np.testing.assert_array_equal(Vectors.load(archive)[SAMPLE.words], SAMPLE.matrix)
    assert len(Vectors.load(archive, limit=3)) == 3
    SAMPLE.save(folder / "second", format)
    with pytest.raises(InputError, match="holds several files"):
        Vectors.load(shutil.make_archive(tmp_path / "two", packing, folder))


def test_line_numbers_count_across_blocks_and_a_limit_stops_short(load, tmp_path, monkeypatch):
    monkeypatch.setattr(detect, "BLOCK_BYTES", 1000)
    content = saved(SAMPLE, tmp_path, "word2vec").replace(b"\nw200 ", b"\nw200 1.523456 ")
    with pytest.raises(InputError, match="line 207:"):
        load(content)
    assert len(load(content, limit=205)) == 205


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("row", [b" 0.5" * 300 + b"\n", b" " + floats(0.5) * 300], ids=["t", "b"])
def test_a_cut_off_download_allocates_little(load, compress, row):
    load(b"a 1")  # Numba allocates as it starts.
    tracemalloc.start()
    with pytest.raises(InputError, match="cut off"):
        load(compress(b"3000000 300\na" + row + b"b" + row))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@given(
    st.lists(st.text(" \t\n\r\xa0\ufeff\udcc3\udca9\ud800\0a1.é", max_size=4), unique=True),
    st.sampled_from(FORMATS),
    st.data(),
)
@pytest.mark.filterwarnings("ignore::firth.FirthWarning")
def test_what_is_saved_reloads_equal_or_is_refused(tmp_path_factory, words, format, data):
    values = st.floats(-(2.0**100), 2.0**100, width=32)
    shape = len(words), data.draw(st.integers(1, 3))
    vectors = Vectors(words, data.draw(arrays(np.float32, shape, elements=values)))
    path = tmp_path_factory.mktemp("saved") / "file"
    try:
        vectors.save(path, format)
    except InputError as error:
        assert not words or any(repr(word) in str(error) for word in words)
        assert not path.exists()
        return
    loaded = Vectors.load(path)
    assert (loaded.words, loaded.dim) == (words, vectors.dim)
    assert loaded.matrix.tobytes() == vectors.matrix.tobytes()


def test_our_format_keeps_everything(tmp_path):
    info = {"method": "cbow", "losses": [0.5]}
    Vectors(["a b", "\n"], np.eye(2), counts=[9, 4], rule="default", info=info).save(tmp_path / "m")
    loaded = Vectors.load(tmp_path / "m")
    assert (loaded.words, loaded.counts.tolist()) == (["a b", "\n"], [9, 4])
    assert (loaded.rule, loaded.info) == (DEFAULT_WORDS, info)
    assert Vectors.load(tmp_path / "m", limit=1).counts.tolist() == [9]


def test_version_1_stays_readable(load):
    header = (
        rb'{"__metadata__":{"firth":"{\"kind\":\"vectors\",\"version\":1,\"metadata\":{\"info\":{},'
        rb'\"rule\":{\"kind\":\"pattern\",\"pattern\":\".\",\"lowercase\":true}}}"},'
        rb'"words.offsets":{"dtype":"I64","shape":[2],"data_offsets":[0,16]},'
        rb'"matrix":{"dtype":"F32","shape":[1,2],"data_offsets":[16,24]},'
        rb'"words.values":{"dtype":"U8","shape":[1],"data_offsets":[24,25]}}'
    ).ljust(504)
    content = np.int64(504).tobytes() + header + np.int64([0, 1]).tobytes() + floats(1, 2) + b"a"
    assert load(content)["A"].tolist() == [1, 2]


@pytest.mark.parametrize("name", ["v.txt", "v.vec.gz", "v.bin", "v.bin.bz2", "v.glove"])
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_gensim_loads_ours_and_we_load_its(tmp_path, name):
    path, binary, header = str(tmp_path / name), ".bin" in name, "glove" not in name
    SAMPLE.save(path)
    theirs = KeyedVectors.load_word2vec_format(path, binary=binary, no_header=not header)
    assert as_dict(Vectors.from_gensim(theirs)) == as_dict(SAMPLE)
    theirs.save_word2vec_format(path, binary=binary, write_header=header)
    assert as_dict(Vectors.load(path)) == as_dict(SAMPLE)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
    ],
)
def test_real_files_equal_gensims_reading(load, name, options):
    theirs = KeyedVectors.load_word2vec_format(datapath(name), **options)
    with open(datapath(name), "rb") as file:  # noqa: PTH123
        ours = load(file.read())
    assert ours.words == theirs.index_to_key
    assert ours.matrix.tobytes() == theirs.vectors.tobytes()


def test_a_pickle_is_never_opened_and_its_export_line_works(tmp_path, monkeypatch):
    import gensim

    monkeypatch.chdir(tmp_path)
    theirs = KeyedVectors(SAMPLE.dim)
    theirs.add_vectors(SAMPLE.words, SAMPLE.matrix)
    theirs.save("model.kv")
    with pytest.raises(InputError, match="pickle") as error:
        Vectors.load("model.kv")
    exec(str(error.value).partition("export it with: ")[2], {"gensim": gensim})
    assert as_dict(Vectors.load("vectors.bin")) == as_dict(SAMPLE)


def test_an_unknown_word_in_a_vec_file_points_to_the_bin():
    with pytest.raises(KeyError, match=r"n-grams.*\.bin"):
        Vectors.load(datapath("lee_fasttext.vec"))["unseenword"]


def test_nan_is_never_saved(tmp_path):
    with pytest.raises(InputError, match="'a' holds NaN"):
        Vectors(["a"], [[np.nan]]).save(tmp_path / "model")


def test_projector_rows_are_escaped(tmp_path):
    Vectors([" ", "a\tb", "a\\tb", ""], np.eye(4, 2)).save(tmp_path / "p.tsv")
    assert (tmp_path / "p.tsv").read_text() == "1.0\t0.0\n0.0\t1.0\n" + "0.0\t0.0\n" * 2
    assert (tmp_path / "p.metadata.tsv").read_text() == '\\x20\na\\tb\na\\\\tb\n""\n'


def test_projector_sampling_is_stated(tmp_path, monkeypatch):
    monkeypatch.setattr(projector, "MAX_POINTS", 2)
    with pytest.warns(FirthWarning, match="first 2 of 3 words"):
        Vectors(list("abc"), np.eye(3), counts=[7, 6, 5]).save(tmp_path / "p.tsv")
    assert (tmp_path / "p.metadata.tsv").read_text() == "word\tcount\na\t7\nb\t6\n"
    assert len((tmp_path / "p.tsv").read_text().splitlines()) == 2
