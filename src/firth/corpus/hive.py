"""The fields that Hive and Spark write as names of folders, such as `lang=en/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np

from firth.arrays import Array
from firth.corpus.batches import Batch
from firth.corpus.fields import MISSING, ArticleFields, Fields, FieldValues, lookup
from firth.corpus.records import Records

if TYPE_CHECKING:
    import pyarrow as pa

_FOLDER = re.compile(r"(?:^|(?<=[/\\]))(\w+)=([^/\\]*)[/\\]")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partition_fields(batches: Iterator[Batch], path: str) -> Iterator[Batch]:
    """Give a file's documents the fields that its folders name, unless they have their own."""
    shared = {name: _value(text) for name, text in _FOLDER.findall(path)}
    if not shared:
        return batches
    return (
        replace(batch, records=tuple(PartitionRecords(own, shared) for own in batch.records))
        for batch in batches
    )


def _value(text: str) -> str | int | None:
    return int(text) if _INTEGER.fullmatch(text) else None if text == _NULL else unquote(text)


@dataclass(eq=False)
class PartitionRecords(Records):
    own: Records
    shared: dict[str, Any]

    def __post_init__(self) -> None:
        self.file, self.is_plain = self.own.file, self.own.is_plain

    def __len__(self) -> int:
        return len(self.own)

    @property
    def nbytes(self) -> int:
        return self.own.nbytes

    def take(self, rows: Array) -> "PartitionRecords":
        return PartitionRecords(self.own.take(rows), self.shared)

    def mappings(self) -> FieldValues:
        def extended(fields: Fields) -> Fields:
            record = {**fields, **{k: v for k, v in self.shared.items() if k not in fields}}
            return ArticleFields(record) if self.is_plain else record

        return self.own.mappings().map(extended)

    def column(self, name: str) -> FieldValues:
        shared = lookup(self.shared, name)
        return self.own.column(name).map(lambda value: shared if value is MISSING else value)

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.own.names(), *self.shared]))

    def columns(self) -> dict[str, "pa.Array"]:
        from firth.io.arrow import from_numbers, from_python

        own, zeros = self.own.columns(), from_numbers(np.zeros(len(self), np.int64))
        return own | {
            k: from_python([v]).take(zeros) for k, v in self.shared.items() if k not in own
        }
