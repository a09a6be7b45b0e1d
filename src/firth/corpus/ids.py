"""The ids of documents: the values of a field, or else their positions."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from firth.arrays import Offsets
from firth.core.workers import map_upstream
from firth.corpus.batches import Batch
from firth.corpus.fields import ID_FIELDS, as_text
from firth.corpus.records import Records
from firth.corpus.selection import field_values
from firth.errors import InputError


def with_ids(batches: Iterator[Batch], id_field: str | None) -> Iterator[tuple[Batch, list[Any]]]:
    """Each batch with its ids. Every document must have a field that is named."""
    if id_field is None:
        yield from map_upstream(lambda batch: (batch, _default_ids(batch)), batches)
        return
    for batch, column in field_values(batches, id_field):
        if None in (ids := column.tolist()):
            raise InputError(f"{batch.origin(ids.index(None))}: there is no {id_field!r}")
        yield batch, ids


def _default_ids(batch: Batch) -> list[Any]:
    ids: list[Any] = []
    for rows, records in batch.runs():
        ids += _first_filled(records, () if records.is_plain else ID_FIELDS, batch.positions[rows])
    return ids


def _first_filled(records: Records, names: Sequence[str], positions: Offsets) -> list[Any]:
    """A field is looked for only if some document lacks those before it."""
    if not names:
        return cast(list[Any], positions.tolist())
    column = records.column(names[0])
    if set(map(type, column.values)) == {int} or (filled := column.mask(_is_filled)).all():
        return column.tolist()
    ids = _first_filled(records, names[1:], positions)
    for row in np.flatnonzero(filled).tolist():
        ids[row] = column.values[column.codes[row]]
    return ids


def _is_filled(value: object) -> bool:
    return bool(as_text(value))
