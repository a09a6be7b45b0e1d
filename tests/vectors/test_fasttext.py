"""fastText's files, with fastText itself as the oracle, and making vectors smaller."""

import gzip
import json
import struct
from dataclasses import replace
from pathlib import Path

import fasttext
import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

from firth import InputError, UnknownWordError, Vectors
from firth.vectors.measures import unit
from resources import language_identifier

UNSEEN = ["governmental", "Zürich", "日本語", "é🙂", "x", "</s>"]
LEE = datapath("lee_fasttext_new.bin")


@pytest.fixture(scope="module")
def lee():
    return Vectors.load(LEE)


def assert_same_vectors(vectors, path):
    model = fasttext.load_model(str(path))
    words = vectors.words[:300] + (UNSEEN if vectors.ngrams else [])
    # Some builds of fastText scale get_word_vector to length 1, so its rows give the length.
    theirs = np.array([model.get_word_vector(word) for word in words])
    np.testing.assert_allclose(unit(vectors[words]), unit(theirs), atol=1e-4)
    for word in words:
        rows = [model.get_input_vector(row) for row in model.get_subwords(word)[1]]
        np.testing.assert_allclose(vectors[word] * len(rows), np.sum(rows, 0), atol=1e-4)
    return model


@pytest.mark.parametrize(
    "name", ["lee_fasttext_new.bin", "crime-and-punishment.bin", "pang_lee_polarity_fasttext.bin"]
)
@pytest.mark.filterwarnings("ignore:.*not valid UTF-8")
def test_a_bin_file_gives_fasttexts_vectors(name):
    vectors = Vectors.load(datapath(name))
    words, counts = fasttext.load_model(datapath(name)).get_words(True, "surrogateescape")
    assert (vectors.words, vectors.counts.tolist()) == (words, counts.tolist())
    if "pang" in name:
        vectors = vectors.shrink(max_words=100)  # fastText cannot be asked for its Latin-1 words.
    assert_same_vectors(vectors, datapath(name))


def test_a_file_from_before_the_magic_number_does_too(tmp_path):
    vectors, exported = (Vectors.load(datapath(f"lee_fasttext.{end}")) for end in ("bin", "vec"))
    assert vectors.words == exported.words
    words = [word for word in vectors.words if word != "</s>"]
    np.testing.assert_allclose(vectors[words], exported[words], atol=1e-4)
    theirs = load_facebook_vectors(datapath("lee_fasttext.bin"))
    np.testing.assert_allclose(vectors[UNSEEN[:4]], theirs[UNSEEN[:4]], atol=1e-5)
    (tmp_path / "cut.bin").write_bytes(Path(datapath("lee_fasttext.bin")).read_bytes()[:-1])
    with pytest.raises(InputError, match="is cut off"):
        Vectors.load(tmp_path / "cut.bin")


def test_a_pruned_and_quantized_file_does_too(tmp_path):
    vectors = Vectors.load(language_identifier())
    vectors.save(tmp_path / "lid.firth")
    assert_same_vectors(Vectors.load(tmp_path / "lid.firth"), language_identifier())


def test_a_loaded_model_keeps_fasttexts_splitting(lee):
    assert lee.find("The") != lee.find("the")
    assert lee.rule.normalize(["A."]) == ["A."]


def test_limit_and_compression(lee, tmp_path):
    with open(LEE, "rb") as file:  # noqa: PTH123
        (tmp_path / "lee.gz").write_bytes(gzip.compress(file.read(), 1))
    few = Vectors.load(tmp_path / "lee.gz", limit=5)
    assert few.words == lee.words[:5]
    np.testing.assert_array_equal(few[few.words + UNSEEN[:2]], lee[few.words + UNSEEN[:2]])


@pytest.mark.parametrize("max_ngrams", [None, 100, 0])
def test_fasttext_and_gensim_load_what_we_write(lee, tmp_path, max_ngrams):
    vectors = lee.shrink(max_ngrams=max_ngrams, precision="int8")
    vectors.save(path := tmp_path / "out.bin", "fasttext")
    model = assert_same_vectors(vectors, path)
    assert model.words == vectors.words
    assert model.get_nearest_neighbors("police", 1)[0][1] == vectors.most_similar("police")[0][0]
    words = [word for word in vectors if word != "</s>"]  # gensim gives that one n-grams.
    np.testing.assert_allclose(load_facebook_vectors(path)[words], vectors[words], atol=1e-5)
    assert_same_vectors(Vectors.load(path), path)


