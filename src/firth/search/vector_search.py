"""Search over documents by their vectors, alone or fused with BM25."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Floats
from firth.core.ragged import Ragged
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.texts import listed_texts
from firth.errors import InputError, check_many, check_number
from firth.io.files import Location
from firth.search import journal
from firth.search.bm25 import BM25
from firth.search.building import checked_width, encoded
from firth.search.columns import VERSION
from firth.search.hybrid import Answer, Words, hybrid_searcher
from firth.search.ids import Id, IdList
from firth.search.index import Hit, Index, Where, formula_of, one_query, schema_for
from firth.search.sampling import spread_sample
from firth.search.settings import DEFAULT_WEIGHT, VECTOR_KIND, BM25Settings
from firth.search.snapshot import Snapshot
from firth.vectors.encoders import EncoderLike, TextEncoder, as_encoder, as_rows
from firth.vectors.measures import unit

_QUERIES_A_SHARD = 64
_DEFAULT_TERMS = BM25Settings()
_NO_ANSWER = np.zeros(0, np.int32), np.zeros(0, np.float32)


@dataclass(eq=False, repr=False)
class VectorSearch(Index):
    """An index that finds the documents whose vectors are nearest to a query's, by cosine.

    A document or a query with no known word has no vector, and matches only by its words.

    Parameters
    ----------
    encoder
        `Vectors`, which are composed by SIF; a `Model2Vec`; a model's file, folder or hub name; or
        an object with a method `transform` or `encode`. With None, every call needs `vectors`.
    bm25
        True or a `BM25` with your settings, to index the words too and fuse the two scores.
    weight
        The share of the vectors in a fused score, from 0 to 1. It may be changed after `fit`.
    """

    KIND = VECTOR_KIND

    encoder: EncoderLike | None = None
    bm25: bool | BM25 = False
    _: KW_ONLY
    weight: float = DEFAULT_WEIGHT

    def fit(
        self,
        documents: CorpusLike,
        y: None = None,
        *,
        ids: Iterable[Id] | None = None,
        vectors: ArrayLike | None = None,
    ) -> Self:
        """Index the documents. `vectors` has a row for each, if they are not to be encoded."""
        self._ranking()
        corpus, rows, encoder = as_corpus(documents), _given(vectors), None
        if self.encoder is not None:
            encoder = as_encoder(self.encoder, partial(spread_sample, corpus))
        if encoder is None and rows is None:
            raise InputError("name an encoder, or give the documents' vectors")
        dim = (encoder.transform([]) if encoder else rows).shape[1]  # type: ignore[union-attr]
        terms = self._terms()
        kept = replace(
            terms,
            fields=self.fields or terms.fields,
            keep_texts=self.keep_texts or terms.keep_texts,
        )
        schema = schema_for(corpus, terms, kept)
        schema = replace(schema, has_words=bool(self.bm25), dim=dim, encoder=encoder)
        return self._fit(corpus, schema, ids, None if rows is None else checked_width(schema, rows))

    def add(
        self,
        documents: CorpusLike,
        *,
        ids: Iterable[Id] | None = None,
        replace: bool = False,
        vectors: ArrayLike | None = None,
    ) -> Self:
        """Index more documents. With `replace`, each takes the place of one that has its id."""
        schema, rows = self.snapshot_.schema, _given(vectors)
        checked_width(schema, encoded(schema, []) if rows is None else rows)
        return self._add(documents, ids, replace, rows)

    @property
    def encoder_(self) -> TextEncoder | None:
        """What gives texts their vectors, or None if the index has only rows that were given."""
        return self.snapshot_.schema.encoder

    def search(
        self,
        queries: CorpusLike,
        k: int = 10,
        *,
        where: Where = None,
        exact: bool = False,
        vectors: ArrayLike | None = None,
    ) -> tuple[Ragged, Ragged]:
        """The indices of each query's k best documents, and their cosines or fused scores.

        Among 100,000 documents or more a few may be missed, unless `exact` is set.
        """
        return self._indices(queries, k, where, exact=exact, vectors=vectors)

    def find(
        self,
        query: str,
        k: int = 10,
        *,
        where: Where = None,
        exact: bool = False,
        vector: ArrayLike | None = None,
    ) -> list[Hit]:
        """`search` for one query, with each match's id, fields and snippet."""
        vectors = None if vector is None else np.reshape(vector, (1, -1))
        return self._find(one_query(query), k, where, exact=exact, vectors=vectors)[0]

    def find_batch(
        self,
        queries: Iterable[str],
        k: int = 10,
        *,
        where: Where = None,
        exact: bool = False,
        vectors: ArrayLike | None = None,
    ) -> list[list[Hit]]:
        """`find` for each query."""
        return self._find(queries, k, where, exact=exact, vectors=vectors)

    def vectors(self, ids: Iterable[Id] | None = None) -> Floats:
        """A copy of the vectors of these documents, or of all. Each has length 1, or is zero."""
        check_many("ids", ids)
        snapshot = self._current()
        if ids is None:
            slots = np.delete(np.arange(snapshot.first_slots[-1]), snapshot.deleted)
        else:
            slots = snapshot.slots(IdList(ids))
        rows = np.empty((len(slots), snapshot.schema.dim), np.float32)
        for segment, first in zip(snapshot.segments, snapshot.first_slots, strict=False):
            own = (first <= slots) & (slots < first + segment.documents)
            rows[own] = segment.dense.rows[slots[own] - first]
        return rows

    @classmethod
    def load(cls, location: Location, encoder: EncoderLike | None = None) -> Self:
        """Open a saved index, memory-mapped. Name the `encoder` if the file could not hold it."""
        return cls.restore(journal.read(location, [cls.KIND], VERSION), encoder)

    @classmethod
    def restore(cls, commit: journal.Commit, encoder: EncoderLike | None = None) -> Self:
        snapshot = Snapshot.restore(commit)
        if (schema := snapshot.schema).dim < 1:
            raise commit.state.damaged("it has no vectors")
        if encoder is not None:
            schema = replace(schema, encoder=as_encoder(encoder))
            encoded(schema, [])
            snapshot = replace(snapshot, schema=schema)
        bm25 = schema.has_words and BM25.describing(commit, snapshot)
        index = cls(schema.encoder, bm25, weight=commit.state.field("weight", float))
        return index._opened(commit, snapshot)

    def __sklearn_clone__(self) -> Self:
        """An encoder is never changed, so clones share it."""
        return type(self)(**self.get_params())

    def _search(
        self, snapshot: Snapshot, queries: CorpusLike, k: int, where: Where, **options: Any
    ) -> tuple[Ragged, Ragged]:
        texts = queries if listed_texts(queries) is not None else as_corpus(queries).repeatable()
        schema, rows, words = snapshot.schema, _given(options.get("vectors")), None
        rows = unit(encoded(schema, texts) if rows is None else checked_width(schema, rows))
        if schema.has_words:
            check_number("weight", self.weight, 0, 1)
            searcher = snapshot.searcher(formula_of(self._terms()))
            words = Words(searcher, searcher.parse(texts), float(self.weight))
        if options.get("vectors") is not None:
            count = len(words.queries) if words else len(list(cast(Iterable[Any], texts)))
            if len(rows) != count:
                raise InputError(f"there are {len(rows):,} vectors for {count:,} queries")
        hybrid, exact = hybrid_searcher(snapshot, where), bool(options.get("exact"))
        starts, threads = range(0, len(rows), _QUERIES_A_SHARD), thread_count(self.threads)

        def answer(start: int) -> list[Answer]:
            shard = slice(start, start + _QUERIES_A_SHARD)
            own = words and words._replace(queries=words.queries[shard])
            return list(hybrid.answers(rows[shard], own, k, exact, 1 if starts[1:] else threads))

        shards = map_shards(answer, starts, threads)
        answers = [each for shard in shards for each in shard]
        offsets = np.array(list(accumulate((len(slots) for slots, _ in answers), initial=0)))
        slots, scores = map(np.concatenate, zip(_NO_ANSWER, *answers, strict=True))
        return Ragged.trusted(slots, offsets), Ragged.trusted(scores, offsets)

    def _ranking(self) -> dict[str, Any]:
        check_number("weight", self.weight, 0, 1)
        if not isinstance(self.bm25, bool | BM25):
            raise InputError(f"bm25 must be True, False or a BM25, not {self.bm25!r:.40}")
        formula = formula_of(self._terms()).checked()
        return {"formula": formula._asdict(), "weight": float(self.weight)}

    def _terms(self) -> BM25Settings:
        return self.bm25 if isinstance(self.bm25, BM25) else _DEFAULT_TERMS


def _given(vectors: ArrayLike | None) -> Floats | None:
    return None if vectors is None else as_rows(vectors, "vectors")
