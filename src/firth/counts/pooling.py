"""Weighted sums of a table's rows."""

from itertools import pairwise

import numpy as np
from numba import uint64

from firth.core.arrays import Array, Floats, Ids, Offsets
from firth.core.jit import kernel
from firth.core.memory import prefetch
from firth.core.ragged import Ragged
from firth.core.workers import map_shards

_SHARD_VALUES = 1 << 24
_AHEAD = 6
_LINE_FLOATS = 16


def weighted_sums(
    table: Floats, ids: Ragged, weights: Array, scales: Array, threads: int
) -> Floats:
    """For each row of ids, its scale times the sum of their rows times their weights."""
    sums = np.zeros((len(ids), table.shape[1]), np.float32)
    table = np.ascontiguousarray(table, np.float32).view()
    table.flags.writeable = False  # One compiled version serves mapped and other tables.
    values = np.ascontiguousarray(ids.values, np.int32)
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
    dim = table.shape[1]
    for row in range(first, last):
        for at in range(offsets[row], offsets[row + 1]):
            ahead = ids[uint64(min(at + _AHEAD, len(ids) - 1))]
            for d in range(0, dim, _LINE_FLOATS):
                prefetch(table, ahead * dim + d)
            source, weight = uint64(ids[uint64(at)]), weights[uint64(at)] * scales[uint64(row)]
            for d in range(dim):
                sums[uint64(row), uint64(d)] += weight * table[source, uint64(d)]
