"""The fields of consecutive documents, kept in the form in which they were read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from firth.arrays import Array
from firth.corpus.fields import MISSING, NO_FIELDS, FieldValues, dotted_names, lookup

if TYPE_CHECKING:
    import pyarrow as pa


class Records(ABC):
    """The fields of one or more documents of one file."""

    file: str | None
    is_plain: bool = False
    """Whether the documents are plain text, which their fields, if any, do not hold."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the fields take, if it is known."""
        return 0

    @abstractmethod
    def take(self, rows: Array) -> "Records":
        """The records with these indices. They keep no others alive."""

    @abstractmethod
    def mappings(self) -> FieldValues:
        """Each whole record, as Python's objects."""

    def column(self, name: str) -> FieldValues:
        """What `lookup` finds in each record."""
        return self.mappings().map(lambda fields: lookup(fields, name))

    def has(self, name: str) -> Array:
        """Which records have a field of this name, in any letter case."""
        return self.column(name).mask(lambda value: value is not MISSING)

    def names(self) -> list[str]:
        """The fields of the first record, for a message."""
        return dotted_names(self.take(np.zeros(1, np.int64)).mappings().values[0])

    def columns(self) -> dict[str, "pa.Array"]:
        """Every field, as Arrow's arrays."""
        from firth.io.arrow import from_numbers, from_python

        records, codes = self.mappings()
        names = dict.fromkeys(name for record in records for name in record)
        return {
            str(name): from_python([record.get(name) for record in records]).take(
                from_numbers(codes)
            )
            for name in names
        }

    def json(self) -> "pa.Array":
        """Each record as the text of a JSON object."""
        from firth.io.arrow import from_numbers
        from firth.io.json_text import python_json

        records, codes = self.mappings()
        return python_json(map(dict, records)).take(from_numbers(codes))


@dataclass(frozen=True, eq=False)
class MappingRecords(Records):
    """Python's mappings. The lines of a file or of an article share one."""

    file: str | None
    fields: FieldValues
    is_plain: bool = False

    @classmethod
    def none(cls, file: str | None, count: int, is_plain: bool = True) -> "MappingRecords":
        """For documents that have no fields, or whose fields nobody asked for."""
        return cls(file, FieldValues.constant(NO_FIELDS, count), is_plain)

    def __len__(self) -> int:
        return len(self.fields.codes)

    def take(self, rows: Array) -> "MappingRecords":
        return replace(self, fields=self.fields.take(rows))

    def mappings(self) -> FieldValues:
        return self.fields
