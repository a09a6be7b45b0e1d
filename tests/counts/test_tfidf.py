import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline

from examples import FRUIT, PLAYS
from firth import Corpus, InputError, Tfidf
from firth.core.strings import Strings, alphabetical
from firth.counts.weights import IDF, TF
from texts import topical_texts


def zipf_texts(count, seed):
    generator = np.random.default_rng(seed)
    words = [f"{letter}{n}" for n in range(400) for letter in ("Wörd", "w", "слово")] + ["x"]
    ranks = (generator.zipf(1.3, size) % len(words) for size in generator.integers(40, size=count))
    return [" ".join(words[-rank] for rank in row) for row in ranks]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"tf": "sublinear", "norm": "l1"}, {"sublinear_tf": True, "norm": "l1"}),
        ({"tf": "binary", "idf": "plus-one"}, {"binary": True, "smooth_idf": False}),
        ({"idf": "none", "norm": None}, {"use_idf": False, "norm": None}),
        ({"min_df": 3, "max_df": 0.2}, {"min_df": 3, "max_df": 0.2}),
        ({"max_terms": 4}, {"max_features": 4}),
        ({"ngrams": 3, "stop_words": ["W399"]}, {"ngram_range": (1, 3), "stop_words": ["w399"]}),
        ({"ngrams": (2, 2), "min_df": 2}, {"ngram_range": (2, 2), "min_df": 2}),
    ],
)
def test_equals_scikit_learn(ours, theirs, monkeypatch):
    monkeypatch.setattr("firth.corpus.batches.BLOCK_BYTES", 2000)
    monkeypatch.setattr("firth.core.word_types._SPANS_A_TYPE", 1024)
    monkeypatch.setattr("firth.core.text_runner.BLOCK_CHARACTERS", 300)
    seen, unseen = zipf_texts(300, 0), zipf_texts(50, 1)
    model, peer = Tfidf(words="sklearn", dtype="float64", **ours), TfidfVectorizer(**theirs)
    # A generator has no size, so it is read on several threads and in many blocks.
    monkeypatch.setattr("firth.corpus.objects._BATCH_RECORDS", 7)
    matrix = model.set_params(threads=3).fit_transform(iter(seen))
    np.testing.assert_allclose(matrix.toarray(), peer.fit_transform(seen).toarray(), atol=1e-12)
    assert model.vocabulary_ == peer.vocabulary_
    assert model.get_feature_names_out().tolist() == peer.get_feature_names_out().tolist()
    difference = model.transform(unseen) - peer.transform(unseen)
    assert abs(difference).max() < 1e-12


@pytest.mark.parametrize("run_terms", [200, 10**6])
@pytest.mark.parametrize("limits", [{}, {"max_terms": 70}, {"min_df": 2, "max_df": 0.1}])
def test_fit_in_runs_equals_fit_transform(limits, run_terms, monkeypatch):
    monkeypatch.setattr("firth.corpus.batches.BLOCK_BYTES", 1000)
    monkeypatch.setattr("firth.corpus.objects._BATCH_RECORDS", 7)
    monkeypatch.setattr("firth.counts.term_totals.RUN_TERMS", run_terms)
    texts, expected = zipf_texts(200, 0), Tfidf(ngrams=2, threads=2, **limits)
    model = clone(expected).fit(iter(texts))
    expected.fit_transform(texts)
    assert (model.terms_, model.documents_) == (expected.terms_, 200)
    assert model.document_frequencies_.tolist() == expected.document_frequencies_.tolist()
    with pytest.raises(InputError, match=r"at least 201 .* of the 200 documents"):
        model.set_params(min_df=201).fit(iter(texts))


def test_term_document_counts():
    counts = Tfidf(idf="none", norm=None).fit(FRUIT).word_matrix(FRUIT)
    assert counts.matrix.shape == (52, 5)
    assert counts.matrix.sum(0).tolist() == [[10, 21, 17, 13, 23]]
    rows = {word: counts[word].tolist() for word in ("berry", "banana", "and")}
    assert rows == {"berry": [1, 1, 0, 0, 1], "banana": [0, 0, 1, 1, 1], "and": [1, 1, 0, 3, 0]}


@pytest.mark.parametrize(
    ("tf", "idf", "weight"),
    [
        ("binary", "none", 1),
        ("share", "none", 0.0769),
        ("log", "none", 0.6931),
        ("augmented", "none", 0.6667),
        ("raw", "plain", 0.5108),
        ("raw", "smooth", 1.2231),
        ("raw", "max", -0.2877),
        ("raw", "probabilistic", -0.4055),
    ],
)
def test_banana_in_the_fourth_document(tf, idf, weight):
    model = Tfidf(tf=tf, idf=idf, norm=None)
    cell = model.fit_transform(FRUIT)[3, model.vocabulary_["banana"]]
    assert cell == pytest.approx(weight, abs=1e-4)


def test_free_parameters_of_tf():
    settings = {"idf": "none", "norm": None}
    power = Tfidf(tf="power", tf_power=1.5, **settings).fit_transform(["a a a a b"])
    floor = Tfidf(tf="augmented", tf_floor=0.2, **settings).fit_transform(["a a a a b"])
    assert [*power.toarray()[0], *floor.toarray()[0]] == pytest.approx([8, 1, 1, 0.4])


