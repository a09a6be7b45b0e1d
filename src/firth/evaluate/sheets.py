"""Benchmark files as tables that are held whole, so that each kind can try to recognize them."""

from dataclasses import dataclass, field, replace
from io import BufferedReader, BytesIO
from typing import Self

from firth.errors import InputError
from firth.io.archives import open_single
from firth.io.dialects import Aliases
from firth.io.files import Location
from firth.io.tables import SECTION_MARK, TableFile, TableRow, split_rows, table_lines

MAX_BYTES = 1 << 26


class NotABenchmarkError(InputError):
    """A file is no kind of benchmark that firth knows."""


@dataclass(frozen=True)
class Sheet(TableFile):
    """All of a file's rows, without blank lines, `#` comments and section lines."""

    lines: list[str] = field(default_factory=list)
    """Every line, for the kinds whose files are not tables."""

    def raw(self) -> Self:
        """The sheet with a row for each line that is not blank, split at tabs only."""
        numbered = enumerate(self.lines, 1)
        rows = [TableRow(i, line, line.split("\t")) for i, line in numbered if line.strip()]
        return replace(self, rows=rows)

    def under_header(self, *columns: Aliases) -> tuple[list[str], Self] | None:
        """If a header names all these columns: its names, and the rows below it."""
        body = self.with_header(*columns)
        return (body.names, body) if body else None


def read_sheet(location: Location) -> Sheet:
    with open_single(location) as (stream, name):
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise NotABenchmarkError(f"{name} is over 64 MB, which is too large for a benchmark")
    try:
        lines = list(table_lines(BufferedReader(BytesIO(content)), name))
    except InputError as error:
        raise NotABenchmarkError(str(error)) from None
    separator, all_rows = split_rows(iter(lines), comments=("#",))
    rows, section = [], ""
    for row in all_rows:
        if row.text.startswith(SECTION_MARK):
            section = row.text.removeprefix(SECTION_MARK).strip(" \t,;")
        else:
            rows.append(TableRow(row.line, row.text, row.fields, section) if section else row)
    return Sheet(name, separator, rows, lines=[line for number, line in lines if number])


def word_column(position: int) -> set[str]:
    """The names of the column of a row's first, second, third or fourth word."""
    return {f"word{position}", f"w{position}", f"term{position}", f"word{'abcd'[position - 1]}"}
