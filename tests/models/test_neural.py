import math

import numpy as np
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier

import firth
from firth import NNLM, FirthError, InputError, Ragged, SoftmaxCBOW, SoftmaxSkipGram, Vectors
from firth.models.neural.base import window_batches
from texts import topic_purity, topical_texts


def test_windows_stay_inside_their_documents():
    documents, random = Ragged.from_rows([[1, 2, 3], [], [4]], np.int32), np.random.default_rng(0)
    windows = np.vstack(list(window_batches(documents, np.arange(-2, 1), 4, random, ends=True)))
    expected = [[-1, -1, 1], [-1, 1, 2], [1, 2, 3], [2, 3, -1], [-1, -1, 4], [-1, 4, -1]]
    assert sorted(windows.tolist()) == sorted(expected)


@pytest.mark.parametrize(
    ("model", "windows", "probabilities"),
    [
        (SoftmaxSkipGram, [[0, 0, 1], [0, -1, 2]], [0.8981, 0.0359, 0.0660]),
        (SoftmaxCBOW, [[0, 1, 2], [1, 1, 2], [2, 1, 2], [2, -1, -1]], [0.2157, 0.3299, 0.4544]),
    ],
)
def test_the_textbooks_probabilities(model, windows, probabilities):
    model = model(dim=3, window=1)
    network = model._network(torch.nn, np.ones(3))
    network["inputs"].weight.data = torch.tensor(
        [[1.2, -0.1, 0.3], [0.2, 0.7, -0.4], [-0.7, 0.5, 0.6]]
    )
    network["outputs"].weight.data = torch.tensor(
        [[2.1, -0.5, 1.3], [-0.4, -0.7, 0.5], [0.2, 0.1, 0.4]]
    )
    found = model._losses(network, torch.tensor(windows)).neg().exp().tolist()
    assert found == pytest.approx(probabilities, abs=1e-4)


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("softmax-cbow", {"bias": True}),
        ("softmax-skipgram", {}),
        ("softmax-skipgram", {"positional": True}),
        ("nnlm", {"depth": 2, "hidden": 16}),
    ],
)
def test_each_model_learns_topics(method, settings):
    vectors = firth.train(topical_texts(), method, dim=8, window=2, epochs=3, threads=1, **settings)
    assert topic_purity(vectors) > 0.9
    assert vectors.info["losses"][-1] < vectors.info["losses"][0]


def test_the_language_model_sees_further_than_any_bigram_model():
    """The last word follows from the first, so 8 sentences are equally likely; bigrams see 64."""
    texts = [f"a{i} and then b{i}" for i in range(8)]
    model = NNLM(dim=8, hidden=32, batch=64, learning_rate=0.02, threads=1).fit(texts * 100)
    assert 8 ** (1 / 5) <= model.perplexity(texts) < 1.6 < 64 ** (1 / 5)
    assert model.next_words("A3 and then", 1)[0][0] == "b3"


@pytest.mark.parametrize("softmax", ["adaptive", "full"])
def test_perplexity_is_that_of_probabilities_that_sum_to_one(softmax):
    texts = [f"w{i} w{i} w{i + 1} rare{i}" for i in range(1100)]
    model = NNLM(dim=4, hidden=8, epochs=1, min_count=2, softmax=softmax, threads=1).fit(texts)
    assert "rare1" not in model.vectors_
    logs = []
    for before, word in [("", "w999"), ("w999", "<unk>"), ("w999 never", "</s>")]:
        shares = dict(model.next_words(before, 10_000))
        assert (len(shares), sum(shares.values())) == (1102, pytest.approx(1))
        logs.append(math.log(shares[word]))
    assert model.perplexity(["w999 never", ""]) == pytest.approx(math.exp(-np.mean(logs)), rel=1e-4)


def test_a_seed_fixes_the_result_and_pytorchs_state_is_left_alone():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, second = (NNLM(dim=4, epochs=1, threads=1).fit(topical_texts(100)) for _ in range(2))
    assert np.array_equal(first.vectors_.matrix, second.vectors_.matrix)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads


def test_bad_settings_are_named():
    with pytest.raises(FirthError, match="learning rate 1000"):
        SoftmaxCBOW(learning_rate=1000, threads=1).fit(topical_texts(200))
    with pytest.raises(InputError, match="device 'abacus'"):
        NNLM(device="abacus").fit(["a b"])


def test_an_autoencoders_code_keeps_clusters_apart():
    random, labels = np.random.default_rng(0), np.arange(400) % 8
    rows = 100 + 5 * random.normal(size=(8, 20))[labels] + random.normal(size=(400, 20))
    codes = firth.Reduction("autoencoder", 2).fit(rows[:200]).transform(rows)
    assert (
        KNeighborsClassifier().fit(codes[:200], labels[:200]).score(codes[200:], labels[200:])
        > 0.98
    )


def test_to_torch_copies():
    vectors = Vectors(["a", "b"], [[1, 2], [3, 4]])
    layer = vectors.to_torch(freeze=False, padding=True)
    assert (layer(torch.tensor([1, 2])).tolist(), layer.padding_idx) == ([[3, 4], [0, 0]], 2)
    assert (layer.weight.requires_grad, vectors.to_torch().weight.requires_grad) == (True, False)
    vectors.to_torch().weight.data += 1
    assert vectors["a"].tolist() == [1, 2]
