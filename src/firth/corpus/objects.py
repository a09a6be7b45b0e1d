"""Documents whose records are Python's mappings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from numbers import Number
from typing import Any

import numpy as np

from firth.core.blocks import BLOCK_BYTES
from firth.core.strings import Strings
from firth.corpus.batches import Batch
from firth.corpus.chunks import LineError
from firth.corpus.fields import (
    DEFAULT_FIELD,
    MISSING,
    NO_FIELDS,
    FieldRequest,
    Fields,
    FieldValues,
    dotted_names,
    listing,
    lookup,
    no_such_field,
)
from firth.corpus.records import MappingRecords
from firth.errors import InputError
from firth.io.lines import bad_bytes

Record = tuple[int, Fields]
"""A record's line or row number, and its fields."""

_BATCH_RECORDS = 4096
_SURROGATE = re.compile("[\ud800-\udfff]")


def pack(documents: Iterable[tuple[int, Fields, bytes]], file: str | None) -> Iterator[Batch]:
    """Gather records and their texts into batches."""
    remaining = iter(documents)
    while True:
        lines, records, texts, size = [], [], [], 0
        for line, record, text in remaining:
            lines.append(line)
            records.append(record)
            texts.append(text)
            size += len(text)
            if size >= BLOCK_BYTES or len(texts) == _BATCH_RECORDS:
                break
        if not texts:
            return
        fields = MappingRecords(file, FieldValues(records, np.arange(len(records))))
        if records[0] is NO_FIELDS:
            fields = MappingRecords.none(file, len(records))
        yield Batch.of(Strings.from_bytes(texts), fields, np.array(lines, np.int64))


def with_texts(
    records: Iterable[Record], request: FieldRequest
) -> Iterator[tuple[int, Fields, bytes]]:
    """Add each record's text: the requested fields, a line apart."""
    names, errors = request.text_fields, request.errors
    for number, record in records:
        try:
            text = record.get(names[0]) if len(names) == 1 else None
            if not isinstance(text, str):
                text = "\n".join([_field_text(record, name, request) for name in names])
            yield number, record, utf8(text, errors)
        except InputError as error:
            raise LineError(number, error) from None


def utf8(text: str, errors: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        if errors == "replace":
            return _SURROGATE.sub("\ufffd", text).encode()
        raise InputError(
            f"character {error.start} is a lone surrogate, so the text was cut or wrongly "
            "decoded; set errors to 'replace' to read it anyway"
        ) from None


def is_missing(value: object) -> bool:
    """Whether this is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def text_of(value: Any, name: str, errors: str) -> str:
    """The text that field `name` holds. The items of a list are a line apart."""
    if is_missing(value):
        return ""
    if isinstance(value, bytes):
        try:
            return value.decode(errors=errors)
        except UnicodeDecodeError as error:
            raise InputError(bad_bytes(error, fix="set errors to 'replace'")) from None
    if isinstance(value, str | Number | date):
        return str(value)
    if isinstance(value, list | tuple | np.ndarray):
        items = [item for item in map(_part_text, value) if item is not None]
        if not any(isinstance(item, Number | Mapping) for item in items):
            return "\n".join([text_of(item, name, errors) for item in items])
        value = list(value)
    inner = [found for found in dotted_names({name: value}) if found != name]
    fix = f"; set field to the one with the text: {listing(inner)}" if inner else ""
    raise InputError(f"field {name!r} holds a {type(value).__name__}, not text{fix}")


def _part_text(item: Any) -> Any:
    """A chat's message may be a list of parts, each with a type, of which only some have text."""
    return item.get(DEFAULT_FIELD) if isinstance(item, Mapping) and _is_part(item) else item


def _is_part(item: Fields) -> bool:
    return isinstance(kind := item.get("type"), str) and (
        DEFAULT_FIELD in item or kind in item or "image" in kind
    )


def _field_text(record: Fields, name: str, request: FieldRequest) -> str:
    if (value := lookup(record, name)) is MISSING:
        raise InputError(no_such_field(name, dotted_names(record), request.file is None))
    return text_of(value, name, request.errors)
