"""Lists of words and numbers, such as benchmarks, dictionaries and edges, as rows of fields."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from firth.io.files import Location
from firth.io.lines import text_lines

SAMPLE_LINES = 200

_SPACED_PAIR = re.compile(r"[^\s,;]+\s+[^\s,;]+\s+[-+\d.,]+\s*")
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_FIELD = r'(?: *+"(?:[^"]|"")*+" *+|[^"\t;,|\n]*+)'
_QUOTED_ROW = re.compile(rf"{_FIELD}(?:[\t;,|]{_FIELD})+")
_MOST_ROW_LINES = 200


class Line(NamedTuple):
    number: int
    text: str
    fields: list[str]


def read_rows(location: Location, comments: str = "#", even: bool = True) -> Iterator[Line]:
    """The lines that have fields, whatever separates them.

    Unless the rows are `even`, many may have one field, so any separator in sight counts.
    """
    rows = whole_rows((i, line.rstrip("\n")) for i, line in text_lines(location, strip=False))
    kept = ((i, line) for i, line in rows if line and line[0] not in comments)
    sample = list(islice(kept, SAMPLE_LINES))
    separator = find_separator([line for _, line in sample if line.strip()], even)
    for position, line in chain(sample, kept):
        if fields := split_fields(line, separator):
            yield Line(position, line, fields)


def whole_rows(numbered: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Numbered lines, with those that a quoted field spans joined by spaces."""
    ahead: deque[tuple[int, str]] = deque()
    while row := ahead.popleft() if ahead else next(numbered, None):
        position, line = row
        if '"' in line and line.count('"') % 2:
            ahead.extend(islice(numbered, _MOST_ROW_LINES - len(ahead)))
            more = next((n for n, (_, text) in enumerate(ahead, 1) if text.count('"') % 2), 0)
            if _is_one_row([line, *(text for _, text in islice(ahead, more))]):
                line = " ".join([line, *(ahead.popleft()[1] for _ in range(more))])
        yield position, line


def _is_one_row(lines: list[str]) -> bool:
    """Much TSV has no quoting, so there a quote is text if the lines are equally wide."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    return (len(tabs) > 1 or tabs == {0}) and bool(_QUOTED_ROW.fullmatch("\n".join(lines)))


def find_separator(lines: Sequence[str], even: bool = True) -> str | None:
    """A character that most lines have twice, or else once. None stands for spaces."""
    # In `cat dog 7,5` the one comma, or the one tab, does not make two columns.
    others = [line for line in lines if not _SPACED_PAIR.fullmatch(line)]
    for separator in "\t;":  # Cells of text hold commas far more often than these.
        if lines and all(separator in line for line in others) and 2 * len(others) > len(lines):
            return separator
    for times, sample in ((2, lines), (1, others)):
        for separator in "\t;,|":
            if 2 * sum(line.count(separator) >= times for line in sample) > len(lines):
                return separator
    return None if even else next((s for s in "\t;,|" if any(s in line for line in lines)), None)


def split_fields(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return list(filter(None, line.replace("\t", " ").split(" ")))
    is_quoted = '"' in line and line.count('"') % 2 == 0 and len(line) < csv.field_size_limit()
    if is_quoted:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        fields = line.split(separator)
    fields = list(map(str.strip, fields))
    while fields and not fields[-1]:
        fields.pop()
    return fields


def number(field: str) -> float | None:
    """The field's finite value, with a decimal point or comma."""
    return float(field.replace(",", ".")) if _NUMBER.fullmatch(field) else None


def column_name(field: str) -> str:
    return re.sub(r"[\W_]", "", field.lower())


def column(names: Iterable[str], choices: Collection[str]) -> int | None:
    return next((position for position, name in enumerate(names) if name in choices), None)
