"""Benchmark files as rows of fields, whatever separates them."""

import re
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from firth.errors import FirthWarning, InputError
from firth.io.files import Location
from firth.io.rows import (
    SAMPLE_LINES,
    column_name,
    find_separator,
    number,
    split_fields,
    whole_rows,
)
from firth.io.streams import display_name, open_input

MAX_BYTES = 1 << 26

Item = TypeVar("Item")

_HEADER_WITHIN = 5


class NotABenchmarkError(InputError):
    """A file is no kind of benchmark that firth knows."""


class Row(NamedTuple):
    line: int
    text: str
    fields: list[str]
    section: str
    """The name on the last line before it of the form `: name`."""

    def field(self, position: int | None) -> str:
        """The field, or "" if there is none."""
        return self.fields[position] if position is not None and position < len(self.fields) else ""

    def has_number(self) -> bool:
        return any(number(field) is not None for field in self.fields)


@dataclass(frozen=True)
class Sheet:
    """A file's rows, without blank lines, `#` comments and section lines."""

    name: str
    rows: list[Row]
    lines: list[str]
    """Every line, for the kinds whose files are not tables."""
    separator: str | None

    def raw(self) -> "Sheet":
        """With a row for each line that is not blank, split at tabs only."""
        numbered = enumerate(self.lines, 1)
        rows = [Row(i, line, line.split("\t"), "") for i, line in numbered if line.strip()]
        return replace(self, rows=rows)

    def below(self, position: int) -> "Sheet":
        return replace(self, rows=self.rows[position + 1 :])

    def under_header(self, *wanted: Collection[str]) -> tuple[list[str], "Sheet"] | None:
        """If an early row has one of each set of column names: its names, and the rows below."""
        for position, row in enumerate(self.rows[:_HEADER_WITHIN]):
            if row.section or row.has_number():
                break
            names = list(map(column_name, row.fields))
            if all(set(names) & set(choices) for choices in wanted):
                return names, self.below(position)
        return None

    def mostly(self, parse: Callable[[Row], object]) -> bool:
        sample = self.rows[:SAMPLE_LINES]
        return 2 * sum(parse(row) is not None for row in sample) > len(sample)

    def items(self, parse: Callable[[Row], Item | None], expected: str) -> list[Item]:
        """The rows that parse. As in gensim the others are skipped, but here with a warning."""
        parsed = [parse(row) for row in self.rows]
        if bad := [row.line for row, item in zip(self.rows, parsed, strict=True) if item is None]:
            more = f", like {len(bad) - 1:,} more" if len(bad) > 1 else ""
            message = f"{self.name}, line {bad[0]}: skipped{more}, as it is not {expected}"
            warnings.warn(message, FirthWarning, stacklevel=2)
        return [item for item in parsed if item is not None]


def read_sheet(location: Location, comment: str = "#") -> Sheet:
    name = display_name(location)
    with open_input(location) as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise NotABenchmarkError(f"{name} is over 64 MB, which is too large for a benchmark")
    try:
        lines = re.split(r"\r\n?|\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        bad_line = content.count(b"\n", 0, error.start) + 1
        raise NotABenchmarkError(f"{name}, line {bad_line}: not UTF-8; save it as UTF-8") from None
    whole = whole_rows(enumerate(lines, 1))
    kept = [(i, line) for i, line in whole if line.strip() and not line.startswith(comment)]
    separator = find_separator([line for _, line in kept[:SAMPLE_LINES] if line[:2] != ": "])
    rows, section = [], ""
    for position, line in kept:
        if line.startswith(": "):
            section = line[2:].strip(" \t,;")
        elif fields := split_fields(line, separator):
            rows.append(Row(position, line, fields, section))
    return Sheet(name, rows, lines, separator)


def word_column(position: int) -> set[str]:
    """The names of the column of a row's first, second, third or fourth word."""
    return {f"word{position}", f"w{position}", f"term{position}", f"word{'abcd'[position - 1]}"}
