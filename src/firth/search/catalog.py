"""What an index knows about its documents besides their terms: ids, fields and texts."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from firth.arrays import Array, Ids, offsets_from
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus.corpus import Corpus
from firth.corpus.fields import MISSING, as_text, fold, listing, lookup
from firth.corpus.selection import value_test
from firth.errors import InputError
from firth.io import storage

Id = str | int


class Column(NamedTuple):
    """A field's distinct values as JSON, and each document's place among them."""

    values: list[str]
    codes: Ids

    def joined(self, other: "Column") -> "Column":
        places = {value: at for at, value in enumerate(dict.fromkeys(self.values + other.values))}
        moved = np.array([places[value] for value in other.values], np.int32)
        return Column(list(places), np.r_[self.codes, moved[other.codes]])

    def keeping(self, kept: Array) -> "Column":
        used, codes = np.unique(self.codes[kept], return_inverse=True)
        return Column([self.values[code] for code in used.tolist()], codes.astype(np.int32))


@dataclass(frozen=True, eq=False)
class Catalog:
    ids: list[Id]
    fields: dict[str, Column]
    texts: Ragged | None
    next_id: int
    """For the next document that comes without an id. A removed one's id is never reused."""

    @cached_property
    def places(self) -> dict[str, int]:
        """Ids are compared as text, since 7 is a number in JSON and a string in CSV."""
        return dict(zip(map(str, self.ids), range(len(self.ids)), strict=True))

    @cached_property
    def _parsed(self) -> dict[str, list[Any]]:
        return {
            name: json.loads(f"[{','.join(field.values)}]") for name, field in self.fields.items()
        }

    def place(self, identifier: object) -> int:
        if (place := self.places.get(str(plain_id(identifier)))) is None:
            raise InputError(f"the index has no document with the id {identifier!r}")
        return place

    def fields_of(self, place: int) -> dict[str, Any]:
        return {name: self._parsed[name][field.codes[place]] for name, field in self.fields.items()}

    def text_of(self, place: int) -> str | None:
        return None if self.texts is None else self.texts[place].tobytes().decode(errors="replace")

    def allowed(self, where: Mapping[str, Any]) -> Array:
        """Which documents pass every condition."""
        if not isinstance(where, Mapping):
            raise InputError("where must map names of fields to values, as in {'lang': 'en'}")
        allowed, names = np.ones(len(self.ids), bool), {fold(name): name for name in self.fields}
        for written, wanted in where.items():
            name = written if written in self.fields else names.get(fold(written))
            if name is None:
                raise InputError(
                    f"the index keeps no field {written!r}: name it when you build the index; "
                    f"its fields are {listing(self.fields)}"
                )
            passes = np.fromiter(map(value_test(wanted), self._parsed[name]), bool)
            allowed &= passes[self.fields[name].codes]
        return allowed

    def joined(self, other: "Catalog") -> "Catalog":
        fields = {name: field.joined(other.fields[name]) for name, field in self.fields.items()}
        parts = [texts for texts in (self.texts, other.texts) if texts is not None]
        texts = Ragged.concatenate(parts) if parts else None
        return Catalog(self.ids + other.ids, fields, texts, max(self.next_id, other.next_id))

    def keeping(self, kept: Array) -> "Catalog":
        ids = [self.ids[place] for place in np.flatnonzero(kept).tolist()]
        fields = {name: field.keeping(kept) for name, field in self.fields.items()}
        if (texts := self.texts) is not None:
            lengths = texts.lengths
            texts = Ragged(texts.values[np.repeat(kept, lengths)], offsets_from(lengths[kept]))
        return Catalog(ids, fields, texts, self.next_id)

    def arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {"ids": np.frombuffer(json.dumps(self.ids).encode(), np.uint8)}
        for number, field in enumerate(self.fields.values()):
            arrays |= storage.string_arrays(f"field{number}", Strings.encode(field.values))
            arrays[f"field{number}.codes"] = field.codes
        return arrays | ({} if self.texts is None else storage.ragged_arrays("texts", self.texts))

    def describe(self) -> dict[str, Any]:
        return {"fields": list(self.fields), "next_id": self.next_id}

    @classmethod
    def restore(cls, stored: storage.Stored, documents: int) -> Self:
        fields = {}
        for number, name in enumerate(stored.field("fields", list)):
            values = stored.strings(f"field{number}").decode("replace")
            codes = stored.indices(f"field{number}.codes", np.int32, [documents], len(values))
            fields[str(name)] = Column(values, codes)
        has_texts = "texts.values" in stored.arrays
        texts = stored.ragged("texts", np.uint8, documents) if has_texts else None
        listed, next_id = stored.array("ids", np.uint8, [None]), stored.field("next_id", int)
        try:
            catalog = cls(json.loads(listed.tobytes()), fields, texts, next_id)
            sizes = [len(catalog.ids), *map(len, catalog._parsed.values())]
        except (ValueError, TypeError, RecursionError):
            sizes = []
        if sizes != [documents, *(len(field.values) for field in fields.values())]:
            raise stored.damaged("its ids or fields are invalid")
        return catalog


