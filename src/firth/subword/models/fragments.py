"""The step that cuts a piece between characters which no token of a BPE holds side by side.

No merge can cross such a cut, so the ids stay the same. Long pieces seldom repeat: a clause of
Chinese, or a whole document if there is no pre-tokenizer. Their fragments do, and can be cached.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import int64, uint64

from firth.arrays import Bytes, Ids, Offsets
from firth.core.hashing import GOLDEN
from firth.core.scanner import Spans
from firth.core.strings import Strings
from firth.core.trie import ROOT, Trie, id_at, walk
from firth.core.utf8 import read_character
from firth.native.intrinsics import load_u64
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.simd_int import copy_bytes
from firth.native.simd_windows import BYTE_WINDOW, LANES, lengths_outside, max_byte
from firth.subword.pipeline.block import PieceBlock, new_spans

_FILTER_BITS = 19
_SIZES = np.array([1] * 0xC0 + [2] * 0x20 + [3] * 0x10 + [4] * 0x10, np.uint8)
# The first bytes of kana, Han and Hangul, in which even a short piece is likely to be new.
_DENSE_SCRIPTS = 0xE3
_LONG = 40


class Fragments(NamedTuple):
    character_pairs: Bytes
    """A bit for the hash of each pair of characters in a token."""
    byte_pairs: Bytes
    """Where a token holds only part of a character, the two bytes that meet."""
    symbols: Ids
    """If unknown characters are dropped or fused, the model's symbols: no cut goes beside those."""
    wholes: Trie

    @classmethod
    def of(cls, tokens: Strings, missing_bytes: list[int], symbols: Ids, wholes: Trie) -> Self:
        bits = np.zeros(1 << _FILTER_BITS >> 3, np.uint8)
        byte_pairs = np.zeros((256, 256), np.uint8)
        byte_pairs[missing_bytes, :] = byte_pairs[:, missing_bytes] = 1
        _note_pairs(tokens.data, tokens.offsets, bits, byte_pairs.ravel())
        return cls(bits, byte_pairs.ravel(), symbols, wholes)

    def bind(self, scratch: Scratch, source: PieceBlock) -> PieceBlock:
        spans = new_spans(scratch)
        scratch.add(_cut, self, source, spans)
        return source._replace(spans=spans)


@inline
def _character(data: Bytes, at: int) -> tuple[int, int]:
    """The bytes of a character as one integer, and their number."""
    size = int64(_SIZES[data[uint64(at)]])
    if size == 3:  # Predicted, so that the next character's load need not wait for this one.
        return int64(load_u64(data, at) & uint64(0xFFFFFF)), 3
    if size == 1:
        return int64(data[uint64(at)]), 1
    return int64(load_u64(data, at)) & (1 << 8 * size) - 1, size


@inline
def _pair_bit(left: int, right: int) -> int:
    bit: int = int64(uint64(left << 32 | right) * GOLDEN >> uint64(64 - _FILTER_BITS))
    return bit


@kernel
def _note_pairs(data: Bytes, offsets: Offsets, bits: Bytes, byte_pairs: Bytes) -> None:
    for token in range(len(offsets) - 1):
        start, end = offsets[token], offsets[token + 1]
        left = left_end = -1
        for at in range(start, end):
            if data[at] & 0xC0 == 0x80:
                continue
            right, size = _character(data, at)
            if left_end == at and at + size <= end:
                bits[_pair_bit(left, right) >> 3] |= 1 << (_pair_bit(left, right) & 7)
            elif at > start:
                byte_pairs[int64(data[at]) << 8 | data[at - 1]] = 1
            left, left_end = right, at + size


@kernel
def _cut(arguments: Pinned) -> int:
    table, source, target = unpin(arguments)
    data, (starts, ends, offsets) = source.data, source.spans
    count = target.offsets[0] = 0
    for row in range(source.rows.counts[1]):
        for first in range(offsets[row], offsets[row + 1], LANES):
            size = min(LANES, offsets[row + 1] - first)
            if _stay_whole(source, first, size):
                copy_bytes(target.starts, count, starts, first, 4 * LANES)
                copy_bytes(target.ends, count, ends, first, 4 * LANES)
                count += size
                continue
            for span in range(uint64(first), uint64(first + size)):
                start, end = starts[span], ends[span]
                target.starts[uint64(count)] = start
                dense = (end - start > 3) & (data[uint64(max(end - 3, 0))] >= _DENSE_SCRIPTS)
                if dense | (end - start > _LONG):
                    count = _cut_piece(table, data, start, end, target, count)
                target.ends[uint64(count)] = end
                count += start < end
        target.offsets[row + 1] = count
    return 0


@inline
def _stay_whole(block: PieceBlock, first: int, size: int) -> bool:
    """Whether no span of a run is to be cut. The test is quick, and may err by saying no."""
    starts, ends, _ = block.spans
    start = int64(starts[uint64(first)])
    if ends[uint64(first + size - 1)] - start > BYTE_WINDOW or start + BYTE_WINDOW > len(
        block.data
    ):
        return False
    irregular = lengths_outside(starts, first, ends, _LONG) & (1 << size) - 1
    return not irregular | (max_byte(block.data, start) >= _DENSE_SCRIPTS)


@inline
def _cut_piece(
    table: Fragments, data: Bytes, start: int, end: int, target: Spans, first: int
) -> int:
    """Write all but the end of the last fragment, and return that fragment's index."""
    left, size = _character(data, start)
    at, count = start + size, first
    while at < end:
        right, following = _character(data, at)
        bit = _pair_bit(left, right)
        joined = table.character_pairs[uint64(bit >> 3)] >> (bit & 7) & 1
        joined |= table.byte_pairs[load_u64(data, at - 1) & uint64(0xFFFF)]
        if len(table.symbols):
            joined |= not (_is_known(table, data, at) and _is_known(table, data, at - size))
        target.ends[uint64(count)] = target.starts[uint64(count + 1)] = at
        count += 1 - joined
        at, left, size = at + following, right, following
    if table.wholes.longest:
        target.ends[count] = end
        for fragment in range(first, count + 1):
            node = walk(table.wholes, ROOT, data, target.starts[fragment], target.ends[fragment])
            if id_at(node) >= 0:  # It would be taken whole, which only a whole piece may be.
                return first
    return count


@inline
def _is_known(table: Fragments, data: Bytes, at: int) -> bool:
    index = 4 * int64(read_character(data, at)[0])
    return bool(index < len(table.symbols) and table.symbols[uint64(index)])
