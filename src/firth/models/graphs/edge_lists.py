"""Edge lists, as SNAP, NetworkX, Gephi and spreadsheets write them."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, NamedTuple

from firth.errors import InputError
from firth.io.files import Location
from firth.io.rows import Line, column, column_name, number, read_rows
from firth.io.streams import display_name

MAX_WEIGHT = 1e100

_NUMBERED = ("id", "node", "user", "item", "word", "vertex", "protein", "gene")
_SOURCE_NAMES = {"source", "from", "src", "head", "fromnodeid", *(f"{n}1" for n in _NUMBERED)}
_TARGET_NAMES = {"target", "to", "dst", "dest", "tail", "tonodeid", *(f"{n}2" for n in _NUMBERED)}
_WEIGHT_NAMES = {"weight", "weights", "w", "count", "value", "strength", "score"}
_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]: *([^,}]*)""")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2},\d{3}")
_HEAD_LINES = 20


class _Layout(NamedTuple):
    source: int = 0
    target: int = 1
    weight: int | None = None


def read_edges(location: Location, weighted: bool) -> Iterator[tuple[Any, ...]]:
    name, rows = display_name(location), read_rows(location, comments="#%")
    head = list(islice(rows, _HEAD_LINES))
    if ".mtx" in PurePath(name.lower()).suffixes:
        del head[:1]  # Matrix Market's first row is the size of the matrix.
    skipped, layout = _layout(head)
    for line, text, fields in chain(head[skipped:], rows):
        if len(fields) <= max(layout[:2]) or not fields[layout.source] or not fields[layout.target]:
            raise InputError(f"{name}, line {line}: an edge needs two nodes, not {text[:60]!r}")
        source, target = fields[layout.source], fields[layout.target]
        if not weighted or layout.weight is None or (len(fields) == 2 and not skipped):
            yield source, target
            continue
        field = fields[layout.weight] if layout.weight < len(fields) else ""
        if field.startswith("{"):
            field = match[1] if (match := _NETWORKX_WEIGHT.search(text)) else "1"
        elif "," in field and _AMBIGUOUS.fullmatch(field):
            raise InputError(
                f"{name}, line {line}: is {field} thousands, or a decimal? Use a point"
            )
        weight = number(field)
        if weight is None or not 0 <= weight <= MAX_WEIGHT:
            raise InputError(
                f"{name}, line {line}: the edge from {source!r} to {target!r} has the weight "
                f"{field!r}, which is not a finite number of at least 0; fix it, or ignore weights"
            )
        yield source, target, weight


def _layout(head: list[Line]) -> tuple[int, _Layout]:
    """How many lines are titles and a header, and the columns."""
    for position, line in enumerate(head[:5]):
        names = list(map(column_name, line.fields))
        source, target = column(names, _SOURCE_NAMES), column(names, _TARGET_NAMES)
        if source is not None and target is not None:
            return position + 1, _Layout(source, target, column(names, _WEIGHT_NAMES))
        below = head[position + 1 :]
        if any(number(field) is not None for field in line.fields) or not below:
            break
        # Other names show as a header only by their weight, or above nodes that are all numbers.
        has_weight = column(names, _WEIGHT_NAMES) == 2
        if has_weight or all(number(row.fields[0]) is not None for row in below):
            return position + 1, _Layout(weight=column(names, _WEIGHT_NAMES))
    return 0, _Layout(weight=2)
