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

from firth.analysis.analyzer import STOP_BYTE, Analyzer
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
from firth.search.columns import as_bits
from firth.search.formula import VARIANTS, Formula, idf
from firth.search.inverted import InvertedIndex
from firth.search.postings import BLOCK, DAMAGED
from firth.search.ranking import Heaps, Queries, Window, rank, score, sort_heaps
from firth.search.scorer import Scorer, survey

_QUERIES_A_BLOCK = 64
_IGNORED, _UNKNOWN = -2, -1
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
        self._live = list(map(as_bits, live))
        self._first_slots = list(accumulate(map(len, live), initial=0))
        floor, scale, saturation = formula.terms()
        pairs = list(zip(indexes, live, strict=True))
        total = sum(index.total_length - int(index.lengths[~mask].sum()) for index, mask in pairs)
        base = saturation * (1 - formula.b) if total else saturation
        slope = saturation * formula.b * self.documents / total if total else 0.0
        self._scorers = [Scorer.of(index, float(base), float(slope)) for index in indexes]
        negative = 0.25 * _mean_idf(pairs, self.documents) if formula.variant == "okapi" else 0.0
        weighting = VARIANTS[formula.variant], self.documents, negative, floor, scale
        bind = partial(_bind, list(zip(indexes, self._scorers, self._live, strict=True)), weighting)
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
        offsets, size = np.zeros(count + 1, np.int64), (count + 1) * k
        heaps = Heaps(k, offsets, np.empty(size, np.int32), np.empty(size, np.float32))
        window = _WINDOWS.take()
        for scorer, terms, mask, first in zip(
            self._scorers, parsed.terms, allowed or self._live, self._first_slots, strict=False
        ):
            rank(scorer, parsed.queries, terms, mask, first, window, heaps)
        _WINDOWS.give_back(window)
        size = sort_heaps(heaps, parsed.floors)
        slots, scores = heaps.documents[:size].copy(), heaps.scores[:size].copy()
        return Ragged.trusted(slots, offsets), Ragged.trusted(scores, offsets)

    def score(self, query: ParsedQueries, segment: int, documents: Ids) -> Floats:
        """A query's scores for rising documents of a segment, without its floor."""
        (scores, shares), block = (
            np.zeros((2, len(documents)), np.float32),
            np.empty(BLOCK, np.int32),
        )
        scorer, terms = self._scorers[segment], query.terms[segment]
        score(scorer, query.queries, terms, documents.astype(np.int32), scores, shares, block)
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
    offsets, tokens, weights, *_ = parsed.queries
    separate = []
    for query in range(count):
        own = slice(offsets[query], offsets[query + 1])
        size = own.stop - own.start
        scratch = *np.empty((2, size), np.int64), np.empty(size, np.float32)
        numbers = np.arange(size, dtype=np.int32)
        queries = Queries(np.array([0, size]), numbers, weights[own].copy(), *scratch)
        terms = [ids[tokens[own]] for ids in parsed.terms]
        separate.append(ParsedQueries(queries, terms, np.zeros(1, np.float32)))
    return separate


def _bind(
    segments: Sequence[tuple[InvertedIndex, Scorer, Array]],
    weighting: tuple[tuple[float, float, float], int, float, float, float],
    analyzer: Analyzer,
    scratch: Scratch,
    texts: TextBuffer,
) -> ParsedQueries:
    terms = bind_terms(analyzer, scratch, texts)
    per_token, offsets = partial(untouched, len(terms.tokens.ids)), terms.tokens.offsets
    keys, frequencies, first_key, all_ids = per_token(np.int64), per_token(np.int64), 0, []
    scratch.add(_choose_tokens, terms.tokens, keys, frequencies)
    for index, scorer, live in segments:
        # Threads write equal values to a scorer, but each reads only what it has written itself.
        known = scratch.kept.setdefault(index, np.zeros(len(index.terms), np.int32))
        all_ids.append(ids := bind_ids(scratch, terms, index.terms))
        tally = offsets, ids, first_key, keys, frequencies
        block = np.empty(BLOCK, np.int32)
        scratch.add(_tally, scorer, live, known, block, *tally, helper=partial(_refuse, index))
        first_key += len(index.terms)
    dtypes = np.int32, np.float32, np.int64, np.int64, np.float32
    queries, floors = (
        Queries(scratch.offsets(), *map(per_token, dtypes)),
        scratch.per_text(np.float32),
    )
    heaps = [(per_token(np.int32), per_token(np.float64)) for _ in range(2)]
    scratch.add(_weigh, offsets, keys, frequencies, weighting, *heaps, queries, floors)
    return ParsedQueries(queries, all_ids, floors)


def _refuse(index: InvertedIndex) -> None:
    raise index.damaged()


@kernel
def _choose_tokens(arguments: Pinned) -> int:
    """Stop words count only in a query that has no other word."""
    (ids, offsets, forms, _), keys, frequencies = unpin(arguments)
    for query in range(len(offsets) - 1):
        tokens, has_others = range(offsets[query], offsets[query + 1]), False
        for token in tokens:
            is_stop = forms.data[forms.starts[ids[token]]] == STOP_BYTE
            keys[token], frequencies[token] = _IGNORED if is_stop else _UNKNOWN, 0
            has_others |= not is_stop
        if not has_others:
            for token in tokens:
                keys[token] = _UNKNOWN
    return 0


@kernel
def _tally(arguments: Pinned) -> int:
    """Add a segment's frequencies. A term's key is its id in the first segment that has it."""
    scorer, live, known, block, offsets, ids, first_key, keys, frequencies = unpin(arguments)
    for token in range(offsets[-1]):
        term = int64(ids[token])
        if keys[token] == _IGNORED or term < 0:
            continue
        if not known[term]:
            frequency = survey(scorer, term, live, block)
            if frequency == DAMAGED:
                return NEEDS_HELP
            known[term] = frequency + 1
        frequencies[token] += known[term] - 1
        keys[token] = first_key + term if keys[token] == _UNKNOWN else keys[token]
    return 0


@kernel
def _weigh(arguments: Pinned) -> int:
    """Sort each query's tokens by key to count repeats, and then its terms by weight."""
    offsets, keys, frequencies, weighting, by_key, by_weight, queries, floors = unpin(arguments)
    variant, documents, instead_of_negative, floor, scale = weighting
    for query in range(len(offsets) - 1):
        tokens = terms = int64(0)
        for token in range(offsets[query], offsets[query + 1]):
            if frequencies[token]:
                tokens = offer(by_key[0], by_key[1], tokens, token, float64(keys[token]))
        sort_heap(by_key[0], by_key[1], tokens)
        run = 0
        for at in range(1, tokens + 1):
            if at == tokens or by_key[1][at] != by_key[1][run]:
                token = int64(by_key[0][run])
                weight = idf(variant, documents, frequencies[token])
                weight = weight if weight >= 0 else instead_of_negative
                terms, run = (
                    offer(by_weight[0], by_weight[1], terms, token, (at - run) * weight),
                    at,
                )
        sort_heap(by_weight[0], by_weight[1], terms)
        start, total = queries.offsets[query], 0.0
        for at in range(terms):
            queries.tokens[start + at] = by_weight[0][at]
            queries.weights[start + at] = scale * by_weight[1][at]
            total += by_weight[1][at]
        queries.offsets[query + 1], floors[query] = start + terms, floor * total
    return 0
