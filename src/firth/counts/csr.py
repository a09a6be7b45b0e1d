"""Sparse matrices in compressed sparse row (CSR) form, as a tuple that kernels read and write."""

import sys
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Floats, Ids, Offsets, offsets_from
from firth.core.ragged import Ragged, row_blocks
from firth.core.renumber import renumber
from firth.core.workers import map_shards
from firth.io import storage
from firth.io.budget import SpillingArray
from firth.native.jit import kernel

Sparse = Any
"""A SciPy sparse matrix."""

BLOCK_ENTRIES = 1 << 17
"""The entries in a block of rows: so few that NumPy's temporaries stay in the cache."""


class Csr(NamedTuple):
    """Row `r` has the entries from `offsets[r]` up to `offsets[r + 1]`."""

    offsets: Offsets
    columns: Ids
    values: Floats
    width: int

    @classmethod
    def of(cls, matrix: Sparse) -> "Csr":
        """A view of a CSR matrix, or of the transpose of a CSC matrix."""
        width = matrix.shape[matrix.format == "csr"]
        return cls(matrix.indptr.astype(np.int64), matrix.indices, matrix.data, int(width))

    @classmethod
    def gathered(
        cls, blocks: Iterable["Csr"], width: int, allowance: int = sys.maxsize, expected: int = 0
    ) -> "Csr":
        """The rows of all blocks, mapped from disk if they take more than `allowance` bytes."""
        lengths = [np.zeros(0, np.int64)]
        with (
            SpillingArray(np.int32, allowance // 2, expected) as columns,
            SpillingArray(np.float32, allowance // 2, expected) as values,
        ):
            for block in blocks:
                lengths.append(block.lengths)
                columns.append(block.columns)
                values.append(block.values)
            offsets = offsets_from(np.concatenate(lengths))
            return cls(offsets, columns.whole(), values.whole(), width)

    @classmethod
    def restore(cls, stored: storage.Stored, name: str, height: int, width: int) -> "Csr":
        """Read back and validate the matrix that `arrays` gave."""
        columns = stored.indices(f"{name}.columns", np.int32, [None], width)
        values = stored.array(f"{name}.values", np.float32, [len(columns)])
        return cls(stored.offsets(f"{name}.offsets", len(columns), height), columns, values, width)

    def arrays(self, name: str) -> dict[str, Array]:
        """The arrays under which the matrix is stored."""
        return {
            f"{name}.offsets": self.offsets,
            f"{name}.columns": self.columns.astype(np.int32, copy=False),
            f"{name}.values": self.values,
        }

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def to_scipy(self) -> Sparse:
        from scipy.sparse import csr_matrix

        shape = self.height, self.width
        return csr_matrix((self.values, self.columns, self.offsets), shape, copy=False)

    def rows(self, rows: slice) -> "Csr":
        """A view of consecutive rows."""
        offsets = self.offsets[rows.start : rows.stop + 1]
        span = slice(offsets[0], offsets[-1])
        return Csr(offsets - offsets[0], self.columns[span], self.values[span], self.width)

    def blocks(self, size: int = BLOCK_ENTRIES) -> list[slice]:
        """Slices of consecutive rows that each hold about `size` entries."""
        return row_blocks(self.offsets, size)

    def by_row(self, operation: np.ufunc, values: Array) -> Array:
        """Reduce a value for each entry to one for each row. An empty row gets 0."""
        filled = self.lengths > 0
        reduced = operation.reduceat(values, self.offsets[:-1][filled])
        result = np.zeros(self.height, reduced.dtype)
        result[filled] = reduced
        return result

    def spread(self, by_row: Array) -> Array:
        """A value for each row, as one for each entry."""
        return np.repeat(by_row, self.lengths)

    def column_totals(self) -> tuple[Offsets, Array]:
        """How many entries each column has, and their sum."""
        counts, sums = np.zeros(self.width, np.int64), np.zeros(self.width)
        _add_columns(self.columns, self.values, counts, sums)
        return counts, sums

    def row_sums(self) -> Array:
        sums = np.empty(self.height)
        _add_rows(self.offsets, self.values, sums)
        return sums

    def transposed(self, threads: int) -> "Csr":
        """The columns as rows, their entries in rising order. Each thread moves a run of rows."""
        size = len(self.columns)
        threads = max(1, min(threads, size // max(4 * self.width, BLOCK_ENTRIES)))
        runs = self.blocks(size // threads + 1)
        counts = list(map_shards(lambda run: self.rows(run).column_totals()[0], runs, threads))
        offsets = offsets_from(sum(counts, np.zeros(self.width, np.int64)))
        result = Csr(offsets, np.empty(size, np.int32), np.empty(size, np.float32), self.height)
        moves = zip(runs, accumulate(counts, initial=offsets[:-1].copy()), strict=False)

        def move(run: slice, cursors: Offsets) -> None:
            _transpose(self.rows(run), run.start, cursors, result)

        for _ in map_shards(lambda job: move(*job), list(moves), threads):
            pass
        return result

    def renumbered(self, new_columns: Ids, width: int) -> "Csr":
        """Replace each column in place, and drop the entries whose new column is -1."""
        columns = renumber(Ragged.trusted(self.columns, self.offsets), new_columns, self.values)
        return Csr(columns.offsets, columns.values, self.values[: len(columns.values)], width)

    def without_zeros(self) -> "Csr":
        kept = np.flatnonzero(self.values != 0)
        offsets = np.searchsorted(kept, self.offsets)
        return Csr(offsets, self.columns[kept], self.values[kept], self.width)


def count_rows(rows: Ragged, width: int, zeros: Ids | None = None) -> Csr:
    """How often each row holds each id. A row's entries are in the order of first use.

    `zeros` is scratch of this width, which is left with other numbers in the columns in use.
    """
    zeros = np.zeros(width, np.int32) if zeros is None else zeros
    size = len(rows.values)
    offsets = np.zeros(len(rows) + 1, np.int64)
    columns, values = np.empty(size, np.int32), np.empty(size, np.int32)
    _count(rows.values, rows.offsets, zeros, offsets, columns, values)
    return Csr(offsets, columns[: offsets[-1]], values[: offsets[-1]].astype(np.float32), width)


@kernel
def _count(
    ids: Ids, ends: Offsets, latest: Ids, offsets: Offsets, columns: Ids, values: Ids
) -> None:
    """Count each row's ids. `latest` has one more than the index of each id's latest entry."""
    size = 0
    for row in range(len(ends) - 1):
        first = size
        for at in range(ends[row], ends[row + 1]):
            column = ids[uint64(at)]
            known = latest[uint64(column)]
            is_new = known <= first
            # Whether a word is new is a toss-up, so arithmetic does the choosing, not a branch.
            values[uint64(size)], columns[uint64(size)] = 0, column
            size += is_new
            entry = known + is_new * (size - known)
            latest[uint64(column)] = entry
            values[uint64(entry - 1)] += 1
        offsets[row + 1] = size


@kernel
def _add_columns(columns: Ids, values: Floats, counts: Offsets, sums: Array) -> None:
    for at in range(len(columns)):
        column = uint64(columns[at])
        counts[column] += 1
        sums[column] += values[at]


@kernel
def _add_rows(offsets: Offsets, values: Floats, sums: Array) -> None:
    for row in range(len(sums)):
        total = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            total += values[uint64(at)]
        sums[row] = total


@kernel
def _transpose(matrix: Csr, first_row: int, cursors: Offsets, result: Csr) -> None:
    for row in range(len(matrix.offsets) - 1):
        for at in range(matrix.offsets[row], matrix.offsets[row + 1]):
            column = uint64(matrix.columns[uint64(at)])
            entry = uint64(cursors[column])
            cursors[column] += 1
            result.columns[entry], result.values[entry] = first_row + row, matrix.values[uint64(at)]
