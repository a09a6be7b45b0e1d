"""Counting which words occur near which, in one shard of a corpus.

The shard's positions are sorted by word. A row of the matrix is then summed in one dense array that
fits in the cache, and written once, in order: there is no hash table and no sorting of pairs.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.ragged import Ragged, row_blocks
from firth.core.workers import map_shards
from firth.counts.csr import Csr
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel
from firth.native.pool import ScratchPool
from firth.native.simd_int import trailing_zeros

SHARD_TOKENS = 1 << 24
MAX_REACH = (1 << 19) - 1

# An occurrence is one integer: its index in the shard, and how far its document reaches each way.
_REACH_BITS = 19
_AHEAD = 8


class WindowWeights(NamedTuple):
    """The weights of the words at distance 1, 2 and so on, to each side. All are positive."""

    left: Array
    right: Array


class _RowAccumulator(NamedTuple):
    """A thread's sums for one row, the columns that have one, and a bitmap of two levels."""

    sums: Array
    touched: Ids
    bits: Array
    bit_words: Array


def count_shard(
    documents: Ragged, tokens: slice, words: int, window: WindowWeights, threads: int, budget: int
) -> Iterator[Csr]:
    """Yield the counts around these tokens, in blocks of rows. Contexts may lie outside them.

    Neither `threads` nor `budget`, the bytes to work in, changes a bit of the result.
    """
    ids = documents.values
    uses = np.zeros(words, np.int64)
    _count_uses(ids[tokens], uses)
    starts = offsets_from(uses)
    bounds = offsets_from(np.minimum(uses * (len(window.left) + len(window.right)), words))
    block_entries = int(np.clip(budget // (64 * threads), 1 << 14, 1 << 20))

    def new_accumulator() -> _RowAccumulator:
        bitmaps = (np.zeros(words // size + 1, np.uint64) for size in (64, 4096))
        return _RowAccumulator(np.zeros(words), np.empty(words + 1, np.int32), *bitmaps)

    accumulators = ScratchPool(new_accumulator)

    def count(occurrences: Offsets, origin: int, rows: slice) -> Csr:
        capacity = bounds[rows.stop] - bounds[rows.start]
        offsets = np.zeros(rows.stop - rows.start + 1, np.int64)
        matrix = Csr(offsets, np.empty(capacity, np.int32), np.empty(capacity, np.float32), words)
        own = starts[rows.start : rows.stop + 1] - origin
        with accumulators.borrowed() as row:
            _count_rows(ids, tokens.start, occurrences, own, window, row, matrix)
        return matrix.rows(slice(0, matrix.height))

    def count_group(group: slice) -> Iterator[Csr]:
        origin = starts[group.start]
        occurrences = np.empty(starts[group.stop] - origin + 1, np.int64)
        cursors = starts[group] - origin
        first = int(np.searchsorted(documents.offsets, tokens.start, "right")) - 1
        ends = documents.offsets[first:]
        _locate(ids, ends, tokens.start, tokens.stop, group.start, cursors, occurrences)
        blocks = [
            slice(group.start + rows.start, group.start + rows.stop)
            for rows in row_blocks(bounds[group.start : group.stop + 1], block_entries)
        ]
        workers = min(threads, len(blocks))
        return map_shards(lambda rows: count(occurrences, origin, rows), blocks, workers)

    for group in row_blocks(starts, max(budget // 16, SHARD_TOKENS // 16)):
        yield from count_group(group)


@kernel
def _count_uses(ids: Ids, uses: Offsets) -> None:
    for word in ids:
        uses[uint64(word)] += 1


@kernel
def _locate(
    ids: Ids,
    ends: Offsets,
    first: int,
    last: int,
    first_word: int,
    cursors: Offsets,
    occurrences: Offsets,
) -> None:
    """Sort the occurrences of a run of words. The last slot takes those of all other words."""
    document = 0
    while document + 1 < len(ends) and ends[document] < last:
        start, end = ends[document], ends[document + 1]
        for at in range(max(start, first), min(end, last)):
            word = uint64(ids[uint64(at)] - first_word)
            is_wanted = word < uint64(len(cursors))
            word = word if is_wanted else uint64(0)
            slot = cursors[word] if is_wanted else len(occurrences) - 1
            cursors[word] += is_wanted
            left, right = min(at - start, MAX_REACH), min(end - at - 1, MAX_REACH)
            occurrences[uint64(slot)] = ((at - first) << _REACH_BITS | left) << _REACH_BITS | right
        document += 1


@kernel
def _count_rows(
    ids: Ids,
    first: int,
    occurrences: Offsets,
    starts: Offsets,
    window: WindowWeights,
    row: _RowAccumulator,
    matrix: Csr,
) -> None:
    for word in range(len(starts) - 1):
        touched = 0
        for slot in range(starts[word], starts[word + 1]):
            soon = first + (occurrences[min(slot + _AHEAD, starts[-1] - 1)] >> 2 * _REACH_BITS)
            prefetch(ids, soon - 8)
            prefetch(ids, soon + 8)
            packed = occurrences[uint64(slot)]
            at = first + (packed >> 2 * _REACH_BITS)
            for gap in range(min(packed >> _REACH_BITS & MAX_REACH, len(window.left))):
                touched = _add(row, touched, ids[uint64(at - 1 - gap)], window.left[uint64(gap)])
            for gap in range(min(packed & MAX_REACH, len(window.right))):
                touched = _add(row, touched, ids[uint64(at + 1 + gap)], window.right[uint64(gap)])
        size = matrix.offsets[word]
        matrix.offsets[word + 1] = _write(row, touched, matrix, size) if touched else size


@inline
def _add(row: _RowAccumulator, touched: int, column: int, weight: float) -> int:
    earlier = row.sums[uint64(column)]
    row.sums[uint64(column)] = earlier + weight
    row.touched[uint64(touched)] = column
    return touched + int64(earlier == 0)  # type: ignore[no-any-return]


@inline
def _write(row: _RowAccumulator, touched: int, matrix: Csr, size: int) -> int:
    """Write the row's entries by rising column, and clear it."""
    one = uint64(1)
    for column in row.touched[:touched]:
        row.bits[uint64(column >> 6)] |= one << uint64(column & 63)
        row.bit_words[uint64(column >> 12)] |= one << uint64(column >> 6 & 63)
    for high in range(len(row.bit_words)):
        filled, row.bit_words[high] = row.bit_words[high], 0
        while filled:
            middle = uint64(high << 6) | trailing_zeros(filled)
            filled &= filled - one
            bits, row.bits[middle] = row.bits[middle], 0
            while bits:
                found = middle << uint64(6) | trailing_zeros(bits)
                bits &= bits - one
                matrix.columns[uint64(size)], matrix.values[uint64(size)] = found, row.sums[found]
                row.sums[found] = 0
                size += 1
    return size
