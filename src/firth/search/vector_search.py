"""Search over documents by their vectors, alone or fused with BM25."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from firth.arrays import Ids, offsets_from
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.corpus.corpus import CorpusLike, as_corpus, listed_texts
from firth.counts.csr import Csr
from firth.counts.nearest import top_entries
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.io import storage
from firth.io.files import Location
from firth.search.bm25 import BM25
from firth.vectors import Vectors
from firth.vectors.measures import METRICS, lengths, unit
from firth.vectors.model2vec import Model2Vec
from firth.vectors.neighbours import SearchSpace, search
from firth.vectors.sentence_vectors import SentenceVectors

KIND, VERSION = "vector search", 1
FUSED_DEPTH = 100

_STORED_ENCODERS: dict[str, Any] = {"SentenceVectors": SentenceVectors, "Model2Vec": Model2Vec}


@dataclass(eq=False, repr=False)
class VectorSearch(Estimator):
    """Finds the documents whose vectors are nearest to a query's.

    The search is exact, by cosine. A document or a query with no known word matches nothing.

    Parameters
    ----------
    encoder
        `Vectors`, which are composed by SIF, or any transformer from texts to rows.
    bm25
        True or a `BM25` with your settings, to fuse its ranking with that of the vectors.
    """

    encoder: Any
    bm25: bool | BM25 = False

    def fit(self, documents: CorpusLike, y: None = None) -> Self:
        corpus = as_corpus(documents).repeatable()
        is_words = isinstance(self.encoder, Vectors)
        self.encoder_ = SentenceVectors(self.encoder, "sif") if is_words else self.encoder
        self.matrix_ = np.asarray(self.encoder_.fit_transform(corpus), np.float32)
        vars(self).pop("_searched", None)
        settings = self.bm25.get_params() if isinstance(self.bm25, BM25) else {}
        self.bm25_ = None if self.bm25 is False else BM25(**settings).fit(corpus)
        return self

    def search(self, queries: CorpusLike, k: int = 10) -> tuple[Ragged, Ragged]:
        """The indices of each query's k best documents, and their cosines or fused scores."""
        check_integer("k", k, 1)
        corpus = queries if listed_texts(queries) is not None else as_corpus(queries).repeatable()
        if self.bm25_ is None:
            return self._nearest(corpus, k)
        depth = max(k, FUSED_DEPTH)
        return fuse([self._nearest(corpus, depth)[0], self.bm25_.search(corpus, depth)[0]], k)

    def save(self, location: Location) -> None:
        """Store the documents' vectors, the encoder and any BM25 index in one file."""
        name = type(self.encoder_).__name__
        if name not in _STORED_ENCODERS:
            raise InputError(f"only firth's own encoders can be saved with a search, not a {name}")
        part = storage.Part({"matrix": self.matrix_}, {"kind of encoder": name})
        part = part.holding("encoder", self.encoder_.stored())
        if self.bm25_ is not None:
            part = part.holding("bm25", self.bm25_.stored())
        storage.save(location, KIND, VERSION, *part)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open a saved search. Its vectors and postings are memory-mapped."""
        stored = storage.load(location, KIND, VERSION)
        check_choice("its encoder", name := stored.field("kind of encoder", str), _STORED_ENCODERS)
        encoder = _STORED_ENCODERS[name].restore(stored.part("encoder"))
        bm25 = BM25.restore(stored.part("bm25")) if "bm25" in stored.metadata else None
        index = cls(encoder, bm25 or False)
        shape = len(bm25.ids_) if bm25 else None, encoder.transform([]).shape[1]
        index.encoder_, index.bm25_ = encoder, bm25
        index.matrix_ = stored.array("matrix", np.float32, shape)
        return index

    @cached_property
    def _searched(self) -> tuple[Ids, SearchSpace]:
        """The documents that have a vector. With no gaps between them, a search copies no rows."""
        ids = np.flatnonzero(sizes := lengths(self.matrix_))
        rows = self.matrix_ if len(ids) == len(sizes) else self.matrix_[ids]
        return ids.astype(np.int32), SearchSpace(np.arange(len(ids)), sizes[ids], rows.__getitem__)

    def _nearest(self, queries: CorpusLike, k: int) -> tuple[Ragged, Ragged]:
        rows = unit(np.asarray(self.encoder_.transform(queries), np.float64))
        asked, (ids, candidates) = rows.any(1), self._searched
        nothing = Ragged.trusted(np.empty(0, np.int64), np.zeros(asked.sum() + 1, np.int64))
        found, scores = search(METRICS["cosine"], rows[None, asked], candidates, k, nothing)
        sizes = np.zeros(len(rows), np.int64)
        sizes[asked] = found.lengths
        offsets = offsets_from(sizes)
        return Ragged.trusted(ids[found.values], offsets), Ragged.trusted(scores.values, offsets)


def fuse(rankings: Sequence[Ragged], k: int = 10, constant: float = 60) -> tuple[Ragged, Ragged]:
    """Reciprocal rank fusion (Cormack et al. 2009) of the indices that several searches returned.

    A document scores the sum of 1 / (constant + its rank from 1) over the rankings that have it.
    """
    from scipy.sparse import csr_array

    check_number("constant", constant, 0, 1e9)
    if len({len(ranking) for ranking in rankings}) != 1:
        raise InputError("each ranking must have a row for each of the same queries")
    width = max(int(ranking.values.max(initial=0)) for ranking in rankings) + 1
    total = csr_array((len(rankings[0]), width))
    for ranking in rankings:
        ranks = np.arange(len(ranking.values)) - np.repeat(ranking.offsets[:-1], ranking.lengths)
        total += csr_array(
            (1 / (constant + 1 + ranks), ranking.values, ranking.offsets), total.shape
        )
    return top_entries(Csr.of(total), k)
