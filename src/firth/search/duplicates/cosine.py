"""Groups of vectors that are alike by cosine. Each is compared with the first of every group."""

from functools import partial

import numpy as np

from firth.arrays import Array, Floats, Offsets
from firth.core.progress import Advance
from firth.core.thread_limits import limited_blas
from firth.core.workers import map_shards

_ROWS_A_BLOCK, _ROWS_A_TILE = 1 << 10, 1 << 11
_ROUNDING = 1e-5
"""The cosine of a vector with its copy may come out this much under 1."""
_NONE = np.iinfo(np.int64).max


def group_vectors(rows: Floats, threshold: float, threads: int, advance: Advance) -> Offsets:
    """For each row, the first earlier one that is like it and starts a group, or else itself.

    Rows have length 1 or 0. They are overwritten, as those that start a group move to the front.
    """
    firsts, leaders, count = np.arange(len(rows)), np.empty(len(rows), np.int64), 0
    with limited_blas(1):  # Sums in one order, on any number of threads.
        for start in range(0, len(rows), _ROWS_A_BLOCK):
            block, own = rows[start : start + _ROWS_A_BLOCK], firsts[start : start + _ROWS_A_BLOCK]
            found = _first_alike(block, rows[:count], threshold, threads)
            own[found != _NONE] = leaders[found[found != _NONE]]
            leads = found == _NONE
            alike = np.tril(block @ block.T >= threshold - _ROUNDING, -1)
            for row in np.flatnonzero(leads & alike.any(1)).tolist():
                if (earlier := alike[row] & leads).any():
                    own[row], leads[row] = start + earlier.argmax(), False
            new = slice(count, count := count + int(leads.sum()))
            rows[new], leaders[new] = block[leads], own[leads]
            advance(len(block))
    return firsts


def is_near(others: Floats, threshold: float, rows: Floats) -> Array:
    """A mask of the rows that are like any of the others."""
    blocks = np.split(rows, range(_ROWS_A_BLOCK, len(rows), _ROWS_A_BLOCK))
    return np.concatenate([_first_alike(block, others, threshold, 1) != _NONE for block in blocks])


def _first_alike(rows: Floats, others: Floats, threshold: float, threads: int) -> Offsets:
    found, starts = np.full(len(rows), _NONE), range(0, len(others), _ROWS_A_TILE)
    for in_tile in map_shards(partial(_in_tile, rows, others, threshold), starts, threads):
        np.minimum(found, in_tile, out=found)
    return found


def _in_tile(rows: Floats, others: Floats, threshold: float, start: int) -> Offsets:
    alike = rows @ others[start : start + _ROWS_A_TILE].T >= threshold - _ROUNDING
    return np.where(alike.any(1), start + alike.argmax(1), _NONE)
