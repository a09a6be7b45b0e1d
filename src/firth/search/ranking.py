"""Exact top-k search of a segment, by MaxScore (Turtle and Flood 1995) with block maxima.

Documents are taken a window at a time, and a query's terms by falling weight. Once the terms that
are left could not lift a new document of the window into the top k, they are looked up only in
the documents that still could get there. A score is summed in that order whatever is skipped, so
it does not depend on k or on how the index is divided into segments.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, int32, int64, uint64

from firth.arrays import Array, Floats, Ids, Offsets
from firth.core.topk_heap import offer, sort_heap
from firth.native.jit import inline, kernel, subroutine
from firth.search.columns import has_bit
from firth.search.evidence import ENOUGH
from firth.search.postings import BLOCK
from firth.search.scorer import Scorer, decode, look_up

_NO_THRESHOLD: Any = np.float32(-np.inf)
_UNSEEN: Any = np.float32(-np.inf)
"""The sum of a document that is no candidate, which adding to it does not change."""
_SLACK = 1e-4
"""The share by which bounds are widened: far more than rounding can add to a sum."""
_FIRST_WINDOW, _WINDOW = 1 << 10, 1 << 16
_LOOK_UPS_A_BLOCK = 1
"""For more candidates than this, reading all of a term's blocks is quicker than searching them."""

_Part = tuple[int, tuple[int, int], float, float]
"""A term, its blocks in a window, its weight, and its evidence or 0 if any term is enough."""


class Queries(NamedTuple):
    """Each query's distinct terms by falling weight, each as the index of one of its tokens."""

    offsets: Offsets
    tokens: Ids
    weights: Floats
    evidence: Floats
    cursors: Offsets
    """Scratch, like `ends` and `bounds`."""
    ends: Offsets
    bounds: Floats


class Window(NamedTuple):
    """Scratch for a window of documents. `sums` are _UNSEEN between uses."""

    sums: Floats
    evidence: Floats
    candidates: Ids
    impacts: Floats
    block: Ids

    @classmethod
    def empty(cls) -> "Window":
        sums, evidence, impacts = np.full((3, _WINDOW), _UNSEEN, np.float32)
        candidates, block = np.empty(_WINDOW + 1, np.int32), np.empty(BLOCK, np.int32)
        return cls(sums, evidence, candidates, impacts, block)


class Heaps(NamedTuple):
    """A heap of up to k documents for each query. `sizes` starts with a zero."""

    k: int
    sizes: Offsets
    documents: Ids
    scores: Floats


@kernel
def rank(
    scorer: Scorer,
    queries: Queries,
    terms: Ids,
    allowed: Array,
    first_slot: int,
    window: Window,
    heaps: Heaps,
) -> None:
    """Offer each query's heap the allowed documents of a segment, numbered from `first_slot`.

    `terms` has each token's id in the segment, or a negative number. All have been prepared.
    """
    k, sizes, documents, scores = heaps
    for query in range(len(sizes) - 1):
        span = queries.offsets[query], queries.offsets[query + 1]
        heap = documents[query * k : (query + 1) * k], scores[query * k : (query + 1) * k]
        sizes[query + 1] = _scan(
            scorer, queries, terms, span, allowed, first_slot, window, heap, sizes[query + 1]
        )


@kernel
def sort_heaps(heaps: Heaps, floors: Floats) -> int:
    """Turn the heaps into consecutive rows, best first, and `sizes` into their offsets."""
    k, offsets, documents, scores = heaps
    for query in range(len(offsets) - 1):
        size, start = offsets[query + 1], offsets[query]
        row = documents[query * k : (query + 1) * k], scores[query * k : (query + 1) * k]
        sort_heap(row[0], row[1], size)
        for at in range(size):
            documents[start + at], scores[start + at] = row[0][at], row[1][at] + floors[query]
        offsets[query + 1] = start + size
    return int(offsets[-1])


@kernel
def score(
    scorer: Scorer,
    queries: Queries,
    terms: Ids,
    documents: Ids,
    sums: Floats,
    block: Ids,
) -> None:
    """Add the first query's scores and evidence to two rows of `sums`. A third is scratch."""
    scores, evidence, impacts = sums[0], sums[1], sums[2]
    for at in range(queries.offsets[1]):
        term = int64(terms[queries.tokens[at]])
        if term >= 0 and scorer.postings.frequencies[term]:
            blocks = scorer.first_blocks[term], scorer.first_blocks[term + 1]
            look_up(scorer, term, blocks, documents, impacts, block)
            for index in range(len(documents)):
                scores[index] += queries.weights[at] * impacts[index]
                evidence[index] += queries.evidence[at] * (impacts[index] > 0)


