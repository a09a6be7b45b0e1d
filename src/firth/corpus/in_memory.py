"""Documents that are Python's objects, and the check of what was passed for them."""

import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from typing import Any

import numpy as np

from firth.core.arguments import has_columns
from firth.core.blocks import BLOCK_BYTES, TOKEN_END
from firth.core.gensim_names import pointer
from firth.core.strings import Strings
from firth.corpus.batches import Batch
from firth.corpus.chunks import LineError
from firth.corpus.fields import NO_FIELDS, FieldNames, Fields
from firth.corpus.objects import is_missing, pack, utf8, with_texts
from firth.corpus.readers import Reader
from firth.corpus.records import MappingRecords
from firth.corpus.sources import Source
from firth.errors import InputError

BOTH_WAYS = "use Corpus(path, ...) for files, or Corpus.from_texts([text, ...]) for text"
_TABLE_MARKS = ("columns", "scanner")
_MOST_LISTED = 8192


def source_in_memory(texts: Any, reader: Reader) -> Source:
    """The source for what `Corpus.from_texts` was given."""
    _check_many(texts)
    if _is_dataset_column(texts):
        texts = texts.source.with_format("arrow")[texts.column_name]
    if _is_table(texts) or _is_column(texts):
        from firth.corpus.frames import Frame, column_source

        texts = Frame(texts, reader) if _is_table(texts) else column_source(texts, reader)
        if isinstance(texts, Frame):
            return texts
    elif isinstance(texts, np.ndarray) and texts.dtype.names:
        texts = [dict(zip(texts.dtype.names, row, strict=True)) for row in texts.tolist()]
    elif hasattr(texts, "__array__"):
        texts = np.asarray(texts)
        if not texts.ndim or texts.size != len(texts):
            raise InputError(
                f"an array of shape {texts.shape} is not one column of texts: choose a column, "
                "or pass its tolist() if each row is a list of tokens"
            )
        texts = ["" if is_missing(item) else item for item in texts.ravel().tolist()]
    return Items(texts, reader)


def _check_many(texts: object) -> None:
    if not _is_table(texts) and any(hasattr(type(texts), mark) for mark in _TABLE_MARKS):
        raise TypeError(f"a {type(texts).__name__} is not in memory; collect it first")
    if isinstance(texts, str | bytes | os.PathLike) or not (
        hasattr(texts, "__iter__") or _is_table(texts) or _is_column(texts)
    ):
        raise TypeError(f"expected many texts, not one {type(texts).__name__}: {BOTH_WAYS}")
    if isinstance(texts, Mapping):
        raise TypeError(
            f"iterating a {type(texts).__name__} gives its keys: pass the texts themselves"
        )


def _is_table(source: object) -> bool:
    """Whether this is a table of Arrow, pandas or Polars, or a dataset with known columns."""
    kind = type(source)
    if hasattr(kind, "with_format") and hasattr(kind, "iter"):
        return bool(getattr(source, "column_names", None))
    return hasattr(kind, "__arrow_c_stream__") and (
        hasattr(kind, "columns") or hasattr(kind, "schema")
    )


def _is_dataset_column(source: object) -> bool:
    """Whether this is a column of a Hugging Face dataset, and not of one that is streamed."""
    dataset = getattr(source, "source", None)
    return hasattr(source, "column_name") and isinstance(dataset, Sized) and _is_table(dataset)


def _is_column(source: object) -> bool:
    marks = ("__arrow_c_stream__", "__arrow_c_array__", "__arrow_array__", "iloc")
    return any(hasattr(type(source), mark) for mark in marks)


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

    @property
    def row_count(self) -> int | None:
        return len(self._items) if isinstance(self._items, list | tuple) else None

    def taken(self, runs: list[range]) -> "Items":
        items: Any = self._items
        return Items([items[row] for run in runs for row in run], self.reader)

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
        advice = pointer([type(item).__name__])
        raise InputError(advice or f"a token must be a string, not {token!r:.40}") from None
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
