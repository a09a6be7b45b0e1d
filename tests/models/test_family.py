"""The rest of the word2vec family."""

import heapq

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_expit

import firth
from firth.analysis.vocabulary import Vocabulary
from firth.models.sgd.hierarchical import HierarchicalSoftmax, huffman_paths
from firth.models.sgd.interfaces import gather, predict, scatter
from firth.models.sgd.table import HogwildTable
from firth.models.word2vec.inputs import SubwordInputs
from firth.native.simd import total
from firth.vectors.ngrams import ngram_buckets
from texts import topic_purity, topical_texts

TEXTS = topical_texts()
SMALL = {"dim": 16, "subsample": 0}


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("fasttext", {}),
        ("vlbl", {}),
        ("cbow", {"ngrams": (2, 3), "word_share": 0.5}),
        ("cbow", {"loss": "hierarchical"}),
        ("skipgram", {"positional": True}),
        ("skipgram", {"result": "context"}),
        ("skipgram", {"result": "sum"}),
    ],
)
def test_every_variant_learns_topics(method, settings):
    vectors = firth.train(TEXTS, method, **SMALL, **settings)
    assert topic_purity(vectors) == 1
    assert vectors.info["losses"][-1] < vectors.info["losses"][0]


def test_the_sum_is_of_the_word_and_context_vectors():
    word, context, both = (
        firth.train(TEXTS, "cbow", threads=1, result=result).matrix
        for result in ("word", "context", "sum")
    )
    assert np.array_equal(word + context, both)


@pytest.mark.parametrize("method", ["skipgram", "vlbl"])
def test_positions_tell_words_before_a_noun_from_words_after_it(method):
    generator = np.random.default_rng(0)
    sides = generator.choice(["le", "ri"], 20_000)
    words = generator.integers(10, size=(20_000, 2))
    texts = [
        f"le{word} noun{noun}" if side == "le" else f"noun{noun} ri{word}"
        for side, (word, noun) in zip(sides, words, strict=True)
    ]
    texts = [f"start {text} end" for text in texts]
    model = {"skipgram": firth.SkipGram, "vlbl": firth.VLBL}[method]
    with_positions, without = (
        model(**SMALL, window=3, positional=flag, threads=1).fit(texts).losses_[-1]
        for flag in (True, False)
    )
    assert with_positions < without - 0.05


def test_noise_contrast_learns_true_probabilities():
    generator = np.random.default_rng(0)
    shares = np.array([0.6, 0.3, 0.1])
    pairs = [["word", str(context)] for context in generator.choice(3, 60_000, p=shares)]
    model = firth.Pairs(dim=4, loss="nce", noise_power=0, threads=1).fit(pairs)
    noise = np.full(3, 5 / 3)
    ideal = -(shares * np.log(shares / (shares + noise)) + noise * np.log(noise / (shares + noise)))
    assert model.losses_[-1] == pytest.approx(ideal.sum(), abs=0.01)


@given(st.lists(st.integers(1, 50), min_size=1, max_size=40))
def test_the_tree_is_a_shortest_prefix_code(counts):
    counts = np.sort(counts)[::-1]
    paths = huffman_paths(counts)
    heap, least = sorted(counts.tolist()), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        least += joined
    assert paths.lengths @ counts == least
    chances = np.random.default_rng(0).random(len(counts))
    of_choice = np.stack([1 - chances, chances], axis=1).ravel()
    assert sum(of_choice[path].prod() for path in paths) == pytest.approx(1)


