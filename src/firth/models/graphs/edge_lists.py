"""Edge lists, as SNAP, NetworkX, Gephi and spreadsheets write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from firth.errors import InputError
from firth.io.dialects import column, column_name
from firth.io.files import Location
from firth.io.numerals import is_missing, number
from firth.io.tables import SET_HEADER, TableFile, TableRow, read_table
from firth.models.graphs.names import fraction_marks

MAX_WEIGHT = 1e100

_NUMBERED = ("id", "node", "user", "item", "word", "vertex", "protein", "gene")
_SOURCE_NAMES = {"source", "from", "src", "head", "fromnodeid", *(f"{n}1" for n in _NUMBERED)}
_TARGET_NAMES = {"target", "to", "dst", "dest", "tail", "tonodeid", *(f"{n}2" for n in _NUMBERED)}
_WEIGHT_NAMES = {"weight", "weights", "w", "count", "value", "strength", "score"}
_PANDAS_NAMES = ["0", "1"]
_NETWORKX_WEIGHT = re.compile(r"""['"]weight['"]: *([^,}]*)""")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")
_UNIT = re.compile(r"[-–—]+|\(.*\)|\[.*\]|id|name|text|str(?:ing)?|int(?:eger)?", re.IGNORECASE)


def read_edges(
    location: Location, weighted: bool, header: bool | None
) -> Iterator[tuple[Any, ...]]:
    """Yield two nodes, and perhaps a weight, for each edge. `header` is found out if it is None."""
    table = read_table(location, comments=("#", "%"), header=header)
    if ".mtx" in PurePath(table.name.lower()).suffixes:
        table = replace(table, rows=table.rows[1:])  # The first row is the size of the matrix.
    elif header is not False:
        table = _with_header(table, bool(header))
    _check_columns(table, weighted)
    first, second = table.columns(_SOURCE_NAMES, _TARGET_NAMES) or (0, 1)
    third = column(table.names, _WEIGHT_NAMES) if table.header else 2
    # What may group thousands: a comma, and a point too if weights have decimal commas.
    weights = (row.field(third) for row in table.rows)
    is_weighted = table.mostly(lambda row: row.field(third) or None)
    marks = ",." if any("," in field and number(field) is not None for field in weights) else ","

    # An unfamiliar header, or a row of units, looks like an edge whose nodes are in no other edge.
    top = table.rows[0] if header is None and not table.header and table.rows[1:] else None
    is_suspect = top and (
        not top.has_number()
        or top.fields[:2] == _PANDAS_NAMES
        or _has_text_above_numbers(table.rows)
    )
    if table.header and _may_be_units(table.rows, first, second):
        top, is_suspect = table.rows[0], True
    unseen = {top.field(first), top.field(second)} if top and is_suspect else None
    for row in table:
        source, target = row.field(first), row.field(second)
        if not source or not target:
            raise table.error(row, f"an edge needs two nodes, not {row.text[:60]!r}")
        if unseen and row is not top and (source in unseen or target in unseen):
            unseen = None
        has_empty_cell = is_weighted and row.text.endswith(table.separator or "\n")
        is_pair = len(row.fields) == 2 and not table.header and not has_empty_cell
        if not weighted or third is None or is_pair:
            yield source, target
        elif (weight := _weight(row, third, table.name, marks)) is not None:
            yield source, target, weight
        else:
            fix = f"; if it is a header, {SET_HEADER}" if row is top and not table.header else ""
            raise table.error(
                row,
                f"the edge from {source!r} to {target!r} has the "
                f"weight {row.field(third)!r}, which is not a finite number of at least 0; "
                f"fix it, or ignore weights{fix}",
            )
    if top and unseen and table.header:
        raise table.error(
            top,
            f"{top.text[:60]!r} may be units or an edge, as its nodes are in no other edge; "
            "delete the line, or move it down if it is an edge",
        )
    if top and unseen:
        raise table.doubt(top, "an edge, as its nodes are in no other edge")


def table_edges(table: Any) -> Iterator[tuple[Any, ...]]:
    """The edges of a table in memory: its named columns, or else all its columns in order."""
    if hasattr(table, "iloc"):
        labels, columns = table.columns, [values.tolist() for _, values in table.items()]
    else:
        import pyarrow as pa

        table = pa.table(table)
        labels, columns = table.column_names, [values.to_pylist() for values in table.columns]
    names = [column_name(str(label)) for label in labels]
    found = [column(names, aliases) for aliases in (_SOURCE_NAMES, _TARGET_NAMES, _WEIGHT_NAMES)]
    if None not in found[:2]:
        if found[2] is None and len(columns) == 3:
            found[2] = next(index for index in range(3) if index not in found)
        columns = [columns[index] for index in found if index is not None]
    return zip(*columns, strict=True)


def _may_be_units(rows: list[TableRow], first: int, second: int) -> bool:
    """Whether the first row has units or types for nodes, or text above a column of numbers."""
    if not rows[1:] or rows[0].has_number():
        return False
    are_units = all(_UNIT.fullmatch(rows[0].field(index)) for index in (first, second))
    return are_units or _has_text_above_numbers(rows)


def _has_text_above_numbers(rows: list[TableRow]) -> bool:
    top, *body = rows
    return any(
        all(number(row.field(index)) is not None for row in body)
        for index, field in enumerate(top.fields)
        if field and number(field) is None and not is_missing(field)
    )


def _with_header(table: TableFile, is_certain: bool) -> TableFile:
    """The table under its header, which shows by its names or by standing above numbered nodes."""
    found = table.with_header(_SOURCE_NAMES, _TARGET_NAMES)
    if not found and (weighed := table.with_header(_WEIGHT_NAMES)):
        found = weighed if column(weighed.names, _WEIGHT_NAMES) not in (0, 1) else None
    if is_certain:
        return found or table.with_stated_header()
    return found or table.with_header_above_numbers(0) or table


def _check_columns(table: TableFile, weighted: bool) -> None:
    """Under a header of unknown names, a column of numbers may be of rows, nodes or weights."""
    if not table.header or table.columns(_SOURCE_NAMES, _TARGET_NAMES):
        return
    fix = "name the columns source, target and weight"
    if "weight" in table.names[:2]:
        raise InputError(f"{table.name}: it does not show which two columns hold nodes; {fix}")
    if _WEIGHT_NAMES.issuperset(table.names[2:3]):
        return
    firsts, thirds = ([row.field(index) for row in table.rows] for index in (0, 2))
    if firsts[1:] and any(firsts == list(map(str, range(n, n + len(firsts)))) for n in (0, 1)):
        doubt = f"{table.header[0]!r} may hold row numbers or nodes; {fix}"
    elif column(table.names, _WEIGHT_NAMES) is not None:
        return
    elif "." in fraction_marks(firsts):
        doubt = f"{table.header[0]!r} may hold weights or nodes; {fix}"
    elif weighted and thirds and None not in map(number, thirds):
        doubt = f"{table.header[2]!r} may hold weights; name it weight, or ignore weights"
    else:
        return
    raise InputError(f"{table.name}: the column {doubt}")


def _weight(row: TableRow, index: int, name: str, marks: str) -> float | None:
    field = row.field(index)
    if field.startswith("{"):
        field = match[1] if (match := _NETWORKX_WEIGHT.search(row.text)) else "1"
    elif field[-4:-3] in marks and _AMBIGUOUS.fullmatch(field):
        raise InputError(
            f"{name}, line {row.line}: is {field} thousands, or a decimal? "
            "Write decimals with a point, and thousands with no mark"
        )
    weight = number(field)
    return weight if weight is not None and 0 <= weight <= MAX_WEIGHT else None
