import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import InputError, UnknownWordError, Vectors
from firth.vectors.ngrams import NGrams, ngram_buckets
from firth.vectors.precision import Narrow

WORDS = ["walking", "walked", "talking", "naïve"]


def slow_buckets(word, min_n, max_n, buckets):
    marked, found = f"<{word}>", []
    for start in range(len(marked) * (word != "</s>")):
        for n in range(min_n, min(max_n, len(marked) - start) + 1):
            if n > 1 or 0 < start < len(marked) - 1:
                state = 2166136261
                for byte in marked[start : start + n].encode():
                    state = (state ^ (byte - 256 * (byte > 127))) * 16777619 % 2**32
                found.append(state % buckets)
    return found


@pytest.fixture
def vectors():
    random = np.random.default_rng(0)
    used = np.unique(ngram_buckets(WORDS, 3, 5, 100_000).values)
    ngrams = NGrams(3, 5, 100_000, used, random.normal(size=(len(used), 64)))
    matrix = ngrams.composed(WORDS, random.normal(size=(4, 64)).astype(np.float32))
    return Vectors(WORDS, matrix, rule="default", ngrams=ngrams)


@given(st.lists(st.text() | st.just("</s>")), st.integers(1, 4), st.integers(0, 4))
def test_buckets_equal_a_slow_twin(words, min_n, more):
    found = ngram_buckets(words, min_n, min_n + more, 2_000_000)
    assert found.values.dtype == np.int32
    assert found.tolist() == [slow_buckets(word, min_n, min_n + more, 2_000_000) for word in words]


def test_bytes_are_hashed_with_their_sign():
    assert ngram_buckets(["é"], 1, 1, 2**31 - 1).tolist() == [[1023043777]]


def test_an_unseen_word_is_the_mean_of_its_ngrams_with_zeros_for_missing_ones(vectors):
    rows = dict(zip(vectors.ngrams.used.tolist(), vectors.ngrams.matrix, strict=True))
    buckets = slow_buckets("talked", 3, 5, 100_000)
    expected = np.mean([rows.get(bucket, np.zeros(64)) for bucket in buckets], axis=0)
    found = vectors[["walked", "Talked", 0]]
    np.testing.assert_allclose(found[1], expected, atol=1e-6)
    np.testing.assert_array_equal(found[[0, 2]], vectors.matrix[[1, 0]])
    assert "talked" not in vectors


@pytest.mark.parametrize("skip_missing", [False, True])
@given(st.text("ab/s<>é", max_size=6), st.integers(1, 4), st.integers(0, 3))
def test_one_word_gets_the_vector_that_it_has_in_a_batch(skip_missing, word, min_n, more):
    matrix = np.random.default_rng(0).normal(size=(30, 4))
    ngrams = NGrams(min_n, min_n + more, 100, np.arange(5, 95, 3), matrix, skip_missing)
    np.testing.assert_allclose(ngrams.vectors([word]), ngrams.vectors([word] * 2)[:1], atol=1e-6)


@given(st.lists(st.text("ab", max_size=6), max_size=5), st.integers(1, 9))
def test_narrow_rows_are_summed_alike_in_blocks_of_any_size(words, rows):
    codes = np.random.default_rng(0).integers(-127, 127, (30, 4), np.int8)
    narrow, used = Narrow(codes, np.ones(30, np.float32)), np.arange(0, 60, 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("firth.vectors.ngrams._NUMBERS_A_BLOCK", 4 * rows)
        found = NGrams(2, 3, 60, used, narrow).vectors(words)
    np.testing.assert_array_equal(found, NGrams(2, 3, 60, used, codes).vectors(words))


def test_queries_take_unseen_words(vectors):
    assert vectors.most_similar("naïvely", 1)[0][0] == "naïve"
    assert vectors.similarity("walkings", "walking") > 0.5
    assert len(vectors.analogy("walking", "walked", "stalking")) == 2
    assert vectors.odd_one_out(["walkings", "walking", "naïvely"]) == "naïvely"


def test_the_words_of_a_split_query_are_left_out(vectors):
    assert {word for word, _ in vectors.most_similar("Walking, talking")} == {"walked", "naïve"}


def test_similar_says_which_words_are_unseen(vectors, firth_command, tmp_path):
    vectors.save(path := tmp_path / "model.firth")
    result = firth_command("similar", path, "Walked", "talked")
    assert result.err == "'talked' is not in the vocabulary: its parts stand for it.\n"


def test_a_word_without_one_known_ngram_has_zeros_and_no_neighbours(vectors):
    assert not vectors["zzz"].any()
    with pytest.raises(UnknownWordError, match="nor are any of its character n-grams"):
        vectors.most_similar("zzz")


def test_ngrams_survive_saving_and_pickling_and_a_stored_word_needs_no_numba(vectors, tmp_path):
    vectors.save(path := tmp_path / "model.firth")
    for copy in (
        Vectors.load(path),
        Vectors.load(path, limit=1),
        pickle.loads(pickle.dumps(vectors)),
    ):
        np.testing.assert_array_equal(copy["talked"], vectors["talked"])
    script = (
        "import sys, firth; firth.Vectors.load(sys.argv[1]).most_similar('walked'); "
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 3, 10, [1], [[1]]), "min_n"),
        ((3, 2, 10, [1], [[1]]), "max_n"),
        ((3, 6, 10, [10], [[1]]), "rising"),
        ((3, 6, 10, [2, 2], [[1], [1]]), "rising"),
        ((3, 6, 10, [2], [[1], [1]]), "shape"),
    ],
)
def test_invalid_ngrams_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        NGrams(*arguments)


def test_every_finite_float16_is_widened_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    codes = halves[np.isfinite(halves)].reshape(2, -1)
    assert Narrow(codes, np.ones(2, np.float32))[:].tobytes() == codes.astype(np.float32).tobytes()


@pytest.mark.parametrize("stored", [0, 1, 2, 7, 32, 49])
def test_the_rows_of_a_word_are_those_of_its_stored_buckets(stored):
    used = sorted(np.random.default_rng(stored).choice(50, stored, replace=False).tolist())
    words = ["kingliness", "", "é", "queenly"]
    rows, _ = NGrams(2, 4, 50, np.array(used), np.zeros((stored, 1))).rows_of(words)
    found = ngram_buckets(words, 2, 4, 50).tolist()
    assert rows.tolist() == [[used.index(b) for b in word if b in used] for word in found]
