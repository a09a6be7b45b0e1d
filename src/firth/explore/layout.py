"""Coordinates of words in a picture, which the explorer and the plots share."""

import threading
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.errors import InputError
from firth.vectors import Vectors
from firth.vectors.bias import project
from firth.vectors.measures import unit

MAX_POINTS = 100_000
_FITTED_ROWS = 10_000
_NAMING_WORDS = 3

clustering = threading.Lock()
"""Held by a server's threads, two of which can both fail if they import scikit-learn at once."""

Poles = tuple[Sequence[str], Sequence[str]]
"""The words at the low end of an axis, and those at the high end."""


class Projection(NamedTuple):
    points: Array
    shares: list[float]
    """Each axis's share of the variance."""


class Groups(NamedTuple):
    names: list[str]
    members: Array
    """Each word's index in `names`, or -1."""


def pca(rows: Array, dim: int) -> Projection:
    """Axes for which there are too few rows or columns are zero.

    Not by `Reduction`, whose import of scikit-learn would delay the first map by a second.
    """
    mean = _sample(rows).mean(0)
    centred, found = _sample(rows) - mean, min(dim, len(rows) - 1, rows.shape[1])
    variances, vectors = np.linalg.eigh(centred.T @ centred)
    axes, shares = np.zeros((dim, rows.shape[1]), np.float32), np.zeros(dim)
    axes[:found] = vectors.T[::-1][:found]
    shares[:found] = variances[::-1][:found].clip(0) / (variances.sum() or 1)
    # An eigenvector's sign is arbitrary, and a bookmarked camera needs the same on any machine.
    axes *= np.sign(axes.max(1) + axes.min(1) + 1e-6)[:, None]
    return Projection((rows @ axes.T - mean @ axes.T).astype(np.float32), shares.tolist())


def cluster_count(rows: int, most: int) -> int:
    return min(most, int((rows / 2) ** 0.5) or 1)


def clusters(rows: Array, words: Sequence[str], most: int, order: Array | None = None) -> Groups:
    """By k-means, largest first, each named by the first words in `order` near its centre."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    means = KMeans(cluster_count(len(rows), most), max_iter=30, random_state=0)
    # Equal rows leave clusters empty, with a warning. Threads only fight a browser for the cores.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1, "openmp"):
        members = means.fit(_sample(rows)).predict(rows)
    sizes = np.bincount(members)
    turns = np.arange(len(rows)) if order is None else np.argsort(order)
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    names, ranks = [], np.empty(len(rows), np.int64)
    for rank, cluster in enumerate(largest):
        inside = np.flatnonzero(members == cluster)
        central = np.argsort(-(rows[inside] @ means.cluster_centers_[cluster]), kind="stable")
        naming = sorted(inside[central[: max(_NAMING_WORDS, len(inside) // 20)]], key=turns.item)
        names.append(", ".join(words[i] for i in naming[:_NAMING_WORDS]))
        ranks[inside] = rank
    return Groups(names, ranks)


def columns(points: Array) -> dict[str, list[float]]:
    """`x`, `y` and perhaps `z`, for JSON."""
    return dict(zip("xyz", points.T.astype(np.float64).round(5).tolist(), strict=False))


def offset_plane(starts: Array, ends: Array) -> Array:
    """Two orthogonal unit rows: the pairs' mean offset, and the way they differ most across it."""
    along = unit((ends - starts).mean(0, np.float64))
    middles = (starts + ends) / 2
    middles -= middles.mean(0)
    middles -= np.outer(middles @ along, along)
    _, spreads, directions = np.linalg.svd(middles, full_matrices=False)
    across = directions[0] * (spreads[0] > 1e-6)
    return np.array([along, -across if middles[0] @ across < 0 else across])


def on_axis(vectors: Vectors, poles: Poles, words: Sequence[str]) -> Array:
    """The cosine of each word, spelled as in the model, to the line between two poles."""
    low, high = poles
    if not low or not high:
        raise InputError("an axis needs at least one word at each end")
    vectors.ids([*low, *high])  # A lost pole would change the axis, so it is an error.
    cosines = dict(project(vectors, high, low, words))
    return np.array([cosines[word] for word in words])


def _sample(rows: Array) -> Array:
    return rows[:: -(-len(rows) // _FITTED_ROWS)]
