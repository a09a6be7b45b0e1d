"""Tables for terminals."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from firth.core.escapes import printable


class Figure(str):
    """Text that a command has formatted itself, and that aligns like a number."""


Cell = str | int | float | None


class TextTable(NamedTuple):
    """A result to print. Strings are escaped, never interpreted, and None is shown as a dash."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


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
