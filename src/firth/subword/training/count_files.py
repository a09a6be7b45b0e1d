"""Reading word counts from lines of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from firth.errors import InputError

_COUNT = re.compile(r"\s*([0-9]{1,18})(?:\.0)?\s*")
_HEADER = re.compile(r"count|freq", re.IGNORECASE)
_DELIMITED = re.compile(r'[^\t]*[^\s,;]([,;]) ?"?\w[\w.]*"?[,;]*')


def read_counts(lines: Iterable[Any]) -> Counter[str]:
    """Add up a corpus's documents, each a word and its count. Spaces before a word belong to it.

    A file's first line shows whether a comma, a semicolon or whitespace separates the two.
    """
    counts: Counter[str] = Counter()
    separators: dict[str, str | None] = {}
    for line in lines:
        if not (text := line.text.rstrip()):
            continue
        if is_first := line.file not in separators:
            delimited = _DELIMITED.fullmatch(text[-200:])
            separators[line.file] = delimited and delimited[1]
        fields = _fields(text, separators[line.file])
        if len(fields) == 2 and (count := _COUNT.fullmatch(fields[1])):
            counts[fields[0]] += int(count[1])
        elif fields and not (is_first and _HEADER.search(text)):
            raise InputError(
                f"{line.file}, line {line.line}: expected a word and then a whole number, "
                f"not {text!r:.60}"
            )
    return counts


def _fields(text: str, separator: str | None) -> list[str]:
    if not separator:
        return text.rsplit(None, 1)
    try:
        return next(csv.reader([text.rstrip(separator)], delimiter=separator))
    except csv.Error:
        return [text]
