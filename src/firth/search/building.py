"""Adding a corpus to a snapshot, as segments that each fit in the memory budget."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from firth.analysis.encoder import reading
from firth.arrays import Floats
from firth.core.blocks import BLOCK_BYTES
from firth.core.progress import Advance, progress_bar
from firth.core.strings import Strings
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus
from firth.errors import InputError
from firth.search.catalog import Catalog, FieldCollector, TextCollector
from firth.search.ids import IdList, repeated_id
from firth.search.inverted import InvertedIndex
from firth.search.sampling import documents_of
from firth.search.schema import Schema
from firth.search.segment import Segment
from firth.search.snapshot import Snapshot

# The memory that building takes. A posting takes 16 bytes, and Chinese has two for a character.
_BYTES_AN_ASCII_BYTE, _BYTES_ANOTHER_BYTE, _BYTES_A_DOCUMENT = 3.5, 12, 100
_BYTES_AN_ASCII_BYTE_IN_PIECES = 16
"""Where pieces of every word are terms too, there is about one posting for a letter."""
_USABLE_SHARE = 0.6
_TEXT_BYTES_A_POSTING = 6


class SegmentReader:
    """Reads a corpus as segments. `ids` and `rows` are the user's, for all its documents."""

    def __init__(
        self,
        corpus: Corpus,
        schema: Schema,
        ids: Iterable[Any] | None,
        rows: Floats | None,
        memory: int,
        threads: int,
    ) -> None:
        self._corpus, self._schema, self._rows = corpus, schema, rows
        self._ids = None if ids is None else list(ids)
        self._memory, self._threads = memory, threads
        has_pieces = schema.has_words and len(schema.analyzer.all_terms(["sample"])[0]) > 1
        self._ascii_cost = _BYTES_AN_ASCII_BYTE_IN_PIECES if has_pieces else _BYTES_AN_ASCII_BYTE
        self.count = 0
        self.unseen_fields = set(schema.fields)

    def add_to(self, snapshot: Snapshot, replace: bool, progress: bool) -> Snapshot:
        first_new = snapshot.first_slots[-1]
        self._batches = self._corpus.identified_batches(snapshot.next_id, self._schema.fields)
        self._next = next(self._batches, None)
        with progress_bar(
            "Reading", self._corpus.size_hint if progress else None, progress
        ) as step:
            while self._next is not None:
                segment, ids = self._segment(step)
                slots = snapshot.find(ids)
                if (slots >= first_new).any():
                    raise repeated_id(ids.ids[slots.argmax()])
                if (known := slots >= 0).any() and not replace:
                    name = ids.ids[known.argmax()]
                    raise InputError(f"the index already has the id {name!r}; set replace to do so")
                if self._next is not None:
                    segment = segment.spooled()
                snapshot = snapshot.without(slots[known]).plus(segment, ids)
                del segment, ids
        self._check_count(is_final=True)
        return snapshot

    def _segment(self, advance: Advance) -> tuple[Segment, IdList]:
        schema, corpus, first = self._schema, self._corpus, self.count
        found_ids: list[Any] = []
        fields = [FieldCollector() for _ in schema.fields]
        size = min(corpus.size_hint or 0, self._memory // 2)
        texts = TextCollector(expected=size) if schema.keeps_texts else None
        rows: list[Floats] = []

        def blocks() -> Iterator[Strings]:
            for batch, ids in self._batches_that_fit():
                found_ids.extend(ids if self._ids is None else ())
                for name, collector in zip(schema.fields, fields, strict=True):
                    collector.append(column := batch.column(name))
                    self.unseen_fields -= set() if column.is_absent else {name}
                if texts:
                    texts.append(corpus.texts_of(batch))
                if schema.encoder is not None and self._rows is None:
                    rows.append(encoded(schema, documents_of(batch, corpus.tokenized)))
                advance(batch.size)
                yield batch.texts

        inverted = None
        if schema.has_words:
            threads = 1 if 0 < size < BLOCK_BYTES // 2 else self._threads
            analyzer, expected = reading(schema.analyzer, corpus), size // _TEXT_BYTES_A_POSTING
            inverted = InvertedIndex.of_texts(analyzer, blocks(), threads, expected)
        else:
            for _ in blocks():
                pass
        self._check_count(is_final=False)
        ids = IdList(found_ids if self._ids is None else self._ids[first : self.count])
        catalog = Catalog.of(ids, fields, texts)
        if self._rows is not None:
            rows.append(self._rows[first : self.count])
        matrix = np.concatenate(rows) if schema.dim else None
        rows.clear()
        return Segment.of(schema, catalog, inverted, matrix, self._threads), ids

    def _batches_that_fit(self) -> Iterator[tuple[Batch, list[Any]]]:
        """At least one. The cut depends only on the texts, and not on the threads."""
        used = 0.0
        while self._next is not None:
            cost = self._memory_for(batch := self._next[0])
            if used and used + cost > _USABLE_SHARE * self._memory:
                return
            used, self.count = used + cost, self.count + len(batch)
            yield self._next
            self._next = next(self._batches, None)

    def _memory_for(self, batch: Batch) -> float:
        schema = self._schema
        size = (_BYTES_A_DOCUMENT + 8 * schema.dim) * len(batch)
        size += 2 * schema.keeps_texts * batch.size
        if not schema.has_words:
            return size
        others = int(np.count_nonzero(batch.texts.data[: batch.size] >= 0x80))
        return size + self._ascii_cost * (batch.size - others) + _BYTES_ANOTHER_BYTE * others

    def _check_count(self, is_final: bool) -> None:
        for name, given in ("ids", self._ids), ("vectors", self._rows):
            if given is not None and (
                len(given) < self.count or (is_final and len(given) > self.count)
            ):
                rest = [self._next, *self._batches] if self._next else []
                total = self.count + sum(len(batch) for batch, _ in rest)
                raise InputError(f"there are {len(given):,} {name} for {total:,} documents")


def encoded(schema: Schema, texts: Any) -> Floats:
    if schema.encoder is None:
        raise InputError(
            "the index has no encoder: give the vectors too, or name an encoder when you load it"
        )
    return checked_width(schema, schema.encoder.transform(texts))


def checked_width(schema: Schema, rows: Floats) -> Floats:
    if rows.shape[1] != schema.dim:
        raise InputError(f"the index has vectors of {schema.dim} numbers, not {rows.shape[1]}")
    return rows
