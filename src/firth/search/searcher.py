"""Answering queries by BM25, from the inverted indexes of any number of segments.

Frequencies and lengths are those of the live documents of all segments, so scores equal those of
an index that is built afresh. A document's slot is its number among all segments' documents.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numba import float64, int64

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import CorpusRunner
from firth.analysis.steps import bind_ids, bind_terms
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats, Ids
from firth.core.ragged import Ragged
from firth.core.text_runner import BLOCK_CHARACTERS
from firth.core.topk_heap import offer, sort_heap
from firth.corpus.corpus import CorpusLike
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.pool import ScratchPool
from firth.native.runner import NEEDS_HELP, Scratch, untouched
from firth.native.texts import TextBuffer
from firth.search.evidence import ENOUGH, bind_evidence
from firth.search.formula import VARIANTS, Formula, idf
from firth.search.inverted import InvertedIndex
from firth.search.postings import BLOCK, DAMAGED
from firth.search.ranking import Heaps, Queries, Window, rank, score, sort_heaps
from firth.search.scorer import Scorer, prepare_term

_QUERIES_A_BLOCK = 64
_WINDOWS = ScratchPool(Window.empty)


class ParsedQueries(NamedTuple):
    queries: Queries
    terms: list[Ids]
    """For each segment, the id of each token."""
    floors: Floats
    """The score that each query gives to all documents alike."""


class Searcher:
    """Inverted indexes, each with a mask of its live documents, under one formula."""

    def __init__(
        self,
        indexes: Sequence[InvertedIndex],
        live: Sequence[Array],
        analyzer: Analyzer,
        formula: Formula,
    ) -> None:
        self.formula = formula.checked()
        self.documents = sum(int(np.count_nonzero(mask)) for mask in live)
        self._first_slots = list(accumulate(map(len, live), initial=0))
        floor, scale, saturation = formula.terms()
        pairs = list(zip(indexes, live, strict=True))
        total = sum(index.total_length - int(index.lengths[~mask].sum()) for index, mask in pairs)
        base = saturation * (1 - formula.b) if total else saturation
        slope = saturation * formula.b * self.documents / total if total else 0.0
        self._scorers = [Scorer.of(*pair, float(base), float(slope)) for pair in pairs]
        self._live = [scorer.live for scorer in self._scorers]
        negative = 0.25 * _mean_idf(pairs, self.documents) if formula.variant == "okapi" else 0.0
        weighting = VARIANTS[formula.variant], self.documents, negative, floor, scale
        bind = partial(_bind, list(zip(indexes, self._scorers, strict=True)), weighting)
        self._runner = CorpusRunner(analyzer, bind, BLOCK_CHARACTERS // _QUERIES_A_BLOCK)

    def search(
        self, queries: CorpusLike, k: int, allowed: Sequence[Array] | None, threads: int | None
    ) -> tuple[Ragged, Ragged]:
        """The slots and scores of each query's best. `allowed` has each segment's `as_bits`."""
        answers = self._runner.map(queries, partial(self.rank, k, allowed), threads)
        if len(answers) == 1:
            return answers[0]
        slots, scores = zip(*answers, strict=True)
        return Ragged.concatenate(slots), Ragged.concatenate(scores)

    def parse(self, queries: CorpusLike) -> list[ParsedQueries]:
        """Each query as a block of its own."""
        return [query for block in self._runner.map(queries, _separated, 1) for query in block]

    def rank(
        self, k: int, allowed: Sequence[Array] | None, parsed: ParsedQueries, count: int
    ) -> tuple[Ragged, Ragged]:
        """`search` for a block of `count` queries."""
        k = max(1, min(int(k), self.documents))
        offsets, size = np.zeros(count + 1, np.int64), count * k
        heaps = Heaps(k, offsets, np.empty(size, np.int32), np.empty(size, np.float32))
        window = _WINDOWS.take()
        masks = allowed or self._live
        segments = zip(self._scorers, parsed.terms, masks, self._first_slots, strict=False)
        for scorer, terms, mask, first in segments:
            rank(scorer, parsed.queries, terms, mask, first, window, heaps)
        _WINDOWS.give_back(window)
        size = sort_heaps(heaps, parsed.floors)
        slots, scores = heaps.documents[:size].copy(), heaps.scores[:size].copy()
        return Ragged.trusted(slots, offsets), Ragged.trusted(scores, offsets)

    def score(self, query: ParsedQueries, segment: int, documents: Ids) -> Floats:
        """A query's scores for rising documents of a segment, without its floor. No match is 0."""
        sums, block = np.zeros((3, len(documents)), np.float32), np.empty(BLOCK, np.int32)
        scorer, terms = self._scorers[segment], query.terms[segment]
        score(scorer, query.queries, terms, documents.astype(np.int32), sums, block)
        scores: Floats = sums[0] * (sums[1] >= ENOUGH)
        return scores


