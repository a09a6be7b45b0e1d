"""CSV and TSV files as people and spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from firth.core.errors import InputError
from firth.text.fields import fold
from firth.text.records import DEFAULT_FIELD, Record, no_such_field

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
    if format == "unquoted-tsv" or (separator == "\t" and _misquoted(sample[skipped:], dialect)):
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


def _find_header(
    sample: Sequence[str], file: str, separators: str, names: Sequence[str]
) -> tuple[int, str]:
    """The header's line number and separator. It is the first line to name the text's field."""
    top = [
        (number, separator, _cells(line, separator))
        for number, line in enumerate(sample[:_HEADER_LINES], 1)
        if line.strip()
        for separator in separators
    ]
    wanted = names[0] if names else DEFAULT_FIELD
    found = [entry for entry in top if fold(wanted) in map(fold, entry[2])]
    if not found:
        widest = max((cells for _, _, cells in top), key=len, default=[])
        tabular = (cells for _, _, cells in top if sum(map(bool, cells)) > 1)
        raise InputError(
            f"{file}: {no_such_field(wanted, next(tabular, widest))} "
            "(if there is no header, name the columns with columns)"
        )
    number, separator, cells = found[0]
    # A title above the table may be the very name of the field.
    if sum(map(bool, cells)) == 1:
        for later, other, wider in found:
            if sum(map(bool, wider)) > 1 and not any(
                number < between < later and any(row) for between, _, row in top if _ == other
            ):
                return later, other
    return number, separator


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


def _misquoted(lines: Iterable[str], dialect: dict[str, Any]) -> bool:
    """Much TSV is written with no quoting at all, and shows it by breaking the rules for quotes."""
    lines = list(lines)
    try:
        for _ in csv.reader(lines, **dialect):
            pass
    except csv.Error as error:
        # The sample may end inside a quoted cell. Then not every line has every column.
        tabs = {line.count("\t") for line in lines if line.strip()}
        return "end of data" not in str(error) or (len(tabs) == 1 and tabs != {0})
    return False
