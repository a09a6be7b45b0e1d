"""Finding a document's fields by the names that users type."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

from firth.errors import InputError

Fields = Mapping[str, Any]
MISSING: Any = object()

_TIME_OF_DAY = re.compile(r"\d\d?:\d\d[\d:.,]*(?: ?[+-]\d{4})?")
_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?:[01]\d[0-3]\d(?:\d{6})?)?(?!\d)")
_TIMESTAMP = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")


def fold(name: object) -> str:
    """A field's name as it is compared: in any letter case, without spaces around it."""
    return str(name).strip().casefold()


def lookup(fields: Fields, name: str) -> Any:
    """The value of a field, or MISSING. `a.b` is field b of object a, `a.year` a date's year."""
    if name in fields:
        return fields[name]
    wanted = fold(name)
    for key, value in fields.items():
        if fold(key) == wanted:
            return value
    outer, dot, inner = name.rpartition(".")
    parent = lookup(fields, outer) if dot else MISSING
    if isinstance(parent, Mapping):
        return lookup(parent, inner)
    if parent is None:
        return None
    return year_of(parent) if parent is not MISSING and fold(inner) == "year" else MISSING


def year_of(value: object) -> int | None:
    """The year of a date, written in any order with four digits, or of a Unix time."""
    if isinstance(value, date):
        return value.year
    if not (text := as_text(value)):
        return None
    if seconds := _TIMESTAMP.fullmatch(text):
        return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds[1]))).year
    if year := _YEAR.search(_TIME_OF_DAY.sub(" ", text)):
        return int(year[1])
    raise InputError(f"{text[:40]!r} is not a date with a year of four digits")


def as_text(value: object) -> str:
    """A value as it is compared: as text, since 2020 is a number in JSON and a string in CSV."""
    if value is None or value is MISSING:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).strip()
    return text.lower() if text.lower() in ("true", "false") else text


def listing(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    shown = [repr(str(name)[:40]) for name in names]
    if len(shown) > 12:
        shown[12:] = ["..."]
    return ", ".join(shown) or "none"
