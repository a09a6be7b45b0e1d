"""The ids of documents: the values of a field, or else their positions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from firth.core.workers import map_upstream
from firth.corpus.batches import Batch
from firth.corpus.fields import ID_FIELDS, as_text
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
    ids = batch.positions.astype(object)
    for rows, records in batch.runs():
        for name in () if records.is_plain else reversed(ID_FIELDS):
            column = records.column(name)
            if not column.is_absent:
                np.copyto(ids[rows], column.toarray(), where=column.mask(_is_filled))
    listed: list[Any] = ids.tolist()
    return listed


def _is_filled(value: object) -> bool:
    return type(value) is int or bool(as_text(value))
