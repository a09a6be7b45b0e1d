import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

import firth
from firth.analysis.vocabulary import Vocabulary
from firth.models.joining import View, joined
from firth.models.recipe import PRESETS, Recipe
from firth.models.settings.vectors import PresetName
from firth.models.word2vec.definitions import STRONG_WEIGHT, read_definitions, related_words
from firth.models.word2vec.finishing import POOLED_SHARE, pool_forms
from firth.models.word2vec.inputs import ENDING_SHARE, MorphemeInputs
from firth.models.word2vec.lexicon import Morphemes
from firth.vectors import ngram_fitting
from firth.vectors.measures import lengths, unit
from texts import inflected_texts, topic_purity, topical_texts

TEXTS = topical_texts()
STEMS, INFLECTED = inflected_texts()


@pytest.mark.parametrize("preset", get_args(PresetName))
def test_settings_follow_the_size_of_the_corpus(preset):
    assert set(PRESETS) == set(get_args(PresetName))
    models = [Recipe(preset).choose(10**power) for power in range(12)]
    for model in models:
        model.check_settings()
    dims, epochs, counts = (
        [getattr(m, name) for m in models] for name in ("dim", "epochs", "min_count")
    )
    assert (dims, counts) == (sorted(dims), sorted(counts))
    assert epochs == sorted(epochs, reverse=True)
    assert (counts[0], epochs[-1]) == (1, 1)


def test_the_choice_is_stored_and_can_be_overridden():
    vectors = firth.train(TEXTS, preset="fast", dim=12)
    assert topic_purity(vectors) == 1
    assert vectors.most_similar("t3w99")[0][0].startswith("t3")
    settings = vectors.info["settings"]
    assert (vectors.info["preset"], settings["dim"], settings["min_count"]) == ("fast", 12, 2)


def test_a_blend_is_a_sum_at_a_fixed_scale():
    word, context, blend = (
        firth.train(TEXTS, "cbow", threads=1, result=result).matrix
        for result in ("word", "context", "blend")
    )
    scale = np.sqrt(word.var(0).sum() / context.var(0).sum())
    assert blend == pytest.approx(word + 0.4 * scale * context, abs=1e-4)


@pytest.mark.parametrize("texts", [["A cat sat.", "A dog sat."], ["猫坐着。狗坐着。"], ["a a"]])
def test_a_few_words_are_enough(texts):
    vectors = firth.train(texts)
    assert np.isfinite(vectors.matrix).all()
    assert vectors.counts.sum() == vectors.info["corpus"]["tokens"]


def test_the_recipe_goes_on_from_its_own_model(firth_command, tmp_path):
    (tmp_path / "old.txt").write_text("\n".join(TEXTS))
    (tmp_path / "new.txt").write_text("\n".join(text.replace("t0w0", "owl") for text in TEXTS))
    old, new = tmp_path / "old.firth", tmp_path / "new.firth"
    first = firth_command("train", tmp_path / "old.txt", "-o", old, "--dim", 20, "--json")
    assert f"epochs {json.loads(first.out)['settings']['epochs']}," in first.err
    assert firth_command("train", tmp_path / "new.txt", "-o", new, "--start", old).status == 0
    vectors = firth.Vectors.load(new)
    assert vectors.words == [*firth.Vectors.load(old).words, "owl"]
    assert vectors.most_similar("owl")[0][0].startswith("t0")


def test_full_whitening_leaves_no_mean_and_equal_variances():
    plain, vectors = (
        firth.train(TEXTS, "fasttext", dim=6, subsample=0, threads=1, whiten=power)
        for power in (None, 1)
    )
    weights = vectors.counts**0.75
    assert np.average(vectors.matrix, 0, weights) == pytest.approx(0, abs=1e-4)
    covariance = np.cov(vectors.matrix.T, aweights=weights)
    assert covariance / covariance[0, 0] == pytest.approx(np.eye(6), abs=1e-3)
    transform = np.linalg.lstsq(plain.matrix - plain[0], vectors.matrix - vectors[0])[0]
    before, after = (model.ngrams.matrix - model.ngrams.matrix[0] for model in (plain, vectors))
    assert before @ transform == pytest.approx(after, abs=0.01)


