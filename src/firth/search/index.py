"""What every index does, whether it is searched by words, by vectors or by both."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from firth.arrays import Floats
from firth.core.arguments import as_strings
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.core.workers import WriterLock, thread_count
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.fields import FieldValues
from firth.corpus.preferred import named_fields, preferring
from firth.corpus.texts import as_texts
from firth.errors import InputError, check_integer, check_many
from firth.io.files import Location
from firth.io.memory_size import memory_bytes
from firth.io.storage import Part
from firth.rules import analyzer_for
from firth.search import journal
from firth.search.building import SegmentReader
from firth.search.columns import VERSION
from firth.search.formula import Formula
from firth.search.ids import Id, IdList
from firth.search.schema import Schema
from firth.search.settings import BM25Settings, IndexSettings
from firth.search.snapshot import Snapshot
from firth.search.snippets import Snippet, Snippets

Where = Mapping[str, Any] | None

_EXAMPLE_BYTES = 1 << 12
_NO_TEXTS = "the index has no texts: set keep_texts when you build it"


class Hit(NamedTuple):
    """A document that was found, with the fields that the index keeps."""

    id: Id
    score: float
    fields: dict[str, Any]
    snippet: Snippet | None
    """The passage that best matches the query, if the index keeps texts."""

    @property
    def matches(self) -> list[tuple[int, int]]:
        """The start and end in `snippet` of each of the query's words."""
        return [] if self.snippet is None else self.snippet.matches


@dataclass(eq=False, repr=False, kw_only=True)
class Index(IndexSettings, Estimator):
    """A query that runs while another thread changes the index gives the old answer or the new."""

    KIND: ClassVar[str]

    def __post_init__(self) -> None:
        self._changing = WriterLock()
        self._journal: journal.Journal | None = None

    @property
    def ids_(self) -> list[Id]:
        """The id of the document at each index."""
        return self._current().ids

    @property
    def size_(self) -> int:
        """The number of documents."""
        return self.snapshot_.size

    @property
    def keeps_traces(self) -> bool:
        """Whether the file of the last `save` or `load` may hold data of removed documents."""
        return self._journal is not None and self._journal.slot.generation > 0

    def remove(self, ids: Iterable[Id]) -> Self:
        """Forget these documents. Later ones move up in `ids_`, and keep their ids."""
        check_many("ids", ids)
        with self._changing:
            snapshot = self._current()
            snapshot = snapshot.without(snapshot.slots(IdList(ids)))
            self.snapshot_: Snapshot = snapshot.balanced(*self._resources())
        return self

    def text(self, id: Id) -> str:
        """The whole text of a document."""
        snapshot = self._current()
        segment, document = snapshot.locate(snapshot.slots(IdList([id])).item())
        if not snapshot.schema.keeps_texts:
            raise InputError(_NO_TEXTS)
        return segment.text(document)

    def get(self, ids: Iterable[Id]) -> list[Hit]:
        """These documents as hits with a score of 0, and the start of each text as its snippet."""
        check_many("ids", ids)
        snapshot = self._current()
        slots = snapshot.slots(IdList(ids)).tolist()
        return _hits(snapshot, "", slots, [0.0] * len(slots))

    def values(self, field: str) -> list[Any]:
        """A kept field's value for the document at each index."""
        snapshot = self._current()
        number, values = snapshot.field_number(field), []
        for segment, live in zip(snapshot.segments, snapshot.live, strict=True):
            column = segment.catalog.fields[number]
            values += FieldValues(column.values, column.codes[live]).tolist()
        return values

    def similar(self, id: Id, k: int = 10, *, where: Where = None) -> list[Hit]:
        """The k documents that are most like this one, by its vector and the start of its text."""
        check_integer("k", k, 1)
        snapshot = self._current()
        schema, slot = snapshot.schema, snapshot.slots(IdList([id])).item()
        if not schema.dim and not schema.keeps_texts:
            raise InputError(_NO_TEXTS)
        segment, document = snapshot.locate(slot)
        query = segment.text(document, _EXAMPLE_BYTES) if schema.keeps_texts else ""
        options = {"vectors": segment.dense.rows[document][None]} if schema.dim else {}
        slots, scores = self._search(snapshot, [query], k + 1, where, **options)
        others = np.flatnonzero(slots.values != slot)[:k]
        return _hits(snapshot, query, slots.values[others].tolist(), scores.values[others].tolist())

    def save(self, location: Location, *, compact: bool = False) -> None:
        """Write one file. To a large file that the index came from, only changes are appended.

        With `compact` it is written afresh, which leaves no trace of removed documents.
        """
        with self._changing:
            self._current()
            known = None if compact else self._journal
            if known and (
                appended := known.appended(location, self.KIND, VERSION, *self._commit())
            ):
                self._journal = appended
                return
            snapshot = self.snapshot_ = self.snapshot_.purged(thread_count(self.threads))

            def release() -> None:
                for segment in snapshot.segments:
                    segment.release()

            self._journal = journal.write(location, self.KIND, VERSION, *self._commit(), release)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_journal": None}

    def _current(self) -> Snapshot:
        snapshot = self.snapshot_
        snapshot.file.check()
        return snapshot

    def _search(
        self, snapshot: Snapshot, queries: CorpusLike, k: int, where: Where, **options: Any
    ) -> tuple[Ragged, Ragged]:
        """The slots and scores of each query's best documents."""
        raise NotImplementedError

    def _ranking(self) -> dict[str, Any]:
        """The settings that may change after `fit`, for a saved file."""
        raise NotImplementedError

    def _indices(
        self, queries: CorpusLike, k: int, where: Where, **options: Any
    ) -> tuple[Ragged, Ragged]:
        check_many("queries", queries)
        check_integer("k", k, 1)
        snapshot = self._current()
        slots, scores = self._search(snapshot, queries, k, where, **options)
        return snapshot.indices(slots), scores

    def _find(
        self, queries: Iterable[str], k: int, where: Where, **options: Any
    ) -> list[list[Hit]]:
        check_many("queries", queries)
        check_integer("k", k, 1)
        queries, snapshot = as_strings(as_texts(queries)), self._current()
        slots, scores = self._search(snapshot, queries, k, where, **options)
        rows = zip(queries, slots.tolist(), scores.tolist(), strict=True)
        return [_hits(snapshot, *row) for row in rows]

    def _fit(
        self, corpus: Corpus, schema: Schema, ids: Iterable[Id] | None, rows: Floats | None = None
    ) -> Self:
        check_many("ids", ids)
        reader = SegmentReader(corpus, schema, ids, rows, *self._resources())
        snapshot = reader.add_to(Snapshot(schema), False, self.progress)
        if reader.count and reader.unseen_fields:
            raise InputError(f"no document has a field {min(reader.unseen_fields)!r}")
        with self._changing:
            self.snapshot_, self._journal = snapshot, None
        return self

    def _add(
        self,
        documents: CorpusLike,
        ids: Iterable[Id] | None,
        replace: bool,
        rows: Floats | None = None,
    ) -> Self:
        check_many("ids", ids)
        with self._changing:
            schema, resources = self._current().schema, self._resources()
            corpus = _later_corpus(documents, schema, has_ids=ids is not None)
            reader = SegmentReader(corpus, schema, ids, rows, *resources)
            snapshot = reader.add_to(self.snapshot_, replace, self.progress)
            self.snapshot_ = snapshot.balanced(*resources)
        return self

    def _opened(self, commit: journal.Commit, snapshot: Snapshot) -> Self:
        self.fields, self.keep_texts = snapshot.schema.fields, snapshot.schema.keeps_texts
        self.snapshot_, self._journal = snapshot, commit.journal
        return self

    def _commit(self) -> tuple[Part, list[Any]]:
        state, parts = self.snapshot_.contents()
        return Part(state.arrays, state.metadata | self._ranking()), parts

    def _resources(self) -> tuple[int, int]:
        return memory_bytes(self.memory), thread_count(self.threads)


