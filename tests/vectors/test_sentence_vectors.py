import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import firth
from firth import InputError, Ragged, SentenceVectors, Vectors, VectorSearch, fuse
from texts import topical_texts

RANDOM = np.random.default_rng(0)
WORDS = [f"w{i}" for i in range(50)]
VECTORS = Vectors(
    WORDS, RANDOM.normal(0.5, 1, (50, 19)), counts=np.arange(50, 0, -1), rule="default"
)
DOCUMENTS = [RANDOM.choice(WORDS, RANDOM.integers(1, 9)).tolist() for _ in range(200)]
TEXTS = [f"{', '.join(words).upper()} unknown." for words in DOCUMENTS]


@pytest.mark.parametrize(("method", "compose"), [("mean", np.mean), ("product", np.prod)])
def test_means_and_products(method, compose):
    model = SentenceVectors(VECTORS, method)
    expected = np.array([compose(VECTORS[words], 0) for words in DOCUMENTS])
    assert model.transform(TEXTS) == pytest.approx(expected, rel=1e-4, abs=1e-6)
    assert model.transform(DOCUMENTS) == pytest.approx(expected, rel=1e-4, abs=1e-6)
    model.normalize = True
    assert model.transform(iter(TEXTS)) == pytest.approx(normalize(expected), abs=1e-5)


def test_idf_weights_are_scikit_learns():
    weights = TfidfVectorizer(vocabulary=WORDS, norm="l1").fit(TEXTS[:20]).transform(TEXTS)
    found = SentenceVectors(VECTORS, "idf").fit(TEXTS[:20]).transform(TEXTS)
    assert found == pytest.approx(weights @ VECTORS.matrix, abs=1e-5)


def test_sif_follows_the_paper():
    weights = 0.01 / (0.01 + VECTORS.counts / VECTORS.counts.sum())
    rows = np.array(
        [weights[VECTORS.ids(words)] @ VECTORS[words] / len(words) for words in DOCUMENTS]
    )
    common = np.linalg.svd(rows)[2][0]
    model = SentenceVectors(VECTORS, "sif", smoothing=0.01)
    expected = rows - np.outer(rows @ common, common)
    assert model.fit_transform(TEXTS) == pytest.approx(expected, abs=1e-5)
    assert pickle.loads(pickle.dumps(model)).transform(TEXTS[:1]) == pytest.approx(
        expected[:1], abs=1e-5
    )


@pytest.mark.parametrize("method", ["mean", "product", "idf", "sif"])
@pytest.mark.filterwarnings("error")
def test_every_text_has_a_row(method):
    model = SentenceVectors(VECTORS, method, normalize=True)
    assert model.fit_transform(["", "w1", "unknown"]).any(1).tolist() == [False, True, False]
    assert model.transform([]).shape == (0, 19)
    assert not model.transform(["?"]).any()


@pytest.mark.parametrize("method", ["mean", "idf", "sif"])
@pytest.mark.parametrize("dim", [3, 16, 100])
def test_a_text_alone_gets_its_row_of_a_batch(method, dim):
    vectors = Vectors(WORDS, RANDOM.normal(size=(50, dim)), rule="default")
    model = SentenceVectors(vectors, method).fit(TEXTS)
    alone = np.concatenate([model.transform([text]) for text in TEXTS])
    assert alone == pytest.approx(model.transform(TEXTS), abs=1e-5)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.transform(TEXTS[:2]) == pytest.approx(alone[:2], abs=1e-5)


def test_a_long_product_keeps_its_direction():
    vectors, text = Vectors(["a"], [[1e-3, -1e-3, 0]]), "a " * 1001
    found = SentenceVectors(vectors, "product", normalize=True).transform([text])
    assert found[0] == pytest.approx([0.5**0.5, -(0.5**0.5), 0])
    with pytest.raises(InputError, match="set normalize"):
        SentenceVectors(vectors, "product").transform([text])


def test_a_model_with_no_rule_is_tried_as_written_and_then_in_lower_case():
    vectors = Vectors(["Bush", "bush", "the"], np.eye(3))
    assert (
        SentenceVectors(vectors, "mean").transform(["Bush", "BUSH", "The"]).tolist()
        == np.eye(3).tolist()
    )


def test_unseen_words_count_if_they_have_ngrams():
    vectors = firth.train(topical_texts(200), "fasttext", dim=8, epochs=1)
    found = SentenceVectors(vectors, "mean").transform(["t1w1 T1w1x"])[0]
    assert found == pytest.approx(vectors[["t1w1", "t1w1x"]].mean(0), abs=1e-6)


