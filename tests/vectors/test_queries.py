import pickle
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import common_texts
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth import InputError, UnknownWordError, Vectors
from firth.vectors import neighbours as search
from firth.vectors.measures import unit

PETS = Vectors(["cat", "dog", "car", "owl"], [[1, 0], [4, 3], [0, 2], [-1, 0]])


def random_vectors(size, dim, seed=0):
    matrix = np.random.default_rng(seed).normal(size=(size, dim))
    return Vectors([f"w{i}" for i in range(size)], matrix)


def words_of(neighbours):
    return [word for word, _ in neighbours]


def assert_same(ours, theirs):
    assert words_of(ours) == words_of(theirs)
    assert [score for _, score in ours] == pytest.approx([s for _, s in theirs], rel=1e-4)


def test_look_up_by_word_id_and_list():
    assert PETS["dog"].tolist() == PETS[1].tolist() == [4, 3]
    assert PETS[["car", "cat"]].tolist() == [[0, 2], [1, 0]]
    assert PETS[[]].shape == (0, 2)
    assert PETS.one_hot("car").tolist() == [0, 0, 1, 0]
    assert PETS.one_hot(["dog", "cat"]).tolist() == [[0, 1, 0, 0], [1, 0, 0, 0]]
    assert (PETS.id("owl"), PETS.find("emu"), len(PETS), PETS.dim) == (3, None, 4, 2)
    assert list(PETS) == PETS.words
    assert PETS.matrix.dtype == np.float32


def test_a_model_cannot_be_changed_through_its_results():
    PETS["cat"][:] = 9
    with pytest.raises(ValueError, match="read-only"):
        PETS.matrix[0] = 9
    assert PETS["cat"].tolist() == [1, 0]


def test_the_exact_word_is_tried_before_the_rule():
    vectors = Vectors(["paris", "US", "us", "café"], np.eye(4), rule="default")
    assert [vectors.id(word) for word in ["Paris", "US", "Us", "CAFE\u0301"]] == [0, 1, 2, 3]
    assert "Paris" in vectors
    assert "paris" not in words_of(vectors.most_similar("PARIS"))
    assert "Cat" not in PETS


@pytest.mark.parametrize("typed", ["pariss", "Paris", "pairs", "paros"])
def test_an_unknown_word_suggests_spellings(typed):
    vectors = Vectors(["london", "parts", "paris", "rome"], np.eye(4))
    with pytest.raises(KeyError, match=rf"^'{typed}' is not in .*did you mean .*'paris'") as error:
        vectors.most_similar(typed)
    assert isinstance(error.value, UnknownWordError)
    assert "london" not in str(error.value)


def test_neighbours_within_given_words():
    assert_same(PETS.most_similar("cat", within=["car", "dog"]), [("dog", 0.8), ("car", 0)])
    assert words_of(PETS.most_similar("cat", within=["owl", "cat", "owl"])) == ["owl"]
    assert PETS.most_similar_batch(["cat", "dog"], within=[]) == [[], []]
    assert words_of(PETS.most_similar("owl", within=2)) == ["dog", "cat"]
    assert PETS.most_similar_batch([]) == PETS.analogy_batch([]) == []