def test_a_deep_path_is_one_gradient_step():
    paths = huffman_paths(2 ** np.arange(10)[::-1])
    table = HogwildTable(9, 16, 1, 0.1)
    table.randomize(0.5, 0)
    hidden = np.linspace(-1, 1, 16, dtype=np.float32)
    nodes, signs = table.matrix[paths[9] // 2], paths[9] % 2 * 2 - 1
    margins = nodes @ hidden * signs
    expected = hidden + 1e-3 * (expit(-margins) * signs) @ nodes
    loss = HierarchicalSoftmax.allocate(table.views[0], 16, paths, 1)
    step = numba.njit(lambda loss, x, rows: total(predict(loss, 0, 9, x, rows, 1, 1e-3)))
    assert step(loss, hidden, np.zeros(1, np.int64)) == pytest.approx(
        -log_expit(margins).sum(), abs=0.01
    )
    assert hidden == pytest.approx(expected, abs=1e-5)


@numba.njit
def gather_and_scatter(inputs, word, vector, change):
    gather(inputs, word, vector, 0)
    scatter(inputs, word, change, 0)


@given(
    st.lists(st.text("abé", min_size=1, max_size=9), min_size=1, max_size=8, unique=True),
    st.integers(1, 200),
)
def test_shared_rows_act_like_a_row_for_each_ngram(words, buckets):
    model = firth.FastText(dim=16, ngrams=(2, 4), buckets=buckets)
    inputs = SubwordInputs(model, Vocabulary(words, np.ones(len(words), int)), None, 1)
    ngrams, grams = inputs.ngrams(), np.zeros((buckets, 16))
    grams[ngrams.used] = ngrams.matrix
    own = ngrams.own_rows(words, inputs.matrix())
    changes = np.random.default_rng(0).standard_normal((2 * len(words), 16), np.float32)
    for step, change in enumerate(changes):
        word, vector = step % len(words), np.zeros(16, np.float32)
        rows = ngram_buckets([words[word]], 2, 4, buckets)[0]
        gather_and_scatter(inputs.by_thread[0], word, vector, change)
        assert vector == pytest.approx((own[word] + grams[rows].sum(0)) / (1 + len(rows)), abs=1e-4)
        own[word] += change
        grams[np.unique(rows)] += change
    assert inputs.ngrams().matrix == pytest.approx(grams[ngrams.used], abs=1e-4)


@pytest.mark.parametrize("method", [None, "fasttext"])
def test_a_frequent_word_of_one_repeated_letter_does_not_diverge(method):
    losses = firth.train([f"{'a' * 30} b c " * 3000], method).info["losses"]
    assert losses[-1] < 6 * np.log(2)


def test_an_unseen_word_lands_among_its_kind():
    vectors = firth.train(TEXTS, "fasttext", **SMALL)
    assert {word[:2] for word, _ in vectors.most_similar("t3w99")} == {"t3"}
    assert len(vectors.ngrams) < 2000


def test_pairs_give_vectors_to_words_only():
    pairs = [(word, f"in:{text.split()[0]}") for text in TEXTS for word in text.split()[1:]]
    vectors = firth.train([*pairs, ("rare", "in:t0w0")], "pairs", dim=16)
    assert len(vectors) == 160
    assert topic_purity(vectors) == 1
    with pytest.raises(firth.InputError, match="document 2 has 3 words"):
        firth.train(["eats obj", "eats nsubj:cat"], "pairs")


def test_a_tree_of_few_contexts_serves_many_words():
    pairs = [(f"w{n}", f"c{n % 2}") for n in range(100_000)]
    settings = {"min_count": 1, "dim": 4, "learning_rate": 0.2, "epochs": 10, "threads": 1}
    vectors = firth.train(pairs, "pairs", loss="hierarchical", **settings)
    means = [vectors[[word for word, _ in pairs[side::2]]].mean(0) for side in (0, 1)]
    assert vectors.similarity(*means) < -0.99
    assert vectors.info["losses"][-1] < 0.1


def test_documents_are_near_their_topic_and_keep_their_ids():
    records = [{"id": f"{text[:2]}-{n}", "text": text} for n, text in enumerate(TEXTS)]
    model = firth.Doc2Vec(**SMALL).fit(iter([*records, {"id": "empty", "text": ""}]))
    assert model.vectors_.words[:2] == ["t0-0", "t0-1"]
    assert not model.vectors_["empty"].any()
    assert topic_purity(model.vectors_) > 0.999
    assert model.word_vectors_.most_similar(model.vectors_["t7-1999"])[0][0].startswith("t7")


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "nce"])
def test_new_documents_land_among_those_of_their_topic(tmp_path, loss):
    model = firth.Doc2Vec(**SMALL | {"epochs": 10}, loss=loss).fit(TEXTS)
    texts = [*topical_texts(16, seed=1), "unknown words"]
    rows = model.transform(texts)
    nearest = model.vectors_.nearest(rows[:-1], 1)[0].values
    assert (nearest * 8 // len(TEXTS)).tolist() == [n // 2 for n in range(16)]
    assert not rows[-1].any()
    model.save(tmp_path / "model")
    loaded = firth.Doc2Vec.load(tmp_path / "model")
    assert np.array_equal(loaded.transform(texts[3:5]), rows[3:5])
    assert loaded.word_vectors_.words == model.word_vectors_.words
    assert loaded.transform([]).shape == (0, model.dim)


@pytest.mark.parametrize(
    ("method", "settings", "cause"),
    [
        ("fasttext", {"ngrams": (6, 3)}, "greatest length"),
        ("fasttext", {"ngrams": 3}, "two lengths"),
        ("cbow", {"loss": "hierarchical", "result": "sum"}, "result must be word"),
        ("skipgram", {"positional": True, "result": "sum"}, "result must be word"),
        ("fasttext", {"morphemes": True}, "together with ngrams"),
        ("doc2vec", {"dictionary": {"a": "b"}}, "needs skip-gram or CBOW"),
        ("cbow", {"dictionary": 3}, "must be a file"),
        ("pairs", {"window": 3}, "window does not apply"),
    ],
)
def test_settings_that_do_not_fit_are_refused(method, settings, cause):
    with pytest.raises(firth.InputError, match=cause):
        firth.train(TEXTS, method, **settings)


@pytest.mark.parametrize("method", ["skipgram", "doc2vec"])
@pytest.mark.parametrize(("words", "window"), [(2, 20), (5, 30), (30, 200)])
def test_a_wide_window_on_a_few_words_does_not_diverge(method, words, window):
    rows = np.random.default_rng(0).integers(words, size=(50, 200))
    texts = [" ".join(map(str, row)) for row in rows]
    vectors = firth.train(texts, method, window=window, subsample=0, epochs=2, threads=1)
    assert vectors.info["losses"][-1] < 3  # An untrained model has 4.2.


@pytest.mark.parametrize("ngrams", [None, (3, 4)])
def test_documents_are_learned_among_frozen_words(ngrams):
    texts, settings = topical_texts(800), {"dim": 16, "subsample": 0, "ngrams": ngrams}
    start = firth.train(texts, "skipgram", **settings)
    model = firth.Doc2Vec(start=start, frozen=True, **settings).fit(texts)
    assert np.array_equal(model.word_vectors_.matrix, start.matrix)
    near = model.vectors_.most_similar_batch(model.vectors_.words[::10], 1)
    assert [int(row[0][0]) // 100 for row in near] == [n // 10 for n in range(80)]
