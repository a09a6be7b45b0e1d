"""Printing results: tables for people, JSON for programs."""

import json
import sys
from typing import Annotated

from cyclopts import Parameter

from firth.core.text_tables import Cell as Cell
from firth.core.text_tables import Figure as Figure
from firth.core.text_tables import TextTable as TextTable
from firth.core.text_tables import render as render

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]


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


def _encoding() -> str:
    return sys.stdout.encoding or "utf-8"
