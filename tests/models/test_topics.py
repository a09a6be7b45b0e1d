from collections import Counter

import numpy as np
import pytest

from firth import LDA, InputError
from texts import topical_texts

TEXTS = topical_texts(400)[:200]


@pytest.fixture(scope="module")
def model():
    return LDA(4, epochs=5).fit(TEXTS)


def test_finds_the_planted_topics(model):
    names = [{word[:2] for word, _ in words} for words in model.top_words(15)]
    assert sorted(map(list, names)) == [["t0"], ["t1"], ["t2"], ["t3"]]
    assert [names[topic] for topic in model.documents_.argmax(1)] == [{t[:2]} for t in TEXTS]
    np.testing.assert_allclose(model.vectors_.matrix.sum(0), 1, rtol=1e-5)
    assert model.vectors_.most_similar("T2W1", 1)[0][0].startswith("t2")


def test_mixes_of_new_documents(model):
    mixes = model.transform([TEXTS[0], "", "zebra"])
    np.testing.assert_allclose(mixes, [model.documents_[0], [0.25] * 4, [0.25] * 4], atol=1e-5)
    assert model.transform([]).shape == (0, 4)


def test_words_are_in_order_of_frequency(model):
    uses = Counter(" ".join(TEXTS).split())
    assert [uses[word] for word in model.vectors_.words] == sorted(uses.values(), reverse=True)
    assert model.vectors_.counts.tolist() == sorted(uses.values(), reverse=True)


def test_a_saved_model_answers_alike(tmp_path):
    model = LDA(3, 2, alpha=0.1, ngrams=2, stop_words=["t0w1"], max_terms=200).fit(TEXTS)
    model.save(tmp_path / "topics.firth")
    loaded = LDA.load(tmp_path / "topics.firth")
    np.testing.assert_allclose(loaded.transform(TEXTS), model.documents_, atol=1e-5)
    assert loaded.top_words() == model.top_words()
    assert (loaded.shares_.tolist(), loaded.max_terms) == (model.shares_.tolist(), 200)
    with pytest.raises(InputError, match="a saved model lacks"):
        loaded.coherence()


def test_coherence(model):
    first, second = (word for word, _ in model.top_words(2)[0])
    one, other = (np.array([word in text.split() for text in TEXTS]) for word in (first, second))
    joint = (one & other).mean()
    npmi = np.log(joint / one.mean() / other.mean()) / -np.log(joint)
    assert model.coherence(2)[0] == pytest.approx(npmi)
    umass = np.log(((one & other).sum() + 1) / one.sum())
    assert model.coherence(2, "umass")[0] == pytest.approx(umass)
    assert (model.coherence(999) < 0).all()


def test_too_little_text_is_refused():
    with pytest.raises(InputError, match="lower min_df"):
        LDA().fit(["red fox", "blue owl"])
