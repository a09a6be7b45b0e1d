"""Results for each document, written as a table or JSON Lines beside its id and fields.

>>> write_results("out.csv", corpus, lambda batch: Results({"bytes": np.diff(batch.texts.offsets)}))
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import call, methodcaller
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firth.arrays import Array
from firth.core.executor import ClusterLike, connect, map_tasks
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import map_shards, thread_count
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus
from firth.corpus.fields import DEFAULT_FIELD, ID_FIELDS, fold
from firth.corpus.mapping import map_blocks
from firth.corpus.records import Records
from firth.errors import InputError
from firth.io.arrow import (
    content,
    from_numbers,
    from_python,
    joined,
    text_scalar,
    to_arrow,
    to_json,
)
from firth.io.files import Location
from firth.io.json_text import json_values
from firth.io.streams import file_suffix, open_output
from firth.io.table_output import TableSpool
from firth.io.workbooks import MAX_ROWS, too_large

_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
FLAT_FORMATS = ("csv", "tsv", "xlsx")
"""Those whose cells hold no lists."""


class Results(NamedTuple):
    """What was found for the documents of a batch."""

    columns: Mapping[str, Any]
    """Each a list, an array of NumPy or Arrow, `Strings` or `Ragged`, with a row for each."""
    keep: Array | None = None
    """A mask of the documents to write, if not all."""


def result_format(output: Location) -> str | None:
    """`csv`, `tsv`, `xlsx`, `jsonl` or `parquet`, if the output's name asks for one."""
    if file_suffix(output) in (".xls", ".ods"):
        raise InputError(f"cannot write {output}: name a workbook .xlsx")
    return _FORMATS.get(file_suffix(output))


def write_results(
    output: Location,
    corpus: Corpus,
    results_of: Callable[[Batch], Results],
    *,
    threads: int | None = None,
    cluster: ClusterLike = None,
    **options: Any,
) -> int:
    """Write `results_of(batch)`, which runs on threads or workers. Options are `ResultWriter`'s."""
    writer = ResultWriter(output, corpus, **options)
    render = partial(_render_results, writer, results_of)
    if cluster is None or not writer.ids:
        rendered = map_blocks(render, methodcaller("batches", True), corpus, threads, cluster)
        return writer.write_rendered(rendered, threads)
    # Only one reader can number all the documents, so this process reads them and sends them.
    with connect(cluster, threads) as executor:
        shared = executor.share(render)
        futures = map_tasks(call, ((shared, batch) for batch in corpus.batches(True)), executor)
        return writer.write_rendered(map(executor.result, futures), threads)


class _Rendered(NamedTuple):
    documents: int
    parts: list[Any]
    """For each run of records, its lines of JSON or its columns."""


