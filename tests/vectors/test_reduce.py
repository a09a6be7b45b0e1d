import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA, FactorAnalysis, FastICA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from examples import FRUIT, PLAYS
from firth import FirthWarning, InputError, Reduction, Tfidf, Vectors, cooccurrence
from firth.vectors.reduce_methods import METHODS
from texts import subword_vectors, topical_texts

LABELS = np.arange(300) % 3
ROWS = np.random.default_rng(0).laplace(size=(300, 6)) * [1, 1, 1, 6, 1, 8] + 2
ROWS[:, 1] += 4 * (LABELS == 1)
ROWS[:, 4] += 4 * (LABELS == 2)
VECTORS = Vectors([f"w{n}" for n in range(300)], ROWS, rule="default")


@pytest.mark.parametrize(
    ("method", "peer"),
    [
        ("pca", PCA(2)),
        ("svd", TruncatedSVD(2)),
        ("factor", FactorAnalysis(2, random_state=0)),
        ("ica", FastICA(2, random_state=0)),
        ("fisher", LinearDiscriminantAnalysis(n_components=2)),
    ],
)
def test_maps_new_rows_as_scikit_learn_does(method, peer):
    ours = Reduction(method).fit(ROWS[:200], LABELS[:200]).transform(ROWS[200:])
    theirs = peer.fit(ROWS[:200], LABELS[:200]).transform(ROWS[200:])
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_sparse_rows_and_saved_maps(method, tmp_path):
    model = Reduction(method).fit(sparse.csr_matrix(ROWS), LABELS)
    model.save(tmp_path / "map")
    reduced = Reduction.load(tmp_path / "map").transform(VECTORS)
    assert (reduced.words, reduced.dim, "W1" in reduced) == (VECTORS.words, 2, True)
    np.testing.assert_allclose(reduced.matrix, model.transform(sparse.csr_matrix(ROWS)), atol=1e-4)


@pytest.mark.parametrize("method", ["pca", "svd", "select"])
def test_unseen_words_keep_their_vectors(method):
    vectors = subword_vectors(VECTORS.words, 6)
    model = Reduction(method, 3).fit(vectors)
    expected = model.transform(vectors[["Unseen"]])[0]
    assert model.transform(vectors)["Unseen"] == pytest.approx(expected, abs=1e-5)
    model.method = "autoencoder"
    with pytest.warns(FirthWarning, match="cannot map n-grams"):
        assert model.transform(vectors).ngrams is None


def test_variance_shares_of_shakespeare():
    shares = Reduction("pca", 4).fit(list(PLAYS.values())).shares_
    assert shares == pytest.approx([0.9107, 0.0853, 0.0040, 0], abs=1e-4)


def test_selection():
    assert Reduction("select").fit(ROWS).columns_.tolist() == [3, 5]
    for method in ("select", "forward"):
        assert Reduction(method).fit(ROWS, LABELS).columns_.tolist() == [1, 4]


def test_labels_for_some_words():
    labels = {f"W{n}": "abc"[n % 3] for n in range(60)} | {"zebra": "a"}
    with pytest.warns(FirthWarning, match="1 of the 61"):
        reduced = Reduction("fisher").fit_transform(VECTORS, labels)
    expected = Reduction("fisher").fit(ROWS[:60], LABELS[:60]).transform(ROWS)
    np.testing.assert_allclose(reduced.matrix, expected, atol=1e-4)


def test_count_matrices_and_pipelines():
    assert Reduction("svd", 3).fit_transform(cooccurrence(FRUIT).weighted())["Berry"].shape == (3,)
    texts = topical_texts(80)
    labels = [text[:2] for text in texts]
    pipeline = clone(make_pipeline(Tfidf(), Reduction("svd", 8), LogisticRegression()))
    assert pipeline.fit(texts, labels).score(texts, labels) == 1


@pytest.mark.parametrize(
    ("model", "rows", "labels", "message"),
    [
        (Reduction(dim=7), ROWS, None, "from 1 to 6"),
        (Reduction("fisher"), ROWS, None, "needs labels"),
        (Reduction("fisher", 3), ROWS, LABELS, "3 classes have 2"),
        (Reduction("fisher"), ROWS, LABELS[:5], "5 labels for 300 rows"),
        (Reduction(), [[1, np.nan], [2, 3]], None, "NaN"),
        (Reduction(), FRUIT, None, "matrix of numbers"),
    ],
)
def test_bad_input(model, rows, labels, message):
    with pytest.raises(InputError, match=message):
        model.fit(rows, labels)
