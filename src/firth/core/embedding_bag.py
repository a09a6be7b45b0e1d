"""The embedding bag: weighted sums of a table's rows, as PyTorch's `EmbeddingBag` makes them."""

import math

import numpy as np
from numba import float32, float64, uint64

from firth.arrays import CACHE_LINE, Array, Floats, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.workers import map_shards
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, load, splat, store

_SHARD_VALUES = 1 << 22
PANEL = 4 * LANES
"""How many columns are summed at a time, in registers."""
_AHEAD = 8
_UNWEIGHTED = np.empty(0, np.float32)


def as_table(matrix: Array) -> Floats:
    """A matrix as read-only float32, so that one compiled version serves mapped and other ones."""
    table = np.ascontiguousarray(matrix, np.float32).view()
    table.flags.writeable = False
    return table


def weighted_sums(
    table: Floats,
    bags: Ragged,
    weights: Array | None,
    scales: Array,
    threads: int,
    normalize: bool = False,
) -> Floats:
    """For each bag of ids, its scale times the sum of their rows times their weights, if any.

    The ids must be rows of the table. With `normalize`, sums that are not zero get length 1.
    """
    dim, flat = table.shape[1], as_table(table).reshape(-1)
    ids, sums = np.ascontiguousarray(bags.values, np.int32), np.empty((len(bags), dim), np.float32)
    weights = _UNWEIGHTED if weights is None else np.ascontiguousarray(weights, np.float32)
    scales = np.ascontiguousarray(scales, np.float32)

    def add(block: slice) -> None:
        _sum_bags(
            flat, ids, weights, bags.offsets, scales, bool(normalize), sums, block.start, block.stop
        )

    blocks = bags.blocks(max(1, _SHARD_VALUES // dim))
    list(map_shards(add, blocks, min(threads, len(blocks) or 1)))
    return sums


@kernel
def _sum_bags(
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
    for bag in range(first, last):
        start, end = offsets[bag], offsets[bag + 1]
        sum_rows(table, sums.shape[1], ids, weights, start, end, scales[bag], sums[bag])
        if normalize:
            normalize_row(sums[bag])


@inline
def sum_rows(
    table: Floats,
    stride: int,
    ids: Ids,
    weights: Floats,
    start: int,
    end: int,
    scale: float,
    result: Floats,
) -> None:
    """Set `result` to `scale` times the weighted sum of the rows `ids[start:end]`.

    `table` is flat: row `i` is the `len(result)` numbers from `i * stride`. `weights` has a number
    for each of `ids`, or is empty for all ones. Ids past `end` only steer prefetching.
    """
    dim, last = len(result), len(result) - LANES
    if dim < LANES:
        for column in range(dim):
            result[column] = 0
            for at in range(start, end):
                value = table[uint64(ids[uint64(at)] * stride + column)]
                result[column] += value * _weight(weights, at, scale)
        return
    for panel in range(0, dim, PANEL):
        # The last vectors overlap others, where a row is no whole number of them.
        p, q = min(panel, last), min(panel + LANES, last)
        r, s = min(panel + 2 * LANES, last), min(panel + 3 * LANES, last)
        a = b = c = d = splat(0)
        for at in range(start, end):
            prefetch_panel(table, stride, ids, at, p)
            row, weight = ids[uint64(at)] * stride, _weight(weights, at, scale)
            a, b = a + load(table, row + p) * weight, b + load(table, row + q) * weight
            c, d = c + load(table, row + r) * weight, d + load(table, row + s) * weight
        for column, sums in ((p, a), (q, b), (r, c), (s, d)):
            store(result, column, sums)


@inline
def prefetch_panel(table: Floats, stride: int, ids: Ids, at: int, column: int) -> None:
    """Start to fetch PANEL columns of the row whose id comes a little after `ids[at]`."""
    first = ids[uint64(min(at + _AHEAD, len(ids) - 1))] * stride + column
    for line in range(0, PANEL, CACHE_LINE // 4):
        prefetch(table, first + line)


@inline
def _weight(weights: Floats, at: int, scale: float) -> float:
    weight: float = float32(weights[uint64(at)] * scale if len(weights) else scale)
    return weight


@inline
def normalize_row(row: Floats) -> None:
    """Scale a row to length 1, unless it is zero."""
    # No square overflows or vanishes in float64. Four sums need not wait for each other.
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
