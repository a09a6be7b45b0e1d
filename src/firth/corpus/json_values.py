"""JSON that Python's `json` reads: arrays, indented objects, and records under a key."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from io import BufferedReader
from itertools import chain, islice, takewhile
from typing import Any

from firth.core.blocks import BLOCK_BYTES
from firth.corpus.batches import Batch
from firth.corpus.chunks import LineError
from firth.corpus.fields import DEFAULT_FIELD, FieldRequest, lookup
from firth.corpus.objects import Record, pack, with_texts
from firth.io.limits import MAX_RECORD_BYTES, TOO_LONG
from firth.io.lines import bad_bytes

_DECODER = json.JSONDecoder(strict=False)
decode_json = _DECODER.decode
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_TOO_DEEP = "a JSON value is too deep or long"
# An error this near the end of what has been read may be a literal or an escape that was cut.
_LONGEST_TOKEN = 16


def is_json_lines(head: bytes, may_be_nested: bool) -> bool:
    """Whether a file that starts so has an object on each line."""
    first, _, rest = head.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")
    if first.startswith(b"["):
        return False
    if not rest.strip():
        return not may_be_nested
    if first.rstrip().endswith(b"}"):
        return first.count(b"{") <= first.count(b"}") or rest.startswith(b"{")
    return rest.startswith(b'{"') and not first.rstrip().endswith(b"[")


def line_records(lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    """The record, or the array of objects, on each numbered line."""
    for number, line in lines:
        if line.isspace():
            continue
        try:
            value = decode_json(line)
        except json.JSONDecodeError as error:
            raise LineError(number, f"this is not valid JSON ({error.msg})") from None
        except (RecursionError, ValueError):
            raise LineError(number, _TOO_DEEP) from None
        # An array of strings on a line might be one document's tokens as well as many documents.
        is_many = isinstance(value, list) and all(isinstance(item, dict) for item in value)
        yield from _as_records(number, value if is_many else [value])


def json_batches(
    stream: BufferedReader, request: FieldRequest, may_be_nested: bool
) -> Iterator[Batch]:
    """The documents of JSON in any layout. An array is read an item at a time.

    If `may_be_nested`, and the file is one object in which the text's field leads through a list,
    each object in that list is a document. An object of equally long lists is a table's columns.
    """
    values = _JsonScanner(stream, request.errors).values()
    head = list(islice(values, 2 if may_be_nested else 0))
    records: Iterator[Record]
    records = (r for line, value, _ in chain(head, values) for r in _as_records(line, [value]))
    if len(head) == 1 and not head[0][2]:
        paths = [name.split(".") for name in request.text_fields]
        levels = zip(*(path[:-1] for path in paths), strict=False)
        outer = [keys[0] for keys in takewhile(lambda keys: len(set(keys)) == 1, levels)]
        line, value, _ = head[0]
        if isinstance(value, Mapping):
            if outer and isinstance(listed := lookup(value, ".".join(outer)), list):
                inner = tuple(".".join(path[len(outer) :]) for path in paths)
                records = _as_records(line, _flattened(listed))
                request = replace(request, text_fields=inner)
            elif columns := _as_columns(list(value.values())):
                rows = zip(*columns, strict=True)
                records = ((line, dict(zip(value, row, strict=True))) for row in rows)
    return pack(with_texts(records, request), request.file)


def _as_columns(values: list[Any]) -> list[Any]:
    """Equally long lists, or else none. pandas saves a column as an object of row numbers."""
    if all(isinstance(v, dict) and all(map(str.isdecimal, v)) for v in values):
        rows = dict.fromkeys(row for column in values for row in column)
        return [list(map(column.get, rows)) for column in values]
    return values if all(isinstance(v, list) and len(v) == len(values[0]) for v in values) else []


def _flattened(items: Sequence[Any]) -> Iterator[Any]:
    for item in items:
        yield from _flattened(item) if isinstance(item, list) else [item]


def _as_records(line: int, values: Iterable[Any]) -> Iterator[Record]:
    for value in values:
        if not isinstance(value, dict | str):
            raise LineError(line, "a document must be a JSON object or a string")
        yield line, {DEFAULT_FIELD: value} if isinstance(value, str) else value


class _JsonScanner:
    """Decodes one value after another from a window that moves over a stream."""

    def __init__(self, stream: BufferedReader, errors: str) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors)
        self._text, self._at, self._line = "", 0, 1

    def values(self) -> Iterator[tuple[int, Any, bool]]:
        """Each outermost value or item of one: its line, itself, and whether it is an item."""
        arrays = 0
        while start := self._peek():
            if start != "[":
                yield self._line, self._value(), False
                continue
            self._at, arrays = self._at + 1, arrays + 1
            while self._peek() != "]":
                line, value = self._line, self._value()
                if arrays > 1 and isinstance(value, str):
                    raise LineError(
                        line,
                        "several arrays of strings may be texts or tokens; "
                        "put each document in an object, as its field text",
                    )
                yield line, value, True
                if self._peek() == ",":
                    self._at += 1
                elif self._peek() != "]":
                    raise LineError(self._line, "this is not valid JSON (Expecting ',' or ']')")
            self._at += 1

    def _peek(self) -> str:
        """Go to the next character that is no space, and give it, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - _LONGEST_TOKEN or "Unterm" in error.msg
                line = self._line + self._text[self._at : error.pos].rstrip().count("\n")
                cause = f"this is not valid JSON ({error.msg})"
            except (RecursionError, ValueError):
                raise LineError(self._line, _TOO_DEEP) from None
            else:
                self._advance(end)
                return value
            if not (is_cut and self._read()):
                raise LineError(line, cause)

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read(self) -> bool:
        self._text, self._at = self._text[self._at :], 0
        if (held := len(self._text)) > MAX_RECORD_BYTES:
            raise LineError(self._line, TOO_LONG)
        data = self._stream.read(max(BLOCK_BYTES, min(held, MAX_RECORD_BYTES - held)))
        try:
            self._text += self._decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line = self._line + self._text.count("\n") + error.object.count(b"\n", 0, error.start)
            raise LineError(line, bad_bytes(error)) from None
        return bool(data)
