"""A fixed-size, two-way set-associative cache from pieces of text to their ids.

With GPT-2, the piece " world" has the one id 995. Its slot is four 64-bit words:

    word 0    the bytes " world", padded with zeros
    word 1    bytes 8 to 14 (all zero), the size 6 in bits 56-59, the count 1 in bits 60-63
    word 2-3  the ids: 995, and seven that mean nothing

A look-up hashes the first two words to a cache line of two slots, compares the key, copies all the
ids and advances by the count. A vocabulary of over 65,536 pieces has room for only four ids.

A piece of over 15 bytes has a hash and its size as its key. Such a piece, or one with too many ids,
has its ids and bytes in the spill buffer; its count is then 15, and words 2 and 3 say where the ids
are and how many.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets
from firth.core.hashing import GOLDEN, load_prefix, mix, same_bytes
from firth.native.branches import unlikely
from firth.native.intrinsics import load_u64, prefetch
from firth.native.jit import inline
from firth.native.simd_int import copy_bytes, store_u64, trailing_zeros
from firth.native.simd_windows import LANES, copy_masked, copy_widened, lengths_outside
from firth.subword.pipeline.block import PieceBlock

_LINE_BITS = 17
_SHORT, _LONGEST = 15, 192
_ID_BYTES = 16
_SPILLED = 15
_SPILL_BYTES = 1 << 24
_HUGE_PAGE = 1 << 21
_COUNT_SHIFT = np.uint64(60)
_KEY_BITS = np.uint64((1 << 60) - 1)
# For each size, what to keep of 16 bytes and what to set. No slot has the key of the last size.
_MASKS = np.frombuffer(
    b"".join((b"\xff" * size).ljust(31, b"\0") + bytes([size]) for size in range(_SHORT + 1))
    + b"\xff" * 32,
    np.uint8,
)
_SECOND = np.uint64(0xD6E8FEB86659FD93)
BATCH = 512
HOMES = np.uint64(2 * BATCH)
_AHEAD = 128
_LONG_ONES = np.uint64(3 * BATCH + _AHEAD)
_NO_KEY = np.uint64(2**64 - 1)
SPARE_IDS = _ID_BYTES // 2 * BATCH + _LONGEST
"""How far a batch's ids may go past the limit that it is given."""


class PieceCache(NamedTuple):
    slots: Array
    ids: Array
    """The slots again, as the narrowest type that holds every id."""
    spill: Bytes
    used: Offsets
    enabled: bool

    @classmethod
    def empty(cls, vocabulary_size: int, enabled: bool) -> "PieceCache":
        """A new cache. One that is not enabled stays empty."""
        memory = np.zeros((64 << _LINE_BITS) + _HUGE_PAGE, np.uint8)
        slots = memory[-memory.ctypes.data % _HUGE_PAGE :][: 64 << _LINE_BITS].view(np.uint64)
        spill = np.empty(_SPILL_BYTES, np.uint8)
        ids = slots.view(np.uint16 if vocabulary_size <= 1 << 16 else np.uint32)
        return cls(slots, ids, spill, np.zeros(1, np.int64), enabled)


def batch_keys() -> Array:
    """Room for the keys of a batch, their homes, and the indices of its long pieces."""
    return np.zeros(4 * BATCH + _AHEAD, np.uint64)