@pytest.mark.parametrize("preset", ["default", "best"])
def test_views_are_joined_within_the_given_dim(tmp_path, preset):
    vectors = firth.train(TEXTS, preset=preset, dim=25, epochs=3, checkpoint=tmp_path / "run")
    assert vectors["t3w99"].shape == (25,)
    views = [(info["method"], info["settings"]["window"]) for info in vectors.info["views"]]
    narrow = [("skipgram", 2), ("cbow", 2)] * (preset == "best")
    assert views == [
        ("skipgram", vectors.info["settings"]["window"]),
        *narrow,
        ("svd", 1),
        ("svd", 10),
    ]
    assert topic_purity(vectors) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_reproducible_run_resumes_to_the_same_bytes_on_other_threads(tmp_path):
    settings = {"dim": 16, "epochs": 3, "reproducible": True}
    whole = firth.train(INFLECTED, threads=1, **settings)

    def interrupt(epoch):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        firth.train(INFLECTED, checkpoint=tmp_path / "run", callback=interrupt, **settings)
    epochs = []
    resumed = firth.train(
        INFLECTED, threads=3, checkpoint=tmp_path / "run", callback=epochs.append, **settings
    )
    assert [epoch.number for epoch in epochs] == [2, 3]
    assert np.array_equal(resumed.matrix, whole.matrix)
    assert np.array_equal(resumed.ngrams.matrix, whole.ngrams.matrix)


def test_neighbours_follow_meaning_and_not_spelling():
    vectors = firth.train(INFLECTED, dim=32, epochs=5)
    topics = {stem: topic for topic, stems in enumerate(STEMS) for stem in stems}
    assert vectors.morphemes(f"{STEMS[0][1]}ed")[-1] == "ed"
    near = vectors.most_similar_batch(topics, 5)
    assert all(
        topics[word[:6]] == topics[stem]
        for stem, found in zip(topics, near, strict=True)
        for word, _ in found
    )
    assert vectors.most_similar(f"{STEMS[2][3]}inng")[0][0][:6] in STEMS[2]


def test_a_word_is_the_weighted_sum_of_its_own_row_its_lemmas_and_its_endings():
    vocabulary = Vocabulary(["walk", "walked", "talked"], np.array([3, 2, 1]))
    morphemes = Morphemes(np.array([0, 0, 1]), np.array([0, 0, 0]), np.array([0, 1, 1]))
    inputs = MorphemeInputs(firth.CBOW(dim=4, word_share=0.6), vocabulary, morphemes, 1)
    rows = inputs.table.matrix[inputs._piece_rows]
    shared = (1 - ENDING_SHARE) * rows[[3, 3, 4]] + ENDING_SHARE * rows[[5, 6, 6]]
    assert inputs.matrix() == pytest.approx(0.6 * rows[:3] + 0.4 * shared, abs=1e-6)


def test_pooling_moves_a_form_towards_its_stem_and_ending():
    matrix = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)
    stems, endings = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 0])
    rows, counts = unit(matrix), np.array([81, 16, 16, 1, 1])

    def means(values, groups):
        return np.array([np.average(values, 0, counts**0.25 * (groups == own)) for own in groups])

    target = means(rows, endings) + means(rows - means(rows, endings), stems)
    expected = unit(rows + POOLED_SHARE * (target - rows)) * lengths(matrix)[:, None]
    pool_forms(matrix, Morphemes(np.arange(5), stems, endings), counts)
    assert matrix == pytest.approx(expected, abs=1e-5)
    assert unit(matrix)[4] == pytest.approx(rows[4], abs=1e-6)


@pytest.mark.parametrize("method", [None, "fasttext"])
def test_lengths_of_zero_mean_no_ngrams(method):
    assert firth.train(TEXTS, method, dim=8, epochs=1, ngrams=(0, 0)).ngrams is None


def test_given_ngrams_are_trained_in_place_of_morphemes():
    vectors = firth.train(TEXTS, dim=8, epochs=1, ngrams=(2, 4), buckets=999)
    assert not vectors.info["settings"]["morphemes"]
    assert (vectors.ngrams.min_n, vectors.ngrams.max_n, vectors.ngrams.buckets) == (2, 4, 999)


def test_a_sided_view_tells_a_word_on_the_left_from_the_same_on_the_right():
    model = firth.SVD(dim=6, window=1, min_count=1)
    corpus = model.encode(["the cat", "the dog", "of the"])
    cat, dog, of = map(corpus.vocabulary.words.index, ["cat", "dog", "of"])
    plain, sided = (unit(view(corpus)) for view in (model.view, model.sided_view))
    assert plain[[dog, of]] @ plain[cat] == pytest.approx([1, 1], abs=1e-3)
    assert sided[[dog, of]] @ sided[cat] == pytest.approx([1, 0], abs=1e-3)


