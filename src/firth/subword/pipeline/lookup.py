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
from firth.native.runner import FULL, Scratch
from firth.native.simd_int import copy_bytes
from firth.native.text_table import FIRST, NEXT, ROWS
from firth.subword.pipeline.block import (
    CLOSES,
    OPENS,
    TEMPLATE,
    PieceBlock,
    TokenSpans,
    new_rows,
    new_spans,
    span_count,
)
from firth.subword.pipeline.cache import (
    BATCH,
    HOMES,
    SPARE_IDS,
    PieceCache,
    batch_keys,
    copy_hits,
    key_batch,
    remember,
)

_RECENT = 1 << 12
_FEW = 32


class CacheHits(NamedTuple):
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


class EncodedIds(NamedTuple):
    """The ids of all the blocks of a run, and the first of each text."""

    ids: Ids
    offsets: Offsets
    view: "memoryview[int]"
    """The ids again: a memoryview makes a short list sooner than NumPy does."""


def bind_lookup(
    scratch: Scratch, source: PieceBlock, cache: PieceCache, prefix: Ids, suffix: Ids
) -> tuple[PieceBlock, CacheHits]:
    """Add the look-up. Return a block with a row for each missed piece, and the hits."""
    missed = source._replace(spans=new_spans(scratch), rows=new_rows(scratch, source.rows.marks))
    gaps, fillers, text_ends, text_gaps = (scratch.array(np.int64) for _ in range(4))
    recent = np.zeros(_RECENT, np.int32)
    hits = CacheHits(scratch.array(np.int32), gaps, fillers, text_ends, text_gaps, recent)
    scratch.add(_look_up, cache, source, prefix, suffix, batch_keys(), missed, hits)
    return missed, hits


def bind_splice(
    scratch: Scratch,
    cursor: Offsets,
    cache: PieceCache,
    missed: PieceBlock,
    hits: CacheHits,
    modelled: PieceBlock,
    tokens: TokenSpans,
) -> EncodedIds:
    ids, offsets = scratch.array(np.int32), scratch.array(np.int64)
    offsets[0] = 0
    scratch.add(_splice, cursor, cache, missed, hits, modelled.spans.offsets, tokens, ids, offsets)
    return EncodedIds(ids, offsets, ids.data)


@kernel
def _look_up(arguments: Pinned) -> int:
    cache, source, prefix, suffix, keys, missed, hits = unpin(arguments)
    offsets, rows, ids = source.spans.offsets, source.rows, hits.ids
    limit = len(ids) - PADDING - len(prefix) - len(suffix) - SPARE_IDS
    count = gaps = span = batch = keyed = missed.rows.counts[1] = 0
    for text in range(rows.counts[0]):
        if count > limit:
            return FULL
        marks = rows.marks[text]
        if marks & TEMPLATE and marks & OPENS:
            count = _append(ids, count, prefix, 0, len(prefix))
        for row in range(rows.firsts[text], rows.firsts[text + 1]):
            if count > limit:
                return FULL
            if rows.tokens[row] >= 0:
                ids[count] = rows.tokens[row]
                count += 1
            last = offsets[row + 1]
            while span < last:
                if count > limit:
                    return FULL
                if span == keyed:
                    batch, keyed = span, min(span + BATCH, span_count(source))
                    key_batch(cache, source, batch, keyed - batch, keys)
                stop = min(keyed, last)
                done, count = copy_hits(cache, keys, span - batch, stop - batch, ids, count, limit)
                span = batch + done
                if span == stop:
                    continue
                start, end = source.spans.starts[uint64(span)], source.spans.ends[uint64(span)]
                home, span = keys[HOMES + uint64(done)], span + 1
                hits.gaps[uint64(gaps)] = count
                hits.fillers[uint64(gaps)] = _miss(cache, missed, hits.recent, home, start, end)
                gaps += 1
        if marks & TEMPLATE and marks & CLOSES:
            if count > limit:
                return FULL
            count = _append(ids, count, suffix, 0, len(suffix))
        hits.text_ends[text], hits.text_gaps[text] = count, gaps
    missed.rows.counts[0] = rows.counts[0]
    missed.spans.offsets[missed.rows.counts[1]] = missed.rows.counts[1]
    return 0


@inline
def _miss(
    cache: PieceCache, missed: PieceBlock, recent: Ids, home: int, start: int, end: int
) -> int:
    """The number of a missed piece, which is new unless the block has had it just now."""
    misses, bucket = missed.rows.counts[1], home >> uint64(3) & uint64(_RECENT - 1)
    twin = int64(recent[bucket])
    if cache.enabled and twin < misses and _holds(missed, twin, start, end):
        return twin  # type: ignore[no-any-return]
    missed.spans.starts[uint64(misses)], missed.spans.ends[uint64(misses)] = start, end
    recent[bucket] = missed.spans.offsets[uint64(misses)] = misses
    missed.rows.counts[1] = misses + 1
    return misses  # type: ignore[no-any-return]


@inline
def _holds(block: PieceBlock, span: int, start: int, end: int) -> bool:
    at = block.spans.starts[uint64(span)]
    same_size = block.spans.ends[uint64(span)] - at == end - start
    return same_size and same_bytes(block.data, at, block.data, start, end - start)


@inline
def _append(ids: Ids, count: int, source: Ids, start: int, end: int) -> int:
    """Append ids, and maybe overwrite more: a copy of fixed size takes no branch."""
    if (end - start <= _FEW) & (start + _FEW <= len(source)) & (count + _FEW <= len(ids)):
        copy_bytes(ids, count, source, start, 4 * _FEW)
    elif start < end:
        copy_bytes(ids, count, source, start, 4 * (end - start))
    return count + end - start


@kernel
def _splice(arguments: Pinned) -> int:
    cursor, cache, missed, hits, first_spans, tokens, ids, text_offsets = unpin(arguments)
    if cursor[NEXT] >= len(text_offsets):
        return FULL
    offsets = tokens.offsets
    for miss in range(missed.rows.counts[1] * cache.enabled):
        first, last = offsets[first_spans[miss]], offsets[first_spans[miss + 1]]
        start, end = missed.spans.starts[miss], missed.spans.ends[miss]
        remember(cache, missed.data, start, end, tokens.ids, first, last - first)
    count, done, gap = text_offsets[cursor[FIRST]], 0, 0
    for text in range(missed.rows.counts[0]):
        while gap < hits.text_gaps[text]:
            miss, at = hits.fillers[gap], hits.gaps[gap]
            first, last = offsets[first_spans[miss]], offsets[first_spans[miss + 1]]
            if count + at - done + last - first + PADDING > len(ids):
                return FULL
            count = _append(ids, count, hits.ids, done, at)
            count, done, gap = _append(ids, count, tokens.ids, first, last), at, gap + 1
        text_offsets[cursor[FIRST] + text + 1] = count + hits.text_ends[text] - done
    end = hits.text_ends[missed.rows.counts[0] - 1]
    if count + end - done > len(ids):
        return FULL
    count = _append(ids, count, hits.ids, done, end)
    return AGAIN if cursor[NEXT] < cursor[ROWS] else count