def test_the_words_of_a_pruned_model_keep_their_lengths_in_a_bin_file(lee, tmp_path):
    ngrams = replace(lee.shrink(max_ngrams=50).ngrams, skip_missing=True)
    Vectors(lee.words, lee.matrix, ngrams=ngrams).save(tmp_path / "pruned.bin")
    assert np.allclose(Vectors.load(tmp_path / "pruned.bin").matrix, lee.matrix, atol=1e-5)


def test_bin_means_fasttext_only_for_vectors_with_ngrams(lee, tmp_path):
    lee.save(tmp_path / "a.bin")
    lee.shrink(max_ngrams=0).save(tmp_path / "b.bin")
    assert Vectors.load(tmp_path / "a.bin").ngrams is not None
    assert (tmp_path / "b.bin").read_bytes().startswith(b"%d 10\n" % len(lee))


def test_from_gensim_keeps_ngrams(lee):
    copy = Vectors.from_gensim(load_facebook_vectors(LEE))
    np.testing.assert_allclose(copy[UNSEEN[:4]], lee[UNSEEN[:4]], atol=1e-6)


def test_damaged_files_are_refused(tmp_path):
    whole, path = language_identifier().read_bytes(), tmp_path / "bad.ftz"
    for size in (4, 30, 80, 200, 100_000, 200_000, 700_000, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut off"):
            Vectors.load(path)
    for at, number in [
        (4, 13),
        (8, 0),
        (8, 17),
        (40, 1000),
        (48, 10**6),
        (64, -1),
        (68, 2**30),
        (84, 5),
    ]:
        path.write_bytes(whole[:at] + struct.pack("<i", number) + whole[at + 4 :])
        with pytest.raises(InputError, match=r"bad\.ftz (is a damaged|is cut off|has version 13)"):
            Vectors.load(path)


@pytest.mark.parametrize(("precision", "step"), [("float16", 2**-11), ("int8", 0.5 / 127)])
def test_narrow_numbers_are_within_half_a_step_at_any_scale(tmp_path, precision, step):
    matrix = np.random.default_rng(0).normal(size=(4, 50)) * [[1], [1e15], [1e-20], [0]]
    Vectors(list("abcd"), matrix).shrink(precision=precision).save(tmp_path / "small.firth")
    small = Vectors.load(tmp_path / "small.firth", limit=4)
    assert (small.precision, small.matrix.dtype) == (precision, np.float32)
    assert (np.abs(small.matrix - matrix).max(1) <= 1.001 * step * np.abs(matrix).max(1)).all()
    assert small.most_similar(matrix[1], 1)[0][0] == "b"


def test_pruning_keeps_the_first_words_and_the_ngrams_that_matter(lee):
    small = lee.shrink(max_words=100, max_ngrams=300)
    assert (small.words, len(small.ngrams)) == (lee.words[:100], 300)
    np.testing.assert_array_equal(small.matrix, lee.matrix[:100])
    full = lee.ngrams.vectors(lee.words)
    arbitrary = type(lee.ngrams)(3, 6, 1000, lee.ngrams.used[:300], lee.ngrams.matrix[:300])
    errors = [np.linalg.norm(part.vectors(lee.words) - full) for part in (small.ngrams, arbitrary)]
    assert errors[0] < 0.8 * errors[1]
    with pytest.raises(UnknownWordError):
        lee.shrink(max_ngrams=0)["governmental"]


def test_convert_reports_the_size_saved_and_the_error_made(firth_command, lee, tmp_path):
    options = "--precision", "int8", "--max-words", 500, "--max-ngrams", 400
    result = firth_command("convert", LEE, path := tmp_path / "small.firth", *options)
    assert "% less" in result.err
    assert "N-grams: 1,000 to 400." in result.err
    facts = json.loads(firth_command("convert", LEE, path, *options, "--json").out)
    assert facts["bytes"][1] == path.stat().st_size
    small = Vectors.load(path)
    cosines = [lee.similarity(word, small[word]) for word in small.words]
    kept, *others = facts["cosines"]
    assert kept["mean"] == pytest.approx(np.mean(cosines), abs=1e-6)
    assert kept["lowest"] == pytest.approx(min(cosines), abs=1e-6)
    assert [row["what"] for row in others] == ["dropped words", "unseen words"]
    assert "only firth's" in firth_command("convert", LEE, tmp_path / "a.txt", *options).err
