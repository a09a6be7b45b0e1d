"""Finding a document's fields by the names that users type."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array, offsets_from
from firth.errors import InputError

Fields = Mapping[str, Any]
FieldNames = Collection[str] | None
"""The fields that a reader is asked for, besides the text. None stands for all."""
NO_FIELDS: Fields = MappingProxyType({})
MISSING: Any = object()
DEFAULT_FIELD = "text"
ID_FIELDS = ("id", "_id")

_TIME_OF_DAY = re.compile(r"\d\d?:\d\d[\d:.,]*(?: ?[+-]\d{4})?")
_YEAR = re.compile(r"(?<!\d)([12]\d{3})(?:[01]\d[0-3]\d(?:\d{6})?)?(?!\d)")
_TIMESTAMP = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")


@dataclass(frozen=True)
class FieldRequest:
    """What to take from the records of one file."""

    file: str | None
    text_fields: tuple[str, ...]
    wanted: FieldNames = None
    errors: str = "strict"

    @property
    def has_wanted(self) -> bool:
        return self.wanted is None or bool(self.wanted)


class ArticleFields(dict[str, Any]):
    """The fields that the lines of one article share. Its id identifies none of them alone."""


class FieldValues(NamedTuple):
    """One field of many documents, dictionary-encoded: document `i` has `values[codes[i]]`.

    A value is MISSING where a document lacks the field. Values need not be distinct.
    """

    values: list[Any]
    codes: Array

    @classmethod
    def constant(cls, value: object, count: int) -> "FieldValues":
        return cls([value], np.zeros(count, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence["FieldValues"]) -> "FieldValues":
        if len(parts) == 1:
            return parts[0]
        firsts = offsets_from(np.array([len(part.values) for part in parts]))
        codes = [part.codes + first for part, first in zip(parts, firsts, strict=False)]
        return cls([value for part in parts for value in part.values], np.concatenate(codes))

    @property
    def is_absent(self) -> bool:
        """Whether no document has the field."""
        return all(value is MISSING for value in self.values)

    def take(self, rows: Array | slice) -> "FieldValues":
        """The field of some documents, without the values that only others have."""
        if len(self.values) == 1:
            return FieldValues(self.values, self.codes[rows])
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return FieldValues([self.values[index] for index in used.tolist()], codes)

    def map(self, function: Callable[[Any], Any]) -> "FieldValues":
        return FieldValues(list(map(function, self.values)), self.codes)

    def mask(self, test: Callable[[Any], bool]) -> Array:
        """Which documents have a value that passes the test."""
        passes: Array = np.fromiter(map(test, self.values), bool, len(self.values))[self.codes]
        return passes

    def toarray(self) -> Array:
        """Each document's value, as an array of objects."""
        values: Array = np.fromiter(self.values, object, len(self.values))[self.codes]
        return values

    def tolist(self) -> list[Any]:
        return list(map(self.values.__getitem__, self.codes.tolist()))


def fold(name: object) -> str:
    """A field's name as it is compared: in any letter case, without spaces around it."""
    return unicodedata.normalize("NFC", str(name).strip().casefold())


def lookup(fields: Fields, name: str) -> Any:
    """The value of a field, or MISSING. `a.b` is field b of object a, or of each object in list a.

    `a.year` is the year of date a.
    """
    if name in fields:
        return fields[name]
    wanted = fold(name)
    for key, value in fields.items():
        if fold(key) == wanted:
            return value
    outer, dot, inner = name.rpartition(".")
    if not dot:
        return MISSING
    return member(lookup(fields, outer), inner)


def member(parent: Any, name: str) -> Any:
    """What one more step of a dotted name finds in a value."""
    if isinstance(parent, Mapping):
        return lookup(parent, name)
    if parent is None or parent is MISSING:
        return parent
    if isinstance(parent, list):
        found = [value for item in parent if (value := member(item, name)) is not MISSING]
        return found if found or not parent else MISSING
    return year_of(parent) if fold(name) == "year" else MISSING


def split_name(name: str, keys: Sequence[str]) -> tuple[str, list[str]] | None:
    """The key at which `lookup` starts on a dotted name, and the steps that follow."""
    steps = name.split(".")
    for count in range(len(steps), 0, -1):
        outer = ".".join(steps[:count])
        key = outer if outer in keys else next((k for k in keys if fold(k) == fold(outer)), None)
        if key is not None:
            return key, steps[count:]
    return None


def dotted_names(fields: Fields, depth: int = 3) -> list[str]:
    """The names by which the values in a record are reached."""
    names = []
    for name, value in fields.items():
        value = value[0] if isinstance(value, list) and value else value
        inner = dotted_names(value, depth - 1) if depth and isinstance(value, Mapping) else []
        names += [f"{name}.{step}" for step in inner] or [str(name)]
    return names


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
    if isinstance(value, Decimal):
        value = int(value) if value == value.to_integral() else float(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    text = str(value).strip()
    return text.lower() if text.lower() in ("true", "false") else text


def no_such_field(name: str, names: Iterable[object], in_memory: bool = False) -> str:
    """A table in memory may have gone straight to a model, which has no setting `field`."""
    how = ", as in Corpus.from_texts(table, field=...)" if in_memory else ""
    return f"there is no field {name!r}; set field to the one with the text{how}: {listing(names)}"


def listing(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    shown = [repr(str(name)[:40]) for name in names]
    if len(shown) > 12:
        shown[12:] = ["..."]
    return ", ".join(shown) or "none"
