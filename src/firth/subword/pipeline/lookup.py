"""The two steps around the model that use the cache.

The first step copies the ids of the pieces that it knows, and makes a block of the others. When the
model has encoded those, the second step splices their ids in, and remembers them.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import PADDING, Ids, Offsets
from firth.core.hashing import same_bytes
from firth.native.jit import inline, kernel
from firth.native.pinning import AGAIN, Pinned, unpin
from firth.native.simd_int import copy_bytes
from firth.subword.pipeline.block import (
    CLOSES,
    FIRST,
    FULL,
    NEXT,
    OPENS,
    TEMPLATE,
    TEXTS,
    Block,
    Tokens,
    Workspace,
    span_count,
)
from firth.subword.pipeline.cache import (
    BATCH,
    HOMES,
    SHORT,
    SPARE_IDS,
    Cache,
    batch_keys,
    copy_hits,
    copy_long,
    key_batch,
    remember,
)

_RECENT = 1 << 12
_FEW = 32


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
    """The ids of all the blocks of a run, and the first of each text."""

    ids: Ids
    offsets: Offsets


def bind_lookup(
    space: Workspace, source: Block, cache: Cache, prefix: Ids, suffix: Ids
) -> tuple[Block, Draft]:
    """The block of missed pieces has a row for each."""
    missed = source._replace(spans=space.spans(), rows=space.rows(source.rows.marks))
    gaps, fillers, text_ends, text_gaps = (space.array(np.int64) for _ in range(4))
    recent = np.zeros(_RECENT, np.int32)
    draft = Draft(space.array(np.int32), gaps, fillers, text_ends, text_gaps, recent)
    space.add(_look_up, cache, source, prefix, suffix, batch_keys(), missed, draft)
    return missed, draft


def bind_splice(
    space: Workspace, cache: Cache, missed: Block, draft: Draft, modelled: Block, tokens: Tokens
) -> Output:
    output = Output(space.array(np.int32), space.array(np.int64))
    output.offsets[0] = 0
    space.add(_splice, space.inbox, cache, missed, draft, modelled.spans.offsets, tokens, output)
    return output


@kernel
def _look_up(arguments: Pinned) -> int:
    cache, source, prefix, suffix, keys, missed, draft = unpin(arguments)
    offsets, rows, ids = source.spans.offsets, source.rows, draft.ids
    room = len(ids) - PADDING - len(prefix) - len(suffix) - SPARE_IDS
    count = gaps = span = batch = keyed = missed.rows.counts[1] = 0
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
            last = offsets[row + 1]
            while span < last:
                if count > room:
                    return FULL
                if span == keyed:
                    batch, keyed = span, min(span + BATCH, span_count(source))
                    key_batch(cache, source, batch, keyed - batch, keys)
                stop = min(keyed, last)
                done, count = copy_hits(cache, keys, span - batch, stop - batch, ids, count, room)
                span = batch + done
                if span == stop:
                    continue
                start, end = source.spans.starts[uint64(span)], source.spans.ends[uint64(span)]
                home, span = keys[HOMES + uint64(done)], span + 1
                if end - start > SHORT:
                    size, home = copy_long(cache, source.data, start, end, ids, count)
                    if size >= 0:
                        count += size
                        continue
                draft.gaps[uint64(gaps)] = count
                draft.fillers[uint64(gaps)] = _miss(cache, missed, draft.recent, home, start, end)
                gaps += 1
        if marks & TEMPLATE and marks & CLOSES:
            if count > room:
                return FULL
            count = _append(ids, count, suffix, 0, len(suffix))
        draft.text_ends[text], draft.text_gaps[text] = count, gaps
    missed.rows.counts[0] = rows.counts[0]
    missed.spans.offsets[missed.rows.counts[1]] = missed.rows.counts[1]
    return 0


@inline
def _miss(cache: Cache, missed: Block, recent: Ids, home: int, start: int, end: int) -> int:
    """The number of a missed piece, which is new unless the block has had it just now."""
    misses, place = missed.rows.counts[1], home >> uint64(3) & uint64(_RECENT - 1)
    twin = int64(recent[place])
    if cache.enabled and twin < misses and _holds(missed, twin, start, end):
        return twin  # type: ignore[no-any-return]
    missed.spans.starts[uint64(misses)], missed.spans.ends[uint64(misses)] = start, end
    recent[place] = missed.spans.offsets[uint64(misses)] = misses
    missed.rows.counts[1] = misses + 1
    return misses  # type: ignore[no-any-return]


@inline
def _holds(block: Block, span: int, start: int, end: int) -> bool:
    at = block.spans.starts[uint64(span)]
    same_size = block.spans.ends[uint64(span)] - at == end - start
    return same_size and same_bytes(block.data, at, block.data, start, end - start)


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
    inbox, cache, missed, draft, first_spans, tokens, output = unpin(arguments)
    if inbox[NEXT] >= len(output.offsets):
        return FULL
    offsets = tokens.offsets
    for miss in range(missed.rows.counts[1] * cache.enabled):
        first, last = offsets[first_spans[miss]], offsets[first_spans[miss + 1]]
        start, end = missed.spans.starts[miss], missed.spans.ends[miss]
        remember(cache, missed.data, start, end, tokens.ids, first, last - first)
    count, done, gap = output.offsets[inbox[FIRST]], 0, 0
    for text in range(missed.rows.counts[0]):
        while gap < draft.text_gaps[text]:
            miss, at = draft.fillers[gap], draft.gaps[gap]
            first, last = offsets[first_spans[miss]], offsets[first_spans[miss + 1]]
            if count + at - done + last - first + PADDING > len(output.ids):
                return FULL
            count = _append(output.ids, count, draft.ids, done, at)
            count, done, gap = _append(output.ids, count, tokens.ids, first, last), at, gap + 1
        output.offsets[inbox[FIRST] + text + 1] = count + draft.text_ends[text] - done
    end = draft.text_ends[missed.rows.counts[0] - 1]
    if count + end - done > len(output.ids):
        return FULL
    count = _append(output.ids, count, draft.ids, done, end)
    return AGAIN if inbox[NEXT] < inbox[TEXTS] else count