@subroutine
def _scan(
    scorer: Scorer,
    queries: Queries,
    terms: Ids,
    span: tuple[int, int],
    allowed: Array,
    first_slot: int,
    window: Window,
    heap: tuple[Ids, Floats],
    size: int,
) -> int:
    """Offer the documents that match a query, and return the heap's size."""
    (first, last), (_, tokens, weights, evidence, cursors, ends, bounds) = span, queries
    slack, has_pieces = float32(0), False
    for at in range(first, last):
        cursors[at] = scorer.first_blocks[max(terms[tokens[at]], 0)]
        slack += float32(_SLACK) * abs(weights[at])
        has_pieces |= evidence[at] < ENOUGH
    low, width = 0, _FIRST_WINDOW
    while low < len(scorer.lengths):
        high = min(low + width, len(scorer.lengths))
        threshold = heap[1][0] if size == len(heap[1]) else _NO_THRESHOLD
        least, left = threshold - slack, float32(0)
        for at in range(last - 1, first - 1, -1):
            bounds[at] = left  # What the later terms can add.
            term = int64(terms[tokens[at]])
            if term >= 0:
                cursors[at], ends[at], highest = _reach(scorer, term, cursors[at], low, high)
                left += max(weights[at], float32(0)) * highest
        most, count = left, int64(0)
        for at in range(first, last):
            admits = left >= least
            if not admits:
                count = _prune(window, count, allowed, low, least - left)
                if not count:
                    break
            term, blocks = int64(terms[tokens[at]]), (cursors[at], ends[at])
            if term >= 0 and ends[at] > cursors[at]:
                part = term, blocks, weights[at], evidence[at] * has_pieces
                if admits or count > _LOOK_UPS_A_BLOCK * (ends[at] - cursors[at]):
                    needed = least - (most - left) - bounds[at]
                    count = _gather(scorer, part, needed, low, high, admits, window, count)
                else:
                    _complete(scorer, part, low, window, count)
            left = bounds[at]
        for document in window.candidates[: _prune(window, count, allowed, low, threshold)]:
            total = window.sums[uint64(document - low)]
            window.sums[uint64(document - low)] = _UNSEEN
            if not has_pieces or window.evidence[uint64(document - low)] >= ENOUGH:
                size = offer(heap[0], heap[1], size, int32(first_slot + document), total)
        low, width = high, min(2 * width, _WINDOW)
    return size


@inline
def _reach(scorer: Scorer, term: int, block: int, low: int, high: int) -> tuple[int, int, float]:
    """The range of a term's blocks, from this one on, that meet a window, and their best impact."""
    stop, highest = scorer.first_blocks[uint64(term + 1)], float32(0)
    while block < stop and scorer.last_documents[uint64(block)] < low:
        block += 1
    end = block
    while end < stop:
        highest, end = max(highest, scorer.maxima[uint64(end)]), end + 1
        if scorer.last_documents[uint64(end - 1)] >= high - 1:
            break
    return block, end, highest


@inline
def _gather(
    scorer: Scorer,
    part: _Part,
    needed: float,
    low: int,
    high: int,
    admits: bool,
    window: Window,
    count: int,
) -> int:
    """Add a term's blocks to a window, except those in which it gives under `needed`.

    If it `admits` them, documents become candidates. Return the number of candidates.
    """
    (term, blocks, weight, evidence), start = part, float32(0) if admits else _UNSEEN
    for block in range(blocks[0], blocks[1]):
        if max(weight, float32(0)) * scorer.maxima[uint64(block)] >= needed:
            for index in range(decode(scorer, term, block, window.block)):
                document = window.block[uint64(index)]
                at = uint64(document - low)
                if at < uint64(high - low):
                    is_new = window.sums[at] == _UNSEEN
                    gain = weight * scorer.impacts[uint64(BLOCK * block + index)]
                    window.sums[at] = (start if is_new else window.sums[at]) + gain
                    if evidence:
                        earlier = float32(0) if is_new else window.evidence[at]
                        window.evidence[at] = earlier + evidence
                    window.candidates[uint64(count)] = document
                    count += is_new & admits
    return count


@inline
def _complete(scorer: Scorer, part: _Part, low: int, window: Window, count: int) -> None:
    """Add a term to the candidates alone."""
    term, blocks, weight, evidence = part
    look_up(scorer, term, blocks, window.candidates[:count], window.impacts, window.block)
    for at in range(uint64(count)):
        place, impact = uint64(window.candidates[at] - low), window.impacts[at]
        window.sums[place] += weight * impact
        if evidence and impact:
            window.evidence[place] += evidence


@inline
def _prune(window: Window, count: int, allowed: Array, low: int, needed: float) -> int:
    """Keep the allowed candidates whose sums reach `needed`, and return how many they are."""
    kept = 0
    for document in window.candidates[:count]:
        total = window.sums[uint64(document - low)]
        stays = (total >= needed) & has_bit(allowed, document)
        window.sums[uint64(document - low)] = total if stays else _UNSEEN
        window.candidates[uint64(kept)] = document
        kept += stays
    return kept
