"""Where a corpus's documents come from: files, Python objects or other sources."""

import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from firth.core.blocks import BLOCK_BYTES, TOKEN_END
from firth.core.strings import Strings, has_columns
from firth.corpus.batches import Batch, numbered
from firth.corpus.chunks import LineError
from firth.corpus.fields import NO_FIELDS, FieldNames, Fields
from firth.corpus.objects import pack, utf8, with_texts
from firth.corpus.readers import Reader, Tasks
from firth.corpus.records import MappingRecords
from firth.corpus.selection import AbsentFieldError, Selection, matching
from firth.errors import InputError
from firth.io.archives import ARCHIVE_SUFFIXES
from firth.io.locations import File
from firth.io.streams import COMPRESSIONS, is_url

_MOST_LISTED = 8192


class Source(Protocol):
    @property
    def one_shot(self) -> bool: ...

    def batches(self, wanted: FieldNames) -> Iterator[Batch]: ...

    def size_hint(self) -> int | None: ...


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
    """What this is a partition of. A field may be absent here, and yet be there."""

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
            yield from batches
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


class Items:
    """Strings, token lists or mappings. The first item says which."""

    def __init__(self, items: Iterable[Any], reader: Reader) -> None:
        if inspect.isgenerator(items) and inspect.getgeneratorstate(items) == inspect.GEN_CLOSED:
            raise _used_up()
        self._items = items
        self.reader = reader
        iterator = iter(items)
        self._head = list(islice(iterator, 1))
        self.one_shot = iterator is items
        # The first pass goes on from here, since starting again may be costly or impossible.
        self._started = None if isinstance(items, Sequence) else iterator
        self.tokenized = any(map(_is_token_list, self._head))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_started": None}

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        try:
            yield from self._batches()
        except LineError as error:
            raise error.at(None, unit="item") from None

    def _batches(self) -> Iterator[Batch]:
        is_plain = any(isinstance(item, str) for item in self._head) and not self.reader.fields
        if is_plain and isinstance(self._items, list | tuple):
            return self._listed_strings(self._items)
        items = enumerate(self._next_pass(), 1)
        if any(isinstance(item, Mapping) for item in self._head):
            documents = with_texts(_records(items), self.reader.request(None, None))
        else:
            documents = self._encoded(items)
        return pack(documents, None)

    def size_hint(self) -> int | None:
        if not isinstance(self._items, list | tuple):
            return None
        step = len(self._items) // _MOST_LISTED + 1
        sample = self._items[::step]
        return sum(map(len, sample)) * step if set(map(type, sample)) <= {str} else None

    def _listed_strings(self, items: Sequence[Any]) -> Iterator[Batch]:
        """As `pack`, with no Python code for each item unless one of them is at fault."""
        start, step = 0, _MOST_LISTED
        while chunk := items[start : start + step]:
            try:
                ends = np.fromiter(map(len, chunk), np.int64, len(chunk)).cumsum()
                chunk = chunk[: int(np.searchsorted(ends, BLOCK_BYTES)) + 1]
                texts = Strings.from_bytes(list(map(str.encode, chunk)))
            except (TypeError, UnicodeEncodeError):
                yield from pack(self._encoded(enumerate(chunk, start + 1)), None)
            else:
                numbers = np.arange(start + 1, start + len(chunk) + 1)
                yield Batch.of(texts, MappingRecords.none(None, len(chunk)), numbers)
            start, step = start + len(chunk), min(2 * len(chunk), _MOST_LISTED)

    def _next_pass(self) -> Iterator[Any]:
        started, self._started = self._started, None
        if started is not None:
            return chain(self._head, started)
        if self.one_shot:
            raise _used_up()
        iterator = iter(self._items)
        head = list(islice(iterator, 1))
        if self._head and not head:
            raise _used_up()
        return chain(head, iterator)

    def _encoded(self, items: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Fields, bytes]]:
        errors, tokenized = self.reader.errors, self.tokenized
        if self.reader.fields and self._head:
            raise InputError("field is for items that are mappings, and these are not")
        for number, item in items:
            try:
                if isinstance(item, str) and not tokenized:
                    yield number, NO_FIELDS, utf8(item, errors)
                elif tokenized and _is_token_list(item):
                    yield number, NO_FIELDS, _token_bytes(item, errors)
                else:
                    raise _wrong_item(item, "a list of tokens" if tokenized else "a string", number)
            except InputError as error:
                raise InputError(f"item {number}: {error}") from None


class InMemory:
    """Batches that have been read already."""

    one_shot = False

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._batches = list(batches)

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        return iter(self._batches)

    def size_hint(self) -> int | None:
        return sum(batch.size for batch in self._batches)


def _is_token_list(item: object) -> bool:
    if isinstance(item, list | tuple | np.ndarray):
        return True
    is_other = isinstance(item, str | bytes | bytearray | Mapping) or has_columns(item)
    return isinstance(item, Iterable) and not is_other


def _token_bytes(item: Iterable[str], errors: str) -> bytes:
    tokens = [*item, ""]
    try:
        joined = "\0".join(tokens)
    except TypeError:
        token = next(token for token in tokens if not isinstance(token, str))
        raise InputError(f"a token must be a string, not {token!r:.40}") from None
    if joined.count("\0") >= len(tokens):
        return TOKEN_END.join(utf8(token, errors) for token in tokens)
    return utf8(joined, errors).translate(_NUL_TO_TOKEN_END)


_NUL_TO_TOKEN_END = bytes.maketrans(b"\0", TOKEN_END)


def _records(items: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Fields]]:
    for number, item in items:
        if not isinstance(item, Mapping):
            raise InputError(f"item {number}: {_wrong_item(item, 'a mapping', number)}")
        yield number, dict(item)  # A generator may yield one mapping again and again, altered.


def _wrong_item(item: object, expected: str, number: int) -> InputError:
    if isinstance(item, os.PathLike):
        return InputError("this is a path, not a text; use Corpus(*paths) for files")
    if has_columns(item):
        return InputError("this is a table, not a text; join the tables into one")
    expected += ", like the first item" if number > 1 else " or a list of tokens"
    return InputError(f"expected {expected}, not the {type(item).__name__} {item!r:.40}")


def _used_up() -> InputError:
    return InputError(
        "these texts can be read only once, and have been; pass a list, or a Corpus of files"
    )
