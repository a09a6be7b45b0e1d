"""Batches of documents as readers make them, and their regrouping into blocks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from firth.arrays import PADDING, Array, Offsets, offsets_from
from firth.core.blocks import BLOCK_BYTES
from firth.core.strings import Strings, padded
from firth.corpus.fields import FieldValues, lookup
from firth.corpus.records import Records
from firth.errors import InputError
from firth.io.limits import MAX_RECORD_BYTES, RecordTooLongError


@dataclass(frozen=True, eq=False)
class Batch:
    """One or more consecutive documents.

    `column` gives one field of them all with no Python object for a document, unlike `fields`.
    """

    texts: Strings
    records: tuple[Records, ...]
    """The documents' fields, in runs that each come from one file."""
    lines: Offsets
    """Where in its file each document starts, from 1."""
    positions: Offsets
    """The number of each document in the corpus. Readers leave these to `numbered`."""
    continues: bool = False
    """Whether the first text is more of the previous batch's last document."""

    @classmethod
    def of(cls, texts: Strings, records: Records, lines: Offsets, continues: bool = False) -> Self:
        return cls(texts, (records,), lines, lines, continues)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def size(self) -> int:
        return int(self.texts.offsets[-1])

    def runs(self) -> Iterator[tuple[slice, Records]]:
        """Each of `records`, after the rows that it covers."""
        first = 0
        for records in self.records:
            yield slice(first, first + len(records)), records
            first += len(records)

    def column(self, name: str) -> FieldValues:
        """A field of every document. The name may be in any letter case, and have dots."""
        try:
            return FieldValues.concatenate([records.column(name) for records in self.records])
        except InputError:
            for row, fields in enumerate(self.fields):
                try:
                    lookup(fields, name)
                except InputError as error:
                    raise InputError(f"{self.origin(row)}: {error}") from None
            raise

    @cached_property
    def fields(self) -> Array:
        """Each document's whole record, as a mapping."""
        return np.concatenate([records.mappings().toarray() for records in self.records])

    @cached_property
    def files(self) -> Array:
        """The name of each document's file, or None."""
        names = np.array([records.file for records in self.records], object)
        return names.repeat([len(records) for records in self.records])

    def origin(self, row: int) -> str:
        """Where a document is, for a message."""
        file = self.files[row]
        return f"{file}, line {self.lines[row]}" if file else f"item {self.lines[row]}"

    def with_texts(self, texts: Strings, rows: Array, continues: bool) -> "Batch":
        """Other texts, which take their origins from the rows with these rising indices."""
        records = self.records
        if len(rows) < len(self):
            firsts = offsets_from(np.array([len(run) for run in records]))
            bounds = pairwise(np.searchsorted(rows, firsts).tolist())
            records = tuple(
                run if stop - start == len(run) else run.take(rows[start:stop] - first)
                for run, first, (start, stop) in zip(records, firsts, bounds, strict=False)
                if start < stop
            )
        return Batch(texts, records, self.lines[rows], self.positions[rows], continues)

    def keep(self, mask: Array) -> "Batch":
        """The documents where `mask` is true."""
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        return self.with_texts(self.texts.take(rows), rows, self.continues and bool(mask[0]))

    def merge(self, starts: Array) -> "Batch":
        """Add each text to the one before it, except where `starts` is true."""
        rows = np.flatnonzero(np.r_[True, starts[1:]])
        texts = Strings(self.texts.data, np.r_[self.texts.offsets[rows], self.size])
        return self.with_texts(texts, rows, not starts[0])


def concatenate(batches: Sequence[Batch]) -> Batch:
    """One batch, in which the pieces of each document are joined."""
    if len(batches) == 1:
        return batches[0]
    padding = np.zeros(PADDING, np.uint8)  # Unlike `padded`, NumPy copies without the GIL.
    data = np.concatenate([*(batch.texts.data[: batch.size] for batch in batches), padding])
    offsets = offsets_from(np.concatenate([np.diff(batch.texts.offsets) for batch in batches]))
    records = tuple(run for batch in batches for run in batch.records)
    lines = np.concatenate([batch.lines for batch in batches])
    positions = np.concatenate([batch.positions for batch in batches])
    starts = np.ones(len(lines), bool)
    firsts = offsets_from(np.array([len(batch) for batch in batches]))[:-1]
    starts[firsts] = [not batch.continues for batch in batches]
    return Batch(Strings(data, offsets), records, lines, positions).merge(starts)


def numbered(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Number the documents from 0. All pieces of a document get the same number."""
    count = 0
    for batch in batches:
        first = count - batch.continues
        count = first + len(batch)
        yield replace(batch, positions=np.arange(first, count, dtype=np.int64))


def with_rows(batches: Iterable[Batch], count: int) -> Iterator[tuple[Batch, slice]]:
    """Each batch with its place among the `count` documents that an earlier pass found."""
    start = 0
    for batch in batches:
        rows = slice(start, start := start + len(batch))
        if start > count:
            break
        yield batch, rows
    if start != count:
        raise InputError("the corpus changed while it was being read")


def regroup(batches: Iterable[Batch], cut: bool = False) -> Iterator[tuple[Batch, bool]]:
    """Yield batches of about BLOCK_BYTES, and whether each one's last document is unfinished.

    That happens only with `cut`, and only to a document longer than a block.
    """
    pending: list[Batch] = []
    size = documents = field_bytes = 0
    for batch in pieces(batches) if cut else batches:
        if size + documents + field_bytes // 8 >= BLOCK_BYTES // 2:
            if batch.continues and documents > 1:
                joined = concatenate(pending)
                is_last = np.arange(len(joined)) == len(joined) - 1
                yield joined.keep(~is_last), False
                pending = [joined.keep(is_last)]
                size, documents, field_bytes = pending[0].size, 1, 0
            if not batch.continues or (cut and size >= BLOCK_BYTES):
                yield concatenate(pending), batch.continues
                pending, size, documents, field_bytes = [], 0, 0, 0
        documents += len(batch) - (batch.continues and bool(pending))
        size += batch.size
        field_bytes += sum(records.nbytes for records in batch.records)
        pending.append(batch)
        if batch.continues and size - batch.size > MAX_RECORD_BYTES:
            raise RecordTooLongError(pending[0].origin(0))
    if pending:
        yield concatenate(pending), False


def whole(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Batches that hold no pieces of documents."""
    return (batch for batch, _ in regroup(batches))


def cut_point(text: bytes) -> int:
    """Where to end a piece of a long line: after whitespace, or else between characters."""
    if after_space := max(text.rfind(space) for space in b" \t\n\x0b\x0c") + 1:
        return after_space
    last = len(text) - 1
    return next((at for at in range(last, last - 4, -1) if text[at] & 0xC0 != 0x80), last)


def pieces(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Cut up the batches that a long record has made far larger than a block."""
    for batch in batches:
        offsets, data = batch.texts.offsets, batch.texts.data.data
        if batch.size <= 2 * BLOCK_BYTES:
            yield batch
            continue
        start = first = 0
        while start < batch.size:
            end, stop = batch.size, len(batch)
            if end - start > BLOCK_BYTES:
                end = start + cut_point(bytes(data[start : start + BLOCK_BYTES]))
                stop = int(np.searchsorted(offsets, end))
            texts = Strings(
                padded(data[start:end]), offsets[first : stop + 1].clip(start, end) - start
            )
            continues = bool(offsets[first] < start) if start else batch.continues
            yield batch.with_texts(texts, np.arange(first, stop), continues)
            start, first = end, stop - int(offsets[stop] > end)