def test_a_join_that_drops_no_axis_has_the_weighted_mean_of_the_cosines():
    first, second = np.random.default_rng(0).normal(size=(2, 50, 4)).astype(np.float32)
    matrix = joined([View(first), View(second, 0.5)], np.arange(50, 0, -1), 9)
    one, other, both = (unit(rows) @ unit(rows).T for rows in (first, second, matrix))
    assert both == pytest.approx((one + 0.25 * other) / 1.25, abs=1e-5)
    assert lengths(matrix) == pytest.approx(lengths(first), rel=1e-5)


def test_fitted_ngrams_come_near_the_exact_ridge_regression(monkeypatch):
    monkeypatch.setattr(ngram_fitting, "_STEPS", 60)
    words = [stem + ending for stem in STEMS[0] for ending in ("", "s", "ed")]
    matrix = np.random.default_rng(0).normal(size=(len(words), 3)).astype(np.float32)
    ngrams = ngram_fitting.fitted_ngrams(words, matrix, (3, 4, 5000), 2, 1)
    design = replace(ngrams, matrix=np.eye(len(ngrams))).vectors(words)
    normal = design.T @ design + ngram_fitting._RIDGE * np.eye(len(ngrams))
    assert ngrams.matrix == pytest.approx(np.linalg.solve(normal, design.T @ matrix), abs=0.01)


@pytest.mark.parametrize("method", [None, "cbow", "fasttext"])
def test_a_small_update_keeps_the_neighbours(method):
    settings = {"dim": 16, "epochs": 5, "subsample": 0, "threads": 1}
    old = firth.train(INFLECTED, method, **settings)
    new = firth.train(INFLECTED[::50], method, start=old, **settings)
    before, after = (model.nearest(old.words)[0] for model in (old, new))
    assert np.mean([np.isin(*pair) for pair in zip(before, after, strict=True)]) > 0.8


@pytest.mark.parametrize("method", ["skipgram", "cbow"])
def test_a_dictionary_brings_words_of_different_topics_together(method):
    pairs = [(f"t0w{n}", f"t1w{n}") for n in range(20)]
    dictionary = dict(pairs) | {second: ["a sort of", first] for first, second in pairs}
    settings = {"dim": 32, "epochs": 3, "subsample": 0, "threads": 1}
    vectors = firth.train(TEXTS, method, dictionary=dictionary, **settings)
    others = [second for _, second in pairs]
    near = vectors.most_similar_batch([first for first, _ in pairs], 1, within=others)
    # By chance, one of the twenty would find its own.
    assert sum(found[0][0] == other for found, other in zip(near, others, strict=True)) >= 15


@pytest.mark.parametrize(
    "content",
    [
        "cat a small, furry pet\ndog a pet\n",
        "cat\ta small, furry pet\ndog\ta pet\n",
        "cat: a small, furry pet\ndog: a pet\n",
        'id,Word,Definition\r\n1,cat,"a small, furry pet"\r\n2,dog,a pet\r\n',
        '{"cat": "a small, furry pet", "dog": "a pet"}',
    ],
)
def test_a_dictionary_is_read_as_users_save_it(tmp_path, content):
    (tmp_path / "words").write_text(content)
    entries = read_definitions(tmp_path / "words")
    found = [(word, text.replace(",", " ").split()) for word, text in entries]
    assert found == [("cat", ["a", "small", "furry", "pet"]), ("dog", ["a", "pet"])]


def test_words_that_define_each_other_weigh_more():
    corpus = firth.CBOW(min_count=1).encode(["a b c d"])
    related = related_words([("A", "b, c and a"), ("b", "a"), ("z", "d")], corpus, 1)
    strong = [0] * STRONG_WEIGHT + [1] * STRONG_WEIGHT
    assert related.tolist() == [[*strong, 2], strong, [0] + [2] * STRONG_WEIGHT, []]
    with pytest.raises(firth.InputError, match="defines no word"):
        related_words([("z", "d")], corpus, 1)


def test_a_checkpoint_fits_only_its_own_dictionary(tmp_path):
    settings = {"dim": 8, "epochs": 1, "checkpoint": tmp_path / "run"}
    firth.train(TEXTS, "cbow", dictionary={"t0w0": "t1w0"}, **settings)
    with pytest.raises(firth.InputError, match="dictionary"):
        firth.train(TEXTS, "cbow", dictionary={"t0w0": "t2w0"}, **settings)
