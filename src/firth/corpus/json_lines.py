"""JSON Lines, of which Arrow parses only the fields in use.

Arrow wants each field spelled and typed alike throughout a chunk. Python's `json` reads the chunks
where that is not so, and finds the line of an error.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.json import ParseOptions, ReadOptions, open_json

from firth.arrays import Array
from firth.corpus.arrow_records import Columns, column_texts, column_values, joined_texts
from firth.corpus.batches import Batch
from firth.corpus.chunks import Chunk, Parsed, find_all
from firth.corpus.fields import MISSING, FieldRequest, Fields, FieldValues, lookup, split_name
from firth.corpus.json_values import decode_json, line_records
from firth.corpus.objects import pack, with_texts
from firth.corpus.records import MappingRecords, Records
from firth.io.arrow import (
    content,
    contiguous,
    from_arrow,
    from_numbers,
    longest,
    to_arrow,
    to_numbers,
)

_OPEN, _QUOTE, _CASE_BIT = b'{" '
_MAX_DEPTH = 8
_PARSED_BYTES = 1 << 19
"""Arrow takes longer over blocks that do not stay in the processor's cache."""


def parse_json_lines(chunk: Chunk, request: FieldRequest) -> Parsed:
    lines = chunk.validated(request.errors).lines()
    objects, numbers = to_arrow(lines), np.arange(1, len(lines) + 1)
    if not (lines.data[lines.offsets[:-1]] == _OPEN).all():
        objects = pc.utf8_ltrim(objects, " \t\r\n\ufeff")
        filled = np.flatnonzero(to_numbers(pc.binary_length(objects)))
        objects, numbers = objects.take(from_numbers(filled)), numbers[filled]
    if not len(objects):
        return Parsed((), len(lines))
    records = JsonRecords(request.file, objects).parsed(*request.text_fields, *request.wanted or ())
    texts = [records.texts(name) for name in request.text_fields]
    if any(column is None for column in texts):
        decoded = line_records(zip(numbers.tolist(), from_arrow(objects).decode(), strict=True))
        return Parsed(list(pack(with_texts(decoded, request), request.file)), len(lines))
    kept: Records = MappingRecords.none(request.file, len(objects), is_plain=False)
    if request.has_wanted:
        wanted = {name: c for name, c in records.known.items() if name not in request.text_fields}
        kept = replace(records, known=wanted)
    return Parsed([Batch.of(joined_texts(texts), kept, numbers)], len(lines))


