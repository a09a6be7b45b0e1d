"""A segment: some documents, with all that is needed to search them. It never changes."""

import mmap
import tempfile
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from firth.arrays import Array, Floats
from firth.io import storage
from firth.io.files import naming_full_disk
from firth.io.storage import Part, Stored
from firth.search.catalog import Catalog
from firth.search.columns import VERSION, as_stored
from firth.search.dense import DenseRows, dense_part
from firth.search.inverted import InvertedIndex
from firth.search.journal import size_of
from firth.search.passages import LONG_BYTES, Passages, index_passages
from firth.search.schema import Schema
from firth.search.snippets import Snippet, Snippets

_MERGE_BYTES_A_POSTED_BYTE = 24
"""A posting takes under two bytes when it is packed, and is copied four times as eight."""


class Segment:
    """Each part is checked on first use, so opening an index reads next to nothing."""

    def __init__(self, stored: Stored, schema: Schema, spool: mmap.mmap | None = None) -> None:
        self.stored, self.schema, self._spool = stored, schema, spool
        self.documents = stored.field("documents", int)
        sizing = stored.arrays.get("terms/lengths" if schema.has_words else "vectors/rows")
        if sizing is None or sizing.shape[:1] != (self.documents,) or not sizing.size:
            raise stored.damaged("a segment has the wrong number of documents")
        self.catalog = Catalog(stored.part("catalog"), self.documents, len(schema.fields))

    @classmethod
    def of(
        cls,
        schema: Schema,
        catalog: Catalog,
        inverted: InvertedIndex | None,
        rows: Floats | None,
        threads: int,
    ) -> Self:
        part = Part({}, {"documents": catalog.documents})
        part = part.holding("catalog", Part(catalog.stored.arrays, {}))
        if inverted is not None:
            part = part.holding("terms", Part(inverted.stored.arrays, {}))
        if rows is not None:
            part = part.holding("vectors", dense_part(rows))
        if schema.keeps_texts and (long := index_passages(catalog.texts, schema.analyzer, threads)):
            part = part.holding("passages", long)
        return cls(as_stored(part), schema)

    @classmethod
    def merged(cls, parts: Sequence[tuple["Segment", Array]], threads: int) -> Self:
        """The documents of each segment where its mask is true."""
        schema, inverted, rows = parts[0][0].schema, None, None
        catalog = Catalog.merged([(one.catalog, kept) for one, kept in parts], schema.keeps_texts)
        if schema.has_words:
            inverted = InvertedIndex.merged([(one.inverted, kept) for one, kept in parts], threads)
        if schema.dim:
            rows = np.concatenate([one.dense.rows[kept] for one, kept in parts])
        return cls.of(schema, catalog, inverted, rows, threads)

    @cached_property
    def inverted(self) -> InvertedIndex:
        return InvertedIndex(self.stored.part("terms"), self.documents)

    @cached_property
    def dense(self) -> DenseRows:
        return DenseRows(self.stored.part("vectors"), self.documents, self.schema.dim)

    @cached_property
    def merge_bytes(self) -> int:
        """About how much memory it takes to merge this segment, which also follows the time."""
        postings = len(self.stored.arrays.get("terms/postings", ()))
        return (
            _MERGE_BYTES_A_POSTED_BYTE * postings + 3 * size_of(self.stored) + 64 * self.documents
        )

    def text(self, document: int, most_bytes: int | None = None) -> str:
        start, end = self._span(document)
        return self._decoded(start, end if most_bytes is None else min(end, start + most_bytes))

    def snippet(self, document: int, snippets: Snippets) -> Snippet:
        start, end = first, last = self._span(document)
        if end - start > LONG_BYTES:
            first, last = self._passages.best(snippets.query, start, end)
        return snippets.of(self._decoded(first, min(last, end)), first > start, last < end)

    def spooled(self) -> "Segment":
        """The same, mapped from a temporary file."""
        part = Part(self.stored.arrays, self.stored.metadata)
        with naming_full_disk(tempfile.gettempdir()), tempfile.TemporaryFile() as file:
            file.writelines(storage.serialized(self.stored.name, "segment", VERSION, part))
            file.flush()
            spool = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        stored = storage.parse(np.frombuffer(spool, np.uint8), self.stored.name, "segment", VERSION)
        return Segment(stored, self.schema, spool)

    def release(self) -> None:
        """Give back the pages of a temporary file that have been read."""
        if self._spool is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._spool.madvise(mmap.MADV_DONTNEED)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (Part(self.stored.arrays, self.stored.metadata), self.schema)

    @cached_property
    def _passages(self) -> Passages:
        return Passages(self.stored.part("passages"), self.schema.analyzer)

    def _span(self, document: int) -> tuple[int, int]:
        offsets = self.catalog.texts.offsets
        return offsets.item(document), offsets.item(document + 1)

    def _decoded(self, start: int, end: int) -> str:
        return self.catalog.texts.data[start:end].tobytes().decode(errors="replace")


def _unpickled(part: Part, schema: Schema) -> Segment:
    return Segment(as_stored(part), schema)
