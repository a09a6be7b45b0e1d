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
from firth.native.simd_int import trailing_zeros
from firth.search.postings import (
    BLOCK,
    DAMAGED,
    Postings,
    block_end,
    count_layout,
    read_count,
    read_documents,
)

_NO_THRESHOLD: Any = np.float32(-np.inf)
_SLACK = 1e-4
"""The share by which bounds are widened: far more than rounding can add to a sum."""
_FIRST_WINDOW, _WINDOW = 1 << 10, 1 << 16
_PRIMING_SHARE = 8
"""The rarest terms, with up to one in so many of a query's postings, find a first threshold."""
_NO_DOCUMENT = 2**31 - 1


class Scorer(NamedTuple):
    """A segment under a formula. A term adds weight·count/(count + base + slope·length).

    The last three arrays have an entry for each block, which `survey` fills.
    """

    postings: Postings
    first_blocks: Offsets
    lengths: Ids
    base: float
    slope: float
    starts: Offsets
    last_documents: Ids
    maxima: Floats


class Queries(NamedTuple):
    """Each query's distinct terms by falling weight, each as the index of one of its tokens."""

    offsets: Offsets
    tokens: Ids
    weights: Floats
    cursors: Offsets
    """Scratch, like `bounds`."""
    bounds: Floats


