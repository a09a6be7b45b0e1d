"""Giving new numbers to the ids in ragged rows, in place."""

from numba import uint64

from firth.arrays import Array, Ids, Offsets
from firth.core.ragged import Ragged
from firth.native.jit import kernel

_IDS_A_CALL = 1 << 24  # Ctrl-C is heard only between calls.


def renumber(rows: Ragged, new_ids: Ids, weights: Array | None = None) -> Ragged:
    """Replace each id by `new_ids[id]`, and close up where that is -1. This overwrites `rows`.

    `weights`, one for each id, are closed up in step.
    """
    ids, offsets = rows.values, rows.offsets
    row = written = 0
    for start in range(0, len(ids), _IDS_A_CALL):
        stop = min(start + _IDS_A_CALL, len(ids))
        row, written = _renumber(ids, weights, offsets, new_ids, start, stop, row, written)
    offsets[row:] = written
    return Ragged.trusted(ids[:written], offsets)


@kernel
def _renumber(
    ids: Ids,
    weights: Array | None,
    offsets: Offsets,
    new_ids: Ids,
    read: int,
    stop: int,
    row: int,
    written: int,
) -> tuple[int, int]:
    while read < stop:
        while offsets[row] == read:
            offsets[row] = written
            row += 1
        end = min(offsets[row], stop)
        for at in range(read, end):
            new_id = ids[uint64(written)] = new_ids[uint64(ids[uint64(at)])]
            if weights is not None:
                weights[uint64(written)] = weights[uint64(at)]
            written += new_id >= 0
        read = end
    return row, written


def drop_negative(rows: Ragged) -> Ragged:
    """Close up where an id is below 0. This overwrites `rows`."""
    size = _drop_negative(rows.values, rows.offsets)
    return Ragged.trusted(rows.values[:size], rows.offsets)


@kernel
def _drop_negative(ids: Ids, offsets: Offsets) -> int:
    start = size = 0
    for row in range(len(offsets) - 1):
        for at in range(uint64(start), uint64(offsets[row + 1])):
            ids[uint64(size)] = ids[at]
            size += ids[at] >= 0
        start, offsets[row + 1] = offsets[row + 1], size
    return size
