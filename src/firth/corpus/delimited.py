"""CSV and TSV files as people and spreadsheets save them."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from firth.corpus.fields import fold
from firth.corpus.records import DEFAULT_FIELD, Record, no_such_field
from firth.errors import InputError

_SEPARATORS = ",;\t|"
_HEADER_LINES = 50
_SAMPLE_LINES = 2000


def table_records(
    lines: Iterator[str], file: str, format: str, names: Sequence[str], columns: Sequence[str]
) -> Iterator[Record]:
    """Yield the rows that are not empty. `columns` names those of a table without a header."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    sample = list(islice(lines, _SAMPLE_LINES))
    if not any(line.strip() for line in sample):
        return
    separators = _SEPARATORS if format == "csv" else "\t" + _SEPARATORS
    if columns:
        first = next(line for line in sample if line.strip())
        separator = min(separators, key=lambda s: abs(len(_cells(first, s)) - len(columns)))
        skipped, header, spaced = 0, list(columns), False
    else:
        skipped, separator = _find_header(sample, file, separators, names)
        header = _column_names(_cells(sample[skipped - 1], separator), file, names)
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
    lines = head.splitlines()[:_HEADER_LINES]
    return any(fold(name) in map(fold, _cells(line, s)) for line in lines for s in _SEPARATORS)


def _find_header(
    sample: Sequence[str], file: str, separators: str, names: Sequence[str]
) -> tuple[int, str]:
    """The header's line number and separator. It is the first line to name the text's field."""
    wanted = names[0] if names else DEFAULT_FIELD
    top = {s: [_cells(line, s) for line in sample[:_HEADER_LINES]] for s in separators}
    found = []
    for separator, rows in top.items():
        widths = list(map(_filled, rows))
        for index, cells in enumerate(rows):
            # Under rows that are as wide, the name is a value in a table that lacks the column.
            is_data = index > 0 and widths[0] >= widths[index] <= widths[index - 1]
            if fold(wanted) in map(fold, cells) and not is_data:
                # A title may be the very name of the field, so a header must fit the next row.
                below = next((row for row in rows[index + 1 :] if any(row)), cells)
                is_title = widths[index] == 1 < _filled(below) and fold(wanted) in map(fold, below)
                found.append((index, is_title, -widths[index], separator))
    if not found:
        header = max(chain.from_iterable(rows[:5] for rows in top.values()), key=_filled)
        raise InputError(
            f"{file}: {no_such_field(wanted, header)} (set columns if there is no header)"
        )
    titles = {index for index, is_title, _, _ in found if is_title}
    index, _, _, separator = min(found, key=lambda entry: (entry[0] in titles, entry[:3]))
    return index + 1, separator


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _cells(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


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
    """Much TSV is written with no quoting at all, and shows it by breaking the rules for quotes."""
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