def _mean_idf(indexes: Sequence[tuple[InvertedIndex, Array]], documents: int) -> float:
    terms = Vocabulary()
    for index, live in indexes:
        frequencies = index.postings.frequencies if live.all() else index.unpacked(live).lengths
        terms.merge(Vocabulary(index.terms.strings, frequencies))
    distinct, uses = np.unique(terms.counts[terms.counts > 0], return_counts=True)
    each = [idf(VARIANTS["okapi"], documents, frequency) for frequency in distinct.tolist()]
    return math.fsum(uses * each) / max(int(uses.sum()), 1)


def _separated(parsed: ParsedQueries, count: int) -> list[ParsedQueries]:
    offsets, tokens, weights, evidence, *_ = parsed.queries
    separate = []
    for query in range(count):
        own = slice(offsets[query], offsets[query + 1])
        size = own.stop - own.start
        scratch = *np.empty((2, size), np.int64), np.empty(size, np.float32)
        numbers = np.arange(size, dtype=np.int32)
        amounts = weights[own].copy(), evidence[own].copy()
        queries = Queries(np.array([0, size]), numbers, *amounts, *scratch)
        terms = [ids[tokens[own]] for ids in parsed.terms]
        separate.append(ParsedQueries(queries, terms, np.zeros(1, np.float32)))
    return separate


def _bind(
    segments: Sequence[tuple[InvertedIndex, Scorer]],
    weighting: tuple[tuple[float, float, float], int, float, float, float],
    analyzer: Analyzer,
    scratch: Scratch,
    texts: TextBuffer,
) -> ParsedQueries:
    terms = bind_terms(analyzer, scratch, texts)
    per_token, offsets = partial(untouched, len(terms.tokens.ids)), terms.tokens.offsets
    keys, frequencies, first_key, all_ids = per_token(np.int64), per_token(np.int64), 0, []
    evidence = bind_evidence(scratch, terms)
    scratch.add(_clear, offsets, frequencies)
    for index, scorer in segments:
        all_ids.append(ids := bind_ids(scratch, terms, index.terms))
        tally = np.empty(BLOCK, np.int32), offsets, ids, evidence, first_key, keys, frequencies
        scratch.add(_tally, scorer, *tally, helper=partial(_refuse, index))
        first_key += len(index.terms)
    dtypes = np.int32, np.float32, np.float32, np.int64, np.int64, np.float32
    queries = Queries(scratch.offsets(), *map(per_token, dtypes))
    floors = scratch.per_text(np.float32)
    heaps = [(per_token(np.int32), per_token(np.float64)) for _ in range(2)]
    tallies = offsets, keys, frequencies, evidence
    scratch.add(_weigh, tallies, weighting, *heaps, queries, floors)
    return ParsedQueries(queries, all_ids, floors)


def _refuse(index: InvertedIndex) -> None:
    raise index.damaged()


@kernel
def _clear(arguments: Pinned) -> int:
    offsets, frequencies = unpin(arguments)
    for token in range(offsets[-1]):
        frequencies[token] = 0
    return 0


@kernel
def _tally(arguments: Pinned) -> int:
    """Add a segment's frequencies. A term's key is its id in the last segment that has it."""
    scorer, block, offsets, ids, evidence, first_key, keys, frequencies = unpin(arguments)
    for token in range(offsets[-1]):
        term = int64(ids[token])
        if evidence[token] and term >= 0:
            frequency = prepare_term(scorer, term, block)
            if frequency == DAMAGED:
                return NEEDS_HELP
            keys[token], frequencies[token] = first_key + term, frequencies[token] + frequency
    return 0


@kernel
def _weigh(arguments: Pinned) -> int:
    """Sort each query's tokens by key to count repeats, and then its terms by weight."""
    tallies, weighting, by_key, by_weight, queries, floors = unpin(arguments)
    offsets, keys, frequencies, evidence = tallies
    variant, documents, instead_of_negative, floor, scale = weighting
    for query in range(len(offsets) - 1):
        tokens = terms = int64(0)
        for token in range(offsets[query], offsets[query + 1]):
            if frequencies[token]:
                tokens = offer(by_key[0], by_key[1], tokens, token, float64(keys[token]))
        sort_heap(by_key[0], by_key[1], tokens)
        run = 0
        for at in range(1, tokens + 1):
            token = int64(by_key[0][run])
            if at < tokens and by_key[1][at] == by_key[1][run]:
                evidence[token] = max(evidence[token], evidence[by_key[0][at]])
            else:
                weight = idf(variant, documents, frequencies[token])
                weight = (at - run) * (weight if weight >= 0 else instead_of_negative)
                terms, run = offer(by_weight[0], by_weight[1], terms, token, weight), at
        sort_heap(by_weight[0], by_weight[1], terms)
        start, total = queries.offsets[query], 0.0
        for at in range(terms):
            queries.tokens[start + at] = token = by_weight[0][at]
            queries.evidence[start + at] = evidence[token]
            queries.weights[start + at] = scale * by_weight[1][at]
            total += by_weight[1][at]
        queries.offsets[query + 1], floors[query] = start + terms, floor * total
    return 0
