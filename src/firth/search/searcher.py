"""The variants of BM25, and answering queries under one of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from firth.analysis.analyzer import STOP_MARK, Analyzer
from firth.arrays import Array, Floats, Ids
from firth.core.blocks import WordBlock
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.errors import check_choice, check_number
from firth.search.inverted import InvertedIndex
from firth.search.ranking import BARRED, UNSEEN, Postings, Queries, Results, rank
from firth.text.short import word_finder

_SHARD_QUERIES = 64


def _odds(total: int, n: Array) -> Array:
    odds: Array = (total - n + 0.5) / (n + 0.5)
    return odds


def _okapi_idf(total: int, n: Array) -> Array:
    idf = np.log(_odds(total, n))
    return np.where(idf < 0, 0.25 * idf.sum() / max(len(idf), 1), idf)


VARIANTS: dict[str, Callable[[int, Array], Array]] = {
    "lucene": lambda total, n: np.log1p(_odds(total, n)),
    "robertson": lambda total, n: np.maximum(np.log(_odds(total, n)), 0),
    "okapi": _okapi_idf,
    "atire": lambda total, n: np.log(total / n),
    "bm25l": lambda total, n: np.log((total + 1) / (n + 0.5)),
    "bm25+": lambda total, n: np.log((total + 1) / n),
}


@dataclass(frozen=True)
class Formula:
    """Every variant is idf·(floor + scale·f/(f + saturation·L)), where L follows the length."""

    variant: str
    k1: float
    b: float
    delta: float

    def __post_init__(self) -> None:
        check_choice("variant", self.variant, VARIANTS)
        check_number("k1", self.k1, 0, 1000)
        check_number("b", self.b, 0, 1)
        check_number("delta", self.delta, 0, 1000)

    def terms(self) -> tuple[float, float, float]:
        """The floor, the scale and the saturation."""
        k1, delta = self.k1, self.delta
        if self.variant in ("lucene", "robertson"):
            return 0, 1, k1
        if self.variant == "bm25l" and delta:
            return (k1 + 1) * delta / (k1 + delta), (k1 + 1) * k1 / (k1 + delta), k1 + delta
        return delta * (self.variant == "bm25+"), k1 + 1, k1


class Searcher:
    """An index with all that a formula lets one work out before the first query."""

    def __init__(self, index: InvertedIndex, analyzer: Analyzer, formula: Formula) -> None:
        self.index, self.analyzer, self.formula = index, analyzer, formula
        self._floor, self._scale, saturation = formula.terms()
        lengths, postings = index.lengths, index.postings
        self._idf = VARIANTS[formula.variant](len(lengths), postings.lengths)
        relative = lengths / lengths.mean() if lengths.any() else np.ones(len(lengths))
        damping = (saturation * (1 - formula.b + formula.b * relative)).astype(np.float32)
        # Read-only like a mapped file, so that the kernel compiles once for both.
        parts: list[Array] = [array.view() for array in (*postings[:3], damping)]
        for part in parts:
            part.flags.writeable = False
        self._postings = Postings(*parts)
        self._spare: list[tuple[Floats, Ids]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.index, self.analyzer, self.formula)

    def search(
        self, queries: Iterable[WordBlock], k: int, allowed: Array | None, threads: int
    ) -> tuple[Ragged, Ragged]:
        return self._search(
            [shard for block in queries for shard in self._shards(block)], k, allowed, threads
        )

    def search_few(
        self, queries: list[str], k: int, allowed: Array | None
    ) -> tuple[Ragged, Ragged]:
        """`search` for texts in ASCII, which has no characters to pair."""
        rows = list(map(self.words, queries))
        shard = list(chain.from_iterable(rows)), list(accumulate(map(len, rows), initial=0))
        return self._search([shard], k, allowed, 1)

    @cached_property
    def words(self) -> Callable[[str], list[str]]:
        return word_finder(self.analyzer.rule)

    def _search(
        self, shards: list[tuple[list[str], list[int]]], k: int, allowed: Array | None, threads: int
    ) -> tuple[Ragged, Ragged]:
        if not shards:
            return Ragged.from_rows([], np.int32), Ragged.from_rows([], np.float32)
        k = max(1, min(k, len(self.index.lengths)))
        spare = self._spare if allowed is None else []
        if len(shards) == 1:
            return self._answer(*shards[0], k, allowed, spare)
        answers = map_shards(lambda shard: self._answer(*shard, k, allowed, spare), shards, threads)
        indices, scores = zip(*answers, strict=True)
        return Ragged.concatenate(indices), Ragged.concatenate(scores)

    def _shards(self, block: WordBlock) -> Iterator[tuple[list[str], list[int]]]:
        """The words of a few queries at a time, and the offsets that divide them."""
        block = self.analyzer.with_pairs(block)
        words, offsets = block.decode(), block.offsets.tolist()
        for first in range(0, len(offsets) - 1, _SHARD_QUERIES):
            edges = offsets[first : first + _SHARD_QUERIES + 1]
            yield words[edges[0] : edges[-1]], [edge - edges[0] for edge in edges]

    def _answer(
        self,
        words: list[str],
        edges: list[int],
        k: int,
        allowed: Array | None,
        spare: list[tuple[Floats, Ids]],
    ) -> tuple[Ragged, Ragged]:
        queries, floors = self._weighted(self.analyzer.terms(words), edges)
        try:
            sums, candidates = spare.pop()
        except IndexError:
            documents = len(self.index.lengths)
            sums, candidates = np.full(documents, UNSEEN), np.empty(documents + 1, np.int32)
            if allowed is not None:
                sums[~allowed] = BARRED
        room = len(floors) * k
        offsets = np.zeros(len(floors) + 1, np.int64)
        results = Results(offsets, np.empty(room, np.int32), np.empty(room, np.float32))
        size = rank(self._postings, queries, k, sums, candidates, results)
        spare.append((sums, candidates))
        scores = results.scores[:size].copy()
        if self._floor:
            scores += np.repeat(floors, np.diff(offsets))
        return Ragged.trusted(results.documents[:size].copy(), offsets), Ragged.trusted(
            scores, offsets
        )

    def _weighted(self, terms: list[str], edges: list[int]) -> tuple[Queries, list[float]]:
        """The queries for the kernel, and the score that each gives to all documents alike."""
        places = self.index.lexicon.find(Strings.encode(terms, "surrogateescape")).tolist()
        offsets, ids, weights, floors = [0], [], [], []
        for start, end in pairwise(edges):
            kept = [places[at] for at in range(start, end) if terms[at][:1] not in ("", STOP_MARK)]
            shares: dict[int, float] = {}
            for place in kept or places[start:end]:
                if place >= 0:
                    shares[place] = shares.get(place, 0) + self._idf.item(place)
            order = sorted(shares, key=shares.__getitem__, reverse=True)
            ids += order
            weights += [self._scale * shares[place] for place in order]
            offsets.append(len(ids))
            floors.append(self._floor * sum(shares.values()))
        arrays = np.array(offsets, np.int64), np.array(ids, np.int32), np.array(weights, np.float32)
        return Queries(*arrays), floors
