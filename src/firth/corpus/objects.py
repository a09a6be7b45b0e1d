"""Documents that are records with named fields: JSON, Parquet and Python's mappings."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from io import BufferedReader
from itertools import chain
from typing import IO, Any

import numpy as np

from firth.core.blocks import BLOCK_BYTES
from firth.core.strings import Strings
from firth.corpus.batches import Batch
from firth.corpus.fields import (
    DEFAULT_FIELD,
    MISSING,
    NO_FIELDS,
    Fields,
    FieldValues,
    fold,
    lookup,
    no_such_field,
)
from firth.corpus.records import MappingRecords
from firth.errors import InputError, import_extra
from firth.io.streams import reading_errors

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
    records: Iterable[Record], names: Sequence[str], origin: str, errors: str
) -> Iterator[tuple[int, Fields, bytes]]:
    """Add each record's text: the named fields, a line apart. `origin` goes before its number."""
    names = names or [DEFAULT_FIELD]
    for number, record in records:
        try:
            text = record.get(names[0]) if len(names) == 1 else None
            if not isinstance(text, str):
                text = "\n".join([_text_of(record, name) for name in names])
            yield number, record, utf8(text, errors)
        except InputError as error:
            raise InputError(f"{origin} {number}: {error}") from None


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


def _text_of(record: Fields, name: str) -> str:
    value = lookup(record, name)
    if value is MISSING:
        raise InputError(no_such_field(name, record))
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return ""
    if not isinstance(value, str | int | float):
        raise InputError(f"field {name!r} holds a {type(value).__name__}, not text")
    return str(value)


def json_records(lines: Iterator[tuple[int, str]], file: str) -> Iterator[Record]:
    """An object a line, or one array of objects, which has to fit in memory."""
    decode = json.JSONDecoder(strict=False).decode
    for number, line in lines:
        if line.isspace():
            continue
        try:
            try:
                value = decode(line)
            except json.JSONDecodeError:
                if not (line.lstrip().startswith("[") or line.strip() == "{"):
                    raise
                value = decode("".join(chain([line], (more for _, more in lines))))
        except json.JSONDecodeError as error:
            origin = f"{file}, line {number + error.doc.rstrip().count(chr(10), 0, error.pos)}"
            raise InputError(f"{origin}: this is not valid JSON ({error.msg})") from None
        except (RecursionError, ValueError):
            raise InputError(f"{file}, line {number}: a JSON value is too deep or long") from None
        for record in value if isinstance(value, list) else (value,):
            if not isinstance(record, dict):
                raise InputError(f"{file}, line {number}: a document must be a JSON object")
            yield number, record


def parquet_records(
    stream: BufferedReader, file: str, names: Sequence[str], all_fields: bool
) -> Iterator[Record]:
    """A Parquet file's rows. Without `all_fields`, only the columns with the text are read."""
    parquet = import_extra("pyarrow.parquet", "parquet")
    with ExitStack() as stack, reading_errors(file):
        source: IO[bytes] = stream
        if not stream.seekable():  # The index of a Parquet file is at its end.
            source = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, source)
        table = parquet.ParquetFile(source, buffer_size=BLOCK_BYTES, pre_buffer=False)
        wanted = set(map(fold, names or [DEFAULT_FIELD]))
        columns = [name for name in table.schema_arrow.names if fold(name) in wanted]
        everything = all_fields or len(columns) < len(wanted)
        batches: Iterable[Any] = table.iter_batches(1024, columns=None if everything else columns)
        yield from enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1)
