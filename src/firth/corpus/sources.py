"""Where a corpus's documents come from: files or other sources."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Protocol, runtime_checkable

from firth.corpus.batches import Batch, numbered
from firth.corpus.fields import FieldNames, listing
from firth.corpus.readers import Reader, Tasks
from firth.corpus.selection import AbsentFieldError, Selection, matching
from firth.errors import FirthWarning, InputError
from firth.io.archives import ARCHIVE_SUFFIXES
from firth.io.locations import File
from firth.io.streams import COMPRESSIONS, is_url


class Source(Protocol):
    @property
    def one_shot(self) -> bool: ...

    def batches(self, wanted: FieldNames) -> Iterator[Batch]: ...

    def size_hint(self) -> int | None: ...


@runtime_checkable
class Rows(Protocol):
    """A source in memory, whose documents can be taken by number if it knows how many it has."""

    @property
    def row_count(self) -> int | None: ...

    def taken(self, runs: list[range]) -> Source: ...


class Files:
    def __init__(self, files: Sequence[File], reader: Reader) -> None:
        self.files = files
        self.reader = reader.among(files)
        self._pipes = {file for file in files if file.is_pipe}
        self._drained: set[File] = set()
        self.one_shot = bool(self._pipes)

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        # A thread that waits on a pipe could not be interrupted.
        return self.reader.batches(self._tasks(wanted), reads_ahead=not self._pipes)

    def _tasks(self, wanted: FieldNames) -> Iterator[Tasks]:
        for file in self.files:
            if file in self._drained:
                raise InputError(f"{file.name} can be read only once; save it to a file first")
            if file in self._pipes:
                self._drained.add(file)
            yield self.reader.tasks(file, wanted)

    def size_hint(self) -> int | None:
        opaque = (*COMPRESSIONS, *ARCHIVE_SUFFIXES, ".parquet", ".xlsx")
        locations = [file.location for file in self.files]
        if self.one_shot or any(is_url(at) or at.lower().endswith(opaque) for at in locations):
            return None
        return sum(Path(location).stat().st_size for location in locations)


@dataclass(frozen=True)
class Selected:
    """The documents of a source that a selection keeps, with their positions among all."""

    origin: Source
    selection: Selection = field(default_factory=Selection)
    groups: tuple[tuple[str, str], ...] = ()
    """Fields and the values that they must have, tested after the selection."""
    whole: "Selected | None" = None
    """What this is a part of. A field or a value may be absent here, and yet be there."""

    @property
    def one_shot(self) -> bool:
        return self.origin.one_shot

    @property
    def needs_fields(self) -> bool:
        return bool(self.selection.where or self.groups)

    @property
    def is_divisible(self) -> bool:
        """Whether a document is kept or left out whatever the others are."""
        return not self.selection.unique and self.selection.sample is None

    def batches(self, wanted: FieldNames = ()) -> Iterator[Batch]:
        if wanted is not None:
            wanted = {*wanted, *self.selection.where, *(name for name, _ in self.groups)}
        batches = numbered(self.origin.batches(wanted))
        batches = self.selection.apply(batches)
        for name, value in self.groups:
            batches = matching(batches, name, value)
        try:
            if (first := next(batches, None)) is not None:
                yield first
                del first
                yield from batches
            elif self.selection.where and self.whole is None:
                fields = listing(self.selection.where)
                warnings.warn(
                    f"where keeps no document: check the values of {fields}",
                    FirthWarning,
                    stacklevel=2,
                )
        except AbsentFieldError:
            if self.whole is None:
                raise
            next(self.whole.batches(), None)  # Raises, unless another partition has the field.

    def size_hint(self) -> int | None:
        keeps_all = self.is_divisible and not self.needs_fields
        return self.origin.size_hint() if keeps_all else None


class Joined:
    """One source after another."""

    def __init__(self, sources: Sequence[Selected]) -> None:
        self.sources = sources
        self.one_shot = any(source.one_shot for source in sources)

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        return chain.from_iterable(source.batches(wanted) for source in self.sources)

    def size_hint(self) -> int | None:
        sizes = [source.size_hint() for source in self.sources]
        return None if None in sizes else sum(filter(None, sizes))


class InMemory:
    """Batches that have been read already."""

    one_shot = False

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._batches = list(batches)

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        return iter(self._batches)

    def size_hint(self) -> int | None:
        return sum(batch.size for batch in self._batches)
