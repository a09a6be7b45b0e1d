import math

import numpy as np
import pytest

import firth
from firth.vectors import transport

WORDS = [f"w{n}" for n in range(60)]
VECTORS = firth.Vectors(WORDS, np.random.default_rng(0).normal(size=(60, 8)), rule="default")


@pytest.fixture(scope="module")
def keyed():
    keyed = pytest.importorskip("gensim.models").KeyedVectors(VECTORS.dim)
    keyed.add_vectors(WORDS, VECTORS.matrix)
    return keyed


@pytest.mark.parametrize(
    ("positive", "negative"),
    [([("w1", 2.0), "w2"], ["w3"]), ([("w1", 0.5), ("w2", -1.5)], [("w3", -0.25)])],
)
def test_weights_are_gensims(keyed, positive, negative):
    words, scores = zip(*VECTORS.most_similar(positive, negative=negative), strict=True)
    expected = keyed.most_similar(positive, negative)
    assert list(words) == [word for word, _ in expected]
    assert scores == pytest.approx([score for _, score in expected], abs=1e-5)


def test_each_way_to_give_weights_means_the_same():
    expected = VECTORS.most_similar([("w1", 2), ("w2", -0.5)])
    assert VECTORS.most_similar({"w1": 2, "w2": -0.5}) == expected
    assert VECTORS.most_similar(("w1", np.float32(2)), negative=[["w2", 0.5]]) == expected
    with pytest.raises(firth.InputError, match="weight"):
        VECTORS.most_similar({"w1": math.nan})


def test_word_movers_distance_is_gensims(keyed, monkeypatch):
    pytest.importorskip("ot")
    generator = np.random.default_rng(1)
    for sizes in generator.integers(1, 30, (10, 2)):
        first, second = ([*generator.choice(WORDS, size).tolist(), "unknown"] for size in sizes)
        found = VECTORS.word_movers_distance(" ".join(first).upper(), second)
        assert found == pytest.approx(keyed.wmdistance(first, second), abs=1e-5)
    assert VECTORS.word_movers_distance("w1 w2", "w2, w1!") == 0
    assert VECTORS.word_movers_distance("w1", "unknown") == math.inf
    monkeypatch.setattr(transport, "MAX_DISTINCT_WORDS", 50)
    with pytest.raises(firth.InputError, match="60 distinct words"):
        VECTORS.word_movers_distance(WORDS, WORDS)
