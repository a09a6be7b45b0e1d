"""Answering queries by their vectors, alone or together with their words.

Candidates get their exact scores. They are all the documents or, in a large index, the best by
BM25 and by the codes of their vectors.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, cast
from weakref import proxy

import numpy as np

from firth.arrays import Array, Floats, Ids
from firth.core.topk import top_k
from firth.core.workers import map_shards
from firth.search.columns import as_bits
from firth.search.dense import DenseRows, Shortlist
from firth.search.fusion import fuse_scores
from firth.search.searcher import ParsedQueries, Searcher
from firth.search.snapshot import Snapshot

EXACT_BELOW = 100_000
_SHORTLIST, _SHORTLIST_A_HIT = 500, 10
_WORD_DEPTH, _WORD_DEPTH_A_HIT = 100, 4
_COSINES_A_BLOCK = 1 << 23
_GATHERED_SHARE = 8
"""Rows are gathered, rather than all multiplied, if they are under one in so many."""

Answer = tuple[Ids, Floats]


class Words(NamedTuple):
    """What a hybrid search needs besides its vectors, and the weight of the vectors."""

    searcher: Searcher
    queries: Sequence[ParsedQueries]
    weight: float


class Candidates(NamedTuple):
    """Rising documents of each segment, and then the slot of each and whether it has a vector."""

    documents: list[Ids]
    slots: Ids
    has_vector: Array


class HybridSearcher:
    """The documents of a snapshot where `masks` are true."""

    def __init__(self, snapshot: Snapshot, masks: Sequence[Array]) -> None:
        self._snapshot, self._masks = snapshot, masks
        self._dense = [segment.dense for segment in snapshot.segments]
        self._count = sum(int(np.count_nonzero(mask)) for mask in masks)

    def answers(
        self, rows: Floats, words: Words | None, k: int, exact: bool, threads: int
    ) -> Iterator[Answer]:
        """The slots and scores of the best documents for each row, of length 1 or 0."""
        is_exact = exact or self._count < EXACT_BELOW
        scored = self._exactly(rows) if is_exact else self._shortlisted(rows, words, k, threads)
        for query, (candidates, scores) in enumerate(scored):
            counts = candidates.has_vector & rows[query].any()
            if words is not None:
                searcher, parsed, weight = words
                by_segment = enumerate(candidates.documents)
                own = _joined([searcher.score(parsed[query], *pair) for pair in by_segment], "f4")
                mean = float(rows[query] @ self._snapshot.mean_vector)
                scores = fuse_scores(own, scores, counts, mean, weight)
                counts = counts & (weight > 0) | (own > 0) & (weight < 1)
            if (count := int(np.count_nonzero(counts))) < len(counts):
                scores = np.where(counts, scores, np.float32(-np.inf))
            best = top_k(scores, min(k, count)) if count else candidates.slots[:0]
            yield candidates.slots[best], scores[best]

    def _exactly(self, rows: Floats) -> Iterator[tuple[Candidates, Floats]]:
        candidates, step = self._everything, max(1, _COSINES_A_BLOCK // max(self._count, 1))
        for start in range(0, len(rows), step):
            for cosines in self._cosines(rows[start : start + step], candidates):
                yield candidates, cosines

    def _shortlisted(
        self, rows: Floats, words: Words | None, k: int, threads: int
    ) -> Iterator[tuple[Candidates, Floats]]:
        length = min(_SHORTLIST + _SHORTLIST_A_HIT * k, self._count)
        coded = [number for number, dense in enumerate(self._dense) if dense.has_codes]
        shares = [coded[first::threads] for first in range(min(threads, len(coded)))]
        for query, row in enumerate(rows):
            slots = [self._uncoded]
            if row.any() and shares:
                found = map_shards(partial(self._scanned, row, length), shares, len(shares))
                scanned, estimates = map(np.concatenate, zip(*found, strict=True))
                slots.append(scanned[np.lexsort((scanned, -estimates))[:length]])
            if words is not None:
                depth = _WORD_DEPTH + _WORD_DEPTH_A_HIT * k
                slots.append(
                    words.searcher.rank(depth, self._bits, words.queries[query], 1)[0].values
                )
            candidates = self._candidates(np.unique(np.concatenate(slots)))
            yield candidates, self._cosines(row[None], candidates)[0]

    def _scanned(self, row: Floats, length: int, segments: Sequence[int]) -> Answer:
        """The best slots of these segments by their codes, and their estimated cosines."""
        best, first_slots = Shortlist.empty(length), self._snapshot.first_slots
        for number in segments:
            self._dense[number].shortlist(row, self._filled_bits[number], first_slots[number], best)
        return best.slots[: best.size[0]], best.estimates[: best.size[0]]

    def _cosines(self, rows: Floats, candidates: Candidates) -> Floats:
        pairs = zip(self._dense, candidates.documents, strict=True)
        blocks = [_products(rows, dense, documents) for dense, documents in pairs]
        return blocks[0] if len(blocks) == 1 else np.hstack([rows[:, :0], *blocks])

    def _candidates(self, slots: Array) -> Candidates:
        first_slots, slots = self._snapshot.first_slots, slots.astype(np.int32)
        split = np.split(slots, slots.searchsorted(first_slots[1:]))[:-1]
        documents = [own - first for own, first in zip(split, first_slots, strict=False)]
        return Candidates(documents, slots, self._filled[slots])

    @cached_property
    def _everything(self) -> Candidates:
        return self._candidates(np.flatnonzero(_joined(self._masks, bool)))

    @cached_property
    def _filled(self) -> Array:
        """Which slots have a vector."""
        filled = np.ones(self._snapshot.first_slots[-1], bool)
        for dense, first in zip(self._dense, self._snapshot.first_slots, strict=False):
            filled[first + dense.empty] = False
        return filled

    @cached_property
    def _bits(self) -> list[Array]:
        return list(map(as_bits, self._masks))

    @cached_property
    def _filled_bits(self) -> list[Array]:
        filled = np.split(self._filled, self._snapshot.first_slots[1:])
        return list(map(as_bits, map(np.logical_and, self._masks, filled)))

    @cached_property
    def _uncoded(self) -> Array:
        """The slots of small segments, which are always candidates."""
        segments = zip(self._dense, self._masks, self._snapshot.first_slots, strict=False)
        own = [
            first + np.flatnonzero(mask) for dense, mask, first in segments if not dense.has_codes
        ]
        return _joined(own, np.int32)


def hybrid_searcher(snapshot: Snapshot, where: Mapping[str, Any] | None) -> HybridSearcher:
    if where:
        return HybridSearcher(snapshot, snapshot.allowed(where))
    if (found := snapshot.searchers.get(HybridSearcher)) is None:
        # A proxy makes no cycle, so the snapshot's memory goes as soon as it is replaced.
        found = snapshot.searchers[HybridSearcher] = HybridSearcher(proxy(snapshot), snapshot.live)
    return cast(HybridSearcher, found)


def _products(queries: Floats, dense: DenseRows, documents: Ids) -> Floats:
    if len(documents) * _GATHERED_SHARE < len(dense.rows):
        return queries @ dense.rows[documents].T
    products = queries @ dense.rows.T
    return products if len(documents) == len(dense.rows) else products[:, documents]


def _joined(arrays: Sequence[Array], dtype: type | str) -> Array:
    return np.concatenate([np.zeros(0, dtype), *arrays])
