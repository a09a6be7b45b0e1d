"""An inverted index, and the variants of BM25 that score it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from firth.core import storage
from firth.core.arrays import Array, Offsets, offsets_from
from firth.core.errors import check_choice, check_number
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.counts.analyzer import STOP_MARK
from firth.counts.cells import Cells
from firth.counts.lexicon import Lexicon
from firth.counts.ranking import BARRED, UNSEEN, Postings, Queries, Results, rank
from firth.counts.terms import TermCounts

_SHARD_QUERIES = 128
_SHARD_PLACES = 1 << 20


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


class InvertedIndex(NamedTuple):
    """Raw counts, so that documents can come and go. It is replaced, never changed."""

    lexicon: Lexicon
    postings: Cells
    """A row for each term, and a column for each document."""
    lengths: Offsets
    """The terms of each document, stop words aside."""

    @classmethod
    def of(cls, counts: TermCounts, threads: int) -> Self:
        terms, cells = counts.terms.strings, counts.cells
        postings = cells.transposed(threads)
        lengths = cells.row_sums()
        for term in np.flatnonzero(_is_stop_word(terms)).tolist():
            uses = postings.rows(slice(term, term + 1))
            lengths[uses.columns] -= uses.values
        return cls(Lexicon(terms), postings, lengths.astype(np.int64))

    def joined(self, other: "InvertedIndex") -> "InvertedIndex":
        from scipy.sparse import hstack

        lexicon, places = self.lexicon.extended(other.lexicon.strings)
        own, added = self.postings.to_scipy(), other.postings.to_scipy()[np.argsort(places)]
        sizes = np.zeros(len(lexicon), np.int64)
        sizes[places] = other.postings.lengths
        added = Cells.of(added)._replace(offsets=offsets_from(sizes)).to_scipy()
        own.resize(len(lexicon), own.shape[1])
        postings = Cells.of(hstack([own, added], "csr"))
        return InvertedIndex(lexicon, postings, np.r_[self.lengths, other.lengths])

    def keeping(self, kept: Array) -> "InvertedIndex":
        """Only the documents where `kept` is true, and only their terms."""
        offsets, documents, counts, _ = self.postings
        places = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        copy = Cells(offsets.copy(), documents.astype(np.int32), counts.copy(), len(kept))
        postings = copy.renumbered(places, int(kept.sum()))
        used = np.flatnonzero(postings.lengths)
        postings = postings._replace(offsets=offsets_from(postings.lengths[used]))
        return InvertedIndex(Lexicon(self.lexicon.strings.take(used)), postings, self.lengths[kept])

    def arrays(self) -> dict[str, Array]:
        return self.lexicon.arrays() | self.postings.arrays("postings") | {"lengths": self.lengths}

    @classmethod
    def restore(cls, stored: storage.Stored) -> Self:
        lexicon, lengths = (
            Lexicon.restore(stored),
            stored.indices("lengths", np.int64, [None], 2**62),
        )
        postings = Cells.restore(stored, "postings", len(lexicon), len(lengths))
        if len(lexicon) and not (
            postings.lengths.min() > 0
            and postings.lengths.max() <= len(lengths)
            and 1 <= postings.values.min() <= postings.values.max() < np.inf
        ):
            raise stored.damaged("its postings are impossible")
        return cls(lexicon, postings, lengths)


class Searcher:
    """An index with all that a formula lets one work out before the first query."""

    def __init__(self, index: InvertedIndex, formula: Formula) -> None:
        self.index, self.formula = index, formula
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

    def search(
        self, counts: TermCounts, k: int, allowed: Array | None, threads: int
    ) -> tuple[Ragged, Ragged]:
        queries, floors = self._weighted(counts)
        documents = len(self.index.lengths)
        k = max(1, min(k, documents))
        step = max(1, min(_SHARD_QUERIES, _SHARD_PLACES // k))

        def answer(first: int) -> tuple[Ragged, Ragged]:
            shard = queries._replace(offsets=queries.offsets[first : first + step + 1])
            shape = len(shard.offsets) - 1, k
            results = Results(
                np.empty(shape, np.int32), np.zeros(shape, np.float32), np.empty(shape[0], np.int64)
            )
            sums = (
                np.full(documents, UNSEEN) if allowed is None else np.where(allowed, UNSEEN, BARRED)
            )
            rank(self._postings, shard, sums, np.empty(documents + 1, np.int32), results)
            filled, offsets = np.arange(k) < results.found[:, None], offsets_from(results.found)
            scores = results.scores + floors[first : first + step, None]
            return Ragged(results.documents[filled], offsets), Ragged(scores[filled], offsets)

        shards = range(0, max(len(floors), 1), step)
        if len(shards) == 1:
            return answer(0)
        indices, scores = zip(*map_shards(answer, shards, threads), strict=True)
        return Ragged.concatenate(indices), Ragged.concatenate(scores)

    def _weighted(self, counts: TermCounts) -> tuple[Queries, Array]:
        """The queries for the kernel, and the score that each gives to all documents alike."""
        cells, written = counts.cells, counts.terms.strings
        owners = cells.spread(np.arange(cells.height))
        is_stop_word = _is_stop_word(written)[cells.columns]
        has_more = np.zeros(cells.height, bool)
        has_more[owners[~is_stop_word]] = True
        terms = self.index.lexicon.find(written)[cells.columns]
        kept = (terms >= 0) & ~(is_stop_word & has_more[owners])
        owners, terms = owners[kept], terms[kept]
        weights = self._idf[terms] * cells.values[kept]
        order = np.lexsort((-weights, owners))
        offsets = np.searchsorted(owners, np.arange(cells.height + 1))
        queries = Queries(offsets, terms[order], (self._scale * weights[order]).astype(np.float32))
        floors = self._floor * np.bincount(owners, weights, cells.height)
        return queries, floors.astype(np.float32)


def _is_stop_word(terms: Strings) -> Array:
    marked: Array = terms.data[terms.offsets[:-1]] == ord(STOP_MARK)
    return marked
