"""The explorer's answers about an index of documents."""

import copy
import threading
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from firth.errors import InputError
from firth.explore import filters, layout
from firth.explore.document_map import DocumentMap
from firth.explore.query import MAX_TEXT_LENGTH, Answer, ApiQuery

if TYPE_CHECKING:
    from firth.search.bm25 import BM25
    from firth.search.index import Hit
    from firth.search.vector_search import VectorSearch

_TITLE_NAMES = ("title", "headline", "subject", "name")
_TITLE_LENGTH = 120


class DocumentsApi:
    """It shows the index as it was given, so that later changes cannot outdate a map or a count."""

    def __init__(self, name: str, index: "BM25 | VectorSearch", map_size: int) -> None:
        self._schema = schema = index.snapshot_.schema
        self._name, self._index, self._map_size = name, copy.copy(index), map_size
        fields = {field.casefold(): field for field in schema.fields}
        self._title_field = next((fields[name] for name in _TITLE_NAMES if name in fields), None)
        self._values = cache(self._index.values)
        self._counts = cache(self._count_values)
        self._map: DocumentMap | None = None
        self._map_lock = threading.Lock()

    def summary(self) -> Answer:
        schema = self._schema
        return {
            "name": self._name,
            "documents": self._index.size_,
            "fields": schema.fields,
            "title_field": self._title_field,
            "dim": schema.dim,
            "has_encoder": schema.encoder is not None,
            "keeps_texts": schema.keeps_texts,
        }

    def fields(self, query: ApiQuery) -> Answer:
        return {"fields": [filters.summary(n, self._counts(n)) for n in self._schema.fields]}

    def search(self, query: ApiQuery) -> Answer:
        text, k, where = query.text("query", MAX_TEXT_LENGTH), query.k(), self._where(query)
        hits = self._find(text, k, where) if text.strip() else self._first(k, where)
        return {"hits": self._records(hits)}

    def similar(self, query: ApiQuery) -> Answer:
        hits = self._index.similar(query.identifier("id"), query.k(), where=self._where(query))
        return {"hits": self._records(hits)}

    def document(self, query: ApiQuery) -> Answer:
        (record,) = self._records(self._index.get([query.identifier("id")]))
        text = self._index.text(record["id"]) if self._schema.keeps_texts else ""
        return record | {"text": text[:MAX_TEXT_LENGTH], "length": len(text)}

    def document_map(self, query: ApiQuery) -> Answer:
        drawn = self.map()
        points, shares = drawn.projection
        placed = {"shares": shares, **layout.columns(points)}
        return {"ids": drawn.ids, "titles": drawn.titles, **placed}

    def document_groups(self, query: ApiQuery) -> Answer:
        names, members = self.map().clusters()
        return {"names": names, "members": members.tolist()}

    def document_places(self, query: ApiQuery) -> Answer:
        return {"places": self.map().places(query.words("ids"))}

    def map(self) -> DocumentMap:
        if not self._schema.dim:
            raise InputError(f"{self._name} has no vectors: build it with --vectors MODEL")
        with self._map_lock:
            if self._map is None:
                index = cast("VectorSearch", self._index)
                self._map = DocumentMap(index, self._map_size, self._title)
        return self._map

    def warm_up(self) -> None:
        with suppress(InputError):
            self._find("a", 1, {})
        self.map().clusters()

    def _find(self, text: str, k: int, where: filters.Conditions) -> "list[Hit]":
        schema, options = self._schema, dict[str, Any]()
        if schema.dim and schema.encoder is None:
            if not schema.has_words:
                raise InputError(
                    f"{self._name} has no words and no encoder, so it cannot read a query: "
                    "choose a document on the map"
                )
            options["vector"] = np.zeros(schema.dim)  # Such a query matches by its words alone.
        return self._index.find(text, k, where=where, **options)

    def _first(self, k: int, where: filters.Conditions) -> "list[Hit]":
        snapshot = self._index.snapshot_
        slots = np.flatnonzero(np.concatenate([[], *snapshot.allowed(where)]))[:k]
        places = map(snapshot.locate, slots.tolist())
        return self._index.get([segment.catalog.ids[document] for segment, document in places])

    def _records(self, hits: "list[Hit]") -> list[Answer]:
        """Ids and fields are text, as JavaScript would round a long number."""
        return [
            {
                "id": str(hit.id),
                "score": hit.score,
                "title": _one_line(hit.fields.get(self._title_field or "")),
                "fields": {name: filters.shown(value) for name, value in hit.fields.items()},
                "snippet": hit.snippet,
                "matches": hit.matches,
            }
            for hit in hits
        ]

    def _title(self, index: int, text: str) -> str:
        """Of the document at an index: its title, or else the start of its text, or else its id."""
        given = self._title_field and _one_line(self._values(self._title_field)[index])
        return given or _one_line(text) or str(self._index.ids_[index])

    def _where(self, query: ApiQuery) -> filters.Conditions:
        return filters.conditions(query.words("where"), self._counts)

    def _count_values(self, field: str) -> Counter[str]:
        return filters.value_counts(self._values(field))


def _one_line(value: object) -> str:
    line = " ".join(filters.shown(value)[: 2 * _TITLE_LENGTH].split())
    return line if len(line) <= _TITLE_LENGTH else f"{line[: _TITLE_LENGTH - 1]}…"
