import numpy as np
import pytest
from scipy import sparse

from examples import FRUIT, PLAYS
from firth import LSA, SVD, FirthWarning, GloVe, InputError, cooccurrence, train
from firth.counts.csr import Csr
from firth.counts.factorization import truncated_svd
from firth.models.glove_step import RECORD, GloVeState, fit_runs, shuffled_records
from firth.models.sgd.driver import DivergenceError, Shard
from texts import topic_purity, topical_texts

TEXTS = topical_texts(800)


@pytest.mark.parametrize("method", ["glove", "svd", "lsa"])
def test_learns_topics(method):
    # GloVe fits only the pairs that it sees, so topics have to meet now and then.
    words = np.random.default_rng(0).permutation(" ".join(TEXTS).split())
    vectors = train(TEXTS * 5 + list(map(" ".join, words.reshape(-1, 15))), method, dim=10)
    assert topic_purity(vectors) > 0.95
    assert vectors.info["method"] == method


@pytest.mark.parametrize("method", ["glove", "svd", "lsa"])
def test_memory_and_threads_change_no_bit(method):
    one = train(TEXTS, method, dim=8, reproducible=True, threads=1)
    other = train(TEXTS, method, dim=8, reproducible=True, threads=3, memory="20kB")
    assert np.array_equal(one.matrix, other.matrix)


@pytest.mark.parametrize("method", ["glove", "svd"])
def test_words_without_contexts_are_refused(method):
    with pytest.raises(InputError, match="no word has a context"):
        train(["a", "b"], method, min_count=1)


@pytest.mark.parametrize("shape", [(400, 300), (30, 500), (5000, 20)])
def test_truncated_svd_equals_lapack(shape):
    matrix = sparse.random(*shape, 0.1, "csr", np.float32, 0).multiply(0.97 ** np.arange(shape[1]))
    matrix = matrix.tocsr().astype(np.float32)
    left, values, right = truncated_svd(Csr.of(matrix), 12, 6, 0, 2)
    u, s, vt = np.linalg.svd(matrix.toarray().astype(float), full_matrices=False)
    np.testing.assert_allclose(values, s[:12], rtol=1e-4)
    np.testing.assert_allclose(left * values @ right.T, u[:, :12] * s[:12] @ vt[:12], atol=1e-3)


def test_svd_factors_the_smoothed_ppmi():
    settings = {"window": 3, "distance": "flat", "smoothing": 0.75, "eigenvalue_power": 1}
    model = SVD(dim=5, min_count=1, **settings).fit(FRUIT)
    ppmi = cooccurrence(FRUIT, 3).weighted("ppmi", smoothing=0.75).matrix.toarray()
    u, s, _ = np.linalg.svd(ppmi)
    np.testing.assert_allclose(abs(model.vectors_.matrix), abs(u[:, :5] * s[:5]), atol=1e-3)


def test_lsa_of_shakespeare():
    plays = [[word for word, uses in PLAYS.items() for _ in range(uses[n])] for n in range(4)]
    with pytest.warns(FirthWarning, match="rank 4"):
        model = LSA(dim=6, tf="raw", idf="none", norm=None).fit(plays)
    values = model.singular_values_
    assert values == pytest.approx([186.050, 44.703, 8.959, 1.271, 0, 0], abs=1e-3)
    rebuilt = model.vectors_[list(PLAYS)] * values @ model.documents_.T
    np.testing.assert_allclose(rebuilt, list(PLAYS.values()), atol=1e-3)


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_lsa_folds_documents_in(tmp_path, power):
    model = LSA(dim=8, eigenvalue_power=power).fit(TEXTS)
    model.save(tmp_path / "lsa")
    loaded = LSA.load(tmp_path / "lsa")
    np.testing.assert_allclose(loaded.transform(TEXTS), model.documents_, atol=1e-5)
    new, empty, unknown = loaded.transform(["T3W1 t3w2", "", "zebra"])
    assert TEXTS[np.argmax(model.documents_ @ new)].startswith("t3")
    assert not empty.any() and not unknown.any()


def fitted(records, vectors, biases, x_max):
    fit = GloVeState(
        records, vectors.reshape(-1), biases, 16, *np.float32([0.05, np.log(x_max), 0.75])
    )
    return fit_runs(Shard(0, -(-len(records) // 256), 0, 0, 0.0, 0.0, np.zeros(1, bool)), fit)


def test_glove_loss_of_one_cell():
    vectors = np.float32([[[0] * 16, [1] * 16]] * 2)
    records = np.array([(0, 0, np.log(10))], RECORD)
    loss, cells = fitted(records, vectors, np.float32([[0, 1]] * 2), x_max=100)
    assert (2 * loss, cells) == (pytest.approx(0.9428, abs=1e-4), 1)


def test_glove_step_equals_its_slow_twin():
    generator = np.random.default_rng(0)
    counts = sparse.csr_matrix(generator.uniform(0.1, 30, (6, 6)).astype(np.float32))
    records = shuffled_records(Csr.of(counts), 0, 1)
    words, contexts = records["word"], records["context"]
    assert sorted(6 * words + contexts) == list(range(36)) != list(6 * words + contexts)
    np.testing.assert_allclose(records["log_count"], np.log(counts.toarray())[words, contexts])

    vectors, biases = np.ones((12, 2, 16), np.float32), np.ones((12, 2), np.float32)
    vectors[:, 0] = generator.normal(size=(12, 16)) * np.r_[4, np.ones(11)][:, None] * 2
    slow, slow_biases, slow_loss = vectors.astype(float), biases.astype(float), 0
    for word, context, log_count in records.tolist():
        rows = [word, context + 6]
        error = slow[word, 0] @ slow[context + 6, 0] + slow_biases[rows, 0].sum() - log_count
        slope = min(1, (np.exp(log_count) / 10) ** 0.75) * error
        gradients = 0.05 * np.clip(slope * slow[rows[::-1], 0], -100, 100)
        slow[rows, 0] -= gradients / np.sqrt(slow[rows, 1])
        slow[rows, 1] += gradients**2
        slow_biases[rows, 0] -= slope / np.sqrt(slow_biases[rows, 1])
        slow_biases[rows, 1] += slope**2
        slow_loss += slope * error / 2
    assert fitted(records, vectors, biases, x_max=10) == (pytest.approx(slow_loss, 1e-3), 36)
    np.testing.assert_allclose(vectors, slow, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(biases, slow_biases, rtol=1e-3, atol=1e-3)


def test_glove_resumes_to_the_same_bytes(tmp_path):
    settings = {"dim": 8, "epochs": 4, "reproducible": True}
    whole = GloVe(**settings).fit(TEXTS)
    assert whole.losses_ == sorted(whole.losses_, reverse=True)
    settings["checkpoint"] = tmp_path / "run"
    GloVe(**settings, callback=lambda epoch: epoch.number == 2).fit(TEXTS)
    assert np.array_equal(GloVe(**settings).fit(TEXTS).vectors_.matrix, whole.vectors_.matrix)


def test_glove_reports_divergence():
    with pytest.raises(DivergenceError, match="learning rate 50"):
        train(TEXTS, "glove", learning_rate=50)
