import mmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, pearsonr, spearmanr

from examples import FRUIT
from firth import Corpus, InputError, UnknownWordError, WordMatrix, cooccurrence
from firth.counts import windows
from firth.io.memory_size import memory_bytes

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcde"), max_size=12), min_size=1, max_size=6)
WORDS = ["cat", "chef", "chicken", "civic", "cooked", "council"]
CONTEXTS = ["the", "cat", "chicken", "city", "cook"]
COUNTS = WordMatrix(
    [
        [24708, 2336, 23, 116, 12],
        [7410, 14, 21, 89, 113],
        [7853, 23, 1640, 62, 34],
        [16486, 0, 1, 943, 6],
        [3463, 1, 181, 7, 34],
        [316380, 36, 7, 27033, 51],
    ],
    WORDS,
    CONTEXTS,
)


def slow_counts(documents, words, window, side, distance):
    counts = np.zeros((len(words), len(words)))
    for document in documents:
        ids = [words.index(word) for word in document if word in words]
        ids = list(set(ids)) if window == "document" else ids
        reach = len(ids) if window == "document" else window
        for at, word in enumerate(ids):
            for other, context in enumerate(ids):
                gap = abs(other - at)
                if 0 < gap <= reach and side in ("both", "left" if other < at else "right"):
                    weights = {"flat": 1, "harmonic": 1 / gap, "linear": reach + 1 - gap}
                    counts[word, context] += weights[distance]
    return counts


@given(
    DOCUMENTS,
    st.just(("document", "both", "flat"))
    | st.tuples(
        st.integers(1, 6),
        st.sampled_from(["both", "left", "right"]),
        st.sampled_from(["flat", "harmonic", "linear"]),
    ),
    st.sampled_from([3, 7, 1000]),
    st.integers(1, 3),
)
def test_equals_a_slow_count_wherever_the_shards_are_cut(documents, context, shard, min_count):
    window, side, distance = context
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "SHARD_TOKENS", shard)
        counts = cooccurrence(documents, window, side=side, distance=distance, min_count=min_count)
    expected = slow_counts(documents, counts.words, *context)
    np.testing.assert_allclose(counts.matrix.toarray(), expected, rtol=1e-6)
    assert counts.matrix.has_canonical_format


def test_memory_and_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr(windows, "SHARD_TOKENS", 20_000)
    ranks = np.random.default_rng(0).zipf(1.1, (900, 100)) % 9000
    texts = [" ".join(map(str, row)) for row in ranks]
    roomy = cooccurrence(texts, 7, distance="harmonic", threads=1).matrix
    tight = cooccurrence(texts, 7, distance="harmonic", threads=3, memory="100kB").matrix
    for name in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(roomy, name), getattr(tight, name))
    assert (is_mapped(roomy.data), is_mapped(tight.data)) == (False, True)
    assert tight.has_canonical_format
    assert tight.sum(dtype=float) == pytest.approx(1800 * sum((100 - d) / d for d in range(1, 8)))


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", array), mmap.mmap)


def test_document_contexts():
    counts = cooccurrence(FRUIT, "document")
    contexts = ["flowering", "fruit", "herbaceous", "often", "plants", "seeds"]
    for word, row in {
        "berry": [1, 3, 1, 1, 1, 1],
        "simple": [0, 1, 0, 0, 0, 1],
        "banana": [1, 2, 1, 0, 2, 1],
        "and": [0, 2, 0, 1, 0, 2],
    }.items():
        assert [counts[word, context] for context in contexts] == row
    cosines = dict(counts.most_similar("Berry", 99))
    assert (cosines["banana"], cosines["teeth"]) == pytest.approx((0.6824, 0.1802), abs=1e-4)


def test_window_contexts():
    lines = [
        ", the club may also employ a chef to prepare and cook food items .",
        "is up to remy , linguini , and the chef colette to cook for many people",
        "cooking program the cook and the chef with simon bryant , who is",
    ]
    narrow, wide = (cooccurrence(Corpus.from_texts(lines, words="whitespace"), n) for n in (1, 4))
    assert (narrow["chef", "the"], narrow["chef", "cook"]) == (2, 0)
    assert (wide["chef", "the"], wide["chef", "cook"]) == (3, 3)
    assert dict(wide.collocates("chef", 3)) == dict.fromkeys(["the", "and", "cook"], 3)


def test_neighbours():
    pmi = [
        [0.1, 7.9, 2.4, -1.3, 0.5],
        [-0.1, 2.1, 3.8, -0.1, 5.3],
        [-0.4, 2.4, 9.7, -1.0, 3.2],
        [0.1, 0, -1.5, 2.4, 0.2],
        [-0.5, -1.1, 7.6, -3.1, 4.2],
        [0.6, -1.3, 0, 3.4, -0.6],
    ]

    def nearest(matrix, k=2, **options):
        rows = (matrix.most_similar(word, k, **options) for word in WORDS)
        return ["/".join(other for other, _ in row) for row in rows]

    by_counts = "chef/cooked civic/cooked cooked/chef council/chef chef/civic civic/chef"
    by_pmi = "chicken/chef chicken/cooked cooked/chef council/chef chicken/chef civic/chicken"
    assert nearest(COUNTS) == by_counts.split()
    assert nearest(WordMatrix(pmi, WORDS, CONTEXTS)) == by_pmi.split()
    assert nearest(COUNTS, 9, metric="dot")[4] == "council/cat/civic/chicken/chef"