@given(
    st.integers(1, 60),
    st.integers(1, 70),
    st.sampled_from(["dot", "distance"]),
    st.sampled_from([8, 100, 1 << 21]),
    st.integers(0, 99),
)
def test_search_equals_a_full_stable_sort(size, k, metric, tile, seed):
    # Small whole numbers make many exact ties.
    random = np.random.default_rng(seed)
    matrix = random.integers(-2, 3, (size, 3))
    vectors = Vectors(map(str, range(size)), matrix)
    among = np.flatnonzero(random.random(size) < 0.8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_TILE_VALUES", tile)
        ids, scores = vectors.nearest(vectors.words[:9], k, metric=metric, within=map(str, among))
        alone = vectors.most_similar("0", k, metric=metric, within=map(str, among))
    assert alone == list(zip(map(str, ids[0]), scores[0], strict=True))
    for query, row in enumerate(matrix[:9]):
        cost = -(matrix @ row) if metric == "dot" else np.linalg.norm(matrix - row, axis=1)
        expected = sorted((i for i in among if i != query), key=cost.__getitem__)[:k]
        assert ids[query].tolist() == expected
        assert scores[query] == pytest.approx(cost[expected] * (-1 if metric == "dot" else 1))


def test_similarity_adds_up_lists_of_words():
    vectors = Vectors(["a", "b", "c"], [[2, 0], [0, 5], [1, 1]])
    assert vectors.similarity(["a", "b"], "c") == pytest.approx(1)
    assert vectors.similarity([0, 3], ["a", "b"]) == pytest.approx(0.5**0.5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_queries_equal_gensims(monkeypatch):
    monkeypatch.setattr(search, "_TILE_VALUES", 1000)
    ours = random_vectors(500, 20)
    theirs = KeyedVectors(20)
    theirs.add_vectors(ours.words, ours.matrix)
    for a, b, c in np.reshape(ours.words[:30], (10, 3)).tolist():
        assert_same(ours.most_similar(a), theirs.most_similar(a))
        assert_same(ours.most_similar(ours[a]), theirs.most_similar(theirs[a]))
        assert_same(ours.most_similar([a, ours[b]]), theirs.most_similar([a, theirs[b]]))
        assert_same(ours.most_similar([b, c], negative=a), theirs.most_similar([b, c], [a]))
        assert_same(ours.most_similar(negative=a), theirs.most_similar(negative=[a]))
        assert_same(ours.analogy(a, b, c), theirs.most_similar([b, c], [a]))
        assert_same(
            ours.analogy(a, b, c, method="3cosmul"), theirs.most_similar_cosmul([b, c], [a])
        )
        assert ours.similarity(a, b) == pytest.approx(theirs.similarity(a, b), abs=1e-6)
        assert ours.odd_one_out([a, b, c]) == theirs.doesnt_match([a, b, c])
    assert ours.most_similar_batch(ours.words[:40]) == list(map(ours.most_similar, ours.words[:40]))


def test_pair_direction_is_the_cosine_of_the_offsets():
    vectors = random_vectors(50, 5)
    a, b, c, *others = vectors.matrix / vectors.norms[:, None]
    cosines = [(b - a) @ (d - c) / np.linalg.norm(b - a) / np.linalg.norm(d - c) for d in others]
    expected = sorted(zip(vectors.words[3:], cosines, strict=True), key=lambda pair: -pair[1])
    assert_same(vectors.analogy("w0", "w1", "w2", method="direction"), expected[:10])


@pytest.mark.filterwarnings("error")
def test_zero_huge_and_tiny_vectors():
    vectors = Vectors(list("zabht"), [[0, 0], [1, 0], [0, 1], [3e30, 4e30], [4e-30, 3e-30]])
    assert vectors.most_similar("z") == [("a", 0), ("b", 0), ("h", 0), ("t", 0)]
    assert_same(vectors.most_similar("a", 3), [("t", 0.8), ("h", 0.6), ("z", 0)])
    assert vectors.similarity("z", "z") == 0
    for method in ["3cosadd", "3cosmul", "direction"]:
        for question in ["zzz", "aab", "abz"]:
            assert np.isfinite([s for _, s in vectors.analogy(*question, method=method)]).all()


def test_distances_are_exact_far_from_the_origin():
    vectors = Vectors(list("abcd"), 4096 + np.array([[0, 0], [0.5, 0], [0, 0.125], [0.25, 0]]))
    assert vectors.most_similar("a", 2, metric="distance") == [("c", 0.125), ("d", 0.25)]


def test_equal_vectors_tie_in_the_order_of_their_ids():
    row = np.random.default_rng(0).normal(size=37)
    vectors = Vectors(map(str, range(203)), np.tile(row, (203, 1)))
    for k in [1, 5, 300]:
        assert words_of(vectors.most_similar("0", k)) == vectors.words[1 : k + 1]
        assert words_of(vectors.most_similar_batch(["0", "1"], k)[0]) == vectors.words[1 : k + 1]


def test_queries_neither_copy_a_mapped_matrix_nor_score_all_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_TILE_VALUES", 1 << 15)
    random_vectors(5000, 1000).save(tmp_path / "large.firth")
    tracemalloc.start()
    vectors = Vectors.load(tmp_path / "large.firth")
    vectors.most_similar("w1", metric="distance")
    vectors.most_similar_batch(vectors.words[:100], 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < vectors.matrix.nbytes / 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Vectors(["a", "a"], np.eye(2)), "'a' is given twice"),
        (lambda: Vectors(["a"], np.eye(2)), r"shape \(1, dim\)"),
        (lambda: Vectors([1], [[1]]), "must be strings"),
        (lambda: Vectors(["a"], [[1]], counts=[1, 2]), "counts"),
        (lambda: Vectors(["a", "b"], [[1], [np.nan]]).most_similar("a"), "'b' holds NaN"),
        (lambda: PETS.most_similar("cat", 0), "k must be"),
        (lambda: PETS.most_similar("cat", metric="l1"), "metric must be"),
        (lambda: PETS.most_similar([1, 2, 3]), "2 numbers"),
        (lambda: PETS.most_similar([1, np.nan]), "NaN"),
        (lambda: PETS.most_similar([]), "at least one"),
        (lambda: PETS.analogy_batch(["cat"]), "three words"),
        (lambda: PETS.odd_one_out(["cat", "dog"]), "at least 3"),
        (lambda: PETS[-1], "no id -1"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        firth.evaluate_vectors,
        lambda model: firth.align(model, PETS),
        lambda model: firth.project(model, ["a"], ["b"]),
        lambda model: firth.SentenceVectors(model).transform(["a"]),
    ],
)
def test_a_model_in_place_of_its_vectors_is_named(call):
    with pytest.raises(TypeError, match="not CBOW; a fitted model has them as vectors_"):
        call(firth.CBOW(dim=4, min_count=1).fit(common_texts))
    with pytest.raises(TypeError, match="from_gensim"):
        call(KeyedVectors(2))


def test_gensims_calls_point_to_firths():
    for name, advice in {"wv": "leave out", "distance": "similarity", "vocab": "words"}.items():
        with pytest.raises(AttributeError, match=advice):
            getattr(PETS, name)


def test_one_string_is_never_read_as_letters():
    for call in [PETS.most_similar_batch, PETS.odd_one_out, PETS.ids]:
        with pytest.raises(TypeError, match="not one string"):
            call("cat")


def test_a_mapped_model_pickles(tmp_path):
    Vectors(PETS.words, PETS.matrix, rule="default").save(tmp_path / "pets")
    copy = pickle.loads(pickle.dumps(Vectors.load(tmp_path / "pets")))
    assert copy.most_similar("Cat") == PETS.most_similar("cat")


def test_from_gensim_copies_words_vectors_and_counts():
    model = Word2Vec(common_texts, vector_size=4, min_count=1, workers=1)
    vectors = Vectors.from_gensim(model)
    assert vectors.words == Vectors.from_gensim(model.wv).words == model.wv.index_to_key
    assert vectors.counts[0] == model.wv.get_vecattr("system", "count") == 4
    assert np.array_equal(vectors.matrix, model.wv.vectors)
    assert not np.shares_memory(vectors.matrix, model.wv.vectors)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_lone_vector_has_a_direction(scale):
    assert unit(np.array([3 * scale, 4 * scale], np.float32)) == pytest.approx([0.6, 0.8])
