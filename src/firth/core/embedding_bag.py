"""Weighted sums of a table's rows."""

import math
from itertools import pairwise

import numpy as np
from numba import float32, float64, uint64

from firth.arrays import Array, Floats, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.workers import map_shards
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel, subroutine
from firth.native.simd import LANES, load, splat, store

_SHARD_VALUES = 1 << 22
_PANEL = 4 * LANES
_AHEAD = 6
_LINE_FLOATS = 16
_UNWEIGHTED = np.empty(0, np.float32)


def as_table(matrix: Array) -> Floats:
    """Read-only, so that one compiled version serves mapped and other tables."""
    table = np.ascontiguousarray(matrix, np.float32).view()
    table.flags.writeable = False
    return table


def weighted_sums(
    table: Floats,
    ids: Ragged,
    weights: Array | None,
    scales: Array,
    threads: int,
    normalize: bool = False,
) -> Floats:
    """For each row of ids, its scale times the sum of their rows times their weights, if any."""
    table, sums = as_table(table), np.empty((len(ids), table.shape[1]), np.float32)
    values = np.ascontiguousarray(ids.values, np.int32)
    weights = _UNWEIGHTED if weights is None else np.ascontiguousarray(weights, np.float32)
    scales, offsets = np.ascontiguousarray(scales, np.float32), ids.offsets.astype(np.int64)
    starts = np.arange(0, len(values) or 1, max(1, _SHARD_VALUES // table.shape[1]))
    cuts = [*np.searchsorted(offsets, starts).tolist(), len(ids)]

    def add(rows: tuple[int, int]) -> None:
        _sum_rows(table, values, weights, offsets, scales, bool(normalize), sums, *rows)

    list(map_shards(add, pairwise(cuts), min(threads, len(starts))))
    return sums


def weighted_sum(
    table: Floats, ids: list[int], weights: Floats | None, scale: float, normalize: bool
) -> Floats:
    """`weighted_sums` for one row, from what `as_table` gave. It is a matrix all the same."""
    sums = np.empty((1, table.shape[1]), np.float32)
    weights = _UNWEIGHTED if weights is None else weights
    _sum_one(table, np.array(ids, np.int32), weights, scale, normalize, sums)
    return sums


@kernel
def _sum_rows(
    table: Floats,
    ids: Ids,
    weights: Floats,
    offsets: Offsets,
    scales: Floats,
    normalize: bool,
    sums: Floats,
    first: int,
    last: int,
) -> None:
    for row in range(first, last):
        _sum(table, ids, weights, offsets[row], offsets[row + 1], scales[row], normalize, sums[row])


@kernel
def _sum_one(
    table: Floats, ids: Ids, weights: Floats, scale: float, normalize: bool, sums: Floats
) -> None:
    _sum(table, ids, weights, 0, len(ids), float32(scale), normalize, sums[0])


@subroutine
def _sum(
    table: Floats,
    ids: Ids,
    weights: Floats,
    start: int,
    end: int,
    scale: float,
    normalize: bool,
    result: Floats,
) -> None:
    """A panel of columns at a time, whose sums stay in registers."""
    dim, last = len(result), len(result) - LANES
    if dim >= LANES:
        for panel in range(0, dim, _PANEL):
            # The last vectors overlap others, where a row is no whole number of them.
            p, q = min(panel, last), min(panel + LANES, last)
            r, s = min(panel + 2 * LANES, last), min(panel + 3 * LANES, last)
            a = b = c = d = splat(0)
            for at in range(start, end):
                ahead = ids[uint64(min(at + _AHEAD, len(ids) - 1))] * dim + p
                for line in range(0, _PANEL, _LINE_FLOATS):
                    prefetch(table, ahead + line)
                row, weight = ids[uint64(at)] * dim, _weight(weights, at, scale)
                a, b = a + load(table, row + p) * weight, b + load(table, row + q) * weight
                c, d = c + load(table, row + r) * weight, d + load(table, row + s) * weight
            for place, sums in ((p, a), (q, b), (r, c), (s, d)):
                store(result, place, sums)
    else:
        for column in range(dim):
            result[column] = 0
            for at in range(start, end):
                result[column] += table[ids[uint64(at)], column] * _weight(weights, at, scale)
    if normalize:
        _normalize(result)


@inline
def _weight(weights: Floats, at: int, scale: float) -> float:
    return float32(weights[uint64(at)] * scale) if len(weights) else scale


@inline
def _normalize(row: Floats) -> None:
    """In float64, where no square overflows or vanishes. Four sums need not wait for each other."""
    a = b = c = d = 0.0
    whole = len(row) & ~3
    for at in range(uint64(0), uint64(whole), uint64(4)):
        a, b = a + float64(row[at]) ** 2, b + float64(row[at + uint64(1)]) ** 2
        c, d = c + float64(row[at + uint64(2)]) ** 2, d + float64(row[at + uint64(3)]) ** 2
    for rest in range(whole, len(row)):
        a += float64(row[rest]) ** 2
    if a + b + c + d > 0:
        factor = 1 / math.sqrt(a + b + c + d)
        for at in range(uint64(len(row))):
            row[at] *= factor