class CatalogReader:
    """Notes each document as its text goes by to be counted."""

    def __init__(self, fields: Sequence[str], keeps_texts: bool, first_id: int) -> None:
        self._first_id = first_id
        self._ids: list[Any] = []
        self._values: dict[str, dict[str, int]] = {name: {} for name in fields}
        self._codes: dict[str, list[int]] = {name: [] for name in fields}
        self._texts = [Ragged.from_rows([], np.uint8)] if keeps_texts else None
        self.unseen_fields = set(fields)

    def read(self, corpus: Corpus) -> Iterator[Strings]:
        for batch, ids in corpus.identified_batches(self._first_id):
            self._ids += ids
            for name in self._values:
                self._note(name, [lookup(record, name) for record in batch.fields])
            if self._texts is not None:
                texts = corpus.texts_of(batch)
                self._texts.append(Ragged(texts.data[: texts.offsets[-1]], texts.offsets))
            yield batch.texts

    def catalog(self, given_ids: Iterable[Any] | None) -> Catalog:
        ids = self._ids if given_ids is None else list(given_ids)
        if len(ids) != len(self._ids):
            raise InputError(f"there are {len(ids):,} ids for {len(self._ids):,} documents")
        if not (kinds := set(map(type, ids))) <= {str, int}:
            ids = list(map(plain_id, ids))
        if len(set(ids if kinds in ({str}, {int}) else map(str, ids))) < len(ids):
            raise InputError(f"the id {_repeated(ids)!r} is given to more than one document")
        fields = {
            name: Column(list(values), np.array(self._codes[name], np.int32))
            for name, values in self._values.items()
        }
        texts = None if self._texts is None else Ragged.concatenate(self._texts)
        numbers = ids if kinds == {int} else [int(n) for n in map(str, ids) if _is_serial(n)]
        return Catalog(ids, fields, texts, max(self._first_id, max(numbers, default=-1) + 1))

    def _note(self, name: str, values: list[Any]) -> None:
        if any(value is not MISSING for value in values):
            self.unseen_fields.discard(name)
        places = self._values[name]
        texts = (_encode(None if value is MISSING else value) for value in values)
        self._codes[name] += [places.setdefault(text, len(places)) for text in texts]


def plain_id(identifier: object) -> Id:
    if isinstance(identifier, Integral) and not isinstance(identifier, bool):
        return int(identifier)
    if identifier is None or isinstance(identifier, list | dict):
        raise InputError(f"an id must be a string or a whole number, not {identifier!r}")
    return str(identifier) if isinstance(identifier, str) else as_text(identifier)


def _is_serial(text: str) -> bool:
    return text.isdecimal() and len(text) < 19


def _repeated(ids: list[Id]) -> Id:
    last = {str(identifier): at for at, identifier in enumerate(ids)}
    return next(identifier for at, identifier in enumerate(ids) if last[str(identifier)] != at)


def _encode(value: object) -> str:
    """JSON has no NaN, which in a table means an empty cell."""
    return "null" if isinstance(value, float) and not np.isfinite(value) else _to_json(value)


_to_json = json.JSONEncoder(
    default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
).encode
