"""A fixed-size cache from pieces of text to their ids, and the two steps around it.

The first step copies the ids of the pieces that it knows, and makes a block of the others. When the
model has encoded those, the second step splices their ids in, and remembers them.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.core.arrays import Array, Bytes, Ids, Offsets, aligned_zeros
from firth.core.bulk import copy_bytes, store_u64
from firth.core.chain import Pinned, unpin
from firth.core.hashing import GOLDEN, hash_bytes, same_bytes
from firth.core.jit import inline, kernel, subroutine
from firth.core.memory import load_u64, prefetch
from firth.core.strings import PADDING
from firth.subword.pipeline.block import (
    CLOSES,
    FULL,
    OPENS,
    TEMPLATE,
    Block,
    Tokens,
    Workspace,
    span_count,
)

# A slot is four words: 15 bytes of key, its size and the number of ids in four bits each, and four
# ids. Longer keys are hashed, and whatever does not fit lies in the spill. Two slots share a line.
_LINE_BITS = 17
_SHORT, _LONGEST = 15, 192
_INLINE_IDS = 4
_SPILLED = 15
_SPILL_BYTES = 1 << 22
_COUNT_SHIFT = np.uint64(60)
_KEY_BITS = np.uint64((1 << 60) - 1)
_MASKS = np.frombuffer(
    b"".join((b"\xff" * min(size, _SHORT)).ljust(16, b"\0") for size in range(17)), np.uint64
)
_SECOND = np.uint64(0xD6E8FEB86659FD93)
_BATCH = 128
_RECENT = 1 << 12
_FEW = 32


class Cache(NamedTuple):
    slots: Array
    spill: Bytes
    used: Offsets
    enabled: bool

    @classmethod
    def empty(cls, enabled: bool) -> "Cache":
        """If it is not enabled, it stays empty."""
        slots, spill = aligned_zeros((8 << _LINE_BITS,), np.uint64), np.empty(_SPILL_BYTES, "u1")
        return cls(slots, spill, np.zeros(1, np.int64), enabled)


class Draft(NamedTuple):
    """The known ids of a block, and where those of the missed pieces belong."""

    ids: Ids
    gaps: Offsets
    fillers: Offsets
    """For each gap, the missed piece that goes there. New words tend to come in bursts."""
    text_ends: Offsets
    text_gaps: Offsets
    """For each text, how many gaps there are up to its end."""
    recent: Ids
    """By hash, a missed piece that may be from this block."""


class Output(NamedTuple):
    ids: Ids
    text_ends: Offsets


def bind_lookup(
    space: Workspace, source: Block, cache: Cache, prefix: Ids, suffix: Ids
) -> tuple[Block, Draft]:
    """The block of missed pieces has a row for each."""
    missed = source._replace(spans=space.spans(), rows=space.rows(source.rows.marks))
    gaps, fillers, text_ends, text_gaps = (space.array(np.int64) for _ in range(4))
    recent = np.zeros(_RECENT, np.int32)
    draft = Draft(space.array(np.int32), gaps, fillers, text_ends, text_gaps, recent)
    keys = np.empty(3 * _BATCH, np.uint64)
    space.add(_look_up, cache, source, prefix, suffix, keys, missed, draft)
    return missed, draft


def bind_splice(
    space: Workspace, cache: Cache, missed: Block, draft: Draft, modelled: Block, tokens: Tokens
) -> Output:
    output = Output(space.array(np.int32), space.array(np.int64))
    space.add(_splice, cache, missed, draft, modelled.spans.offsets, tokens, output)
    return output


@inline
def _key(data: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """The two words of a key, and the index of its first slot."""
    size = uint64(end - start)
    if size > uint64(_SHORT):
        head, tail = _long_key(data, start, end)
    else:
        head = load_u64(data, start) & _MASKS[size + size]
        tail = load_u64(data, start + 8) & _MASKS[size + size + uint64(1)] | size << uint64(56)
    mixed = (head ^ tail * _SECOND ^ head >> uint64(32)) * GOLDEN
    return head, tail, mixed >> uint64(64 - _LINE_BITS) << uint64(3)


@subroutine
def _long_key(data: Bytes, start: int, end: int) -> tuple[int, int]:
    return hash_bytes(data, start, min(end, start + _LONGEST)), uint64(end - start)


@kernel
def _look_up(arguments: Pinned) -> int:
    cache, source, prefix, suffix, keys, missed, draft = unpin(arguments)
    data, (starts, ends, offsets), rows = source.data, source.spans, source.rows
    slots, ids, spans = cache.slots, draft.ids, span_count(source)
    room = len(ids) - PADDING - len(prefix) - len(suffix) - _INLINE_IDS * _BATCH
    count = gaps = misses = span = batch = keyed = 0
    for text in range(rows.counts[0]):
        if count > room:
            return FULL
        marks = rows.marks[text]
        if marks & TEMPLATE and marks & OPENS:
            count = _append(ids, count, prefix, 0, len(prefix))
        for row in range(rows.firsts[text], rows.firsts[text + 1]):
            if count > room:
                return FULL
            if rows.tokens[row] >= 0:
                ids[count] = rows.tokens[row]
                count += 1
            while span < offsets[row + 1]:
                if span == keyed:
                    if count > room:
                        return FULL
                    batch, keyed = span, min(span + _BATCH, spans)
                    for index in range(uint64(keyed - batch)):
                        piece = uint64(batch) + index
                        head, tail, slot = _key(data, starts[piece], ends[piece])
                        prefetch(slots, slot)
                        keys[index], keys[uint64(_BATCH) + index] = head, tail
                        keys[uint64(2 * _BATCH) + index] = slot
                stop = min(keyed, offsets[row + 1])
                done, count, slot = _copy_hits(slots, keys, span - batch, stop - batch, ids, count)
                span = batch + done
                if span == stop:
                    continue
                start, end = starts[span], ends[span]
                span += 1
                if slot >= 0:
                    place, size = int64(slots[slot + 2]), int64(slots[slot + 3])
                    if count + size > room:
                        return FULL
                    key_at = place + 4 * size
                    if end - start <= _SHORT or same_bytes(
                        cache.spill, key_at, data, start, end - start
                    ):
                        for done in range(0, size, 8):
                            copy_bytes(ids, count + done, cache.spill, place + 4 * done, 32)
                        count += size
                        continue
                home = keys[uint64(2 * _BATCH + span - 1 - batch)] >> uint64(3) & uint64(
                    _RECENT - 1
                )
                twin = int64(draft.recent[home])
                if not (cache.enabled and twin < misses and _holds(missed, twin, start, end)):
                    missed.spans.starts[misses], missed.spans.ends[misses] = start, end
                    twin = draft.recent[home] = missed.spans.offsets[misses] = misses
                    misses += 1
                draft.gaps[gaps], draft.fillers[gaps] = count, twin
                gaps += 1
        if marks & TEMPLATE and marks & CLOSES:
            if count > room:
                return FULL
            count = _append(ids, count, suffix, 0, len(suffix))
        draft.text_ends[text], draft.text_gaps[text] = count, gaps
    missed.spans.offsets[misses] = misses
    missed.rows.counts[0], missed.rows.counts[1] = rows.counts[0], misses
    return 0


@inline
def _holds(block: Block, span: int, start: int, end: int) -> bool:
    at = block.spans.starts[span]
    same_size = block.spans.ends[span] - at == end - start
    return same_size and same_bytes(block.data, at, block.data, start, end - start)


@inline
def _copy_hits(
    slots: Array, keys: Array, first: int, stop: int, ids: Ids, count: int
) -> tuple[int, int, int]:
    """Go on until a piece is missed or spilled. Return it, the count, and its slot or -1."""
    for index in range(uint64(first), uint64(stop)):
        head, tail = keys[index], keys[uint64(_BATCH) + index]
        slot = keys[uint64(2 * _BATCH) + index]
        slot += uint64(4) * uint64(_differs(slots, slot, head, tail))
        if _differs(slots, slot, head, tail):
            return int64(index), count, -1
        size = int64(slots[slot + uint64(1)] >> _COUNT_SHIFT)
        if size == _SPILLED:
            return int64(index), count, int64(slot)
        copy_bytes(ids, count, slots, slot + uint64(2), 4 * _INLINE_IDS)
        count += size
    return stop, count, -1


@inline
def _differs(slots: Array, slot: int, head: int, tail: int) -> bool:
    return bool((slots[slot] ^ head) | (slots[slot + uint64(1)] & _KEY_BITS ^ tail))


@inline
def _append(ids: Ids, count: int, source: Ids, start: int, end: int) -> int:
    """What lies past the new count may be overwritten: a copy of fixed size takes no branch."""
    if (end - start <= _FEW) & (start + _FEW <= len(source)) & (count + _FEW <= len(ids)):
        copy_bytes(ids, count, source, start, 4 * _FEW)
    elif start < end:
        copy_bytes(ids, count, source, start, 4 * (end - start))
    return count + end - start


@kernel
def _splice(arguments: Pinned) -> int:
    cache, missed, draft, first_spans, tokens, output = unpin(arguments)
    offsets = tokens.offsets
    for miss in range(missed.rows.counts[1] * cache.enabled):
        first, last = offsets[first_spans[miss]], offsets[first_spans[miss + 1]]
        start, end = missed.spans.starts[miss], missed.spans.ends[miss]
        if max(end - start, last - first) <= _LONGEST:
            _remember(cache, missed.data, start, end, tokens.ids, first, last - first)
    count = done = gap = 0
    for text in range(missed.rows.counts[0]):
        while gap < draft.text_gaps[text]:
            miss, at = draft.fillers[gap], draft.gaps[gap]
            first, last = offsets[first_spans[miss]], offsets[first_spans[miss + 1]]
            if count + at - done + last - first + PADDING > len(output.ids):
                return FULL
            count = _append(output.ids, count, draft.ids, done, at)
            count, done, gap = _append(output.ids, count, tokens.ids, first, last), at, gap + 1
        output.text_ends[text] = count + draft.text_ends[text] - done
    end = draft.text_ends[missed.rows.counts[0] - 1]
    if count + end - done > len(output.ids):
        return FULL
    return _append(output.ids, count, draft.ids, done, end)


@inline
def _remember(
    cache: Cache, data: Bytes, start: int, end: int, ids: Ids, first: int, size: int
) -> None:
    """The newer of a line's two entries is its first."""
    slots = cache.slots
    head, tail, slot = _key(data, start, end)
    spills = end - start > _SHORT or size > _INLINE_IDS
    if spills and cache.used[0] + 5 * _LONGEST + PADDING > len(cache.spill):
        cache.used[0] = 0
        for word in range(1, len(slots), 4):
            if slots[word] >> _COUNT_SHIFT == _SPILLED:
                slots[word - 1] = slots[word] = 0
    if _differs(slots, slot, head, tail):
        copy_bytes(slots, slot + uint64(4), slots, slot, 32)
    slots[slot] = head
    slots[slot + uint64(1)] = tail | uint64(_SPILLED if spills else size) << _COUNT_SHIFT
    if spills:
        place = cache.used[0]
        store_u64(slots, slot + uint64(2), place)
        store_u64(slots, slot + uint64(3), size)
        copy_bytes(cache.spill, place, ids, first, 4 * size)
        copy_bytes(cache.spill, place + 4 * size, data, start, end - start)
        cache.used[0] = place + 4 * size + end - start
    else:
        copy_bytes(slots, slot + uint64(2), ids, first, 4 * _INLINE_IDS)
