"""Joining the words of each document into one string."""

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Bytes, Ids, Offsets
from firth.core.blocks import WordBlock
from firth.core.strings import Strings
from firth.native.jit import inline, kernel
from firth.native.simd_int import WIDTH, copy_bytes


def join_spans(words: WordBlock, ids: Ids, separator: Strings) -> Strings:
    """For each row, its spans with the one separator between. `words.offsets` divides `ids`."""
    _, starts, ends, rows = words
    gap = int(separator.offsets[1])
    size = _total_size(starts, ends, ids) + gap * len(ids)
    joined = Strings(np.empty(size + PADDING, np.uint8), np.zeros(len(rows), np.int64))
    _join(words, ids, separator.data, gap, joined.data, joined.offsets)
    return joined


@kernel
def _total_size(starts: Offsets, ends: Offsets, ids: Ids) -> int:
    size = 0
    for span in ids:
        size += ends[uint64(span)] - starts[uint64(span)]
    return size


@kernel
def _join(
    words: WordBlock, ids: Ids, separator: Bytes, gap: int, result: Bytes, offsets: Offsets
) -> None:
    data, starts, ends, rows = words
    at = 0
    for row in range(len(rows) - 1):
        for span in ids[rows[row] : rows[row + 1]]:
            start = starts[uint64(span)]
            at = _append(result, at, data, start, ends[uint64(span)] - start)
            at = _append(result, at, separator, 0, gap)
        at -= gap * (rows[row] < rows[row + 1])
        offsets[row + 1] = at


@inline
def _append(result: Bytes, at: int, data: Bytes, start: int, size: int) -> int:
    """Both buffers are padded, so most words take one copy of a fixed size."""
    copy_bytes(result, at, data, start, WIDTH)
    if size > WIDTH:  # With an `else`, LLVM would merge the two into one call of memcpy.
        copy_bytes(result, at, data, start, size)
    return at + size
