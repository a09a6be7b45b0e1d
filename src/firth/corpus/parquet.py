"""Parquet files, of which only the columns in use are read."""

import mmap
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BufferedReader
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from firth.core.blocks import BLOCK_BYTES
from firth.corpus.arrow_records import needed_columns, table_batch
from firth.corpus.batches import Batch
from firth.corpus.chunks import Parse, Parsed
from firth.corpus.fields import FieldRequest
from firth.io.arrow import leaf_names, without_views
from firth.io.streams import reading_errors, seekable

_MAX_BATCH_ROWS = 1 << 13
# A thread takes a row group up to this size whole. A larger one is decoded a batch at a time.
_MAX_TASK_BYTES, _MAX_TASK_ROWS = 1 << 25, 1 << 18


def parquet_tasks(stream: BufferedReader, request: FieldRequest) -> Iterator[Parse]:
    name = request.file or ""
    with reading_errors(name):
        source = _random_access(stream)
        file = pq.ParquetFile(source)
        metadata, schema = file.metadata, file.schema_arrow
        columns = needed_columns(schema.names, request.text_fields, request.wanted)
        columns = columns or schema.names[:1]
        leaves = [
            index
            for index, leaf in enumerate(file.schema)
            if any(f"{leaf.path}.".startswith(f"{column}.") for column in columns)
        ]

    def tables(groups: list[int], rows: int) -> Iterator[pa.RecordBatch]:
        with reading_errors(name):
            own = pq.ParquetFile(
                source, metadata=metadata, buffer_size=BLOCK_BYTES, pre_buffer=False
            )
            yield from own.iter_batches(rows, groups, columns, use_threads=False)

    convert = partial(table_batch, all_names=leaf_names(schema), request=request)
    for groups, size, rows in _runs(metadata, leaves):
        parts = max(round(size / BLOCK_BYTES), -(-rows // _MAX_BATCH_ROWS), 1)
        decoded = tables(groups, rows // parts + 1)
        if size <= _MAX_TASK_BYTES and rows <= _MAX_TASK_ROWS:
            yield partial(_parse, decoded, convert)
        else:
            yield from (partial(_parse, [table], convert) for table in decoded)


def _random_access(stream: BufferedReader) -> pa.NativeFile:
    """A file that threads may read at once, and that stays open for as long as they need it."""
    if stream.seekable() and isinstance(getattr(stream, "name", None), str):
        return pa.OSFile(stream.name)
    with seekable(stream) as copy:  # The index of a Parquet file is at its end.
        return pa.BufferReader(mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ))


def _runs(metadata: Any, leaves: Sequence[int]) -> Iterator[tuple[list[int], int, int]]:
    """Consecutive row groups that fill a block, with their bytes and rows."""
    groups, size, rows = [], 0, 0
    for index in range(metadata.num_row_groups):
        group = metadata.row_group(index)
        groups.append(index)
        size += sum(group.column(leaf).total_uncompressed_size for leaf in leaves)
        rows += group.num_rows
        if size >= BLOCK_BYTES or index == metadata.num_row_groups - 1:
            yield groups, size, rows
            groups, size, rows = [], 0, 0


def _parse(tables: Iterable[pa.RecordBatch], convert: Callable[..., Batch]) -> Parsed:
    batches, rows = [], 0
    for table in filter(len, tables):
        batches.append(convert(without_views(table), np.arange(rows + 1, rows + len(table) + 1)))
        rows += len(table)
    return Parsed(batches, rows)
