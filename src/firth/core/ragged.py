"""Rows of different lengths, as one array of values and one of offsets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import Array, Offsets, offsets_from
from firth.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. Offsets run from 0 to `len(values)`."""

    values: Array
    offsets: Offsets

    def __post_init__(self) -> None:
        values, offsets = _flat("values", self.values), _flat("offsets", self.offsets)
        if len(offsets) and offsets.dtype.kind not in "iu":
            raise InputError(f"a Ragged's offsets must be whole numbers, not {offsets.dtype}")
        offsets = np.ascontiguousarray(offsets, np.int64)
        if not are_offsets(offsets, len(values)):
            raise InputError(
                f"a Ragged's offsets must run from 0 to its {len(values):,} values "
                f"and never fall, unlike {np.array2string(offsets, threshold=8)}"
            )
        vars(self).update(values=values, offsets=offsets)

    @classmethod
    def trusted(cls, values: Array, offsets: Offsets) -> Self:
        """Wrap arrays without a check, for code that has just built them. Kernels check nothing."""
        ragged = object.__new__(cls)
        fields = ragged.__dict__
        fields["values"], fields["offsets"] = values, offsets
        return ragged

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any] | Array], dtype: DTypeLike) -> Self:
        """From lists or arrays of any lengths."""
        rows = list(rows)
        offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)
        return cls.trusted(np.fromiter(chain.from_iterable(rows), dtype, offsets[-1]), offsets)

    @classmethod
    def concatenate(cls, batches: Sequence["Ragged"]) -> Self:
        """The rows of one or more batches, in order."""
        lengths = np.concatenate([batch.lengths for batch in batches])
        return cls.trusted(
            np.concatenate([batch.values for batch in batches]), offsets_from(lengths)
        )

    @property
    def lengths(self) -> Offsets:
        """The number of values in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> "Ragged": ...
    def __getitem__(self, index: int | slice) -> "Array | Ragged":
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self.values[self.offsets[rows] : self.offsets[rows + 1]]
        if rows.step != 1:
            return self.take(np.arange(rows.start, rows.stop, rows.step))
        offsets = self.offsets[rows.start : rows.start + len(rows) + 1]
        return Ragged.trusted(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def copy(self) -> "Ragged":
        """The same rows in arrays of their own."""
        return Ragged.trusted(self.values.copy(), self.offsets.copy())

    def take(self, rows: Array) -> "Ragged":
        """A copy of the rows with these non-negative indices."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = offsets_from(lengths)
        sources = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Ragged.trusted(self.values[sources], offsets)

    def blocks(self, size: int) -> list[slice]:
        """Slices of consecutive rows that each hold about `size` values."""
        return row_blocks(self.offsets, size)

    def __iter__(self) -> Iterator[Array]:
        return (self.values[start:end] for start, end in pairwise(self.offsets.tolist()))

    def tolist(self) -> list[list[Any]]:
        """A Python list for each row."""
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def __sizeof__(self) -> int:
        return self.values.nbytes + self.offsets.nbytes

    def __repr__(self) -> str:
        return f"Ragged({len(self):,} rows, {len(self.values):,} {self.values.dtype} values)"


def row_blocks(offsets: Offsets, size: int) -> list[slice]:
    """Cut the rows of a `Ragged`, `Strings` or CSR matrix into blocks of about `size` values.

    Every row is in one block, and no block is without rows. Any running total of the rows' costs
    serves as `offsets`.

    >>> row_blocks(np.array([0, 2, 4, 9, 10]), 4)
    [slice(0, 2, None), slice(2, 4, None)]
    """
    marks = range(offsets.item(0) + size, offsets.item(-1), size)
    cuts = (offsets.searchsorted(marks, "right") - 1).tolist() if marks else ()
    edges = sorted({0, *cuts, len(offsets) - 1})
    return list(map(slice, edges, edges[1:]))


def are_offsets(offsets: Array, total: int) -> bool:
    """Whether `offsets` run from 0 to `total` and never fall."""
    if not len(offsets) or offsets.item(0) != 0 or offsets.item(-1) != total:
        return False
    return not np.count_nonzero(offsets[1:] < offsets[:-1])


def _flat(name: str, given: object) -> Array:
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(
            f"a Ragged's {name} must be one flat array; Ragged.from_rows takes a list of rows"
        ) from None
    if array.ndim != 1:
        raise InputError(f"a Ragged's {name} must be one flat array, not of shape {array.shape}")
    return array