def schema_for(corpus: Corpus, terms: BM25Settings, kept: IndexSettings) -> Schema:
    """The schema of an index of words."""
    text_fields, id_field = named_fields(corpus), corpus.id_field
    analyzer = analyzer_for(
        corpus,
        "search",
        words=terms.words,
        language=terms.language,
        stop_words=terms.stop_words,
        bigrams=terms.bigrams,
    )
    fields = (kept.fields,) if isinstance(kept.fields, str) else tuple(dict.fromkeys(kept.fields))
    return Schema(
        analyzer, fields, bool(kept.keep_texts), text_fields=text_fields, id_field=id_field
    )


def formula_of(settings: BM25Settings) -> Formula:
    return Formula(settings.variant, settings.k1, settings.b, settings.delta)


def one_query(query: str) -> list[str]:
    if not isinstance(query, str):
        raise TypeError(f"expected one string, not a {type(query).__name__}; search takes many")
    return [query]


def _later_corpus(documents: Any, schema: Schema, has_ids: bool) -> Corpus:
    """Records have their text where the first ones had, and their ids too unless in a `Corpus`."""
    is_listed = isinstance(documents, list | tuple) and documents
    if isinstance(documents, os.PathLike):
        read: Callable[..., Corpus] = Corpus
    elif hasattr(documents, "columns") or (is_listed and isinstance(documents[0], Mapping)):
        read = Corpus.from_texts
    else:
        return preferring(as_corpus(documents), schema.text_fields)
    return schema.later_corpus(
        lambda field, id_field: read(documents, field=field, id_field=None if has_ids else id_field)
    )


def _hits(snapshot: Snapshot, query: str, slots: list[int], scores: list[float]) -> list[Hit]:
    schema, hits = snapshot.schema, []
    snippets = Snippets(query, schema.snippet_reader) if schema.keeps_texts else None
    for slot, score in zip(slots, scores, strict=True):
        segment, document = snapshot.locate(slot)
        catalog, fields = segment.catalog, {}
        for number, name in enumerate(schema.fields):
            fields[name] = catalog.fields[number][document]
        snippet = segment.snippet(document, snippets) if snippets else None
        hits.append(Hit(catalog.ids[document], score, fields, snippet))
    return hits
