"""Joining several views of the same words into one set of vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Offsets
from firth.vectors.measures import lengths, unit

_BLOCK = 1 << 13


class View(NamedTuple):
    """A row of any length for each word, from any source. A row of zeros has no say."""

    matrix: Floats
    weight: float | Array = 1.0
    """For all words, or for each. Its square is the view's say in a cosine."""


def joined(views: Sequence[View], counts: Offsets, dim: int) -> Floats:
    """The views' unit rows side by side, projected onto their first `dim` principal axes.

    Frequent words count for more in the axes. Rows keep the lengths that they have in the first
    view, which tell how much a word says.
    """
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(counts), _BLOCK)]
    weights = [np.broadcast_to(view.weight, len(counts)).astype(np.float32) for view in views]

    def side_by_side(block: slice) -> Floats:
        pairs = zip(views, weights, strict=True)
        return np.hstack([unit(view.matrix[block]) * weight[block, None] for view, weight in pairs])

    width = sum(view.matrix.shape[1] for view in views)
    products = np.zeros((width, width))
    for block in blocks:
        rows = side_by_side(block) * (counts[block, None] ** 0.25).astype(np.float32)
        products += rows.T @ rows
    axes = np.zeros((width, dim), np.float32)
    axes[:, :width] = np.linalg.eigh(products)[1][:, ::-1][:, :dim]
    matrix = np.empty((len(counts), dim), np.float32)
    for block in blocks:
        matrix[block] = unit(side_by_side(block) @ axes) * lengths(views[0].matrix[block])[:, None]
    return matrix
