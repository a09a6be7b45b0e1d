"""The ways to find a map to fewer dimensions, nearly all of them scikit-learn's."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.errors import InputError
from firth.vectors.autoencoder import train_encoder
from firth.vectors.sparse_coding import PENALTY, learn_factors

MAX_DENSE_VALUES = 1 << 28
MAX_FORWARD_FITS = 20_000


class ReductionProblem(NamedTuple):
    rows: Any
    labels: Array | None
    dim: int
    seed: int


class Projection(NamedTuple):
    """A row x becomes `x @ components.T + offset`, or `x[columns]`.

    For sparse factors, `offset` has the penalty on each.
    """

    components: Array | None = None
    offset: Array | None = None
    shares: Array | None = None
    columns: Array | None = None


def _centred(components: Array, mean: Array, shares: Array | None = None) -> Projection:
    return Projection(components, -components @ np.asarray(mean, np.float64).ravel(), shares)


def _pca(problem: ReductionProblem) -> Projection:
    from sklearn.decomposition import PCA

    # The solver for sparse rows cannot find every component.
    rows = problem.rows if problem.dim < min(problem.rows.shape) else densified(problem.rows, "pca")
    model = PCA(problem.dim, random_state=problem.seed).fit(rows)
    return _centred(model.components_, model.mean_, model.explained_variance_ratio_)


def _svd(problem: ReductionProblem) -> Projection:
    from sklearn.decomposition import TruncatedSVD

    model = TruncatedSVD(problem.dim, n_iter=7, random_state=problem.seed).fit(problem.rows)
    return Projection(model.components_, np.zeros(problem.dim), model.explained_variance_ratio_)


def _factor(problem: ReductionProblem) -> Projection:
    from sklearn.decomposition import FactorAnalysis

    rows = densified(problem.rows, "factor").astype(np.float64)
    model = FactorAnalysis(problem.dim, random_state=problem.seed).fit(rows)
    # The factors' expected values, given a row.
    weighted = model.components_ / model.noise_variance_
    precision = np.eye(len(weighted)) + weighted @ model.components_.T
    return _centred(np.linalg.solve(precision, weighted), model.mean_)


def _ica(problem: ReductionProblem) -> Projection:
    from sklearn.decomposition import FastICA

    model = FastICA(problem.dim, random_state=problem.seed).fit(densified(problem.rows, "ica"))
    return _centred(model.components_, model.mean_)


def _fisher(problem: ReductionProblem) -> Projection:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    classes, dim = len(np.unique(_needed(problem.labels, "fisher"))), problem.dim
    if dim >= classes:
        raise InputError(
            f"{classes} classes have {classes - 1} discriminants, not {dim}: lower dim"
        )
    rows = densified(problem.rows, "fisher").astype(np.float64)
    model = LinearDiscriminantAnalysis(n_components=dim).fit(rows, problem.labels)
    if model.scalings_.shape[1] < dim:
        raise InputError(f"the classes differ in only {model.scalings_.shape[1]} ways: lower dim")
    return _centred(model.scalings_[:, :dim].T, model.xbar_, model.explained_variance_ratio_)


def _select(problem: ReductionProblem) -> Projection:
    from sklearn.feature_selection import VarianceThreshold, f_classif

    if problem.labels is None:
        scores = VarianceThreshold().fit(problem.rows).variances_
    else:
        with warnings.catch_warnings(action="ignore"):  # A constant column scores NaN, so is last.
            scores = f_classif(problem.rows, problem.labels)[0]
    return Projection(columns=np.sort(np.argsort(-scores, kind="stable")[: problem.dim]))


def _forward(problem: ReductionProblem) -> Projection:
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.neighbors import NearestCentroid

    labels, width = _needed(problem.labels, "forward"), problem.rows.shape[1]
    if problem.dim == width:
        return Projection(columns=np.arange(width))
    if problem.dim * width > MAX_FORWARD_FITS:
        raise InputError(f"forward allows dim times columns up to {MAX_FORWARD_FITS:,}: use select")
    search = SequentialFeatureSelector(NearestCentroid(), n_features_to_select=problem.dim, cv=2)
    with warnings.catch_warnings(action="ignore"):  # Constant columns fail, and are not chosen.
        search.fit(densified(problem.rows, "forward"), labels)
    return Projection(columns=search.get_support(indices=True))


def _autoencoder(problem: ReductionProblem) -> Projection:
    return Projection(*train_encoder(problem.rows, problem.dim, problem.seed))


def _sparse(problem: ReductionProblem) -> Projection:
    factors = learn_factors(densified(problem.rows, "sparse"), problem.dim, problem.seed)
    return Projection(factors, np.full(problem.dim, PENALTY))


METHODS: dict[str, Callable[[ReductionProblem], Projection]] = {
    "pca": _pca,
    "svd": _svd,
    "factor": _factor,
    "ica": _ica,
    "fisher": _fisher,
    "select": _select,
    "forward": _forward,
    "autoencoder": _autoencoder,
    "sparse": _sparse,
}
NONLINEAR = ("autoencoder", "sparse")
LABELLED = ("fisher", "select", "forward")


def _needed(labels: Array | None, method: str) -> Array:
    if labels is None:
        raise InputError(f"{method} needs labels")
    return labels


def densified(rows: Any, method: str) -> Array:
    if isinstance(rows, np.ndarray):
        return rows
    if rows.shape[0] * rows.shape[1] > MAX_DENSE_VALUES:
        raise InputError(
            f"{method} needs a dense matrix, and {rows.shape[0]:,} by {rows.shape[1]:,} is too "
            "large for one: reduce it by svd first"
        )
    dense: Array = rows.toarray()
    return dense
