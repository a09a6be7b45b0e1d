"""Conversions between Arrow's arrays and firth's buffers, and to Python's values."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firth.arrays import PADDING, Array, offsets_from
from firth.core.strings import Strings

TEXT = pa.large_string()
_PADDING = np.zeros(PADDING, np.uint8)


def to_arrow(strings: Strings) -> pa.Array:
    """A view of the strings."""
    buffers = pa.py_buffer(strings.offsets), pa.py_buffer(strings.data)
    return pa.Array.from_buffers(TEXT, len(strings), [None, *buffers])


def from_arrow(array: pa.Array | pa.ChunkedArray) -> Strings:
    """A padded copy of an array of strings, in which nulls are empty."""
    if array.null_count:
        array = array.fill_null(text_scalar("").cast(array.type))
    views, ends, size = [], [np.zeros(1, np.int64)], 0
    for chunk in array.chunks if isinstance(array, pa.ChunkedArray) else [array]:
        bounds = _offsets(chunk)
        views.append(np.frombuffer(chunk.buffers()[2] or b"", np.uint8)[bounds[0] : bounds[-1]])
        ends.append(np.add(bounds[1:], size - int(bounds[0]), dtype=np.int64))
        size += len(views[-1])
    return Strings(np.concatenate([*views, _PADDING]), np.concatenate(ends))


def content(array: pa.Array) -> memoryview:
    """A view of the strings of an array without nulls, end to end."""
    bounds = _offsets(array)
    return memoryview(array.buffers()[2] or b"").cast("B")[bounds[0] : bounds[-1]]


def longest(array: pa.Array) -> int:
    """The most bytes that any of the strings has."""
    bounds = _offsets(array)
    return int((bounds[1:] - bounds[:-1]).max(initial=0))


def _offsets(array: pa.Array) -> Array:
    if not len(array):
        return np.zeros(1, np.int64)
    width = 8 if array.type == TEXT else 4
    return np.frombuffer(array.buffers()[1], f"i{width}", len(array) + 1, width * array.offset)


# `pa.array`, `pa.scalar` and `to_numpy` import pandas, which takes longer than many whole commands.
def text_scalar(text: str) -> pa.Scalar:
    return to_arrow(Strings.encode([text]))[0]


def from_numbers(values: Array) -> pa.Array:
    """A view of a flat array of integers or floats."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numbers(array: pa.Array) -> Array:
    """An array of integers or booleans without nulls."""
    if pa.types.is_boolean(array.type):
        return np.from_dlpack(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array)


def contiguous(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def as_lists(offsets: Array, items: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(from_numbers(offsets), items)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not (
        pa.types.is_map(kind)
    )


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), TEXT, pa.binary(), pa.large_binary())


def joined(*parts: str | pa.Array) -> pa.Array:
    """For each row, the parts end to end. At least one is an array."""
    operands = [text_scalar(part) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*operands)


def join_items(lists: pa.Array, texts: pa.Array, separator: str) -> pa.Array:
    """For each list, the texts that stand for the items of `lists.flatten()`, except the nulls."""
    lengths = pc.list_value_length(lists).cast(pa.int64())
    offsets = offsets_from(to_numbers(lengths.fill_null(from_numbers(np.zeros(1, np.int64))[0])))
    if texts.null_count:
        offsets, texts = offsets_from(to_numbers(texts.is_valid()))[offsets], texts.drop_null()
    grouped = pa.LargeListArray.from_arrays(from_numbers(offsets), texts, mask=lists.is_null())
    return pc.binary_join(grouped, text_scalar(separator))


def leaf_names(fields: Any) -> list[str]:
    """The dotted name of each column of a schema, or of each field inside it."""
    names = []
    for field in fields:
        kind = field.type.value_type if is_list(field.type) else field.type
        inner = leaf_names(kind) if pa.types.is_struct(kind) else []
        names += [f"{field.name}.{name}" for name in inner] or [field.name]
    return names


def without_views(table: Any) -> Any:
    """A table or batch with plain strings in place of Polars' views, which few functions take."""
    plain = (pa.string_view(), TEXT), (pa.binary_view(), pa.large_binary())
    kinds = [
        _with_leaves(kind, lambda leaf: next((p for v, p in plain if v == leaf), leaf))
        for kind in table.schema.types
    ]
    if kinds == table.schema.types:
        return table
    return table.cast(pa.schema(zip(table.schema.names, kinds, strict=True)))


def to_python(array: pa.Array) -> list[Any]:
    """The values as JSON or CSV would give them: a map is a dict, and float32's 0.1 is 0.1."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_integer(array.type) and not array.null_count:
        return cast(list[Any], to_numbers(array).tolist())  # In a tenth of Arrow's time.
    # The shortest digits that give a float32 are those that were meant.
    for kind in [
        _with_leaves(array.type, partial(_plain_type, step)) for step in (pa.string(), pa.float64())
    ]:
        if kind != array.type:
            array = array.cast(kind, safe=False)
    values: list[Any] = array.to_pylist(maps_as_pydicts="lossy")
    return values


def _with_leaves(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """The type, with a change to each type in it that holds no others."""

    def changed(field: pa.Field) -> pa.Field:
        return field.with_type(_with_leaves(field.type, change))

    if pa.types.is_struct(kind):
        return pa.struct(map(changed, kind))
    if pa.types.is_map(kind):
        return pa.map_(changed(kind.key_field), changed(kind.item_field))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _with_leaves(kind.value_type, change), kind.ordered)
    if is_list(kind):
        items = changed(kind.value_field)
        return kind if items == kind.value_field else pa.large_list(items)
    return change(kind)


def _plain_type(for_float32: pa.DataType, kind: pa.DataType) -> pa.DataType:
    """Another type for float32, and microseconds for nanoseconds, which Python's times lack."""
    if getattr(kind, "unit", None) != "ns":
        return for_float32 if pa.types.is_float32(kind) else kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")


def from_python(values: Sequence[Any]) -> pa.Array:
    """An array of the values. If they have no common type, it holds them as text."""
    if all(type(value) is str for value in values):
        return to_arrow(Strings.encode(values, "backslashreplace"))
    try:
        if all(type(value) is int for value in values):
            return from_numbers(np.array(values, np.int64))
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        texts = [v if v is None or isinstance(v, str) else to_json(v) for v in values]
        return pa.array([text and text.encode(errors="backslashreplace") for text in texts], TEXT)


to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
