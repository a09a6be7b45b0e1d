"""A trie of byte strings, as a double array (Aoe 1989): one memory read for each byte.

A node is one 64-bit word. From the lowest bit up, it holds the byte that leads to it, a bit that
says that the slot is in use, the base of its children, and the id of its string plus one. The child
for byte `b` is at `base + b`. No two nodes share a base, so the byte alone proves whose it is.

The root is slot 0, and its base is 1. For the strings "a", "ab" and "b", where `a` is byte 97:

    slot          byte   base   id
    1 + 97 = 98   a      2      0    the first unused base whose slot for `b` is free
    1 + 98 = 99   b      0      2    a leaf
    2 + 98 = 100  b      0      1

Looking up "aa" reads slot 98 and then slot 2 + 97 = 99, whose byte is `b`, so there is no match.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.strings import Strings
from firth.errors import InputError
from firth.native.jit import inline, kernel
from firth.native.simd_int import trailing_zeros

_IN_USE = np.uint64(0x100)
_LABEL = np.uint64(0x1FF)
_BASE_SHIFT = np.uint64(9)
_ID_SHIFT = np.uint64(37)
_MAX_SLOTS = 1 << 28
MAX_ID = (1 << 27) - 2

ROOT: Any = np.uint64(1) << _BASE_SHIFT
"""The node of the empty string. Leaves have base 0, where no children are."""

# Children go in the first gap among the last slots. Older gaps are given up, to keep building fast.
_WINDOW = 384
_SLACK = 1024


class Trie(NamedTuple):
    """A double array, which `child`, `walk` and `longest_match` search from `ROOT`."""

    nodes: Array
    longest: int
    """The size in bytes of the longest string."""
    nesting: int
    """The most strings that can match at one position."""


def build_trie(strings: Strings, ids: Array | None = None) -> Trie:
    """A trie that gives each string its id, which is by default its position.

    Empty strings and those with a negative id are left out. Of equal strings, the last wins.
    """
    ids = np.arange(len(strings)) if ids is None else ids
    sizes = np.diff(strings.offsets)
    order = np.flatnonzero((sizes > 0) & (ids >= 0)).astype(np.int32)
    if ids.max(initial=0) > MAX_ID:
        raise InputError(f"a dictionary can have at most {MAX_ID:,} entries")
    longest = int(sizes[order].max(initial=0))
    capacity = min(int(sizes.sum()) + 2 * _SLACK, _MAX_SLOTS)
    while True:
        slots = _Slots(np.zeros(capacity, np.uint64), *np.zeros((2, capacity // 64), np.uint64))
        keys = _TrieKeys(strings.data, strings.offsets, ids.astype(np.int32), order)
        used, nesting = _build(keys, slots, _RadixScratch.for_keys(len(order)))
        if used >= 0:
            return Trie(slots.nodes[: used + 256].copy(), longest, nesting)
        if capacity == _MAX_SLOTS:
            raise InputError(f"a dictionary can have at most {_MAX_SLOTS:,} distinct prefixes")
        capacity = min(2 * capacity, _MAX_SLOTS)


@inline
def child(trie: Trie, node: int, byte: int) -> int:
    """The node that `byte` leads to, or 0. No byte leads anywhere from 0."""
    found: int = trie.nodes[(node >> _BASE_SHIFT & uint64(_MAX_SLOTS - 1)) + uint64(byte)]
    return found if found & _LABEL == uint64(byte) | _IN_USE else uint64(0)


@inline
def id_at(node: int) -> int:
    """The id of the string that ends at a node, or -1."""
    return int(int64(node >> _ID_SHIFT) - 1)


@inline
def walk(trie: Trie, node: int, data: Bytes, start: int, end: int) -> int:
    """The node that `data[start:end]` leads to, or 0."""
    for at in range(start, end):
        node = child(trie, node, data[uint64(at)])
        if not node:
            break
    return node


@inline
def longest_match(trie: Trie, node: int, data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The id and the end of the longest string that goes on from `node`, or -1 and `start`."""
    best, best_end = -1, start
    for at in range(start, end):
        node = child(trie, node, data[uint64(at)])
        if not node:
            break
        if id_at(node) >= 0:
            best, best_end = id_at(node), at + 1
    return best, best_end


class _TrieKeys(NamedTuple):
    """The strings of a trie that is being built."""

    data: Bytes
    offsets: Offsets
    ids: Ids
    order: Ids
    """The keys under each node are a range of this, which building sorts a byte at a time."""