@dataclass(frozen=True)
class ResultWriter:
    """Writes the format that `output` is named for, or else JSON Lines.

    Plain text becomes the field `text`, and a document without an id gets its position as `id`.
    If the input has a field with a result's name, all results get the `prefix`.
    """

    output: Location
    corpus: Corpus
    prefix: str = "new_"
    ids: bool = True
    for_spreadsheets: bool = True
    """Whether cells of CSV and TSV that would run as formulas get an apostrophe."""
    ascii: bool = False
    """Whether JSON has only ASCII, as a terminal needs."""

    @property
    def format(self) -> str:
        return result_format(self.output) or "jsonl"

    def write(self, pairs: Iterable[tuple[Batch, Results]], threads: int | None = None) -> int:
        """Write batches that have all their fields, and return the number of documents written."""
        rendered = map_shards(lambda pair: self.render(*pair), pairs, thread_count(threads))
        return self.write_rendered(rendered, threads)

    def write_rendered(self, rendered: Iterable[_Rendered], threads: int | None) -> int:
        count = 0
        with open_output(self.output) as stream, TableSpool() as spool:
            for documents, parts in rendered:
                count += documents
                if self.format == "xlsx" and count >= MAX_ROWS:
                    raise too_large(f"{MAX_ROWS:,} rows")
                for part in parts:
                    (stream.write if self.format == "jsonl" else spool.append)(part)
                stream.flush()
            if self.format != "jsonl":
                header, workers = self._header(spool.keys), thread_count(threads)
                spool.write(stream, self.format, header, self.for_spreadsheets, workers)
        return count

    def render(self, batch: Batch, results: Results) -> _Rendered:
        """The part of the writing that any thread or worker can do."""
        columns, keep = results
        render = self._json if self.format == "jsonl" else self._columns
        arrays = {name: _as_arrow(values) for name, values in columns.items()}
        if keep is not None:
            rows = from_numbers(np.flatnonzero(keep))
            batch, arrays = batch.keep(keep), {name: a.take(rows) for name, a in arrays.items()}
        texts = to_arrow(self.corpus.texts_of(batch))
        parts = [
            render(
                records,
                batch.positions[rows],
                {DEFAULT_FIELD: _without_line_end(texts[rows])} if records.is_plain else {},
                {name: values[rows] for name, values in arrays.items()},
            )
            for rows, records in batch.runs()
        ]
        return _Rendered(len(batch), parts)

    def _columns(
        self, records: Records, positions: Array, text: dict[str, Any], results: dict[str, Any]
    ) -> dict[Any, pa.Array]:
        """A result's key is a tuple, so that it meets no field's."""
        fields = records.columns()
        if self._lacks_id(records).all():
            fields = {"id": from_numbers(positions)} | _apart_from_id(fields)
        return fields | text | {(name,): values for name, values in results.items()}

    def _header(self, keys: list[Any]) -> dict[Any, str]:
        result_names = [key[0] for key in keys if isinstance(key, tuple)]
        fields = {key: key for key in keys if isinstance(key, str)}
        taken, prefix = set(map(fold, fields)), ""
        while any(fold(prefix + name) in taken for name in result_names):
            prefix += self.prefix
        return fields | {(name,): prefix + name for name in result_names}

    def _json(
        self, records: Records, positions: Array, text: dict[str, Any], results: dict[str, Any]
    ) -> pa.Buffer:
        lacks_id = self._lacks_id(records)
        objects = records.json()
        if records.is_plain and lacks_id.any():
            objects = pc.replace_substring_regex(objects, '^{"id"', '{"article_id"')
        # An object's members, and a comma unless it has none.
        members = pc.ascii_trim_whitespace(_inside(objects))
        parts: list[Any] = ["{"]
        if lacks_id.any():
            ids = joined('"id": ', json_values(from_numbers(positions)), ", ")
            parts.append(pc.if_else(_as_mask(lacks_id), ids, text_scalar("")))
        added = [[f"{to_json(name)}: ", json_values(values)] for name, values in text.items()]
        prefixes = self._prefixes(records, results)
        for name, values in results.items():
            added.append(['"', prefixes, f"{to_json(name)[1:]}: ", json_values(values)])
        parts.append(members)
        if added:
            has_members = pc.binary_length(members).cast(pa.bool_())
            parts.append(pc.if_else(has_members, text_scalar(", "), text_scalar("")))
        for number, member in enumerate(added):
            parts += [", " * bool(number), *member]
        lines = content(joined(*parts, "}\n"))
        return pa.py_buffer(_escaped(lines) if self.ascii else lines)

    def _prefixes(self, records: Records, names: Iterable[str]) -> pa.Array:
        """For each record, the prefix that keeps the results' names apart from its fields."""
        prefixes, depths = [""], np.zeros(len(records), np.int64)
        while True:
            meets = np.zeros(len(records), bool)
            for name in names:
                meets |= records.has(prefixes[-1] + name)
            meets &= depths == len(prefixes) - 1
            if not meets.any():
                return to_arrow(Strings.encode(prefixes)).take(from_numbers(depths))
            depths += meets
            prefixes.append(prefixes[-1] + self.prefix)

    def _lacks_id(self, records: Records) -> Array:
        lacks = np.full(len(records), self.ids and self.corpus.id_field is None)
        for name in () if records.is_plain else ID_FIELDS:
            if lacks.any():
                lacks &= ~records.has(name)
        return lacks


def _render_results(
    writer: ResultWriter, results_of: Callable[[Batch], Results], batch: Batch
) -> _Rendered:
    return writer.render(batch, results_of(batch))


def _as_arrow(values: Any) -> pa.Array:
    if isinstance(values, Strings):
        return to_arrow(values)
    if isinstance(values, Ragged):
        return pa.LargeListArray.from_arrays(from_numbers(values.offsets), _as_arrow(values.values))
    if isinstance(values, np.ndarray):
        return from_numbers(values) if values.dtype.kind in "iuf" else from_python(values.tolist())
    return values if isinstance(values, pa.Array) else from_python(values)


def _as_mask(mask: Array) -> pa.Array:
    return from_numbers(mask.view(np.uint8)).cast(pa.bool_())


def _inside(objects: pa.Array) -> pa.Array:
    return pc.binary_slice(objects.view(pa.large_binary()), 1, -1).view(objects.type)


def _without_line_end(texts: pa.Array) -> pa.Array:
    return pc.ascii_rtrim(texts, "\r\n")


def _apart_from_id(fields: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """An article's id is not that of its lines."""
    return {"article_id" if name == "id" else name: values for name, values in fields.items()}


def _escaped(lines: memoryview) -> bytes:
    rows = str(lines, "utf-8").split("\n")[:-1]
    return "".join(f"{json.dumps(json.loads(row))}\n" for row in rows).encode()
