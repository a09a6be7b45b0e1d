"""The layout of CSV and TSV files, as people and spreadsheets save them."""

import codecs
from collections.abc import Iterator, Sequence
from functools import partial
from io import BufferedReader
from typing import Any

from firth.core.strings import padded
from firth.corpus.chunks import CR, LF, Chunk, Parse, Parsed, chunks
from firth.corpus.fields import FieldRequest, fold, no_such_field
from firth.errors import InputError
from firth.io.dialects import (
    HEADER_LINES,
    SEPARATORS,
    TITLE_ROWS,
    csv,
    csv_fields,
    declared_separator,
    find_header,
)

_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 20, 2000


def table_tasks(
    stream: BufferedReader, format: str, columns: Sequence[str], request: FieldRequest
) -> Iterator[Parse]:
    """Find a table's layout, and cut it up. `columns` names those of a table without a header."""
    from firth.corpus.csv_rows import CsvLayout

    file, head = request.file or "", stream.read(_SAMPLE_BYTES).removeprefix(codecs.BOM_UTF8)
    newline = bytes([LF if LF in head else CR])
    lines = [line + newline for line in head.split(newline, _SAMPLE_LINES)]
    if len(lines) > _SAMPLE_LINES or (lines[1:] and stream.peek()):
        lines.pop()
    sample = [line.decode(errors="replace") for line in lines]
    separators = (",;" if format == "csv" else "\t,;") + SEPARATORS
    if declared := declared_separator(sample[0]):
        separators, sample[0] = declared, "\n"
    if not head.strip() and not stream.peek():
        return
    if columns:
        first = next((line for line in sample if line.strip()), "")
        separator = min(separators, key=lambda s: abs(len(csv_fields(first, s)) - len(columns)))
        skipped, names, spaced = int(bool(declared)), list(columns), False
    else:
        skipped, separator, names = _header(sample, file, separators, request.text_fields)
        spaced = f"{separator} " in sample[skipped - 1]
    if not separator.isascii():
        raise InputError(f"{file}: save it with a comma or a tab in place of {separator!r}")
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced, "strict": True}
    is_unquoted = format == "unquoted-tsv" or (
        format == "tsv"
        and separator == "\t"
        and _is_unquoted(sample[max(0, skipped - 1) :], file, dialect)
    )
    named = max(index for index, name in enumerate(names, 1) if name or index == 1)
    header = _column_names(names, file, request.text_fields)
    layout = CsvLayout(header, names[:named], separator, not is_unquoted, spaced)
    top = b"".join(lines[:skipped])
    yield partial(_skip, Chunk(padded(top), len(top), ord(newline)), request.errors)
    for chunk in chunks(stream, layout.boundary, head=head[len(top) :]):
        yield partial(layout.parse, chunk, request)


def _skip(chunk: Chunk, errors: str) -> Parsed:
    return Parsed((), len(chunk.validated(errors).lines()))


def has_header(head: str, name: str) -> bool:
    """Whether a file that starts so could be a table with this column."""
    readings = _readings(head.splitlines(), SEPARATORS).values()
    return any(fold(name) in map(fold, row) for rows in readings for row in rows)


def _readings(lines: Sequence[str], separators: str) -> dict[str, list[list[str]]]:
    """The first lines' fields, by each separator."""
    top = lines[:HEADER_LINES]
    return {s: [list(map(str.strip, csv_fields(line, s))) for line in top] for s in separators}


def _header(
    sample: Sequence[str], file: str, separators: str, names: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The line number, separator and column names of the header that names the text's field."""
    wanted, readings = names[0], _readings(sample, separators)
    if not (found := find_header(readings, [{fold(wanted)}], fold)):
        top = (row for rows in readings.values() for row in rows[:TITLE_ROWS])
        widest = max(top, key=lambda row: sum(map(bool, row)))
        raise InputError(
            f"{file}: {no_such_field(wanted, widest)} (set columns if there is no header)"
        )
    index, separator = found
    return index + 1, separator, readings[separator][index]


def _column_names(header: list[str], file: str, names: Sequence[str]) -> list[str]:
    """Give unnamed and repeated columns their numbers for names, so that none is lost."""
    for name in names:
        if list(map(fold, header)).count(fold(name)) > 1 and header.count(name) != 1:
            raise InputError(f"{file}: more than one column is named {name!r}; rename one")
    return [
        name if name and name not in header[:index] else f"column {index + 1}"
        for index, name in enumerate(header)
    ]


def _is_unquoted(lines: Sequence[str], file: str, dialect: dict[str, Any]) -> bool:
    """Whether TSV was written with no quoting, which it shows by breaking the rules for quotes."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    each_line_is_a_row = len(tabs) == 1 and tabs != {0}
    try:
        rows = list(csv.reader(lines, **dialect))
    except csv.Error as error:
        # A sample of properly quoted rows may end inside a cell.
        return each_line_is_a_row or "end of data" not in str(error)
    if each_line_is_a_row and len(rows) < len(lines):
        raise InputError(
            f"{file}: its quotes may be text or may join lines; "
            "set format to 'unquoted-tsv' for the first or to 'csv' for the second"
        )
    return False