@dataclass(frozen=True, eq=False)
class JsonRecords(Records):
    """Objects as text. A field is parsed when it is asked for."""

    file: str | None
    objects: pa.Array
    known: Mapping[str, Columns] = field(default_factory=dict)
    """For each field that has been parsed already, the column that holds it."""

    def __len__(self) -> int:
        return len(self.objects)

    @property
    def nbytes(self) -> int:
        return len(content(self.objects))

    def take(self, rows: Array) -> "JsonRecords":
        return JsonRecords(self.file, self.objects.take(from_numbers(rows)))

    def mappings(self) -> FieldValues:
        return FieldValues(list(self._decoded()), np.arange(len(self)))

    def json(self) -> pa.Array:
        return pc.ascii_rtrim_whitespace(self.objects)

    def columns(self) -> dict[str, pa.Array]:
        first = decode_json(self.objects[0].as_py())
        fields = [(name, _type_of(value, ())) for name, value in first.items()]
        columns = self._read(fields, others="error")
        return {name: contiguous(column) for name, column in columns.items()} or super().columns()

    def parsed(self, *names: str) -> "JsonRecords":
        """With those of these fields that the first object has, since one pass can read many."""
        return replace(self, known=self._read_like(0, names))

    def column(self, name: str) -> FieldValues:
        found = column_values(self.known.get(name, {}), name)
        if found and None not in found.values:
            return found
        if not len(rows := self._mentioning(name)):
            return FieldValues.constant(MISSING, len(self))
        columns = self._read_like(int(rows[0]), [name]).get(name, {}) if not found else {}
        if not (found := found or column_values(columns, name)):
            return super().column(name)
        # To Arrow, a field that is absent or spelled otherwise is a null too.
        values, codes = found.map(lambda value: MISSING if value is None else value)
        doubtful = rows[found.mask(lambda value: value is None)[rows]]
        codes = codes.astype(np.int64)
        codes[doubtful] = len(values) + np.arange(len(doubtful))
        values += [lookup(record, name) for record in self.take(doubtful)._decoded()]
        return FieldValues(values, codes).take(slice(None))

    def texts(self, name: str) -> pa.Array | None:
        """A field's texts, if the objects are valid and Arrow can read it in all of them."""
        columns = self.known.get(name) or self._read_like(0, [name]).get(name, {})
        if (texts := column_texts(columns, name)) is None:
            return None
        if texts.null_count:
            doubtful = JsonRecords(self.file, self.objects.filter(contiguous(texts.is_null())))
            if any(lookup(record, name) is not None for record in doubtful._decoded()):
                return None
        return texts

    def _decoded(self) -> Iterator[Fields]:
        return map(decode_json, from_arrow(self.objects).decode())

    def _read_like(self, row: int, names: Iterable[str]) -> dict[str, Columns]:
        """The column that holds each field, spelled and typed as in one object."""
        try:
            example = decode_json(self.objects[row].as_py())
        except (ValueError, RecursionError):
            return {}
        keys, fields = {}, {}
        for name in names if isinstance(example, dict) else ():
            if (found := split_name(name, list(example))) and found[0] not in fields:
                keys[name], fields[found[0]] = found[0], _type_of(example[found[0]], found[1])
        columns = self._read(list(fields.items()), others="ignore") if fields else {}
        return {name: {key: columns[key]} for name, key in keys.items() if columns}

    def _read(self, fields: list[tuple[str, Any]], others: str) -> dict[str, pa.ChunkedArray]:
        """No columns, if Arrow cannot read one row from each object."""
        block_size = max(_PARSED_BYTES, longest(self.objects) + 1)
        try:
            table = open_json(  # `read_json` would start a thread, and wait for it at each block.
                pa.BufferReader(content(self.objects)),
                ReadOptions(use_threads=False, block_size=block_size),
                ParseOptions(pa.schema(fields), unexpected_field_behavior=others),
            ).read_all()
        except (pa.ArrowException, UnicodeError):
            return {}
        columns = dict(zip(table.schema.names, table.columns, strict=True))
        return columns if len(table) == len(self) else {}

    def _mentioning(self, name: str) -> Array:
        """The rows that may have a field: its outermost key stands in them, in quotes."""
        key = name.strip().partition(".")[0]
        if not key.isascii() or not key.replace("_", "a").isalnum():  # It may be escaped.
            return np.arange(len(self))
        data = np.frombuffer(content(self.objects), np.uint8)
        starts = find_all(data[: -len(key) - 1], _QUOTE)
        for index, byte in enumerate(key.encode(), 1):
            starts = starts[data[starts + index] | _CASE_BIT == byte | _CASE_BIT]
        starts = starts[np.isin(data[starts + len(key) + 1], list(b'".'))]
        ends = np.cumsum(to_numbers(pc.binary_length(self.objects)))
        rows = np.searchsorted(ends, starts, "right")
        return rows[np.diff(rows, prepend=-1) > 0]


def _type_of(value: object, steps: Sequence[str], depth: int = 0) -> pa.DataType:
    """A value's type, with only the keys on the way of `steps`. What is unknown is a string."""
    if depth < _MAX_DEPTH and isinstance(value, list):
        return pa.list_(_type_of(next(iter(value), None), steps, depth + 1))
    if depth < _MAX_DEPTH and isinstance(value, dict) and steps:
        key, rest = split_name(".".join(steps), list(value)) or (steps[0], steps[1:])
        return pa.struct([(key, _type_of(value.get(key), rest, depth + 1))])
    return {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}.get(type(value), pa.string())
