"""Printing results: tables for people, JSON for programs."""

import json
import sys
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from cyclopts import Parameter
from rich.cells import cell_len

from firth.core.escapes import printable

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]


class Figure(str):
    """Text that a command has formatted itself, and that aligns like a number."""


Cell = str | int | float | None


class TextTable(NamedTuple):
    """A result to print. Strings are escaped, never interpreted, and None is shown as a dash."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def show(data: object, *tables: TextTable, as_json: bool = False) -> None:
    """Print a result, as `data` in JSON or as its tables."""
    if as_json:
        print_json(data)
    else:
        print_text("\n\n".join(map(render, tables)))


def print_json(data: object) -> None:
    text = json.dumps(data, ensure_ascii=False, allow_nan=False)
    # Escape whatever a terminal would act on, or a program would decode wrongly.
    if not text.isprintable() or _encoding().lower() != "utf-8":
        text = json.dumps(data)
    print(text)


def print_text(text: str) -> None:
    """Print text that is already escaped, whatever the terminal's encoding lacks."""
    print(text.encode(_encoding(), "backslashreplace").decode(_encoding()))


def excerpt(text: str, length: int = 100) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 10 * length].split())
    return line if len(line) <= length else line[: length - 3] + "..."


def render(table: TextTable) -> str:
    columns = []
    for position, heading in enumerate(table.columns):
        cells = [row[position] for row in table.rows]
        texts = [_text(cell) for cell in [heading, *cells]]
        width = max(map(cell_len, texts))
        is_text = any(isinstance(cell, str) and not isinstance(cell, Figure) for cell in cells)
        column = [_padded(text, width, is_text) for text in texts]
        columns.append([column[0], "-" * width, *column[1:]])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _text(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return cell if isinstance(cell, Figure) else printable(cell)
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:z.3f}"


def _padded(text: str, width: int, to_left: bool) -> str:
    padding = " " * (width - cell_len(text))
    return text + padding if to_left else padding + text


def _encoding() -> str:
    return sys.stdout.encoding or "utf-8"
