"""An index at one moment. A change makes a new one, and a query reads one from start to end.

A document's slot is its number among all the segments' documents, and its index, which users see,
is its number among those that are not deleted.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, compress
from typing import Any, Self

import numpy as np

from firth.arrays import Array, Floats, Offsets
from firth.core.ragged import Ragged
from firth.corpus.fields import fold, listing
from firth.corpus.selection import value_test
from firth.errors import InputError
from firth.io.mapped import FileWatch
from firth.io.storage import Part, Stored
from firth.rules import stored_rule
from firth.search.catalog import Catalog
from firth.search.columns import narrowed, stored_numbers
from firth.search.formula import Formula
from firth.search.ids import Id, IdList
from firth.search.inverted import InvertedIndex
from firth.search.journal import SMALL_BYTES, Commit, size_of
from firth.search.schema import Schema
from firth.search.searcher import Searcher
from firth.search.segment import Segment

MAX_DOCUMENTS = 2**31 - 2
_GROWTH = 3
"""A segment is merged with those after it once they have a share of one in so many of its size."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    schema: Schema
    segments: tuple[Segment, ...] = ()
    deleted: Offsets = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rising slots."""
    next_id: int = 0
    """For the next document that comes without an id. A removed one's id is never reused."""
    file: FileWatch = field(default_factory=FileWatch)

    @cached_property
    def first_slots(self) -> list[int]:
        """Each segment's first slot, and the number of slots."""
        return list(accumulate((segment.documents for segment in self.segments), initial=0))

    @property
    def size(self) -> int:
        return self.first_slots[-1] - len(self.deleted)

    @cached_property
    def live(self) -> list[Array]:
        """A mask for each segment."""
        live = np.ones(self.first_slots[-1], bool)
        live[self.deleted] = False
        return np.split(live, self.first_slots[1:])[:-1]

    @cached_property
    def ids(self) -> list[Id]:
        listed = (segment.catalog.ids.tolist() for segment in self.segments)
        pairs = zip(listed, self.live, strict=True)
        return [each for ids, live in pairs for each in compress(ids, live.tolist())]

    @cached_property
    def mean_vector(self) -> Floats:
        """Of the live documents that have a vector."""
        total, count = np.zeros(self.schema.dim), self.size
        for segment, live in zip(self.segments, self.live, strict=True):
            total += segment.dense.total - segment.dense.rows[~live].sum(0, np.float64)
            count -= int(np.count_nonzero(live[segment.dense.empty]))
        return (total / max(count, 1)).astype(np.float32)

    @cached_property
    def searchers(self) -> dict[type, Any]:
        """What queries have worked out for later ones."""
        return {}

    def searcher(self, formula: Formula) -> Searcher:
        found: Searcher | None = self.searchers.get(Searcher)
        if found is None or found.formula != formula:
            indexes = [segment.inverted for segment in self.segments]
            found = Searcher(indexes, self.live, self.schema.analyzer, formula)
            self.searchers[Searcher] = found
        return found

    def locate(self, slot: int) -> tuple[Segment, int]:
        """The segment with a slot, and the document's number in it."""
        number = bisect_right(self.first_slots, slot) - 1
        return self.segments[number], slot - self.first_slots[number]

    def indices(self, slots: Ragged) -> Ragged:
        if not len(self.deleted):
            return slots
        indices = slots.values - self.deleted.searchsorted(slots.values)
        return Ragged.trusted(indices.astype(np.int32), slots.offsets)

    def find(self, ids: IdList) -> Offsets:
        """The slot of each id, or -1. Of a document that was replaced, the last copy counts."""
        slots = np.full(len(ids), -1)
        for segment, first in zip(self.segments, self.first_slots, strict=False):
            found = segment.catalog.ids.find(ids)
            slots = np.where(found < 0, slots, first + found)
        if len(self.deleted):
            nearest = self.deleted.take(self.deleted.searchsorted(slots), mode="clip")
            slots[nearest == slots] = -1
        return slots

    def slots(self, ids: IdList) -> Offsets:
        """As `find`, for ids that must be there."""
        if ((slots := self.find(ids)) < 0).any():
            raise InputError(f"the index has no document with the id {ids.ids[slots.argmin()]!r}")
        return slots

    def allowed(self, where: Mapping[str, Any]) -> list[Array]:
        """For each segment, which live documents pass every condition."""
        if not isinstance(where, Mapping):
            raise InputError("where must map names of fields to values, as in {'lang': 'en'}")
        masks = self.live
        for name, wanted in where.items():
            number, test = self.field_number(name), value_test(wanted)
            passing = (segment.catalog.fields[number].mask(test) for segment in self.segments)
            masks = list(map(np.logical_and, masks, passing))
        return masks

    def field_number(self, name: str) -> int:
        fields = self.schema.fields
        for names, wanted in (fields, name), (tuple(map(fold, fields)), fold(name)):
            if wanted in names:
                return names.index(wanted)
        raise InputError(
            f"the index keeps no field {name!r}: name it when you build the index; "
            f"its fields are {listing(fields)}"
        )

    def without(self, slots: Offsets) -> Self:
        return replace(self, deleted=np.union1d(self.deleted, slots)) if len(slots) else self

    def plus(self, segment: Segment, ids: IdList) -> Self:
        if self.first_slots[-1] + segment.documents > MAX_DOCUMENTS:
            raise InputError(f"an index holds at most {MAX_DOCUMENTS:,} documents")
        next_id = max(self.next_id, int(ids.numbers.max()) + 1)
        return replace(self, segments=(*self.segments, segment), next_id=next_id)

    def balanced(self, memory: int, threads: int) -> Self:
        """Keep segments few and mostly live. A document is merged a logarithmic number of times."""
        snapshot = self._purged(0.5, threads)
        costs = [segment.merge_bytes for segment in snapshot.segments]
        first = len(costs) - 1
        while first > 0 and costs[first - 1] < _GROWTH * sum(costs[first:]):
            if sum(costs[first - 1 :]) > memory:
                break
            first -= 1
        return snapshot._merged(first, len(costs), threads) if first < len(costs) - 1 else snapshot

    def purged(self, threads: int) -> Self:
        """With no trace of a deleted document."""
        return self._purged(0, threads)

    def contents(self) -> tuple[Part, list[Stored]]:
        """The state and the parts of a commit."""
        state = Part({"deleted": narrowed(self.deleted)}, {"next_id": self.next_id})
        return state, [self.schema.stored, *(segment.stored for segment in self.segments)]

    @classmethod
    def restore(cls, commit: Commit) -> Self:
        state, parts = commit.state, commit.parts
        if state.version == 1:
            return replace(cls._of_version_1(state), file=commit.file)
        if not parts:
            raise state.damaged("it has no parts")
        schema = Schema.restore(parts[0])
        segments = tuple(Segment(part, schema) for part in parts[1:])
        slots = sum(segment.documents for segment in segments)
        deleted = stored_numbers(state, "deleted", None, slots).astype(np.int64)
        if (np.diff(deleted) < 1).any():
            raise state.damaged("its deletions are out of order")
        return cls(schema, segments, deleted, _next_id(state), commit.file)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self.schema, self.segments, self.deleted, self.next_id)

    @classmethod
    def _of_version_1(cls, stored: Stored) -> Self:
        fields = tuple(map(str, stored.field("fields", list)))
        schema = Schema(stored_rule(stored, "analyzer"), fields, "texts.values" in stored.arrays)
        inverted = InvertedIndex.of_version_1(stored)
        catalog = Catalog.of_version_1(stored, inverted.documents)
        segments = (Segment.of(schema, catalog, inverted, None, 1),) if catalog.documents else ()
        return cls(schema, segments, next_id=_next_id(stored))

    def _purged(self, share: float, threads: int) -> Self:
        """Rewrite the segments of which more than this share is deleted."""
        snapshot, counts = self, np.diff(self.deleted.searchsorted(self.first_slots))
        for number in reversed(range(len(counts))):
            if counts[number] > share * self.segments[number].documents:
                snapshot = snapshot._merged(number, number + 1, threads)
        return snapshot

    def _merged(self, first: int, stop: int, threads: int) -> Self:
        parts = list(zip(self.segments[first:stop], self.live[first:stop], strict=True))
        merged = [Segment.merged(parts, threads)] if any(live.any() for _, live in parts) else []
        if merged and len(self.segments) > stop - first and size_of(merged[0].stored) > SMALL_BYTES:
            merged = [merged[0].spooled()]  # Others may be rewritten too, and not all would fit.
        low, high = self.deleted.searchsorted([self.first_slots[first], self.first_slots[stop]])
        deleted = np.concatenate([self.deleted[:low], self.deleted[high:] - (high - low)])
        segments = (*self.segments[:first], *merged, *self.segments[stop:])
        return replace(self, segments=segments, deleted=deleted)


def _next_id(stored: Stored) -> int:
    if not 0 <= (next_id := stored.field("next_id", int)) < 2**62:
        raise stored.damaged("its next id is impossible")
    return next_id
