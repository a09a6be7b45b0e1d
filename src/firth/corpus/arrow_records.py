"""Records that are Arrow's columns, as CSV, Parquet and data frames give them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firth.arrays import Array
from firth.core.strings import Strings
from firth.corpus.batches import Batch
from firth.corpus.chunks import LineError
from firth.corpus.fields import (
    MISSING,
    FieldNames,
    FieldRequest,
    FieldValues,
    member,
    no_such_field,
    split_name,
)
from firth.corpus.objects import text_of, utf8
from firth.corpus.records import MappingRecords, Records
from firth.errors import InputError
from firth.io.arrow import (
    TEXT,
    contiguous,
    from_arrow,
    from_numbers,
    is_list,
    is_text,
    join_items,
    joined,
    text_scalar,
    to_numbers,
    to_python,
)

Columns = Mapping[str, pa.Array | pa.ChunkedArray]


@dataclass(frozen=True, eq=False)
class ArrowRecords(Records):
    file: str | None
    table: pa.RecordBatch
    """The columns that were asked for."""
    all_names: Sequence[str]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def nbytes(self) -> int:
        return int(self.table.nbytes)

    def take(self, rows: Array) -> "ArrowRecords":
        return replace(self, table=self.table.take(from_numbers(rows)))

    def mappings(self) -> FieldValues:
        columns = self.columns()
        rows = zip(*map(to_python, columns.values()), strict=True)
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        return FieldValues(records, np.arange(len(records)))

    def column(self, name: str) -> FieldValues:
        return column_values(self.columns(), name) or FieldValues.constant(MISSING, len(self))

    def has(self, name: str) -> Array:
        return np.full(len(self), _find(self.columns(), name) is not None)

    def names(self) -> list[str]:
        return list(self.all_names)

    def columns(self) -> dict[str, pa.Array]:
        return dict(zip(self.table.schema.names, self.table.columns, strict=True))

    def json(self) -> pa.Array:
        from firth.io.json_text import json_objects

        return json_objects(self.columns())


def needed_columns(
    names: Sequence[str], text_fields: Iterable[str], wanted: FieldNames
) -> Collection[str]:
    """Those of a table's columns that hold the text and the wanted fields."""
    if wanted is None:
        return names
    found = filter(None, (split_name(field, names) for field in (*text_fields, *wanted)))
    return list(dict.fromkeys(column for column, _ in found))


def table_batch(
    table: pa.RecordBatch | pa.Table, lines: Array, all_names: Sequence[str], request: FieldRequest
) -> Batch:
    """The documents of a table that has the `needed_columns`, and at least one row."""
    columns = dict(zip(table.schema.names, map(contiguous, table.columns), strict=True))
    texts = []
    for name in request.text_fields:
        if not (found := _find(columns, name)):
            raise LineError(int(lines[0]), no_such_field(name, all_names, request.file is None))
        texts.append(_texts(*found) or _texts_by_row(*found, name, lines, request.errors))
    records: Records = MappingRecords.none(request.file, len(lines), is_plain=False)
    if request.has_wanted:
        kept = list(needed_columns(list(columns), (), request.wanted)) or list(columns)[:1]
        held = pa.record_batch([columns[name] for name in kept], names=kept)
        records = ArrowRecords(request.file, held, all_names)
    return Batch.of(joined_texts(texts), records, lines)


def joined_texts(fields: Sequence[pa.Array]) -> Strings:
    """The texts of one or more fields, a line apart."""
    if len(fields) == 1:
        return from_arrow(fields[0])
    filled = [texts.cast(TEXT).fill_null(text_scalar("")) for texts in fields]
    return from_arrow(joined(*[part for texts in filled for part in ("\n", texts)][1:]))


def column_values(columns: Columns, name: str) -> FieldValues | None:
    """A field's values, with a Python object only for each distinct one where Arrow can tell."""
    if not (found := _find(columns, name)):
        return None
    array, steps = contiguous(found[0]), found[1]
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_timestamp(array.type) and list(map(str.lower, steps)) == ["year"]:
        array, steps = pc.year(array), []
    try:
        encoded = array.dictionary_encode(null_encoding="encode")
        values = FieldValues(to_python(encoded.dictionary), to_numbers(encoded.indices))
    except pa.ArrowNotImplementedError:
        values = FieldValues(to_python(array), np.arange(len(array)))
    return values.map(lambda value: reduce(member, steps, value)) if steps else values


def column_texts(columns: Columns, name: str) -> pa.Array | None:
    """A field's texts, in which nulls stay, if it is made of strings that are valid UTF-8."""
    found = _find(columns, name)
    return _texts(*found) if found else None


def _texts(array: pa.Array, steps: Sequence[str]) -> pa.Array | None:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if is_list(array.type):
        items = _texts(*_descend(array.flatten(), steps))
        return None if items is None else join_items(array, items.cast(TEXT), "\n")
    if steps or not is_text(array.type):
        return None
    try:
        array = array if array.type in (pa.string(), TEXT) else array.cast(TEXT)
        array.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return array


def _texts_by_row(
    array: pa.Array, steps: Sequence[str], name: str, lines: Array, errors: str
) -> pa.Array:
    """For numbers, maps and the like, and to name the row that is at fault."""
    if array.type in (pa.string(), TEXT):
        array = array.cast(pa.large_binary())
    texts = []
    for line, value in zip(lines.tolist(), to_python(array), strict=True):
        try:
            found = reduce(member, steps, value)
            # Any one map may lack a key.
            is_lacking = found is MISSING and pa.types.is_map(array.type)
            if found is MISSING and not is_lacking:
                raise InputError(no_such_field(name, [name.rpartition(".")[0]]))
            texts.append(utf8("" if is_lacking else text_of(found, name, errors), errors))
        except InputError as error:
            raise LineError(line, error) from None
    return pa.array(texts, TEXT)


def _find(columns: Columns, name: str) -> tuple[pa.Array, Sequence[str]] | None:
    """The innermost array that a dotted name reaches through objects, and the steps that remain."""
    if not (found := split_name(name, list(columns))):
        return None
    array = columns[found[0]]
    steps: Sequence[str] = found[1]
    if steps or not is_text(array.type):  # Texts are joined only once, by `from_arrow`.
        array, steps = _descend(contiguous(array), steps)
    return None if steps and pa.types.is_struct(array.type) else (array, steps)


def _descend(array: pa.Array, steps: Sequence[str]) -> tuple[pa.Array, Sequence[str]]:
    while steps and pa.types.is_struct(array.type):
        names = [field.name for field in array.type]
        if not (found := split_name(".".join(steps), names)):
            break
        array, steps = array.flatten()[names.index(found[0])], found[1]
    return array, steps
