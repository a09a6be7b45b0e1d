"""Small tables that were saved as JSON, as JSON Lines or as Python prints a list."""

import ast
import json
import re
from typing import Any

from firth.errors import InputError

_STRING = r"""(?:"(?>(?:[^"\\\n]++|\\.)*)"|'(?>(?:[^'\\\n]++|\\.)*)')"""
JSON_START = re.compile(rf"\s*+[\[{{]\s*+[\[{{(]?\s*+(?:{_STRING}\s*+[,:\]}}]|\d+\s*+,|]\s*$)")
"""A bracket alone is no sign of JSON, since it may be the first word of a list."""


def json_rows(name: str, text: str, ragged: bool) -> tuple[list[str], list[list[str]]]:
    """The header, if there is one, and the rows of a list or of a mapping.

    A list holds words, rows or records. A mapping gives a row of each key and its values, unless
    it only wraps one list. Where `ragged` lists of words are due, its keys would pass for words.
    """
    value = _parse(name, text)
    if isinstance(value, dict) and len(value) == 1:
        (only,) = value.values()
        if isinstance(only, list) and (ragged or not all(isinstance(item, str) for item in only)):
            value = only
    header: list[str] = []
    if isinstance(value, dict):
        if ragged:
            raise InputError(f"{name} holds a JSON object; save only the list of words")
        rows = [[key, *_as_row(item)] for key, item in value.items()]
    elif value and all(isinstance(item, dict) for item in value):
        header = list(dict.fromkeys(key for record in value for key in record))
        rows = [[record.get(key) for key in header] for record in value]
    else:
        rows = list(map(_as_row, value))
    if any(isinstance(field, dict | list | tuple) for row in rows for field in row):
        raise InputError(f"{name} holds nested values, so it is not a list or a table")
    return list(map(str, header)), [["" if f is None else str(f) for f in row] for row in rows]


def _as_row(item: object) -> list[Any]:
    return list(item) if isinstance(item, list | tuple) else [item]


def _parse(name: str, text: str) -> Any:
    def json_lines(text: str) -> list[Any]:
        return [json.loads(line) for line in text.split("\n") if line.strip()]

    for parse in (json.loads, json_lines, ast.literal_eval):
        try:
            if isinstance(value := parse(text.strip()), list | tuple | set | dict):
                return value
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise InputError(f"{name} is not valid JSON, or holds no list or object")
