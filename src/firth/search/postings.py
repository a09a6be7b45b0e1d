"""Postings in bit-packed blocks.

A term's documents rise, and are cut into blocks of BLOCK. A block is two bytes, with the widths of
its gaps and of its counts, and then the gaps and the counts, each less one, at those widths.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets
from firth.core.workers import map_shards
from firth.counts.csr import Csr
from firth.native.intrinsics import load_u64
from firth.native.jit import inline, kernel
from firth.native.simd_int import count_bits, store_u64

BLOCK = 32
DAMAGED = -1

_HEADER = 2
_MAX_WIDTH = 31
_SHARD_POSTINGS = 1 << 20


class Postings(NamedTuple):
    """Term `t` is in `frequencies[t]` documents, and its blocks start at `data[starts[t]]`."""

    data: Bytes
    starts: Offsets
    frequencies: Ids


def pack(matrix: Csr, threads: int) -> tuple[Bytes, Offsets]:
    """The padded blocks of a matrix with a row for each term, and the bytes that each row takes."""
    sizes = np.empty(matrix.height, np.int64)

    def packed(rows: slice) -> Bytes:
        shard = matrix.rows(rows)
        data = np.empty((8 + _HEADER) * len(shard.columns) + PADDING, np.uint8)
        return data[: _pack(shard, data, sizes[rows])].copy()

    shards = map_shards(packed, matrix.blocks(_SHARD_POSTINGS), threads)
    return np.concatenate([*shards, np.zeros(PADDING, np.uint8)]), sizes


def unpack(postings: Postings, offsets: Offsets, documents: int) -> Csr | None:
    """The matrix that was packed, whose rows have these offsets, or None if it is damaged."""
    size = offsets[-1]
    matrix = Csr(offsets, np.empty(size, np.int32), np.empty(size, np.float32), documents)
    return matrix if _unpack(postings, matrix) else None


@inline
def read_documents(data: Bytes, at: int, size: int, previous: int, documents: Ids) -> int:
    """Decode the block at `data[at]`, which follows the document `previous`. Return its last."""
    width = uint64(data[uint64(at)])
    mask, bit = (uint64(1) << width) - uint64(1), uint64(8 * (at + _HEADER))
    for index in range(uint64(size)):
        previous += int64(load_u64(data, bit >> uint64(3)) >> (bit & uint64(7)) & mask) + 1
        documents[index] = previous
        bit += width
    return previous


@inline
def count_layout(data: Bytes, at: int, size: int) -> tuple[int, int]:
    """The bit at which a block's counts start, and their width."""
    return 8 * (at + _HEADER) + size * int64(data[uint64(at)]), int64(data[uint64(at + 1)])


@inline
def read_count(data: Bytes, layout: tuple[int, int], index: int) -> int:
    first, width = layout
    bit = first + index * width
    count: int = (int64(load_u64(data, bit >> 3)) >> (bit & 7) & (1 << width) - 1) + 1
    return count


@inline
def block_end(data: Bytes, at: int, size: int, limit: int) -> int:
    """Where a block ends, or DAMAGED if it cannot be decoded within `data[:limit]`."""
    gap_width, count_width = int64(data[uint64(at)]), int64(data[uint64(at + 1)])
    end: int = at + _HEADER + (size * (gap_width + count_width) + 7 >> 3)
    return end if end <= limit and max(gap_width, count_width) <= _MAX_WIDTH else DAMAGED


@kernel
def _pack(matrix: Csr, data: Bytes, sizes: Array) -> int:
    offsets, documents, counts, _ = matrix
    at = 0
    for term in range(len(sizes)):
        start, previous = at, -1
        for first in range(offsets[term], offsets[term + 1], BLOCK):
            block = range(uint64(first), uint64(min(first + BLOCK, offsets[term + 1])))
            gap_bits, count_bits, last = 0, 0, previous
            for entry in block:
                gap_bits |= documents[entry] - last - 1
                count_bits |= int64(counts[entry]) - 1
                last = documents[entry]
            gap_width, count_width = _width(gap_bits), _width(count_bits)
            data[at], data[at + 1] = gap_width, count_width
            writer = at + _HEADER, int64(0), int64(0)
            for entry in block:
                writer = _write(data, writer, documents[entry] - previous - 1, gap_width)
                previous = documents[entry]
            if count_width:
                for entry in block:
                    writer = _write(data, writer, int64(counts[entry]) - 1, count_width)
            at = writer[0] + (writer[2] > 0)
        sizes[term] = at - start
    return at


@inline
def _width(bits: int) -> int:
    for shift in (1, 2, 4, 8, 16):
        bits |= bits >> shift
    width: int = count_bits(bits)
    return width


@inline
def _write(
    data: Bytes, writer: tuple[int, int, int], value: int, width: int
) -> tuple[int, int, int]:
    """A writer is the first unfinished byte, its bits so far, and their number."""
    at, bits, filled = writer
    bits, filled = bits | value << filled, filled + width
    store_u64(data, at, uint64(bits))
    return at + (filled >> 3), bits >> (filled & ~7), filled & 7


@kernel
def _unpack(postings: Postings, matrix: Csr) -> bool:
    data, (offsets, documents, counts, width) = postings.data, matrix
    for term in range(len(offsets) - 1):
        at, previous = postings.starts[term], -1
        for first in range(offsets[term], offsets[term + 1], BLOCK):
            size = min(BLOCK, offsets[term + 1] - first)
            end = block_end(data, at, size, postings.starts[term + 1])
            if end == DAMAGED:
                return False
            previous = read_documents(data, at, size, previous, documents[first:])
            if previous >= width:
                return False
            layout = count_layout(data, at, size)
            for index in range(size):
                counts[uint64(first + index)] = read_count(data, layout, index)
            at = end
    return True
