"""The reader of small tables: benchmarks, word lists, counts, edges, dictionaries and labels."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from io import BufferedReader
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple, Self, TypeVar

from firth.errors import FirthWarning, InputError
from firth.io.archives import open_single
from firth.io.dialects import (
    HEADER_LINES,
    TITLE_ROWS,
    Aliases,
    column,
    column_name,
    declared_separator,
    find_header,
    find_separator,
    join_quoted_lines,
    split_fields,
)
from firth.io.files import Location
from firth.io.json_tables import JSON_START, json_rows
from firth.io.lines import NumberedLines, stream_lines
from firth.io.numerals import ERROR_CELL, count, is_missing
from firth.io.workbooks import is_workbook, workbook_csv

SAMPLE_LINES = 200
SECTION_MARK = ": "
"""What starts a line that names a section of a benchmark, and so tells nothing of the layout."""

SET_HEADER = "set header=True or header=False (--header or --no-header)"

_HASHTAG = re.compile(r"(?!#+\s)[^\t;,| ]+[\t;,| ]\"?#\w")
_LOOSE_NUMBER = re.compile(r"(?<!\w)\d")  # As in `about 1200`, but not in `node1`.
_CODE_FENCE = re.compile(r"```\w*\s*")
_INDEX_NAME = re.compile(r"(?:Unnamed: 0(?:\.\d+)?)?")

Item = TypeVar("Item")


class TableRow(NamedTuple):
    line: int
    text: str
    fields: list[str]
    section: str = ""

    def field(self, index: int | None) -> str:
        """The field, or "" if there is none."""
        return self.fields[index] if index is not None and index < len(self.fields) else ""

    def has_number(self) -> bool:
        return any(count(field) is not None for field in self.fields)

    @property
    def width(self) -> int:
        """How many fields are not empty."""
        return sum(map(bool, self.fields))


@dataclass(frozen=True)
class TableFile:
    """A table whose first rows are in memory. Iterating gives all its rows, once."""

    name: str
    separator: str | None
    """What is between fields. None stands for spaces."""
    rows: list[TableRow]
    unread: Iterable[TableRow] = ()
    header: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[TableRow]:
        rows = chain(self.rows, self.unread)
        # Files that were joined end to end repeat their header.
        return (row for row in rows if row.fields != self.header) if self.header[1:] else rows

    @property
    def names(self) -> list[str]:
        """The header's fields as aliases are spelled."""
        return list(map(column_name, self.header))

    def columns(self, *columns: Aliases) -> list[int] | None:
        """The index of each column, if the header names them all."""
        found = [index for c in columns if (index := column(self.names, c)) is not None]
        return found if len(found) == len(columns) else None

    def below(self, index: int) -> Self:
        """The table whose header is this row."""
        return replace(self, header=self.rows[index].fields, rows=self.rows[index + 1 :])

    def with_header(self, *columns: Aliases) -> Self | None:
        """The table under the header that names all these columns, if there is one."""
        if self.header:
            return self if self.columns(*columns) else None
        top = self.rows[:HEADER_LINES]
        # A title may hold a number, but a full row that does is data.
        width = max((len(row.fields) for row in top[-1:]), default=0)
        above_data = takewhile(
            lambda row: not row.section and not (row.has_number() and len(row.fields) >= width), top
        )
        readings = {self.separator: [row.fields for row in above_data]}
        found = find_header(readings, columns, column_name)
        return self.below(found[0]) if found and not top[found[0]].has_number() else None

    def with_header_above_numbers(self, index: int) -> Self | None:
        """The table under a row of unknown names, if this column has numbers below it.

        `Count 2020` is such a name and `about 1200` is not, so either is an error.
        """
        if self.header:
            return self

        def is_value(row: TableRow) -> bool:
            return row.has_number() or is_missing(row.field(index))

        top = takewhile(lambda row: not is_value(row), self.rows[:TITLE_ROWS])
        named = [at for at, row in enumerate(top) if row.width > 1 and row.field(index)]
        if not named:
            return None
        table, names = self.below(named[-1]), self.rows[named[-1]]
        cells = [cell for row in table.rows if (cell := row.field(index)) and not is_missing(cell)]
        if 2 * len(cells) <= len(table.rows) or None in map(count, cells):
            return None
        if _LOOSE_NUMBER.search(name := names.field(index)) or not any(map(str.isalpha, name)):
            raise self.doubt(names, "a row with a bad number")
        return table

    def below_title(self) -> Self:
        """The rows after an empty line near the top. In one column, nothing else shows a title."""
        top = enumerate(pairwise(self.rows[:TITLE_ROWS]), 1)
        first = next((index for index, (above, row) in top if row.line > above.line + 1), 0)
        return replace(self, rows=self.rows[first:])

    def with_stated_header(self) -> Self:
        """The table under its first row that is no title, for a user who says it has a header."""
        if self.header or not self.rows:
            return self
        body = self.below_title()
        is_title = self.rows[0].width < body.rows[0].width and not body.rows[0].has_number()
        return (body if is_title else self).below(0)

    def error(self, row: TableRow, message: str) -> InputError:
        return InputError(f"{self.name}, line {row.line}: {message}")

    def doubt(self, row: TableRow, item: str) -> InputError:
        """The error for a first row that may be a header, or else an item of the table."""
        return self.error(
            row,
            f"{row.text[:60]!r} may be a header or {item}; {SET_HEADER}, "
            "or else delete the line or move it down",
        )

    def mostly(self, parse: Callable[[TableRow], object]) -> bool:
        """Whether most of the first rows parse to something other than None."""
        sample = self.rows[:SAMPLE_LINES]
        return 2 * sum(parse(row) is not None for row in sample) > len(sample)

    def items(self, parse: Callable[[TableRow], Item | None], expected: str) -> list[Item]:
        """The rows that parse. As in gensim the others are skipped, but here with a warning."""
        parsed = [(row.line, parse(row)) for row in self]
        if bad := [line for line, item in parsed if item is None]:
            more = f", like {len(bad) - 1:,} more" if len(bad) > 1 else ""
            message = f"{self.name}, line {bad[0]}: skipped{more}, as it is not {expected}"
            warnings.warn(message, FirthWarning, stacklevel=2)
        return [item for _, item in parsed if item is not None]


