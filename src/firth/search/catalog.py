"""What a segment knows about its documents besides their terms: ids, fields and texts."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from firth.arrays import PADDING, Array
from firth.core.strings import Strings
from firth.corpus.fields import MISSING, FieldValues
from firth.io.budget import SpillingArray
from firth.io.storage import Part, Stored
from firth.search.columns import as_stored, narrowed, stored_numbers, stored_strings, string_columns
from firth.search.ids import IdList, NamedIds, NumberedIds, stored_ids


class Field:
    """A field's distinct values as JSON, and each document's index among them."""

    def __init__(self, stored: Stored, name: str, documents: int) -> None:
        self._stored, self._json = stored, stored_strings(stored, name)
        self.codes = stored_numbers(stored, f"{name}.codes", documents, len(self._json))

    def __getitem__(self, document: int) -> Any:
        code, (data, offsets) = self.codes.item(document), (self._json.data, self._json.offsets)
        return self._parsed(data[offsets.item(code) : offsets.item(code + 1)].tobytes())

    @cached_property
    def values(self) -> list[Any]:
        values: list[Any] = self._parsed(b"[%b]" % b",".join(self._json.to_bytes()))
        if len(values) != len(self._json):
            raise self._stored.damaged("its fields are invalid")
        return values

    def mask(self, test: Callable[[Any], bool]) -> Array:
        return FieldValues(self.values, self.codes).mask(test)

    def _parsed(self, text: bytes) -> Any:
        try:
            return json.loads(text.decode())
        except (ValueError, RecursionError):
            raise self._stored.damaged("its fields are invalid") from None


class FieldCollector:
    """Gathers one field of a segment's documents."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}
        self._codes = [np.zeros(0, np.int32)]

    def append(self, column: FieldValues) -> None:
        """Only values in use are kept, so that a removed document leaves none behind."""
        used = np.flatnonzero(np.bincount(column.codes))
        codes, known = np.zeros(len(column.values), np.int32), self._known
        texts = (_encode(column.values[code]) for code in used.tolist())
        codes[used] = [known.setdefault(text, len(known)) for text in texts]
        self._codes.append(codes[column.codes])

    def arrays(self, name: str) -> dict[str, Array]:
        codes = narrowed(np.concatenate(self._codes))
        return string_columns(name, Strings.encode(list(self._known))) | {f"{name}.codes": codes}


class TextCollector:
    """Gathers a segment's texts in one buffer, of about `expected` bytes, as they are read."""

    def __init__(self, blocks: Iterable[Strings] = (), expected: int = 0) -> None:
        self._data = SpillingArray(np.uint8, sys.maxsize, expected + PADDING)
        self._sizes = [np.zeros(0, np.int64)]
        for block in blocks:
            self.append(block)

    def append(self, texts: Strings) -> None:
        self._data.append(texts.data[texts.offsets[0] : texts.offsets[-1]])
        self._sizes.append(np.diff(texts.offsets))

    def arrays(self, name: str) -> dict[str, Array]:
        """As `string_columns`. No more can be appended."""
        self._data.append(np.zeros(PADDING, np.uint8))
        return {name: self._data.whole(), f"{name}.sizes": narrowed(np.concatenate(self._sizes))}


class Catalog:
    """Each array is checked on first use."""

    def __init__(self, stored: Stored, documents: int, fields: int) -> None:
        self.stored, self.documents, self._field_count = stored, documents, fields

    @classmethod
    def of(cls, ids: IdList, fields: Sequence[FieldCollector], texts: TextCollector | None) -> Self:
        arrays = ids.stored().arrays | ({} if texts is None else texts.arrays("texts"))
        for number, field in enumerate(fields):
            arrays |= field.arrays(f"field{number}")
        return cls(as_stored(Part(arrays, {})), len(ids), len(fields))

    @classmethod
    def merged(cls, parts: Sequence[tuple["Catalog", Array]], keeps_texts: bool) -> Self:
        """The documents of each catalog where its mask is true."""
        ids = IdList(each for one, kept in parts for each in compress(one.ids.tolist(), kept))
        collectors = [FieldCollector() for _ in parts[0][0].fields]
        for catalog, kept in parts:
            for collector, field in zip(collectors, catalog.fields, strict=True):
                collector.append(FieldValues(field.values, field.codes[kept].astype(np.int64)))
        if not keeps_texts:
            return cls.of(ids, collectors, None)
        texts = (catalog.texts.take(np.flatnonzero(kept)) for catalog, kept in parts)
        most = sum(len(catalog.texts.data) for catalog, _ in parts)
        return cls.of(ids, collectors, TextCollector(texts, most))

    @classmethod
    def of_version_1(cls, stored: Stored, documents: int) -> Self:
        collectors = [FieldCollector() for _ in stored.field("fields", list)]
        for number, collector in enumerate(collectors):
            values = _parsed_all(stored, stored.strings(f"field{number}").to_bytes())
            codes = stored.indices(f"field{number}.codes", np.int32, [documents], len(values))
            collector.append(FieldValues(values, codes))
        (ids,) = _parsed_all(stored, [stored.array("ids", np.uint8, [None]).tobytes()])
        if not isinstance(ids, list) or len(ids) != documents:
            raise stored.damaged("its ids are invalid")
        has_texts = "texts.values" in stored.arrays
        texts = TextCollector([stored.strings("texts", documents)]) if has_texts else None
        return cls.of(IdList(ids), collectors, texts)

    @cached_property
    def ids(self) -> NumberedIds | NamedIds:
        return stored_ids(self.stored, self.documents)

    @cached_property
    def fields(self) -> list[Field]:
        return [Field(self.stored, f"field{n}", self.documents) for n in range(self._field_count)]

    @cached_property
    def texts(self) -> Strings:
        return stored_strings(self.stored, "texts", self.documents)


def _parsed_all(stored: Stored, texts: Iterable[bytes]) -> list[Any]:
    try:
        return list(map(json.loads, texts))
    except (ValueError, RecursionError):
        raise stored.damaged("its ids or fields are invalid") from None


def _encode(value: object) -> str:
    """JSON has no NaN, which in a table means an empty cell."""
    is_empty = value is MISSING or (isinstance(value, float) and not np.isfinite(value))
    return "null" if is_empty else _to_json(value)


_to_json = json.JSONEncoder(
    default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
).encode
