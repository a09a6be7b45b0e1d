"""CSV and TSV files as people and spreadsheets save them."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from firth.corpus.fields import DEFAULT_FIELD, fold, no_such_field
from firth.corpus.objects import Record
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

_SAMPLE_LINES = 2000


def table_records(
    lines: Iterator[str], file: str, format: str, names: Sequence[str], columns: Sequence[str]
) -> Iterator[Record]:
    """Yield the rows that are not empty. `columns` names those of a table without a header."""
    sample = list(islice(lines, _SAMPLE_LINES))
    separators = (",;" if format == "csv" else "\t,;") + SEPARATORS
    if sample and (declared := declared_separator(sample[0])):
        separators, sample[0] = declared, "\n"
    if not any(line.strip() for line in sample):
        return
    if columns:
        first = next(line for line in sample if line.strip())
        separator = min(separators, key=lambda s: abs(len(csv_fields(first, s)) - len(columns)))
        skipped, header, spaced = 0, list(columns), False
    else:
        skipped, separator, header = _header(sample, file, separators, names)
        spaced = f"{separator} " in sample[skipped - 1]
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced, "strict": True}
    if format == "unquoted-tsv" or (
        format == "tsv"
        and separator == "\t"
        and _is_unquoted(sample[max(0, skipped - 1) :], file, dialect)
    ):
        dialect["quoting"] = csv.QUOTE_NONE

    width, line = len(header), skipped + 1
    rows = csv.reader(chain(sample[skipped:], lines), **dialect)
    try:
        for row in rows:
            if len(row) != width:
                if any(map(str.strip, row[width:])):
                    raise csv.Error(f"it has {len(row)} cells but there are {width} columns")
                row = row[:width] + [""] * (width - len(row))
            # Files that were joined end to end repeat their header.
            if any(map(str.strip, row)) and (row != header or width == 1):
                yield line, dict(zip(header, row, strict=True))
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        fix = f"put a cell with {separator!r} or a quote in quotes, and double the quotes inside"
        if separator == "\t":
            fix += ", or set format to 'unquoted-tsv'"
        raise InputError(f"{file}, line {line}: the row is malformed ({error}); {fix}") from None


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
    wanted, readings = names[0] if names else DEFAULT_FIELD, _readings(sample, separators)
    if not (found := find_header(readings, [{fold(wanted)}], fold)):
        top = (row for rows in readings.values() for row in rows[:TITLE_ROWS])
        widest = max(top, key=lambda row: sum(map(bool, row)))
        raise InputError(
            f"{file}: {no_such_field(wanted, widest)} (set columns if there is no header)"
        )
    index, separator = found
    return index + 1, separator, _column_names(readings[separator][index], file, names)


def _column_names(header: list[str], file: str, names: Sequence[str]) -> list[str]:
    """Give unnamed and repeated columns their numbers for names, so that none is lost."""
    for name in names or [DEFAULT_FIELD]:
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