def read_table(
    location: Location,
    columns: Sequence[Aliases] = (),
    *,
    comments: tuple[str, ...] = ("#",),
    ragged: bool = False,
    sparse: bool = False,
    header: bool | None = None,
    encoding: str | None = None,
) -> TableFile:
    """Open delimited text, a workbook or JSON, under the header that names `columns` if it has one.

    Lines that start with one of `comments` are left out. `ragged` rows are lists, of any length.
    Most rows of a `sparse` table may end after their first field.
    With `header=False`, the first row is data whatever it looks like.
    """
    opened = ExitStack()
    stream, name = opened.enter_context(open_single(location))

    def lines() -> NumberedLines:
        with opened:
            yield from table_lines(stream, name, encoding)

    table = parse_table(name, lines(), comments, ragged, sparse)
    if header is not False:
        table = without_index(table)
        table = (table.with_header(*columns) if columns else None) or table
    return table


def table_lines(stream: BufferedReader, name: str, encoding: str | None = None) -> NumberedLines:
    """The lines of text or of a workbook, whose separator is declared in a line numbered 0."""
    if is_workbook(name, stream.peek()):
        return chain([(0, "sep=,")], stream_lines(workbook_csv(stream, name), name))
    return stream_lines(stream, name, encoding)


def parse_table(
    name: str,
    lines: NumberedLines,
    comments: tuple[str, ...] = (),
    ragged: bool = False,
    sparse: bool = False,
) -> TableFile:
    """The table in some lines of delimited text or of JSON."""
    top = list(islice(lines, HEADER_LINES))
    lines = chain(top, lines)
    start = "\n".join(line for _, line in top)
    if JSON_START.match(start) or (name.lower().endswith(".json") and start.strip()):
        header, values = json_rows(name, "\n".join(line for _, line in lines), ragged)
        rows = [TableRow(i, "\t".join(row), row) for i, row in enumerate(values, 1) if any(row)]
        return TableFile(name, "\t", rows, header=header)
    separator, unread = split_rows(lines, comments, ragged or sparse)
    return TableFile(name, separator, list(islice(unread, SAMPLE_LINES)), unread)


def split_rows(
    lines: NumberedLines, comments: tuple[str, ...], ragged: bool = False
) -> tuple[str | None, Iterator[TableRow]]:
    """The separator, and a row for each line that has fields."""
    top = list(islice(lines, SAMPLE_LINES))
    if any(_HASHTAG.match(line) for _, line in top):  # Then a first field may be one too.
        comments = tuple(mark + " " * (mark == "#") for mark in comments)
    kept = (
        (i, line)
        for i, line in join_quoted_lines(chain(top, lines))
        if line and not line.isspace() and not _CODE_FENCE.fullmatch(line)
        if not line.startswith(comments) or ERROR_CELL.match(line)
    )
    sample = list(islice(kept, SAMPLE_LINES))
    if sample and (separator := declared_separator(sample[0][1])):
        del sample[0]
    else:
        texts = [line for _, line in sample if not line.startswith(SECTION_MARK)]
        separator = find_separator(texts, ragged)
    return separator, (
        TableRow(i, line, fields)
        for i, line in chain(sample, kept)
        if (fields := split_fields(line, separator))
    )


def without_index(table: TableFile) -> TableFile:
    """Drop the unnamed column of row numbers that pandas and R write, and take its header."""
    if table.header or len(table.rows) < 2:
        return table
    top, *body = table.rows
    # pandas adds one more each time that a table is read and saved.
    if not (width := len([*takewhile(_INDEX_NAME.fullmatch, top.fields[:-1])])):
        return table
    while width > 1 and not top.fields[width - 1]:
        width -= 1
    indexes = {index for row in body for index in row.fields[:width]}
    if not all(map(str.isdecimal, indexes)) or any(len(r.fields) > len(top.fields) for r in body):
        return table

    def trimmed(rows: Iterable[TableRow]) -> Iterator[TableRow]:
        for line, text, fields, _ in rows:
            if fields[width:]:
                yield TableRow(line, text.split(table.separator or " ", width)[-1], fields[width:])

    return replace(
        table, header=top.fields[width:], rows=list(trimmed(body)), unread=trimmed(table.unread)
    )