def test_many_shards_give_the_same_rows():
    vectors = Vectors(WORDS, RANDOM.normal(size=(50, 2048)))
    rows = SentenceVectors(vectors, "mean", threads=2).transform(["", *TEXTS] * 20)
    assert np.allclose(
        rows, np.tile(SentenceVectors(vectors, "mean").transform(["", *TEXTS]), (20, 1)), atol=1e-5
    )


def test_it_works_in_a_pipeline():
    model = SentenceVectors(VECTORS, "idf")
    assert clone(model).vectors is VECTORS
    labels = [VECTORS[words].mean(0)[0] > 0.5 for words in DOCUMENTS]
    assert cross_val_score(make_pipeline(model, LogisticRegression()), TEXTS, labels).mean() > 0.8


def test_search_ranks_by_cosine_and_skips_what_has_no_vector():
    encoder = SentenceVectors(VECTORS, "mean", normalize=True)
    indices, scores = VectorSearch(encoder).fit(["", *TEXTS]).search(["w1 w2", "?", "w3"], 1000)
    cosines = encoder.transform(TEXTS) @ encoder.transform(["w1 w2"])[0]
    assert indices.lengths.tolist() == [200, 0, 200]
    assert scores[0] == pytest.approx(np.sort(cosines)[::-1], abs=1e-5)
    assert cosines[indices[0] - 1] == pytest.approx(scores[0], abs=1e-5)


def test_fusion_finds_both_synonyms_and_words_with_no_vector():
    vectors = Vectors(["car", "auto", "fruit"], [[1, 0], [1, 0.1], [0, 1]])
    index = VectorSearch(SentenceVectors(vectors), bm25=True).fit(iter(["fruit", "auto", "xj220"]))
    assert index.search(["car", "xj220", "?"], 1)[0].tolist() == [[1], [2], []]


def test_fusion_sums_reciprocal_ranks():
    first, second = (Ragged.from_rows(rows, np.int32) for rows in ([[5, 2, 0], []], [[2, 7], [1]]))
    indices, scores = fuse([first, second], 3)
    assert indices.tolist() == [[2, 5, 7], [1]]
    assert scores[0] == pytest.approx([1 / 62 + 1 / 61, 1 / 61, 1 / 62])


@pytest.mark.parametrize("method", ["mean", "idf", "sif"])
def test_a_saved_encoder_and_a_saved_search_answer_as_before(method, tmp_path):
    encoder = SentenceVectors(VECTORS, method, normalize=True).fit(TEXTS)
    encoder.save(tmp_path / "encoder")
    loaded = SentenceVectors.load(tmp_path / "encoder")
    np.testing.assert_array_equal(loaded.transform(TEXTS), encoder.transform(TEXTS))

    index = VectorSearch(encoder, bm25=method == "sif").fit(TEXTS)
    index.save(tmp_path / "index")
    found = VectorSearch.load(tmp_path / "index").search(TEXTS[:9])
    assert [rows.tolist() for rows in found] == [rows.tolist() for rows in index.search(TEXTS[:9])]


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_unseen_words_count_by_their_ngrams_at_any_precision(precision):
    vectors = firth.FastText(dim=8, min_count=1, epochs=1, buckets=500).fit(TEXTS).vectors_
    vectors = vectors.shrink(precision=precision)
    texts = [["w1", "w123", "w1"], [], ["unknowns"]]
    expected = [np.mean([vectors[w] for w in words] or np.zeros((1, 8)), 0) for words in texts]
    found = SentenceVectors(vectors, "mean").transform([" ".join(words).upper() for words in texts])
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("counted", [True, False])
def test_sif_needs_no_fit_and_two_texts_do_not_become_opposites(counted):
    words = [f"w{i}" for i in range(500)]
    counts = 10**5 // np.arange(1, 501) if counted else None
    vectors = Vectors(words, np.random.default_rng(1).normal(1, 1, (500, 40)), counts=counts)
    similar, other = ["w0 w200 w300 w400 w401", "w0 w200 w300 w400 w402"], "w0 w201 w301 w450"
    for encoder in (SentenceVectors(vectors), SentenceVectors(vectors).fit(similar)):
        first, second, third = normalize(encoder.transform([*similar, other]))
        assert first @ second > 0.6 > 0.4 > first @ third
