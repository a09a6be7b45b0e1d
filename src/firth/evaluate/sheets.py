"""Benchmark files as rows of fields, whatever separates them."""

import csv
import re
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from firth.core.errors import FirthWarning, InputError
from firth.core.files import Location
from firth.core.streams import display_name, open_input

MAX_BYTES = 1 << 26

Item = TypeVar("Item")

_SAMPLE_LINES = 200
_HEADER_WITHIN = 5
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?")


class NotABenchmarkError(InputError):
    """A file is no kind of benchmark that firth knows."""


class Row(NamedTuple):
    line: int
    fields: list[str]
    section: str
    """The name on the last line before it of the form `: name`."""

    def has_number(self) -> bool:
        return any(number(field) is not None for field in self.fields)


@dataclass(frozen=True)
class Sheet:
    """A file's rows, without blank lines, `#` comments and section lines."""

    name: str
    rows: list[Row]

    def under_header(self, *wanted: Collection[str]) -> tuple[list[str], "Sheet"] | None:
        """If an early row has one of each set of column names: its names, and the rows below."""
        for position, row in enumerate(self.rows[:_HEADER_WITHIN]):
            if row.section or row.has_number():
                break
            names = [re.sub(r"[\W_]", "", field.lower()) for field in row.fields]
            if all(set(names) & set(choices) for choices in wanted):
                return names, Sheet(self.name, self.rows[position + 1 :])
        return None

    def mostly(self, parse: Callable[[Row], object]) -> bool:
        sample = self.rows[:_SAMPLE_LINES]
        return 2 * sum(parse(row) is not None for row in sample) > len(sample)

    def items(self, parse: Callable[[Row], Item | None], expected: str) -> list[Item]:
        """The rows that parse. As in gensim the others are skipped, but here with a warning."""
        parsed = [parse(row) for row in self.rows]
        if bad := [row.line for row, item in zip(self.rows, parsed, strict=True) if item is None]:
            more = f", like {len(bad) - 1:,} more" if len(bad) > 1 else ""
            message = f"{self.name}, line {bad[0]}: skipped{more}, as it is not {expected}"
            warnings.warn(message, FirthWarning, stacklevel=2)
        return [item for item in parsed if item is not None]


def read_sheet(location: Location) -> Sheet:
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
    kept = [(i, line) for i, line in enumerate(lines, 1) if line.strip() and line[0] != "#"]
    separator = _separator([line for _, line in kept[:_SAMPLE_LINES]])
    rows, section = [], ""
    for position, line in kept:
        if line.startswith(": "):
            section = line[2:].strip(" \t,;")
        elif fields := _split(line, separator):
            rows.append(Row(position, fields, section))
    return Sheet(name, rows)


def number(field: str) -> float | None:
    """The field's finite value, with a decimal point or comma."""
    return float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else None


def column(names: list[str], choices: Collection[str]) -> int | None:
    return next((position for position, name in enumerate(names) if name in choices), None)


def word_column(position: int) -> set[str]:
    """The names of the column of a row's first, second, third or fourth word."""
    return {f"word{position}", f"w{position}", f"term{position}", f"word{'abcd'[position - 1]}"}


def _separator(lines: list[str]) -> str | None:
    lines = [line for line in lines if not line.startswith(": ")]
    for separator in "\t;,|":
        if 2 * sum(line.count(separator) >= 2 for line in lines) > len(lines):
            return separator
    return None


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return list(filter(None, line.replace("\t", " ").split(" ")))
    is_quoted = '"' in line and line.count('"') % 2 == 0 and len(line) < csv.field_size_limit()
    if is_quoted:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        fields = line.split(separator)
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields
