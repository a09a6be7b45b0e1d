"""The variants of BM25, and answering queries under one of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from firth.analysis.analyzer import STOP_BYTE, Analyzer
from firth.analysis.encoder import CorpusRunner, word_lister
from firth.analysis.steps import UNKNOWN, bind_ids, bind_terms
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats, Ids
from firth.core.ragged import Ragged
from firth.core.text_runner import BLOCK_CHARACTERS
from firth.core.word_types import Tokens
from firth.corpus.corpus import CorpusLike
from firth.errors import check_choice, check_number
from firth.native.pool import ScratchPool
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer
from firth.search.inverted import InvertedIndex
from firth.search.ranking import BARRED, UNSEEN, Postings, Queries, Results, rank

_QUERIES_A_BLOCK = 64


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
        arrays: list[Array] = [array.view() for array in (*postings[:3], damping)]
        for array in arrays:
            array.flags.writeable = False
        self._postings = Postings(*arrays)
        self._accumulators = ScratchPool(partial(_accumulators, len(lengths), None))
        bind = partial(_bind_queries, index.terms)
        self._queries = CorpusRunner(analyzer, bind, BLOCK_CHARACTERS // _QUERIES_A_BLOCK)
        self.words = word_lister(analyzer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.index, self.analyzer, self.formula)

    def search(
        self, queries: CorpusLike, k: int, allowed: Array | None, threads: int | None
    ) -> tuple[Ragged, Ragged]:
        documents, pool = len(self.index.lengths), self._accumulators
        if allowed is not None:
            pool = ScratchPool(partial(_accumulators, documents, allowed))
        answer = partial(self._answer, max(1, min(k, documents)), pool)
        answers = self._queries.map(queries, answer, threads)
        if len(answers) == 1:
            return answers[0]
        indices, scores = zip(*answers, strict=True)
        return Ragged.concatenate(indices), Ragged.concatenate(scores)

    def _answer(
        self, k: int, pool: ScratchPool[tuple[Floats, Ids]], terms: tuple[Ids, Tokens], count: int
    ) -> tuple[Ragged, Ragged]:
        queries, floors = self._weighted(*terms, count)
        offsets = np.zeros(count + 1, np.int64)
        results = Results(offsets, np.empty(count * k, np.int32), np.empty(count * k, np.float32))
        accumulators = pool.take()
        size = rank(self._postings, queries, k, *accumulators, results)
        pool.give_back(accumulators)
        scores = results.scores[:size].copy()
        if self._floor:
            scores += np.repeat(floors, np.diff(offsets))
        documents = results.documents[:size].copy()
        return Ragged.trusted(documents, offsets), Ragged.trusted(scores, offsets)

    def _weighted(self, term_ids: Ids, tokens: Tokens, count: int) -> tuple[Queries, list[float]]:
        """The queries for the kernel, and the score that each gives to all documents alike."""
        edges, forms = tokens.offsets[: count + 1].tolist(), tokens.types
        terms = term_ids[: edges[-1]].tolist()
        first_bytes = forms.data.take(forms.starts.take(tokens.ids[: edges[-1]])).tolist()
        offsets, ids, weights, floors = [0], [], [], []
        for start, end in pairwise(edges):
            kept = [terms[at] for at in range(start, end) if first_bytes[at] != STOP_BYTE]
            shares: dict[int, float] = {}
            for term in kept or terms[start:end]:
                if term != UNKNOWN:
                    shares[term] = shares.get(term, 0) + self._idf.item(term)
            order = sorted(shares, key=shares.__getitem__, reverse=True)
            ids += order
            weights += [self._scale * shares[term] for term in order]
            offsets.append(len(ids))
            floors.append(self._floor * sum(shares.values()))
        arrays = np.array(offsets, np.int64), np.array(ids, np.int32), np.array(weights, np.float32)
        return Queries(*arrays), floors


def _bind_queries(
    vocabulary: Vocabulary, analyzer: Analyzer, scratch: Scratch, texts: TextBuffer
) -> tuple[Ids, Tokens]:
    terms = bind_terms(analyzer, scratch, texts)
    return bind_ids(scratch, terms, vocabulary), terms.tokens


def _accumulators(documents: int, allowed: Array | None) -> tuple[Floats, Ids]:
    """The scratch that `rank` needs: a sum for each document, and a list of candidates."""
    sums = np.full(documents, UNSEEN)
    if allowed is not None:
        sums[~allowed] = BARRED
    return sums, np.empty(documents + 1, np.int32)