def test_measures_of_similarity():
    rows = {"tezgüino": "1111", "loud": "0000", "choices": "0100", "oil": "1001", "wine": "1110"}
    matrix = WordMatrix([list(map(int, row)) for row in rows.values()], rows, list("1234"))
    for metric, scores in {
        "dot": [3, 2, 1, 0],
        "cosine": [0.75**0.5, 0.5**0.5, 0.5, 0],
        "distance": [1, 2**0.5, 3**0.5, 2],
        "orthogonality": [1 - 0.75**0.5, 1 - 0.5**0.5, 0.5, 1],
    }.items():
        words, found = zip(*matrix.most_similar("tezgüino", metric=metric), strict=True)
        assert (words, found) == (("wine", "oil", "choices", "loud"), pytest.approx(scores))


def test_pmi():
    pmi = COUNTS.weighted("pmi")
    assert pmi["cat", "the"] == pytest.approx(-0.0179, abs=1e-4)
    assert pmi["chicken", "chicken"] == pytest.approx(5.2198, abs=1e-4)
    assert pmi["civic", "cat"] == 0
    assert COUNTS.collocates("chef", 1, measure="pmi") == [("cook", pmi["chef", "cook"])]
    assert COUNTS.collocates("cooked", measure="pmi", min_count=100)[1][0] == "the"

    counts = COUNTS.matrix.toarray().astype(float)
    shares = counts.sum(0) ** 0.75 / (counts.sum(0) ** 0.75).sum()
    expected = np.log2(np.maximum(counts / counts.sum(1, keepdims=True) / shares / 2, 1))
    smoothed = COUNTS.weighted("ppmi", smoothing=0.75, shift=2).matrix
    np.testing.assert_allclose(smoothed.toarray(), expected, rtol=1e-5)
    assert smoothed.nnz == np.count_nonzero(expected)
    with pytest.raises(InputError, match="not counts"):
        pmi.weighted()


def test_correlation_tests_and_thresholds():
    counts = WordMatrix([[30, 10], [20, 40]], ["a", "b"], ["x", "y"])
    events = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [30, 10, 20, 40], axis=0).T
    assert counts.weighted("correlation")["a", "x"] == pytest.approx(pearsonr(*events)[0])
    g2, p, *_ = chi2_contingency([[30, 10], [20, 40]], False, "log-likelihood")
    assert counts.weighted("llr")["a"] == pytest.approx([g2, -g2])
    assert counts.weighted("npmi")["a", "x"] == pytest.approx(np.log(1.5) / -np.log(0.3))
    assert counts.significant(p * 1.01).matrix.toarray().tolist() == [[1, 0], [0, 1]]
    assert counts.significant(p * 0.99).matrix.nnz == 0
    assert counts.above(20).matrix.toarray().tolist() == [[1, 0], [0, 1]]
    assert counts.above(10, binary=False)["a"].tolist() == [30, 0]
    for method, peer in {"pearson": pearsonr, "spearman": spearmanr}.items():
        expected = peer(COUNTS["cat"], COUNTS["civic"])[0]
        assert COUNTS.correlations(["cat", "civic"], method)[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["pmi", "ppmi", "npmi", "correlation", "llr"])
@pytest.mark.parametrize("texts", [[""], ["a"], ["a a"], ["a b", "c"]])
def test_tiny_counts_give_no_nan(measure, texts):
    weighted = cooccurrence(texts).weighted(measure)
    assert np.isfinite(weighted.matrix.data).all()
    assert all(np.isfinite(s) for word in weighted.words for _, s in weighted.most_similar(word))


def test_saves(tmp_path):
    counts = cooccurrence(FRUIT)
    counts.save(tmp_path / "counts")
    loaded = WordMatrix.load(tmp_path / "counts")
    assert loaded.weighted().most_similar("Berry") == counts.weighted().most_similar("berry")
    with pytest.raises(UnknownWordError, match="did you mean 'banana'"):
        loaded.collocates("bananna")


def test_memory_sizes():
    sizes = ["500MB", "1.5 g", "2GiB", 10**6]
    assert list(map(memory_bytes, sizes)) == [5 * 10**8, 15 * 10**8, 2**31, 10**6]
    for size in ["lots", 500, "500", "0MB", -1, None]:
        with pytest.raises(InputError, match="such as '500MB'"):
            memory_bytes(size)