class Window(NamedTuple):
    """Scratch for a window of documents. `sums` and `seen` are zero between uses."""

    sums: Floats
    seen: Array
    words: Ids
    candidates: Ids
    scores: Floats
    block: Ids

    @classmethod
    def empty(cls) -> "Window":
        seen, words = np.zeros(_WINDOW // 64, np.uint64), np.empty(_WINDOW // 64 + 1, np.int32)
        sums, scores = np.zeros((2, _WINDOW + 1), np.float32)
        candidates, block = np.empty(_WINDOW + 1, np.int32), np.empty(BLOCK, np.int32)
        return cls(sums, seen, words, candidates, scores, block)


class Heaps(NamedTuple):
    """A heap of up to k documents for each query, and one to spare. `sizes` starts with a zero."""

    k: int
    sizes: Offsets
    documents: Ids
    scores: Floats


@subroutine
def survey(scorer: Scorer, term: int, live: Array, documents: Ids) -> int:
    """Check a term's blocks and note their maxima. Return how many live documents have the term.

    The maxima follow the mean length, which every change moves, so they are not stored.
    """
    data, starts, _ = scorer.postings
    at, previous, frequency = starts[term], -1, 0
    for block in range(scorer.first_blocks[term], scorer.first_blocks[term + 1]):
        size = _block_size(scorer, term, block)
        end = block_end(data, at, size, starts[term + 1])
        if end == DAMAGED:
            return DAMAGED
        previous = read_documents(data, at, size, previous, documents)
        if previous >= len(scorer.lengths):
            return DAMAGED
        layout, highest = count_layout(data, at, size), float32(0)
        for index in range(size):
            document = documents[uint64(index)]
            highest = max(highest, _share(scorer, document, read_count(data, layout, index)))
            frequency += has_bit(live, document)
        scorer.starts[block], scorer.last_documents[block] = at, previous
        scorer.maxima[block], at = highest, end
    return frequency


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

    `terms` has each token's id in the segment, or a negative number. All have been surveyed.
    """
    k, count = heaps.k, len(heaps.sizes) - 1
    for query in range(count):
        first, last = queries.offsets[query], queries.offsets[query + 1]
        rare = _rare_terms(scorer, queries, terms, first, last, k)
        size, known = heaps.sizes[query + 1], _NO_THRESHOLD
        for priming in range(rare > first, -1, -1):
            row, leading = (count * k, rare) if priming else (query * k, last)
            heap = heaps.documents[row : row + k], heaps.scores[row : row + k]
            span, filled = (first, leading, last), 0 if priming else size
            filled = _scan(
                scorer, queries, terms, span, allowed, first_slot, window, heap, filled, known
            )
            known = heap[1][0] if filled == k else known
            heaps.sizes[query + 1] = filled


@kernel
def sort_heaps(heaps: Heaps, floors: Floats) -> int:
    """Turn the heaps into consecutive rows, best first, and `sizes` into their offsets."""
    k, offsets, documents, scores = heaps
    for query in range(len(offsets) - 1):
        size, start = offsets[query + 1], offsets[query]
        sort_heap(documents[query * k :], scores[query * k :], size)
        for at in range(size):
            documents[start + at] = documents[query * k + at]
            scores[start + at] = scores[query * k + at] + floors[query]
        offsets[query + 1] = start + size
    return int(offsets[-1])


@kernel
def score(
    scorer: Scorer,
    queries: Queries,
    terms: Ids,
    query: int,
    documents: Ids,
    scores: Floats,
    block: Ids,
) -> None:
    """Add a query's score to each of these rising documents."""
    for at in range(queries.offsets[query], queries.offsets[query + 1]):
        term = int64(terms[queries.tokens[at]])
        if term >= 0:
            cursor, weight = scorer.first_blocks[term], queries.weights[at]
            _complete(scorer, term, cursor, weight, _NO_THRESHOLD, documents, scores, block)


@inline
def has_bit(words: Array, index: int) -> int:
    bit: int = int64(words[uint64(index >> 6)] >> uint64(index & 63) & uint64(1))
    return bit


@inline
def _share(scorer: Scorer, document: int, count: int) -> float:
    length = float32(scorer.lengths[uint64(document)])
    damping = float32(scorer.base) + float32(scorer.slope) * length
    share: float = float32(count) / (float32(count) + damping)
    return share


@inline
def _block_size(scorer: Scorer, term: int, block: int) -> int:
    done = BLOCK * (block - scorer.first_blocks[uint64(term)])
    size: int = min(BLOCK, scorer.postings.frequencies[uint64(term)] - done)
    return size


@inline
def _decode(scorer: Scorer, term: int, block: int, documents: Ids) -> tuple[int, tuple[int, int]]:
    """Read a block's documents. Return their number, and the layout of their counts."""
    data, at = scorer.postings.data, scorer.starts[uint64(block)]
    is_first = block == scorer.first_blocks[uint64(term)]
    previous = -1 if is_first else int64(scorer.last_documents[uint64(block - 1)])
    size = _block_size(scorer, term, block)
    read_documents(data, at, size, previous, documents)
    return size, count_layout(data, at, size)


@inline
def _rare_terms(scorer: Scorer, queries: Queries, terms: Ids, first: int, last: int, k: int) -> int:
    """The end of the first terms whose documents are few, but enough to give a threshold."""
    total = taken = 0
    for at in range(first, last):
        term = terms[queries.tokens[at]]
        queries.cursors[at] = scorer.postings.frequencies[term] if term >= 0 else 0
        total += queries.cursors[at]
    end = first
    while end < last and (taken + queries.cursors[end]) * _PRIMING_SHARE < total:
        taken, end = taken + queries.cursors[end], end + 1
    return end if taken >= k else first


@subroutine
def _scan(
    scorer: Scorer,
    queries: Queries,
    terms: Ids,
    span: tuple[int, int, int],
    allowed: Array,
    first_slot: int,
    window: Window,
    heap: tuple[Ids, Floats],
    size: int,
    threshold: float,
) -> int:
    """Offer the documents that have one of the leading terms, and return the heap's size."""
    (first, leading, last), (_, tokens, weights, cursors, bounds) = span, queries
    slack = float32(0)
    for at in range(first, last):
        cursors[at] = scorer.first_blocks[max(terms[tokens[at]], 0)]
        slack += float32(_SLACK) * abs(weights[at])
    low, width = 0, _FIRST_WINDOW
    while low < len(scorer.lengths):
        high = min(low + width, len(scorer.lengths))
        threshold = max(threshold, heap[1][0]) if size == len(heap[1]) else threshold
        least, left = threshold - slack, float32(0)
        for at in range(last - 1, first - 1, -1):
            bounds[at] = left  # What the later terms can add.
            term = int64(terms[tokens[at]])
            if term >= 0 and weights[at] > 0:
                cursors[at], highest = _highest(scorer, term, cursors[at], low, high)
                left += weights[at] * highest
        at, most = first, left
        while at < leading and left >= least:
            term = int64(terms[tokens[at]])
            if term >= 0:
                needed = least - (most - left) - bounds[at]
                cursors[at] = _gather(
                    scorer, term, cursors[at], weights[at], needed, low, high, window
                )
            at, left = at + 1, bounds[at]
        count = _collect(window, allowed, low, high, least - left) if at > first else 0
        while at < last and count:
            term = int64(terms[tokens[at]])
            if term >= 0:
                found, needed = window.candidates[:count], least - bounds[at]
                count = _complete(
                    scorer,
                    term,
                    cursors[at],
                    weights[at],
                    needed,
                    found,
                    window.scores,
                    window.block,
                )
            at += 1
        for index in range(uint64(count)):
            if window.scores[index] >= threshold:
                slot = int32(first_slot + window.candidates[index])
                size = offer(heap[0], heap[1], size, slot, window.scores[index])
                threshold = max(threshold, heap[1][0]) if size == len(heap[1]) else threshold
        low, width = high, min(2 * width, _WINDOW)
    return size


@inline
def _highest(scorer: Scorer, term: int, block: int, low: int, high: int) -> tuple[int, float]:
    """A term's first block that reaches a window, and its highest share in the window's blocks."""
    stop, highest = scorer.first_blocks[uint64(term + 1)], float32(0)
    while block < stop and scorer.last_documents[uint64(block)] < low:
        block += 1
    for at in range(uint64(block), uint64(stop)):
        highest = max(highest, scorer.maxima[at])
        if scorer.last_documents[at] >= high - 1:
            break
    return block, highest


@inline
def _gather(
    scorer: Scorer,
    term: int,
    block: int,
    weight: float,
    needed: float,
    low: int,
    high: int,
    window: Window,
) -> int:
    """Add a term to its documents in a window, except in blocks where it gives under `needed`."""
    data, stop = scorer.postings.data, scorer.first_blocks[uint64(term + 1)]
    while block < stop:
        if max(weight, float32(0)) * scorer.maxima[uint64(block)] >= needed:
            size, layout = _decode(scorer, term, block, window.block)
            for index in range(size):
                document = window.block[uint64(index)]
                at = uint64(document - low)
                if at < uint64(high - low):
                    count = read_count(data, layout, index)
                    window.sums[at] += weight * _share(scorer, document, count)
                    window.seen[at >> uint64(6)] |= uint64(1) << (at & uint64(63))
        if scorer.last_documents[uint64(block)] >= high:
            break
        block += 1
    return block


@inline
def _collect(window: Window, allowed: Array, low: int, high: int, needed: float) -> int:
    """List the allowed documents whose sums reach `needed`, in order, and clear the window."""
    sums, seen, words, candidates, scores, _ = window
    used = count = 0
    for word in range(uint64(high - low + 63 >> 6)):
        words[uint64(used)] = word
        used += seen[word] != 0
    for listed in words[:used]:
        bits, seen[uint64(listed)] = seen[uint64(listed)], 0
        while bits:
            at = 64 * listed + int64(trailing_zeros(bits))
            partial, sums[uint64(at)] = sums[uint64(at)], 0
            candidates[uint64(count)], scores[uint64(count)] = low + at, partial
            count += (partial >= needed) & has_bit(allowed, low + at)
            bits &= bits - uint64(1)
    return count


@subroutine
def _complete(
    scorer: Scorer,
    term: int,
    block: int,
    weight: float,
    needed: float,
    candidates: Ids,
    scores: Floats,
    documents: Ids,
) -> int:
    """Add a term to the candidates alone. Keep those that reach `needed`, and return how many."""
    data, stop = scorer.postings.data, scorer.first_blocks[uint64(term + 1)]
    decoded, layout, kept = -1, (int64(0), int64(0)), 0
    for at in range(uint64(len(candidates))):
        document, total = candidates[at], scores[at]
        while block < stop and scorer.last_documents[uint64(block)] < document:
            block += 1
        if (
            block < stop
            and total + max(weight, float32(0)) * scorer.maxima[uint64(block)] >= needed
        ):
            if decoded != block:
                for index in range(BLOCK):
                    documents[index] = _NO_DOCUMENT
                decoded, (_, layout) = block, _decode(scorer, term, block, documents)
            index = 0
            for other in range(BLOCK):
                index += documents[other] < document
            if documents[uint64(index)] == document:
                total += weight * _share(scorer, document, read_count(data, layout, index))
        candidates[uint64(kept)], scores[uint64(kept)] = document, total
        kept += total >= needed
    return kept
