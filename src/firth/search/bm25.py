"""Search by BM25 (Robertson et al. 1994)."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.core.strings import as_strings
from firth.core.workers import WriterLock, thread_count
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.counts.terms import count_terms
from firth.errors import InputError, check_integer
from firth.io import storage
from firth.io.files import Location
from firth.io.mapped import FileWatch
from firth.rules import analyzer_for, stored_rule
from firth.search.catalog import Catalog, CatalogReader, Id
from firth.search.inverted import InvertedIndex
from firth.search.searcher import Formula, Searcher
from firth.search.settings import BM25Settings
from firth.search.snippets import Snippets

KIND = "bm25"
VERSION = 2
MAX_DOCUMENTS = 2**31 - 2

Where = Mapping[str, Any] | None


class Hit(NamedTuple):
    id: Id
    score: float
    fields: dict[str, Any]
    snippet: str | None
    """The passage that best matches the query, if the index keeps texts."""


class Snapshot(NamedTuple):
    """An index at one moment. A change replaces it whole, and a query reads it once."""

    searcher: Searcher
    catalog: Catalog
    file: FileWatch


@dataclass(eq=False, repr=False, kw_only=True)
class BM25(BM25Settings, Estimator):
    """An index of documents. A match is a document with at least one of a query's terms.

    >>> indices, scores = BM25().fit(["red fox", "blue owl"]).search(["foxes", "cat"])
    >>> indices.tolist()
    [[0], []]

    `variant`, `k1`, `b` and `delta` may be changed after `fit`. A query that runs while another
    thread changes the index gives the old answer or the new one.
    """

    def __post_init__(self) -> None:
        self._changing = WriterLock()

    def fit(
        self, documents: CorpusLike, y: None = None, *, ids: Iterable[Id] | None = None
    ) -> Self:
        """Index the documents. Their ids are `ids`, those of their records, or their positions."""
        self._formula()
        corpus = as_corpus(documents)
        analyzer = self._analyzer(corpus)
        names = [self.fields] if isinstance(self.fields, str) else list(self.fields)
        reader = CatalogReader(names, self.keep_texts, 0)
        index, catalog = self._read(corpus, analyzer, reader, ids)
        if catalog.ids and reader.unseen_fields:
            raise InputError(f"no document has a field {min(reader.unseen_fields)!r}")
        with self._changing:
            self.analyzer_ = analyzer
            self._hold(index, catalog)
        return self

    def add(
        self, documents: CorpusLike, *, ids: Iterable[Id] | None = None, replace: bool = False
    ) -> Self:
        """Index more documents. With `replace`, each takes the place of one that has its id."""
        with self._changing:
            catalog, index = self.catalog_, self.snapshot_.searcher.index
            reader = CatalogReader(list(catalog.fields), catalog.texts is not None, catalog.next_id)
            added, listed = self._read(as_corpus(documents), self.analyzer_, reader, ids)
            if known := [name for name in listed.ids if str(name) in catalog.places]:
                if not replace:
                    raise InputError(
                        f"the index already has the id {known[0]!r}; set replace to do so"
                    )
                index, catalog = self._without(known)
            self._hold(index.joined(added), catalog.joined(listed))
        return self

    def remove(self, ids: Iterable[Id]) -> Self:
        """Forget these documents. Later ones move up in `ids_`, and keep their ids."""
        _check_many("ids", ids)
        with self._changing:
            self._hold(*self._without(ids))
        return self

    @property
    def catalog_(self) -> Catalog:
        return self._current().catalog

    @property
    def ids_(self) -> list[Id]:
        """The id of the document at each index."""
        return self.catalog_.ids

    def search(
        self, queries: CorpusLike, k: int = 10, *, where: Where = None
    ) -> tuple[Ragged, Ragged]:
        """The indices and scores of each query's k best matches. Of equals, the earlier is first.

        `where` maps a field to a value, to several or to a test, and applies before the k are cut.
        """
        _check_many("queries", queries)
        return self._search(self._current(), queries, k, where)

    def find(self, query: str, k: int = 10, *, where: Where = None) -> list[Hit]:
        """`search` for one query, with each match's id, fields and snippet."""
        if not isinstance(query, str):
            raise TypeError(f"expected one string, not a {type(query).__name__}; search takes many")
        return self.find_batch([query], k, where=where)[0]

    def find_batch(
        self, queries: Iterable[str], k: int = 10, *, where: Where = None
    ) -> list[list[Hit]]:
        """`find` for each query."""
        _check_many("queries", queries)
        queries = as_strings(queries)
        snapshot = self._current()
        indices, scores = self._search(snapshot, queries, k, where)
        return [
            _hits(snapshot, *row)
            for row in zip(queries, indices.tolist(), scores.tolist(), strict=True)
        ]

    def text(self, id: Id) -> str:
        """The whole text of a document."""
        catalog = self.catalog_
        if (text := catalog.text_of(catalog.place(id))) is None:
            raise InputError("the index has no texts: set keep_texts when you build it")
        return text

    def save(self, location: Location) -> None:
        storage.save(location, KIND, VERSION, *self.stored())

    def stored(self) -> storage.Part:
        searcher, catalog, _ = self.snapshot_
        metadata = {"analyzer": searcher.analyzer.settings(), "formula": asdict(self._formula())}
        arrays = searcher.index.arrays() | catalog.arrays() | searcher.analyzer.arrays()
        return storage.Part(arrays, metadata | catalog.describe())

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open a saved index. Its postings and texts are memory-mapped."""
        return cls.restore(storage.load(location, KIND, VERSION))

    @classmethod
    def restore(cls, stored: storage.Stored) -> Self:
        analyzer, index = stored_rule(stored, "analyzer"), InvertedIndex.restore(stored)
        catalog = Catalog.restore(stored, len(index.lengths))
        model = cls(
            words=analyzer.word_rule,
            language=analyzer.language,
            stop_words=sorted(analyzer.stop_words),
            bigrams=analyzer.bigrams,
            fields=tuple(catalog.fields),
            keep_texts=catalog.texts is not None,
        ).set_params(**stored.field("formula", dict))
        model.analyzer_ = analyzer
        model._hold(index, catalog)
        return model

    def _current(self) -> Snapshot:
        """The snapshot, under the formula that the settings now give."""
        self.snapshot_.file.check()
        if not vars(self.snapshot_.searcher.formula).items() <= vars(self).items():
            with self._changing:
                self._hold(self.snapshot_.searcher.index, self.snapshot_.catalog)
        return self.snapshot_

    def _search(
        self, snapshot: Snapshot, queries: CorpusLike, k: int, where: Where
    ) -> tuple[Ragged, Ragged]:
        check_integer("k", k, 1)
        allowed = snapshot.catalog.allowed(where) if where else None
        return snapshot.searcher.search(queries, k, allowed, self.threads)

    def _formula(self) -> Formula:
        return Formula(self.variant, self.k1, self.b, self.delta)

    def _analyzer(self, corpus: Corpus) -> Analyzer:
        return analyzer_for(
            corpus,
            "search",
            words=self.words,
            language=self.language,
            stop_words=self.stop_words,
            bigrams=self.bigrams,
        )

    def _read(
        self, corpus: Corpus, analyzer: Analyzer, reader: CatalogReader, ids: Iterable[Id] | None
    ) -> tuple[InvertedIndex, Catalog]:
        _check_many("ids", ids)
        counts = count_terms(corpus, analyzer, self.threads, self.progress, reader.read(corpus))
        return InvertedIndex.of(counts, thread_count(self.threads)), reader.catalog(ids)

    def _without(self, ids: Iterable[Id]) -> tuple[InvertedIndex, Catalog]:
        kept = np.ones(len(self.ids_), bool)
        kept[list(map(self.catalog_.place, ids))] = False
        return self.snapshot_.searcher.index.keeping(kept), self.catalog_.keeping(kept)

    def _hold(self, index: InvertedIndex, catalog: Catalog) -> None:
        if len(catalog.ids) > MAX_DOCUMENTS:
            raise InputError(f"an index holds at most {MAX_DOCUMENTS:,} documents")
        self.snapshot_: Snapshot = Snapshot(
            Searcher(index, self.analyzer_, self._formula()), catalog, FileWatch(*index.postings)
        )


def _hits(snapshot: Snapshot, query: str, places: list[int], scores: list[float]) -> list[Hit]:
    searcher, catalog, _ = snapshot
    texts: list[Any] = list(map(catalog.text_of, places))
    if catalog.texts is not None:
        texts = list(map(Snippets(query, searcher.analyzer, searcher.words.of).of, texts))
    return [
        Hit(catalog.ids[place], score, catalog.fields_of(place), text)
        for place, score, text in zip(places, scores, texts, strict=True)
    ]


def _check_many(name: str, items: object) -> None:
    if isinstance(items, str):
        raise TypeError(f"expected a list of {name}, not one string: write [{items!r:.40}]")
