"""Top-k selection in NumPy. Of equal scores, the one with the lower index wins.

Kernels use `topk_heap`, which has the same rule. This module loads no Numba.
"""

import numpy as np

from firth.arrays import Array

_FEW_SCORES = 1 << 15


def top_k(scores: Array, k: int) -> Array:
    """The indices of the k highest of a row of scores, highest first. NaN comes last.

    >>> top_k(np.array([1.0, 3.0, 1.0, 2.0]), 3).tolist()
    [1, 3, 0]
    """
    scores = np.fmax(scores, -np.inf)
    chosen = top_columns(scores[None], k)[0]
    ranked: Array = chosen[np.argsort(-scores[chosen], kind="stable")]
    return ranked


def highest(scores: Array, k: int) -> Array:
    """Each row's k highest scores, or all if there are fewer. The lowest of them comes first."""
    rows, width = scores.shape
    if scores.size > _FEW_SCORES and (depth := int((width / k) ** 0.5) // 2) > 2:
        # They lie in the k stripes with the highest maxima, and a maximum is quick to find.
        end = width - width % depth
        stripes = scores[:, :end].reshape(rows, depth, -1)
        chosen = np.argpartition(stripes.max(1), -k, 1)[:, -k:]
        inside = stripes[np.arange(rows)[:, None], :, chosen]
        scores = np.hstack([inside.reshape(rows, -1), scores[:, end:]])
    return np.partition(scores, -min(k, width), 1)[:, -k:]


def top_columns(scores: Array, k: int) -> Array:
    """The columns of each row's k highest scores, in rising order; ties go to the first."""
    if k >= scores.shape[1]:
        return np.tile(np.arange(scores.shape[1]), (len(scores), 1))
    if k == 1:
        first: Array = scores.argmax(1)[:, None]
        return first
    cut = highest(scores, k)[:, :1]
    chosen = scores >= cut
    if np.count_nonzero(chosen) > k * len(scores):
        surplus = chosen.sum(1) - k
        for row in np.flatnonzero(surplus):
            chosen[row, np.flatnonzero(scores[row] == cut[row])[-surplus[row] :]] = False
    columns: Array = chosen.ravel().nonzero()[0].reshape(-1, k) % scores.shape[1]
    return columns
