"""Merging what several copies of a table have learned apart.

Summing their changes is right for a rare row, which each copy has only nudged. It overshoots for a
frequent one, which each has taken all the way, and there the mean is right. So suppose that a copy
has gone the share 1 - exp(-x) of the way. One run over all the data would have gone 1 - exp(-Σx),
and the summed change is scaled by the ratio of that to Σ(1 - exp(-x)). For two copies with
x = 0.01 the ratio is 0.995, nearly their sum; with x = 5 it is 0.503, nearly their mean.

The change itself gives x, for any model. Under gradient noise, each direction in which a row has
settled adds about one learning rate to the square of its change.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, int8, int32, uint64

from firth.arrays import Array, Floats, Ids
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, absolute, if_less, load, splat, store, total

DIRECTIONS = 60
"""x is 1 when so many have settled, or half of all. From 30 to 200, accuracy hardly changes."""
_LARGEST_CODE = 127


class RowChanges(NamedTuple):
    """Row `rows[i]` has moved by `codes[i] * scales[i]`, summed over some copies.

    A byte a number is enough: its rounding is a hundredth of the noise that training adds.
    """

    rows: Ids
    codes: Array
    scales: Floats
    pulls: Floats
    """The sum of x."""
    settled: Floats
    """The sum of 1 - exp(-x)."""

    @classmethod
    def allocate(cls, rows: int, width: int) -> "RowChanges":
        scales, pulls, settled = (np.empty(rows, np.float32) for _ in range(3))
        return cls(
            np.empty(rows, np.int32), np.empty((rows, width), np.int8), scales, pulls, settled
        )

    def head(self, rows: int) -> "RowChanges":
        return RowChanges._make(array[:rows] for array in self)

    def plus(self, other: "RowChanges") -> "RowChanges":
        width = self.codes.shape[1]
        most = max(self.rows[-1:].sum(), other.rows[-1:].sum()) + 1
        summed = RowChanges.allocate(min(most, len(self.rows) + len(other.rows)), width)
        return summed.head(_add(self, other, _scratch(width), summed))


class TableReplica:
    """A table that is trained in place, and what it was after the last merge."""

    def __init__(self, table: Floats) -> None:
        self.table, self.merged = table, table.copy()
        self._changes = RowChanges.allocate(
            *table.shape
        )  # Fresh pages would cost more than the work.

    def changes(self, rate: float) -> RowChanges:
        """What training at this rate has done since the last merge. The next call reuses it."""
        changes, width = self._changes, self.table.shape[1]
        unit, scratch = rate * min(DIRECTIONS, width / 2), _scratch(width)
        return changes.head(_subtract(self.table, self.merged, unit, scratch, changes))

    def merge(self, changes: RowChanges, rate_factor: float, boost: float) -> None:
        """Move from the last merge by all copies' changes, made at `rate_factor` times the rate."""
        gains = (
            np.expm1(changes.pulls / -np.float32(rate_factor))
            * -np.float32(boost)
            / changes.settled
        )
        _move(self.table, self.merged, changes, changes.scales * gains)


def _scratch(width: int) -> Floats:
    return np.empty(width + LANES, np.float32)


@inline
def _encode(scratch: Floats, width: int, changes: RowChanges, at: int) -> None:
    """Write the row at the start of `scratch` as codes and a scale."""
    largest = splat(1e-30)
    for d in range(0, width, LANES):
        size = absolute(load(scratch, d))
        largest = if_less(largest, size, size, largest)
    store(scratch, width, largest)
    peak = scratch[width]
    for lane in range(LANES):
        peak = max(peak, scratch[width + lane])
    changes.scales[at] = peak / float32(_LARGEST_CODE)
    factor, codes = float32(_LARGEST_CODE) / peak, changes.codes[at]
    for d in range(uint64(width)):
        codes[d] = int8(int32(np.rint(scratch[d] * factor)))


@kernel
def _subtract(
    table: Floats, merged: Floats, unit: float, scratch: Floats, changes: RowChanges
) -> int:
    count, width = 0, table.shape[1]
    for row in range(len(table)):
        squares = splat(0)
        for d in range(0, width, LANES):
            change = load(table, row * width + d) - load(merged, row * width + d)
            store(scratch, d, change)
            squares += change * change
        if total(squares) != 0:
            pull = max(total(squares) / unit, 1e-30)
            changes.rows[count], changes.pulls[count] = row, pull
            changes.settled[count] = -np.expm1(-pull)
            _encode(scratch, width, changes, count)
            count += 1
    return count


@inline
def _take(
    source: RowChanges, at: int, row: int, scratch: Floats, summed: RowChanges, count: int
) -> int:
    """Add the source's next row to the sum if it is this one, and return its next index."""
    if at == len(source.rows) or source.rows[at] != row:
        return at
    codes, scale = source.codes[at], source.scales[at]
    for d in range(uint64(len(codes))):
        scratch[d] += float32(codes[d]) * scale
    summed.pulls[count] += source.pulls[at]
    summed.settled[count] += source.settled[at]
    return at + 1


@kernel
def _add(one: RowChanges, other: RowChanges, scratch: Floats, summed: RowChanges) -> int:
    first = second = count = 0
    while first < len(one.rows) or second < len(other.rows):
        row = one.rows[first] if first < len(one.rows) else other.rows[second]
        if second < len(other.rows):
            row = min(row, other.rows[second])
        scratch[:] = 0
        summed.rows[count], summed.pulls[count], summed.settled[count] = row, 0, 0
        first = _take(one, first, row, scratch, summed, count)
        second = _take(other, second, row, scratch, summed, count)
        _encode(scratch, summed.codes.shape[1], summed, count)
        count += 1
    return count


@kernel
def _move(table: Floats, merged: Floats, changes: RowChanges, scales: Floats) -> None:
    for at in range(len(changes.rows)):
        own, agreed = table[changes.rows[at]], merged[changes.rows[at]]
        codes, scale = changes.codes[at], scales[at]
        for d in range(uint64(len(codes))):
            own[d] = agreed[d] = agreed[d] + float32(codes[d]) * scale
