import json
from typing import get_args

import numpy as np
import pytest

import firth
from firth.models.recipe import PRESETS, Recipe
from firth.models.settings.vectors import PresetName
from texts import topic_purity, topical_texts

TEXTS = topical_texts()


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
    again = [
        firth.train(TEXTS, dim=12, preset="fast", threads=1),
        firth.train(TEXTS, vectors.info["method"], **settings, threads=1),
    ]
    assert np.array_equal(again[0].matrix, again[1].matrix)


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


def test_best_joins_two_windows_within_the_given_dim(tmp_path):
    vectors = firth.train(TEXTS, preset="best", dim=25, checkpoint=tmp_path / "run")
    assert vectors["t3w99"].shape == (25,)
    halves = np.hsplit(vectors.matrix, [13])
    assert halves[0].var(0).sum() == pytest.approx(halves[1].var(0).sum(), rel=1e-3)
    assert [info["settings"]["window"] for info in (vectors.info, vectors.info["joined"])] == [
        10,
        2,
    ]
    assert topic_purity(vectors) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
