from collections import Counter

import gensim
import numpy as np
import pandas as pd
import pytest

from firth import LDA, InputError, TopicClusters, Vectors
from firth.core.ragged import Ragged
from firth.counts.csr import count_rows
from firth.models.topics.coherence import coherence, window_counts
from firth.models.topics.inference import CollapsedInference
from firth.models.topics.sampler import GibbsSampler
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


def test_a_document_without_words_has_no_main_topic():
    model = LDA(4, epochs=1).fit([*TEXTS, ""])
    assert model.labels_.tolist() == [*model.documents_[:-1].argmax(1), -1]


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


@pytest.mark.parametrize("seed", range(5))
def test_pruning_spares_every_planted_topic(seed):
    found = LDA(4, seed=seed).fit(TEXTS).top_words(10)
    assert sorted("".join({word[:2] for word, _ in top}) for top in found) == [
        f"t{n}" for n in range(4)
    ]


def test_threads_do_not_change_the_model(monkeypatch):
    monkeypatch.setattr("firth.models.topics.sampler._SHARD_TOKENS", 50)
    one, three = (LDA(4, 2, threads=threads).fit(TEXTS) for threads in (1, 3))
    np.testing.assert_array_equal(one.vectors_.matrix, three.vectors_.matrix)


@pytest.mark.parametrize("topics", [2, 30])
def test_draws_follow_the_conditional_distribution(topics):
    documents = Ragged.from_rows([[0, 1, 0, 2, 0, 1], [0] * 9], np.int32)
    sampler = GibbsSampler(documents, 3, topics, 0.3, 0.2, seed=0)
    chain, width = sampler._chain, len(sampler.alpha)
    chain.inverse_sizes[:width] = np.random.default_rng(0).uniform(0.1, 1, width)
    start, drawn = chain.assigned.copy(), []
    for seed in range(6000):
        chain.assigned[:] = start
        sampler._sample(seed * 7919, slice(0, 1))
        drawn.append(chain.assigned[0])
    of_word = sampler.counts[0] - (np.arange(width) == start[0])
    in_document = np.bincount(start[1:6], minlength=width)
    odds = (in_document + 0.3) * (of_word + 0.2) * chain.inverse_sizes[:width]
    shares = np.bincount(drawn, minlength=width) / len(drawn)
    np.testing.assert_allclose(shares, odds / odds.sum(), atol=0.02)


def test_a_mix_is_the_fixed_point_of_cvb0():
    generator = np.random.default_rng(0)
    topics, alpha = generator.dirichlet(np.full(12, 0.3), 20).T + 1e-6, np.linspace(0.2, 1, 20)
    words, shares = generator.integers(12, size=30), np.zeros((30, 20))
    for at in list(range(30)) * 200:
        odds = (shares.sum(0) - shares[at] + alpha) * topics[words[at]]
        shares[at] = odds / odds.sum()
    counts = count_rows(Ragged.from_rows([words], np.int32), 12)
    expected = (shares.sum(0) + alpha) / (30 + alpha.sum())
    np.testing.assert_allclose(CollapsedInference(topics, alpha)(counts)[0], expected, atol=3e-3)


@pytest.mark.parametrize("width", [1, 4, 1000])
def test_window_counts_equal_a_slow_twin(width):
    generator = np.random.default_rng(0)
    rows = [generator.integers(9, size=size).tolist() for size in (0, 3, 40, 4, 5)]
    tops = np.array([[0, 1, 2], [5, 2, 7]])
    windows = [{*r[at : at + width]} for r in rows for at in range(max(len(r) - width, 0) + 1)]
    expected = [[[sum({a, b} <= w for w in windows) for b in top] for a in top] for top in tops]
    together, count = window_counts(Ragged.from_rows(rows, np.int32), tops, width)
    assert (together.tolist(), count) == (expected, len(windows))


def test_c_v_equals_gensims():
    rows = np.random.default_rng(0).integers(40, size=(90, 6))
    texts, tops = rows.astype(str).tolist(), np.arange(10).reshape(2, 5)
    expected = gensim.models.CoherenceModel(
        topics=tops.astype(str).tolist(),
        texts=texts,
        dictionary=gensim.corpora.Dictionary(texts),
        processes=1,
    ).get_coherence_per_topic()
    found = coherence(Ragged.from_rows(rows, np.int32), tops, "c_v")
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_numbers_and_single_letters_are_left_out():
    texts = ["fox 1984 x é b52 owl"] * 3
    assert sorted(LDA(2, stop_words=None).fit(texts).vectors_.words) == ["b52", "fox", "owl"]
    assert len(LDA(2, stop_words=None, keep_numbers=True).fit(texts).vectors_.words) == 6
    japanese = LDA(2, stop_words=None).fit([["寺", "って", "うどん", "バス"]] * 3)
    assert set(japanese.vectors_.words) == {"寺", "うどん", "バス"}


def test_typical_documents_are_of_their_topic(model):
    for words, positions in zip(model.top_words(1), model.typical_documents(5), strict=True):
        assert [TEXTS[at][:2] for at in positions] == [words[0][0][:2]] * 5


def test_clusters_are_named_by_their_own_words():
    words = sorted(set(" ".join(TEXTS).split()))
    noise = np.random.default_rng(0).normal(0, 0.1, (len(words), 8))
    vectors = Vectors(words, np.eye(8)[[int(word[1]) for word in words]] + noise)
    texts = [f"{text} everywhere" for text in TEXTS] + [""]
    clusters = TopicClusters(4, vectors=vectors, stop_words=None).fit(iter(texts))
    names = [{word[:2] for word, _ in top} for top in clusters.top_words(5)]
    assert [names[label] for label in clusters.labels_[:-1]] == [{text[:2]} for text in TEXTS]
    assert clusters.labels_[-1] == -1
    assert [clusters.labels_[row].tolist() for row in clusters.typical_documents(1)] == [
        [n] for n in range(4)
    ]


def test_few_distinct_rows_give_fewer_clusters():
    rows = np.array([[1.0, 0], [0, 1], [0, 1]])
    clusters = TopicClusters(vectors=rows).fit(["red fox", "blue owl", "grey owl"])
    assert clusters.labels_.tolist() == [1, 0, 0]
    assert clusters.top_words(1)[0][0][0] == "owl"
    in_frame = TopicClusters(vectors=pd.DataFrame(rows))
    assert in_frame.fit_predict(["red fox", "blue owl", "grey owl"]).tolist() == [1, 0, 0]
    with pytest.raises(InputError, match="2 documents, but 3 vectors"):
        clusters.fit(["red fox", "blue owl"])


def test_coherence_leaves_out_the_words_that_a_cluster_lacks():
    texts, rows = ["red fox"] * 3 + ["blue owl"] * 3, np.repeat(np.eye(2), 3, 0)
    assert TopicClusters(2, vectors=rows).fit(texts).coherence() == pytest.approx([1, 1], abs=1e-6)
