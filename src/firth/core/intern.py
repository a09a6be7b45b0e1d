"""A hash table that numbers byte strings in the order in which it first sees them."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets, aligned_zeros, grown
from firth.core.hashing import GOLDEN, hash_bytes, same_bytes
from firth.core.strings import Strings
from firth.errors import InputError
from firth.native.intrinsics import load_u64, prefetch, stack_memory
from firth.native.jit import inline, kernel
from firth.native.pinning import array_at

MAX_STRINGS = 1 << 30

# A slot is two 64-bit words: a 96-bit key, then the id plus one. A short string with its size is
# its own key, so most look-ups touch one cache line. A longer one has its hash there.
_SHORT = 11
_LONG = np.uint64(0xFF << 56)
_ID_BITS = np.uint64(0xFFFFFFFF)
_BATCH = 128
_BATCH_BYTES = 3 * 8 * _BATCH
_HEAD_MASKS, _TAIL_MASKS = (
    np.array([(1 << 8 * min(max(size - at, 0), 8)) - 1 for size in range(_SHORT + 1)], np.uint64)
    for at in (0, 8)
)


class Store(NamedTuple):
    """A table as kernels see it, for `find_id`. Adding strings may replace it."""

    slots: Array
    data: Bytes
    offsets: Offsets


class InternTable:
    """Spans come as a padded buffer with their starts and ends. Only `find` is thread-safe."""

    def __init__(self, expected: int = 1024) -> None:
        capacity = 1 << max(expected - 1, 1).bit_length()
        self._size = 0
        self.store = Store(
            aligned_zeros((4 * capacity,), np.uint64),
            np.zeros(8 * capacity + PADDING, np.uint8),
            np.zeros(capacity + 1, np.int64),
        )

    def __len__(self) -> int:
        return self._size

    @property
    def strings(self) -> Strings:
        """Every string so far, by id."""
        return Strings(self.store.data, self.store.offsets[: self._size + 1])

    def add(self, data: Bytes, starts: Offsets, ends: Offsets) -> Ids:
        """The id of each span, new if need be."""
        ids = np.empty(len(starts), np.int32)
        done = 0
        while True:
            done, self._size = intern_spans(
                self.store, self._size, True, data, starts, ends, ids, done
            )
            if done == len(ids):
                return ids
            self._make_room(ends[done] - starts[done])

    def find(self, data: Bytes, starts: Offsets, ends: Offsets) -> Ids:
        """The id of each span, or -1."""
        ids = np.empty(len(starts), np.int32)
        intern_spans(self.store, self._size, False, data, starts, ends, ids, 0)
        return ids

    def add_strings(self, strings: Strings) -> Ids:
        return self.add(strings.data, strings.offsets[:-1], strings.offsets[1:])

    def find_strings(self, strings: Strings) -> Ids:
        return self.find(strings.data, strings.offsets[:-1], strings.offsets[1:])

    def _make_room(self, size: int) -> None:
        slots, data, offsets = self.store
        if self._size == MAX_STRINGS:
            raise InputError(f"there are more than {MAX_STRINGS:,} distinct words")
        if self._size == len(offsets) - 1:
            offsets = np.pad(offsets, (0, self._size))
            slots = aligned_zeros((2 * len(slots),), np.uint64)
            _rehash(self.store.slots, slots)
        self.store = Store(slots, grown(data, offsets[self._size] + size + PADDING), offsets)


@inline
def _key(data: Bytes, start: int, end: int) -> tuple[int, int]:
    size = uint64(end - start)
    if size > _SHORT:
        return hash_bytes(data, start, end), uint64(_LONG)
    tail = (load_u64(data, start + 8) & _TAIL_MASKS[size]) << uint64(32) | size << uint64(56)
    return load_u64(data, start) & _HEAD_MASKS[size], tail


@inline
def _home(slots: Array, head: int, tail: int) -> int:
    """The first slot to try, as an index into `slots`."""
    folded = (head ^ head >> uint64(29) ^ tail >> uint64(32) ^ tail) * GOLDEN
    home: int = (folded >> uint64(32)) * uint64(len(slots) // 2) >> uint64(32) << uint64(1)
    return home


@inline
def _next(slots: Array, slot: int) -> int:
    following: int = (slot + uint64(2)) & uint64(len(slots) - 1)
    return following


@inline
def find_id(store: Store, data: Bytes, start: int, end: int) -> int:
    """The id of a span, or -1."""
    head, tail = _key(data, start, end)
    return _probe(store, data, start, end, head, tail, _home(store.slots, head, tail))[0]


@inline
def prefetch_id(store: Store, data: Bytes, start: int, end: int) -> None:
    head, tail = _key(data, start, end)
    prefetch(store.slots, _home(store.slots, head, tail))


@inline
def _probe(
    store: Store, data: Bytes, start: int, end: int, head: int, tail: int, slot: int
) -> tuple[int, int]:
    """From a span's key and home, its id or -1, and the slot that it has or would get."""
    slots = store.slots
    while True:
        entry = slots[slot | uint64(1)]
        found = int64(entry & _ID_BITS) - 1
        if found < 0:
            break
        matches = (slots[slot] ^ head) | (entry & ~_ID_BITS ^ tail) == 0
        if matches and (tail != _LONG or _holds(store, found, data, start, end)):
            break
        slot = _next(slots, slot)
    return found, slot


@kernel
def intern_spans(
    store: Store,
    size: int,
    insert: bool,
    data: Bytes,
    starts: Offsets,
    ends: Offsets,
    ids: Ids,
    first: int,
) -> tuple[int, int]:
    """Fill `ids` from `first` on, until the table is full. Return how far it got, and its size.

    A batch's slots are all on their way from memory before the first is needed.
    """
    slots, keys = store.slots, array_at(stack_memory(_BATCH_BYTES), 3 * _BATCH, np.uint64)
    heads, tails, homes = keys[:_BATCH], keys[_BATCH : 2 * _BATCH], keys[2 * _BATCH :]
    for batch in range(uint64(first), uint64(len(ids)), uint64(_BATCH)):
        count = min(uint64(_BATCH), uint64(len(ids)) - batch)
        for item in range(count):
            head, tail = _key(data, starts[batch + item], ends[batch + item])
            heads[item], tails[item] = head, tail
            homes[item] = home = _home(slots, head, tail)
            prefetch(slots, home)
        for item in range(count):
            span, head, tail = batch + item, heads[item], tails[item]
            start, end = starts[span], ends[span]
            found, slot = _probe(store, data, start, end, head, tail, homes[item])
            if found < 0 and insert:
                at = store.offsets[size]
                if size == len(store.offsets) - 1 or at + end - start + PADDING > len(store.data):
                    return int64(span), size
                for index in range(end - start):
                    store.data[uint64(at + index)] = data[uint64(start + index)]
                found, size = size, size + 1
                store.offsets[size] = at + end - start
                slots[slot], slots[slot | uint64(1)] = head, tail | uint64(size)
            ids[span] = found
    return len(ids), size


@inline
def _holds(store: Store, string: int, data: Bytes, start: int, end: int) -> bool:
    at, size = store.offsets[string], end - start
    return store.offsets[string + 1] - at == size and same_bytes(store.data, at, data, start, size)


@kernel
def _rehash(old: Array, new: Array) -> None:
    for source in range(0, len(old), 2):
        head, entry = old[source], old[source + 1]
        if entry:
            slot = _home(new, head, entry & ~_ID_BITS)
            while new[slot | uint64(1)]:
                slot = _next(new, slot)
            new[slot], new[slot | uint64(1)] = head, entry
