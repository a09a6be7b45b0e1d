"""Reading word counts from lines of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from firth.core.errors import InputError

_COUNT = re.compile(r"\s*[0-9]{1,18}")
_HEADER = re.compile(r"count|freq", re.IGNORECASE)


def read_counts(lines: Iterable[Any]) -> Counter[str]:
    """Add up a corpus's documents, each a word and its count. Spaces before a word belong to it."""
    counts: Counter[str] = Counter()
    for line in lines:
        text = line.text.rstrip()
        if entry := _entry(text):
            counts[entry[0]] += entry[1]
        elif text and not (line.line == 1 and _HEADER.search(text)):
            raise InputError(
                f"{line.file}, line {line.line}: expected a word and then a whole number, "
                f"not {text!r:.60}"
            )
    return counts


def _entry(text: str) -> tuple[str, int] | None:
    fields = text.rsplit(None, 1)
    for separator in ",;":
        if not _is_entry(fields) and "\r" not in text and len(text) < csv.field_size_limit():
            fields = next(csv.reader([text], delimiter=separator))
    return (fields[0], int(fields[1])) if _is_entry(fields) else None


def _is_entry(fields: list[str]) -> bool:
    return len(fields) == 2 and bool(_COUNT.fullmatch(fields[1]))
