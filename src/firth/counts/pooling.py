"""Weighted sums of a table's rows."""

from itertools import pairwise

import numpy as np
from numba import float32, uint64

from firth.core.arrays import Array, Floats, Ids, Offsets
from firth.core.jit import inline, kernel
from firth.core.memory import prefetch
from firth.core.ragged import Ragged
from firth.core.workers import map_shards

_SHARD_VALUES = 1 << 24
_AHEAD = 8
_PREFETCHED = 256
_LINE_FLOATS = 16


def weighted_sums(
    table: Floats, ids: Ragged, weights: Array | None, scales: Array, threads: int
) -> Floats:
    """For each row of ids, its scale times the sum of their rows times their weights, if any."""
    sums = np.zeros((len(ids), table.shape[1]), np.float32)
    table = np.ascontiguousarray(table, np.float32).view()
    table.flags.writeable = False  # One compiled version serves mapped and other tables.
    values = np.ascontiguousarray(ids.values, np.int32)
    weights = np.empty(0) if weights is None else weights
    weights, scales = (np.ascontiguousarray(array, np.float32) for array in (weights, scales))
    offsets = ids.offsets.astype(np.int64, copy=False)
    starts = np.arange(0, len(values), max(1, _SHARD_VALUES // table.shape[1]))
    cuts = [*np.searchsorted(offsets, starts).tolist(), len(ids)]

    def add(rows: tuple[int, int]) -> None:
        _add_rows(table, values, weights, offsets, scales, sums, *rows)

    list(map_shards(add, pairwise(cuts), max(1, min(threads, len(starts)))))
    return sums


@kernel
def _add_rows(
    table: Floats,
    ids: Ids,
    weights: Floats,
    offsets: Offsets,
    scales: Floats,
    sums: Floats,
    first: int,
    last: int,
) -> None:
    """Four rows at a time, so that their cache misses overlap and the sum is written seldom."""
    dim = table.shape[1]
    for row in range(first, last):
        final, scale = offsets[row + 1] - 1, scales[row]
        for at in range(offsets[row], final + 1, 4):
            for ahead in range(at + _AHEAD, min(at + _AHEAD + 4, len(ids))):
                for d in range(0, min(dim, _PREFETCHED), _LINE_FLOATS):
                    prefetch(table, ids[uint64(ahead)] * dim + d)
            a, wa = _term(ids, weights, scale, at, final)
            b, wb = _term(ids, weights, scale, at + 1, final)
            c, wc = _term(ids, weights, scale, at + 2, final)
            e, we = _term(ids, weights, scale, at + 3, final)
            for d in range(uint64(dim)):
                sums[uint64(row), d] += (wa * table[a, d] + wb * table[b, d]) + (
                    wc * table[c, d] + we * table[e, d]
                )


@inline
def _term(ids: Ids, weights: Floats, scale: float, at: int, final: int) -> tuple[int, float]:
    """A row and its weight, which past the end is 0."""
    place = uint64(min(at, final))
    weight = weights[place] * scale if len(weights) else scale
    return uint64(ids[place]), weight if at <= final else float32(0)
