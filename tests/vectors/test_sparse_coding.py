import numpy as np
import pytest

import firth
from firth.vectors.measures import unit
from firth.vectors.sparse_coding import PENALTY

GENERATOR = np.random.default_rng(0)
PLANTED = unit(GENERATOR.normal(size=(24, 16)))
CAUSES = np.array([GENERATOR.choice(24, 2, replace=False) for _ in range(600)])
WORDS = [f"w{n}" for n in range(600)]
VECTORS = firth.Vectors(WORDS, PLANTED[CAUSES[:, 0]] + 0.5 * PLANTED[CAUSES[:, 1]])


@pytest.fixture(scope="module")
def reduction():
    return firth.Reduction("sparse", 40).fit(VECTORS)


def test_more_factors_than_dimensions_are_recovered_with_their_words(reduction):
    cosines = PLANTED @ reduction.components_.T
    assert (cosines.max(1) > 0.95).mean() > 0.9
    tops = reduction.transform(VECTORS).top_words(3)
    causes = [CAUSES[int(tops[factor][0][0][1:]), 0] for factor in cosines.argmax(1)]
    assert np.mean(causes == np.arange(24)) > 0.9


def test_codes_are_those_of_scikit_learns_lasso(reduction):
    from sklearn.decomposition import sparse_encode

    rows, factors = unit(VECTORS.matrix[:50]), reduction.components_
    expected = sparse_encode(rows, factors, algorithm="lasso_lars", alpha=PENALTY, positive=True)
    codes = reduction.transform(rows)
    assert codes @ factors == pytest.approx(expected @ factors, abs=0.01)
    assert codes.min() == 0
    assert np.count_nonzero(codes, axis=1).mean() < 6


def test_the_command_applies_a_saved_map_and_lists_the_top_words(
    reduction, tmp_path, firth_command
):
    model, saved, output = (tmp_path / name for name in ("in.firth", "map.firth", "out.firth"))
    VECTORS.save(model)
    reduction.save(saved)
    run = firth_command("reduce", model, "-o", output, "--use-map", saved)
    expected = reduction.transform(VECTORS)
    assert firth.Vectors.load(output).matrix == pytest.approx(expected.matrix, abs=1e-5)
    assert " ".join(word for word, _ in expected.top_words(8)[0][:3]) in run.out
