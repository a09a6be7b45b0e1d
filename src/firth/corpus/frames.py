"""Tables and columns in memory: those of pandas, Polars, Arrow and Hugging Face's datasets.

None of those libraries but Arrow is imported here. Their objects are known by what they offer.
"""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from firth.core.blocks import BLOCK_BYTES
from firth.corpus.arrow_records import needed_columns, table_batch
from firth.corpus.batches import Batch
from firth.corpus.chunks import LineError
from firth.corpus.fields import DEFAULT_FIELD, FieldNames
from firth.corpus.readers import Reader
from firth.corpus.records import MappingRecords
from firth.errors import InputError
from firth.io.arrow import from_python, is_text, to_python, without_views

_MAX_BATCH_ROWS = 1 << 15
_DATASET_ROWS = 1 << 11


class Frame:
    """A source of a table's rows. If it has only one column, that is the text."""

    one_shot = False

    def __init__(self, table: Any, reader: Reader, is_plain: bool = False) -> None:
        if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "iloc"):
            table = pa.table(table)
        self._table, self._is_plain = table, is_plain
        labels = table.columns if hasattr(table, "iloc") else table.column_names
        self._names = list(map(str, labels))
        only = tuple(self._names) if len(self._names) == 1 else ()
        self.reader = replace(reader, fields=reader.fields or only)
        for name in needed_columns(self._names, self.reader.fields or [DEFAULT_FIELD], ()):
            if self._names.count(name) > 1:
                raise InputError(f"more than one column is named {name!r}; rename one")

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        request, done = self.reader.request(None, () if self._is_plain else wanted), 0
        columns = needed_columns(self._names, request.text_fields, request.wanted)
        for table in self._tables(list(dict.fromkeys(columns or self._names[:1]))):
            step = min(len(table) * BLOCK_BYTES // (table.nbytes + 1) + 1, _MAX_BATCH_ROWS)
            for start in range(0, len(table), step):
                rows = without_views(table.slice(start, step))
                numbers, done = np.arange(done + 1, done + len(rows) + 1), done + len(rows)
                try:
                    batch = table_batch(rows, numbers, self._names, request)
                except LineError as error:
                    raise error.at(None, unit="row") from None
                no_fields = (MappingRecords.none(None, len(rows)),)
                yield replace(batch, records=no_fields) if self._is_plain else batch

    def size_hint(self) -> int | None:
        return None

    @property
    def row_count(self) -> int | None:
        """A dataset that is streamed has no length."""
        return len(self._table) if isinstance(self._table, Sized) else None

    def taken(self, runs: list[range]) -> "Frame":
        table, rows = self._table, [row for run in runs for row in run]
        if isinstance(table, pa.Table):
            # Arrow's `take` would join a column's chunks first, and cannot take string views.
            table = pa.concat_tables(table.slice(run.start, len(run)) for run in runs)
        else:
            table = table.iloc[rows] if hasattr(table, "iloc") else table.select(rows)
        return Frame(table, self.reader, self._is_plain)

    def _tables(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        table = self._table
        if isinstance(table, pa.Table):
            yield table.select(list(map(self._names.index, columns)))
        elif hasattr(table, "iloc"):
            # A column at a time, so that an odd one which is not in use does no harm.
            series = [table.iloc[:, self._names.index(name)] for name in columns]
            yield pa.table(list(map(_from_pandas, series)), names=columns)
        else:
            yield from table.select_columns(columns).with_format("arrow").iter(_DATASET_ROWS)


def column_source(column: Any, reader: Reader) -> "Frame | list[Any]":
    """A column of strings as a source, or else its values, such as token lists."""
    array = _from_pandas(column) if hasattr(column, "iloc") else pa.chunked_array(_chunks(column))
    table = without_views(pa.table([array], names=[DEFAULT_FIELD]))
    kind = getattr(array.type, "value_type", None) if pa.types.is_dictionary(array.type) else None
    if is_text(kind or table.schema.types[0]) or array.null_count == len(array):
        if reader.fields:
            raise InputError("field is for a table, and this is one column of texts")
        return Frame(table, reader, is_plain=True)
    values = [value for chunk in table.column(0).chunks for value in to_python(chunk)]
    return [[] if value is None and pa.types.is_nested(array.type) else value for value in values]


def _chunks(column: Any) -> Any:
    return column if hasattr(column, "__arrow_c_stream__") else [pa.array(column)]


def _from_pandas(series: Any) -> pa.Array | pa.ChunkedArray:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        values = zip(series.tolist(), series.isna().tolist(), strict=True)
        return from_python([None if is_missing else value for value, is_missing in values])