@inline
def _key(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The two words of a key. A long piece's hash is of its ends, so that it takes no loop."""
    if end - start > _SHORT:
        state = uint64(end - start)
        for at in (0, 8, end - start - 16, end - start - 8):
            state = mix(state ^ load_u64(data, start + at))
        return state, uint64(end - start)
    tail = load_prefix(data, start + 8, end - start - 8) | uint64(end - start) << uint64(56)
    return load_prefix(data, start, end - start), tail


@inline
def _home(head: int, tail: int) -> int:
    """The first slot of a key's line."""
    return (head * GOLDEN + tail * _SECOND) >> uint64(64 - _LINE_BITS) << uint64(3)  # type: ignore[no-any-return]


@inline
def key_batch(cache: PieceCache, source: PieceBlock, first: int, size: int, keys: Array) -> None:
    """Write the keys of spans, then their homes. LLVM makes vectors of the second loop."""
    for index in range(uint64(size)):
        start = source.spans.starts[uint64(first) + index]
        length = min(source.spans.ends[uint64(first) + index] - start, _SHORT + 1)
        copy_masked(keys, index + index, source.data, start, _MASKS, 32 * length)
    long_ones = _key_long(source, first, size, keys)
    for index in range(uint64(size)):
        keys[HOMES + index] = _home(keys[index + index], keys[index + index + uint64(1)])
    for index in range(uint64(min(size, _AHEAD))):
        prefetch(cache.slots, keys[HOMES + index])
    _check_long(cache, source, first, keys, long_ones)


@inline
def _key_long(source: PieceBlock, first: int, size: int, keys: Array) -> int:
    """List the long pieces of a batch and write their keys. Return their number."""
    (starts, ends, _), count = source.spans, 0
    for window in range(0, size, LANES):
        outside = lengths_outside(starts, first + window, ends, _SHORT)
        outside &= (1 << min(size - window, LANES)) - 1
        while outside:
            index = uint64(window) + trailing_zeros(outside)
            start, end = starts[uint64(first) + index], ends[uint64(first) + index]
            keys[index + index], keys[index + index + uint64(1)] = _key(source.data, start, end)
            keys[_LONG_ONES + uint64(count)] = index
            count, outside = count + (start < end), outside & outside - 1
    return count


@inline
def _check_long(cache: PieceCache, source: PieceBlock, first: int, keys: Array, count: int) -> None:
    """Void the key of each long piece unless the cache has its very bytes.

    A piece waits for its slot and then for its bytes. In three passes, the pieces wait together.
    """
    slots, long_ones = cache.slots, keys[_LONG_ONES:][:count]
    for index in long_ones:
        prefetch(slots, keys[HOMES + index])
    for index in long_ones:
        slot = _way(slots, keys[HOMES + index], keys[index + index])
        prefetch(cache.spill, slots[slot + uint64(2)])
        prefetch(cache.spill, _spilled_bytes(slots, slot) + _SHORT)
    for index in long_ones:
        head, tail = keys[index + index], keys[index + index + uint64(1)]
        slot = _way(slots, keys[HOMES + index], head)
        start = source.spans.starts[uint64(first) + index]
        if _differs(slots, slot, head, tail) or not _same_long(
            cache.spill, _spilled_bytes(slots, slot), source.data, start, int64(tail)
        ):
            keys[index + index + uint64(1)] = _NO_KEY


@inline
def _spilled_bytes(slots: Array, slot: int) -> int:
    """Where a spilled piece's own bytes are: after its ids."""
    return int64(slots[slot + uint64(2)]) + 4 * int64(slots[slot + uint64(3)])  # type: ignore[no-any-return]


@inline
def _same_long(data: Bytes, start: int, other: Bytes, other_start: int, size: int) -> bool:
    """As `same_bytes`, for 16 or more. Up to 32 take no branch."""
    difference = uint64(0)
    for at in (0, 8, size - 16, size - 8):
        difference |= load_u64(data, start + at) ^ load_u64(other, other_start + at)
    return not difference and same_bytes(data, start + 16, other, other_start + 16, size - 32)


@inline
def copy_hits(
    cache: PieceCache, keys: Array, first: int, stop: int, ids: Ids, count: int, limit: int
) -> tuple[int, int]:
    """Copy ids until a piece is missed. Return its index, and the count of ids."""
    slots = cache.slots
    for index in range(uint64(first), uint64(stop)):
        prefetch(slots, keys[HOMES + uint64(_AHEAD) + index])
        head, tail = keys[index + index], keys[index + index + uint64(1)]
        slot = _way(slots, keys[HOMES + index], head)
        if unlikely(_differs(slots, slot, head, tail)):
            return int64(index), count
        size = int64(slots[slot + uint64(1)] >> _COUNT_SHIFT)
        copy_widened(ids, count, cache.ids, _first_id(cache, slot))
        if unlikely(size == _SPILLED):
            size = _copy_spilled(cache, slot, ids, count)
            if count + size > limit:  # As a miss, it takes none.
                return int64(index), count
        count += size
    return stop, count


@inline
def _first_id(cache: PieceCache, slot: int) -> int:
    return (slot + uint64(2)) * uint64(8 // cache.ids.itemsize)  # type: ignore[no-any-return]


@inline
def _copy_spilled(cache: PieceCache, slot: int, ids: Ids, count: int) -> int:
    at, size = int64(cache.slots[slot + uint64(2)]), int64(cache.slots[slot + uint64(3)])
    copy_bytes(ids, count, cache.spill, at, 64)
    if unlikely(size > 16):
        copy_bytes(ids, count, cache.spill, at, 4 * size)
    return size  # type: ignore[no-any-return]


@inline
def _way(slots: Array, home: int, head: int) -> int:
    """The slot of its line in which a key would be. No line holds two keys with the same head."""
    return home + uint64(4) * uint64(slots[home] != head)  # type: ignore[no-any-return]


@inline
def _differs(slots: Array, slot: int, head: int, tail: int) -> bool:
    return bool((slots[slot] ^ head) | (slots[slot + uint64(1)] & _KEY_BITS ^ tail))


@inline
def remember(
    cache: PieceCache, data: Bytes, start: int, end: int, ids: Ids, first: int, size: int
) -> None:
    """Store a piece's ids in the first slot of its line, whose entry moves to the second."""
    if max(end - start, size) > _LONGEST:
        return
    slots = cache.slots
    head, tail = _key(data, start, end)
    slot = _home(head, tail)
    spills = end - start > _SHORT or size * cache.ids.itemsize > _ID_BYTES
    if spills and cache.used[0] + 5 * _LONGEST + PADDING > len(cache.spill):
        cache.used[0] = 0
        for word in range(1, len(slots), 4):
            if slots[word] >> _COUNT_SHIFT == _SPILLED:
                slots[word - 1] = slots[word] = 0
    if slots[slot] != head:
        copy_bytes(slots, slot + uint64(4), slots, slot, 32)
    slots[slot] = head
    slots[slot + uint64(1)] = tail | uint64(_SPILLED if spills else size) << _COUNT_SHIFT
    if spills:
        at = cache.used[0]
        store_u64(slots, slot + uint64(2), at)
        store_u64(slots, slot + uint64(3), size)
        copy_bytes(cache.spill, at, ids, first, 4 * size)
        copy_bytes(cache.spill, at + 4 * size, data, start, end - start)
        cache.used[0] = at + 4 * size + end - start
    else:
        for index in range(_ID_BYTES // cache.ids.itemsize):
            cache.ids[_first_id(cache, slot) + uint64(index)] = ids[uint64(first + index)]
