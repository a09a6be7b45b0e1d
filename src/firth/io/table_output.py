"""Writing one table of CSV, TSV, Excel or Parquet from parts that may differ in their columns."""

import pickle
import tempfile
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any, BinaryIO, Self

import pyarrow as pa
import pyarrow.compute as pc

from firth.core.escapes import spreadsheet_cell
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.io.arrow import TEXT, content, from_arrow, joined, text_scalar, to_arrow
from firth.io.json_text import json_values
from firth.io.workbooks import write_workbook

Part = Mapping[Any, pa.Array]
_ROW_GROUP_BYTES = 1 << 25


class TableSpool:
    """Holds parts in a temporary file, since a header must name even the last part's columns."""

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile(prefix="firth-")
        self._types: dict[Hashable, pa.DataType] = {}
        self._count = 0
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def keys(self) -> list[Hashable]:
        """The columns, in order of their first appearance."""
        return list(self._types)

    def append(self, part: Part) -> None:
        for key, values in part.items():
            self._types[key] = _common_type(self._types.get(key, values.type), values.type)
        # A batch, unlike an array, pickles only the slices that it shows.
        batch = pa.record_batch(list(part.values()), names=[""] * len(part))
        pickle.dump((list(part), batch.schema, batch.serialize()), self._file, 5)
        self._count += 1

    def write(
        self,
        stream: BinaryIO,
        format: str,
        header: Mapping[Any, str],
        for_spreadsheets: bool,
        threads: int,
    ) -> None:
        """Write the columns of `header` under its names."""
        if format == "parquet":
            self._write_parquet(stream, header)
        elif format == "xlsx":
            parts = (zip(*map(_cells, columns), strict=True) for columns in self._parts(header))
            write_workbook(stream, chain([list(header.values())], chain.from_iterable(parts)))
        elif header:
            lines = partial(_lines, "," if format == "csv" else "\t", for_spreadsheets)
            stream.write(lines([to_arrow(Strings.encode([name])) for name in header.values()]))
            stream.writelines(map_shards(lines, self._parts(header), threads))

    def _parts(self, header: Mapping[Any, str]) -> Iterator[list[pa.Array]]:
        self._file.seek(0)
        for _ in range(self._count):
            keys, schema, serialized = pickle.load(self._file)
            batch = pa.ipc.read_record_batch(serialized, schema)
            part = dict(zip(keys, batch.columns, strict=True))
            yield [part[key] if key in part else pa.nulls(len(batch)) for key in header]

    def _write_parquet(self, stream: BinaryIO, header: Mapping[Any, str]) -> None:
        import pyarrow.parquet as pq

        schema = pa.schema([(name, _storable(self._types[key])) for key, name in header.items()])
        with pq.ParquetWriter(stream, schema) as writer:
            group, size = [], 0
            for columns in self._parts(header):
                group.append(pa.record_batch(list(map(_as_type, columns, schema.types)), schema))
                if (size := size + group[-1].nbytes) >= _ROW_GROUP_BYTES:
                    writer.write_table(pa.Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(pa.Table.from_batches(group))


def _common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    try:
        schemas = [pa.schema([("", kind)]) for kind in (one, other)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return TEXT


def _storable(kind: pa.DataType) -> pa.DataType:
    """Parquet has no empty objects."""
    return TEXT if "struct<>" in str(kind) else kind


def _as_type(values: pa.Array, kind: pa.DataType) -> pa.Array:
    return _as_text(values) if kind == TEXT else values.cast(kind, safe=False)


def _as_text(values: pa.Array) -> pa.Array:
    """Lists and objects become JSON, and so does whatever else has no text of its own."""
    try:
        return values.cast(TEXT)
    except pa.ArrowException:
        return pc.if_else(values.is_null(), pa.nulls(len(values), TEXT), json_values(values))


def _is_numeric(values: pa.Array) -> bool:
    return bool(pa.types.is_integer(values.type) or pa.types.is_floating(values.type))


def _cells(values: pa.Array) -> list[Any]:
    cells: list[Any] = (values if _is_numeric(values) else _as_text(values)).to_pylist()
    return cells


def _lines(separator: str, for_spreadsheets: bool, columns: list[pa.Array]) -> memoryview:
    parts = []
    for values in columns:
        cells = _as_text(values).fill_null(text_scalar(""))
        if not _is_numeric(values):
            cells = _quoted(_inert(cells) if for_spreadsheets else cells, separator)
        parts += [cells, separator]
    return content(joined(*parts[:-1], "\n"))


def _inert(cells: pa.Array) -> pa.Array:
    suspects = pc.match_substring_regex(cells, r"^[^\pL\pN\[{]")
    if not suspects.true_count:
        return cells
    texts = from_arrow(cells.filter(suspects)).decode()
    inert = to_arrow(Strings.encode(list(map(spreadsheet_cell, texts))))
    return pc.replace_with_mask(cells, suspects, inert)


def _quoted(cells: pa.Array, separator: str) -> pa.Array:
    # A spreadsheet may well split at another separator than ours.
    needs_quotes = pc.match_substring_regex(cells, f'[{separator};\t"\r\n]')
    if not needs_quotes.true_count:
        return cells
    return pc.if_else(needs_quotes, joined('"', pc.replace_substring(cells, '"', '""'), '"'), cells)
