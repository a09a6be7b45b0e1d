"""Batches of documents as readers make them, and their regrouping into blocks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Self

import numpy as np

from firth.arrays import Array, Offsets, offsets_from
from firth.core.blocks import BLOCK_BYTES
from firth.core.strings import Strings, padded

NO_FIELDS: MappingProxyType[str, object] = MappingProxyType({})


@dataclass(frozen=True, eq=False)
class Batch:
    """One or more consecutive documents, with an entry for each in every array."""

    texts: Strings
    files: Array
    fields: Array
    """Mappings, which the lines of a file or of an article share."""
    lines: Offsets
    """Where in its file each document starts, from 1."""
    positions: Offsets
    """The number of each document in the corpus. Readers leave these to `numbered`."""
    continues: bool = False
    """Whether the first text is more of the previous batch's last document."""

    @classmethod
    def of_file(cls, texts: Strings, file: str | None, fields: Array, lines: Offsets) -> Self:
        return cls(texts, repeated(file, len(texts)), fields, lines, lines)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def size(self) -> int:
        return int(self.texts.offsets[-1])

    def with_texts(self, texts: Strings, rows: Array | slice, continues: bool) -> "Batch":
        """Other texts, which take their origins from these rows."""
        columns = self.files, self.fields, self.lines, self.positions
        files, fields, lines, positions = (column[rows] for column in columns)
        return Batch(texts, files, fields, lines, positions, continues)

    def keep(self, mask: Array) -> "Batch":
        """The documents where `mask` is true, copied a run at a time."""
        if mask.all():
            return self
        offsets, data = self.texts.offsets, self.texts.data.data
        edges = offsets[np.flatnonzero(np.diff(mask, prepend=False, append=False))]
        runs = [data[start:end] for start, end in edges.reshape(-1, 2).tolist()]
        texts = Strings(padded(*runs), offsets_from(np.diff(offsets)[mask]))
        return self.with_texts(texts, mask, self.continues and bool(mask[0]))

    def merge(self, starts: Array) -> "Batch":
        """Add each text to the one before it, except where `starts` is true."""
        rows = np.flatnonzero(np.r_[True, starts[1:]])
        texts = Strings(self.texts.data, np.r_[self.texts.offsets[rows], self.size])
        return self.with_texts(texts, rows, not starts[0])


def repeated(value: object, count: int) -> Array:
    array = np.empty(count, object)
    array.fill(value)
    return array


def concatenate(batches: Sequence[Batch]) -> Batch:
    """One batch, in which the pieces of each document are joined."""
    if len(batches) == 1:
        return batches[0]
    data = padded(*(batch.texts.data.data[: batch.size] for batch in batches))
    offsets = offsets_from(np.concatenate([np.diff(batch.texts.offsets) for batch in batches]))
    columns = ((batch.files, batch.fields, batch.lines, batch.positions) for batch in batches)
    files, fields, lines, positions = map(np.concatenate, zip(*columns, strict=True))
    starts = np.ones(len(lines), bool)
    firsts = offsets_from(np.array([len(batch) for batch in batches]))[:-1]
    starts[firsts] = [not batch.continues for batch in batches]
    return Batch(Strings(data, offsets), files, fields, lines, positions).merge(starts)


def numbered(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Number the documents from 0. All pieces of a document get the same number."""
    count = 0
    for batch in batches:
        first = count - batch.continues
        count = first + len(batch)
        yield replace(batch, positions=np.arange(first, count, dtype=np.int64))


def regroup(batches: Iterable[Batch], cut: bool = False) -> Iterator[tuple[Batch, bool]]:
    """Yield batches of about BLOCK_BYTES, and whether each one's last document is unfinished.

    That happens only with `cut`, and only to a document longer than a block.
    """
    pending: list[Batch] = []
    size = documents = 0
    for batch in pieces(batches) if cut else batches:
        if size + documents >= BLOCK_BYTES // 2:
            if batch.continues and documents > 1:
                joined = concatenate(pending)
                is_last = np.arange(len(joined)) == len(joined) - 1
                yield joined.keep(~is_last), False
                pending = [joined.keep(is_last)]
                size, documents = pending[0].size, 1
            if not batch.continues or (cut and size >= BLOCK_BYTES):
                yield concatenate(pending), batch.continues
                pending, size, documents = [], 0, 0
        documents += len(batch) - (batch.continues and bool(pending))
        size += batch.size
        pending.append(batch)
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
    while text[last] & 0xC0 == 0x80:
        last -= 1
    return last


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
            yield batch.with_texts(texts, slice(first, stop), continues)
            start, first = end, stop - int(offsets[stop] > end)
