"""Exact top-k search of an inverted index, with MaxScore's pruning (Turtle and Flood 1995).

A query's terms are taken by falling weight. Once those that are left could not lift a new document
into the top k, they are looked up only in the documents that still could get there.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, int64, uint64

from firth.arrays import Floats, Ids, Offsets
from firth.core.topk_heap import offer, sort_heap
from firth.native.jit import inline, kernel, subroutine

UNSEEN: Any = np.float32(-np.inf)
BARRED = np.float32(np.nan)
"""The score of a document that is filtered out. No sum changes it and no comparison passes it."""

_SLACK = 1e-4
"""The share by which bounds are widened: far more than rounding can add to a sum."""
_POSTINGS_A_PROBE = 24
"""A binary search for one document costs as much as a scan of this many postings."""


class Postings(NamedTuple):
    """Each term's documents in rising order. A term adds weight·count/(count + damping)."""

    offsets: Offsets
    documents: Ids
    counts: Floats
    damping: Floats
    """A number for each document, never negative."""


class Queries(NamedTuple):
    """Each query's distinct terms, by falling weight."""

    offsets: Offsets
    terms: Ids
    weights: Floats


class Results(NamedTuple):
    """Each query's best documents, from the best. The arrays hold k for each query."""

    offsets: Offsets
    documents: Ids
    scores: Floats


@kernel
def rank(
    postings: Postings, queries: Queries, k: int, sums: Floats, candidates: Ids, results: Results
) -> int:
    """Fill `results` with each query's k best documents, and return how many there are in all.

    `sums` has UNSEEN or BARRED for each document, and is left so. `candidates` is one longer.
    """
    for query in range(len(queries.offsets) - 1):
        first, last = queries.offsets[query], queries.offsets[query + 1]
        row = results.offsets[query]
        documents, scores = results.documents[row : row + k], results.scores[row : row + k]
        left = 0.0
        for at in range(first, last):
            weight = queries.weights[at]
            left += weight if weight >= 0 else np.inf  # If scores can fall, nothing is pruned.
        slack = left * _SLACK
        threshold, count = UNSEEN, int64(0)
        for at in range(first, last):
            term, weight = queries.terms[at], queries.weights[at]
            start, end = postings.offsets[term], postings.offsets[term + 1]
            if left + slack >= threshold:
                count = _gather(postings, start, end, weight, sums, candidates, count)
            else:
                count = _prune(sums, candidates, count, threshold - left - slack)
                _complete(postings, start, end, weight, sums, candidates[:count])
            left -= weight
            # The threshold is worth finding only if that costs less than the work it may save.
            if at + 1 < last and count >= len(scores):
                following = queries.terms[at + 1]
                if 4 * (postings.offsets[following + 1] - postings.offsets[following]) > count:
                    _select(sums, candidates[:count], threshold, documents, scores)
                    threshold = scores[0] if slack < np.inf else UNSEEN
        found = _select(sums, candidates[:count], threshold, documents, scores)
        results.offsets[query + 1] = row + found
        sort_heap(documents, scores, found)
        for document in candidates[:count]:
            sums[uint64(document)] = UNSEEN
    return int(results.offsets[-1])


@inline
def _gain(postings: Postings, at: int, weight: float) -> float:
    count = postings.counts[uint64(at)]
    damping = postings.damping[uint64(postings.documents[uint64(at)])]
    gain: float = weight * (count / (count + damping))
    return gain


@subroutine
def _gather(
    postings: Postings,
    start: int,
    end: int,
    weight: float,
    sums: Floats,
    candidates: Ids,
    count: int,
) -> int:
    """Add a term to all its documents, and list those that are new."""
    for at in range(start, end):
        document = postings.documents[uint64(at)]
        earlier = sums[uint64(document)]
        is_new = earlier == UNSEEN
        candidates[uint64(count)] = document
        count += is_new
        sums[uint64(document)] = (float32(0) if is_new else earlier) + _gain(postings, at, weight)
    return count


@subroutine
def _prune(sums: Floats, candidates: Ids, count: int, least: float) -> int:
    """Drop the candidates whose partial score is under `least`, and return how many stay."""
    kept = 0
    for document in candidates[:count]:
        partial = sums[uint64(document)]
        stays = partial >= least
        sums[uint64(document)] = partial if stays else UNSEEN
        candidates[uint64(kept)] = document
        kept += stays
    return kept


@subroutine
def _complete(
    postings: Postings, start: int, end: int, weight: float, sums: Floats, candidates: Ids
) -> None:
    """Add a term to the candidates alone, by whichever is shorter: a scan, or a search for each."""
    if len(candidates) * _POSTINGS_A_PROBE >= end - start:
        for at in range(start, end):
            sums[uint64(postings.documents[uint64(at)])] += _gain(postings, at, weight)
        return
    for document in candidates:
        at, size = start, end - start
        while size > 1:
            half = size >> 1
            at += half * (postings.documents[uint64(at + half)] <= document)
            size -= half
        if postings.documents[uint64(at)] == document:
            sums[uint64(document)] += _gain(postings, at, weight)


@subroutine
def _select(sums: Floats, candidates: Ids, threshold: float, documents: Ids, scores: Floats) -> int:
    """Make a heap of the best candidates. None under `threshold` is among them."""
    size = 0
    for document in candidates:
        score = sums[uint64(document)]
        if score >= threshold:
            size = offer(documents, scores, size, document, score)
            threshold = scores[0] if size == len(scores) else threshold
    return size
