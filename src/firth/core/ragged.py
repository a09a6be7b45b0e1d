"""Rows of different lengths, as one array of values and one of offsets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import Array, Offsets, offsets_from


@dataclass(frozen=True, eq=False, repr=False)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. Offsets run from 0 to `len(values)`."""

    values: Array
    offsets: Offsets

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any] | Array], dtype: DTypeLike) -> Self:
        rows = list(rows)
        offsets = offsets_from(np.fromiter(map(len, rows), np.int64, len(rows)))
        return cls(np.fromiter(chain.from_iterable(rows), dtype, offsets[-1]), offsets)

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> Self:
        """The rows of one or more parts, in order."""
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_from(lengths))

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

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
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: Array) -> "Ragged":
        """A copy of the rows with these non-negative indices."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = offsets_from(lengths)
        sources = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return Ragged(self.values[sources], offsets)

    def __iter__(self) -> Iterator[Array]:
        return (self.values[start:end] for start, end in pairwise(self.offsets.tolist()))

    def tolist(self) -> list[list[Any]]:
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def __sizeof__(self) -> int:
        return self.values.nbytes + self.offsets.nbytes

    def __repr__(self) -> str:
        return f"Ragged({len(self):,} rows, {len(self.values):,} {self.values.dtype} values)"