class _Slots(NamedTuple):
    """The double array while it is being built."""

    nodes: Array
    taken: Array
    """A bit for each slot."""
    bases: Array
    """A bit for each base that a node has."""


class _RadixScratch(NamedTuple):
    """Scratch memory for a radix sort of the keys, from the first byte on."""

    pending: Array
    """A stack of nodes to expand: slot, range of keys, depth, and strings that end above."""
    next_bytes: Ids
    spare: Ids
    counts: Ids
    labels: Ids

    @classmethod
    def for_keys(cls, count: int) -> "_RadixScratch":
        next_bytes, spare = np.empty((2, count), np.int32)
        return cls(np.empty((count + 1, 5), np.int64), next_bytes, spare, *np.zeros((2, 256), "i4"))


@kernel
def _build(keys: _TrieKeys, slots: _Slots, scratch: _RadixScratch) -> tuple[int, int]:
    """Lay out the nodes, depth first. Return the highest base (-1 if full) and the nesting."""
    pending, counts, labels = scratch.pending, scratch.counts, scratch.labels
    slots.bases[0] = 1
    _push(pending, 0, 0, 0, len(keys.order), 0, 0)
    waiting, highest, nesting = 1, 1, 0
    while waiting:
        waiting -= 1
        slot, low, high = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
        depth, above = pending[waiting, 3], pending[waiting, 4]
        own, children = _partition(keys, scratch, low, high, depth)
        if own >= 0:
            slots.nodes[slot] |= uint64(keys.ids[own] + 1) << _ID_SHIFT
            above += 1
            nesting = max(nesting, above)
        if not children:
            continue
        base = _free_base(slots, labels, children, max(0, highest - _WINDOW) >> 6)
        highest = max(highest, base)
        if highest + _SLACK > len(slots.nodes):
            return -1, 0
        slots.nodes[slot] |= uint64(base) << _BASE_SHIFT
        _set_bit(slots.bases, base)
        for index in range(children):
            byte = labels[index]
            slots.nodes[base + byte] = uint64(byte) | _IN_USE
            _set_bit(slots.taken, base + byte)
            _push(pending, waiting, base + byte, low, counts[byte], depth + 1, above)
            waiting += 1
            low, counts[byte] = counts[byte], 0
    return highest, nesting


@inline
def _push(stack: Array, row: int, slot: int, low: int, high: int, depth: int, above: int) -> None:
    stack[row, 0], stack[row, 1], stack[row, 2] = slot, low, high
    stack[row, 3], stack[row, 4] = depth, above


@inline
def _partition(
    keys: _TrieKeys, scratch: _RadixScratch, low: int, high: int, depth: int
) -> tuple[int, int]:
    """Group a node's keys by their next byte, keeping their order. Drop those that end here.

    `labels` gets the bytes, and `counts` the end of each one's group. Return the last key that
    ends here (or -1), and the number of groups.
    """
    counts, labels = scratch.counts, scratch.labels
    own, kept, groups = -1, 0, 0
    for index in range(low, high):
        key = keys.order[index]
        at = keys.offsets[key] + depth
        if at == keys.offsets[key + 1]:
            own = key
            continue
        byte = keys.data[at]
        if not counts[byte]:
            labels[groups] = byte
            groups += 1
        counts[byte] += 1
        scratch.spare[kept], scratch.next_bytes[kept] = key, byte
        kept += 1
    start = low
    for group in range(groups):
        counts[labels[group]], start = start, start + counts[labels[group]]
    for index in range(kept):
        byte = scratch.next_bytes[index]
        keys.order[counts[byte]] = scratch.spare[index]
        counts[byte] += 1
    return own, groups


@inline
def _free_base(slots: _Slots, labels: Ids, count: int, word: int) -> int:
    """The first unused base, from `64 * word` on, at which all the labels find free slots."""
    while True:
        clashes = slots.bases[word]
        for index in range(count):
            at, shift = word + (labels[index] >> 6), uint64(labels[index] & 63)
            clashes |= slots.taken[at] >> shift
            clashes |= slots.taken[at + 1] << uint64(1) << (uint64(63) - shift)
        if ~clashes:
            return int(64 * word + int64(trailing_zeros(~clashes)))
        word += 1


@inline
def _set_bit(bits: Array, index: int) -> None:
    bits[index >> 6] |= uint64(1) << uint64(index & 63)
