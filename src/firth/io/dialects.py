"""How a table is laid out as text: its separator, its quoting and its header."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec, module_from_spec
from itertools import islice
from typing import Any, TypeVar

SEPARATORS = "\t;,|"
HEADER_LINES = 50
"""A header is looked for among this many first lines."""
TITLE_ROWS = 5

Aliases = Collection[str]
"""The names that one column may have."""
Separator = TypeVar("Separator", bound=str | None)

_DECLARATION = re.compile(r'"?sep=(.)"?[\t;,|]*', re.IGNORECASE)
_SPACED_PAIR = re.compile(r"[^\s,;]+\s+[^\s,;]+\s+[-+\d.,]+\s*")
_GROUPED_COUNT = re.compile(r" [1-9]\d{0,2}(?:,\d{3})+(?= *$)")  # As in `the 2,000`.
_FIELD = r'(?: *+"(?>(?:[^"]++|"")*)" *+|[^"\t;,|\n]*+)'
_QUOTED_ROW = re.compile(rf"{_FIELD}(?:[\t;,|]{_FIELD})+")
_MAX_ROW_LINES = 200


def _unlimited_csv() -> Any:
    """A separate instance of Python's CSV parser, whose limit on fields is ours alone to raise."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


csv = _unlimited_csv()


def declared_separator(line: str) -> str | None:
    """The separator that a first line such as Excel's `sep=;` names."""
    declaration = _DECLARATION.fullmatch(line.rstrip("\r\n"))
    return declaration[1] if declaration and declaration[1] != '"' else None


def find_separator(lines: Sequence[str], ragged: bool = False) -> str | None:
    """A character that most lines have twice, or else once. None stands for spaces.

    Many `ragged` rows may have one field, so there any separator in sight counts.
    """
    lines = [_GROUPED_COUNT.sub(" 0", line) for line in lines]
    # In `cat dog 7,5` the one comma, or the one tab, does not make two columns.
    others = [line for line in lines if not _SPACED_PAIR.fullmatch(line)]
    for separator in "\t;":  # Fields of text hold commas far more often than these.
        if lines and all(separator in line for line in others) and 2 * len(others) > len(lines):
            return separator
    for times, sample in ((2, lines), (1, others)):
        for separator in SEPARATORS:
            if 2 * sum(line.count(separator) >= times for line in sample) > len(lines):
                return separator
    in_sight = (s for s in SEPARATORS if any(s in line for line in lines))
    return next(in_sight, None) if ragged else None


def find_header(
    readings: Mapping[Separator, Sequence[Sequence[str]]],
    columns: Sequence[Aliases],
    key: Callable[[str], str],
) -> tuple[int, Separator] | None:
    """The index and separator of the first row that names all `columns`, as `key` spells names.

    `readings` has a table's first rows as each possible separator splits them.
    """

    def names_columns(row: Sequence[str]) -> bool:
        return all(any(key(field) in aliases for field in row) for aliases in columns)

    found, titles = [], set()
    for separator, rows in readings.items():
        widths = [sum(map(bool, row)) for row in rows]
        for index, row in enumerate(rows):
            # Under rows that are as wide, a name is a value, unless several meet near the top.
            is_in_body = index > 0 and widths[0] >= widths[index] <= widths[index - 1]
            if (is_in_body and (len(columns) < 2 or index >= TITLE_ROWS)) or not names_columns(row):
                continue
            found.append((index, -widths[index], separator))
            # A title may be the very name of a column, with the wider header below it.
            below = next(filter(any, rows[index + 1 :]), row)
            if widths[index] == 1 < sum(map(bool, below)) and names_columns(below):
                titles.add(index)
    best = min(found, key=lambda entry: (entry[0] in titles, entry[:2]), default=None)
    return None if best is None else (best[0], best[2])


def column_name(field: str) -> str:
    """A header's field as aliases are spelled: `Word 1` is `word1`."""
    return re.sub(r"[\W_]", "", field.lower())


def column(names: Iterable[str], aliases: Aliases) -> int | None:
    """The index of the first of a header's names that is among the aliases."""
    return next((index for index, name in enumerate(names) if name in aliases), None)


def csv_fields(line: str, separator: str) -> list[str]:
    """A line's fields by CSV's rules for quotes."""
    rows = csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True)
    return next(rows, [])


def split_fields(line: str, separator: str | None) -> list[str]:
    """A line's stripped fields, up to the last that is not empty. An unpaired quote is text."""
    if separator is None:
        return list(filter(None, line.replace("\t", " ").split(" ")))
    is_quoted = '"' in line and line.count('"') % 2 == 0
    fields = list(
        map(str.strip, csv_fields(line, separator) if is_quoted else line.split(separator))
    )
    while fields and not fields[-1]:
        fields.pop()
    return fields


def join_quoted_lines(numbered: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Numbered lines, with those that a quoted field spans joined by spaces."""
    ahead: deque[tuple[int, str]] = deque()
    while row := ahead.popleft() if ahead else next(numbered, None):
        position, line = row
        if '"' in line and line.count('"') % 2:
            ahead.extend(islice(numbered, _MAX_ROW_LINES - len(ahead)))
            more = next((n for n, (_, text) in enumerate(ahead, 1) if text.count('"') % 2), 0)
            if _is_one_row([line, *(text for _, text in islice(ahead, more))]):
                line = " ".join([line, *(ahead.popleft()[1] for _ in range(more))])
        yield position, line


def _is_one_row(lines: list[str]) -> bool:
    """Whether quotes join these lines. Much TSV has no quoting, and then they are equally wide."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    return (len(tabs) > 1 or tabs == {0}) and bool(_QUOTED_ROW.fullmatch("\n".join(lines)))