def test_shakespeare():
    plays = [[word for word, uses in PLAYS.items() for _ in range(uses[n])] for n in range(4)]
    holders = {"battle": 21, "good": 37, "fool": 36, "wit": 34, "romeo": 1, "salad": 2}
    everything = [[word for word, count in holders.items() if n < count] for n in range(37)]
    model = Tfidf(tf="log", idf="plain", norm=None, log_base=10).fit(everything)
    idf = dict(zip(model.terms_, model.idf_.round(3), strict=True))
    assert (idf["romeo"], idf["salad"], idf["battle"], idf["good"]) == (1.568, 1.267, 0.246, 0)
    weights = model.word_matrix(plays)
    assert weights["battle"] == pytest.approx([0.0740, 0, 0.2221, 0.2819], abs=1e-4)
    assert weights["fool"] == pytest.approx([0.0187, 0.0211, 0.0036, 0.0083], abs=1e-4)
    assert weights["wit"] == pytest.approx([0.0486, 0.0442, 0.0175, 0.0221], abs=1e-4)


@pytest.mark.parametrize("idf", IDF)
@pytest.mark.parametrize("tf", TF)
def test_empty_and_unknown_documents_are_zero_rows(tf, idf):
    model = Tfidf(tf=tf, idf=idf)
    assert np.isfinite(model.fit_transform(["a", "a b", "a"]).data).all()
    assert model.fit_transform(["", "a b", "..."]).getnnz(1).tolist() == [0, 2, 0]
    assert model.transform(["", "zebra"]).getnnz(1).tolist() == [0, 0]
    assert model.transform([]).shape == (0, 2)


def test_words_of_any_script_and_rule():
    assert len(Tfidf().fit(["I am a cat"]).terms_) == 4
    assert len(Tfidf().fit(["नमस्ते दुनिया"]).terms_) == 2
    assert Tfidf(bigrams=True).fit(["a中文", "字"]).terms_ == ["a", "中", "中文", "字", "文"]
    assert Tfidf().fit([["New York", "a"]]).terms_ == ["New York", "a"]
    assert Tfidf().fit(Corpus.from_texts(["Cats cat"], words="stem")).terms_ == ["cat"]
    stemmed = Tfidf(words="stem", stop_words="english").fit(["They will be willing cats"])
    assert stemmed.terms_ == ["cat", "will"]


def test_keywords_and_similar_documents():
    model = Tfidf(stop_words="english", norm=None)
    matrix = model.fit_transform(FRUIT)
    keywords = model.keywords(["banana teeth teeth fruit zebra", ""], 2)
    assert [[word for word, _ in row] for row in keywords] == [["teeth", "banana"], []]
    indices, cosines = model.similar([FRUIT[0], "zebra"], matrix, k=99)
    expected = cosine_similarity(matrix[0], matrix)[0]
    assert indices.tolist() == [np.argsort(-expected)[:4].tolist(), []]
    np.testing.assert_allclose(cosines[0], expected[indices[0]], rtol=1e-5)


def test_in_a_pipeline():
    texts = topical_texts(200)
    labels = [text[:2] for text in texts]
    pipeline = clone(make_pipeline(Tfidf(ngrams=2), LogisticRegression()))
    pipeline.set_params(tfidf__tf="sublinear").fit(texts[::2], labels[::2])
    assert pickle.loads(pickle.dumps(pipeline)).score(texts[1::2], labels[1::2]) == 1


def test_saves(tmp_path):
    model = Tfidf(words="stem", stop_words="english", ngrams=2, idf="max", min_df=2).fit(FRUIT)
    model.save(tmp_path / "model.firth")
    loaded = Tfidf.load(tmp_path / "model.firth")
    assert (loaded.transform(FRUIT) != model.transform(FRUIT)).nnz == 0
    assert clone(loaded).fit(FRUIT).terms_ == model.terms_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tf": "logarithm"}, "tf must be one of"),
        ({"min_df": 9}, "lower min_df"),
        ({"max_df": 1.5}, "as a share"),
        ({"ngrams": (2, 1)}, "rising pair"),
        ({"stop_words": "klingon"}, "list of words"),
        ({"dtype": "int32"}, "dtype must be"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        Tfidf(**settings).fit(FRUIT)


@given(st.lists(st.tuples(st.sampled_from([0, 7, 11, 30]), st.text("a\0é", max_size=6))))
def test_alphabetical_order(parts):
    words = list({"x" * shared + rest for shared, rest in parts})
    order = alphabetical(Strings.encode(words), np.arange(len(words)))
    assert [words[at] for at in order] == sorted(words)


@pytest.mark.parametrize(
    "settings", [{}, {"words": "stem", "stop_words": "english", "tf": "share", "norm": None}]
)
def test_a_few_texts_get_the_rows_of_a_corpus(settings):
    model = Tfidf(**settings).fit(["The foxes ran", "a café for owls", "owls and foxes"])
    texts = ["Owls, the owls! Unknown Café foxes", "", "the"]
    few, many = model.transform(texts), model.transform(tuple(texts))
    assert few.shape == many.shape and few.nnz >= 3
    assert np.array_equal(few.indices, many.indices) and np.array_equal(few.data, many.data)
