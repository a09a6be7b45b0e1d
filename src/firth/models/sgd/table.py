"""A table of vectors that many threads update at once, without locks.

Threads write straight to the shared rows (Hogwild; Recht et al. 2011), except for the most frequent
rows, whose cache lines would spend their time in transit between cores. Each thread works on its
own copy of those, and adds its change to the shared row after every few uses. What harms quality is
the number of unmerged updates to a row, so that number is capped, over all threads together. With
many threads the cap leaves each less than two, and every row is shared.

With 2 threads and 2 private rows, the one flat array of a table of 4 rows is

    r0 r1 r2 r3 | own r0, r1; before r0, r1 (thread 0) | the same for thread 1

If thread 0 has moved its own r0 from 1.0 (before) to 1.3 while the shared r0 became 1.1, a merge
writes 1.1 + (1.3 - 1.0) = 1.4 to all three.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Floats, aligned_zeros
from firth.models.sgd.interfaces import gather, prefetch_input, scatter
from firth.models.sgd.rows import add_row, copy_row, prefetch_row, stride_for
from firth.native.jit import implements, inline, kernel
from firth.native.simd import LANES, load, store

PRIVATE_ROWS = 256
UNMERGED_LEARNING = 1.0
"""The cap: a row's unmerged updates, in all threads, times the learning rate."""


class TableView(NamedTuple):
    """One thread's view of a table. As inputs, it gives each word one row."""

    values: Floats
    stride: int
    private_rows: int
    own: int
    """Where the thread's copies start. What they were when last merged comes right after them."""
    uses: Array
    """Uses of each copy since it was merged, and then one spare count for all other rows."""
    patience: int


class HogwildTable:
    """A shared table, and a view of it for each thread. Rows must be by falling frequency."""

    def __init__(self, rows: int, dim: int, threads: int, learning_rate: float) -> None:
        stride = stride_for(dim)
        patience = int(min(UNMERGED_LEARNING / learning_rate, 64) / threads)
        private = min(rows, PRIVATE_ROWS) if threads > 1 and patience > 1 else 0
        self.values = aligned_zeros(((rows + 2 * private * threads) * stride,), np.float32)
        self.padded = self.values.reshape(-1, stride)[:rows]
        self.matrix = self.padded[:, :dim]
        self.views = [
            TableView(
                self.values,
                stride,
                private,
                (rows + 2 * private * thread) * stride,
                aligned_zeros((private + 1,), np.int32),
                patience,
            )
            for thread in range(threads)
        ]

    def randomize(self, bound: float, seed: int) -> None:
        """Fill the rows uniformly from `-bound` to `bound`."""
        generator = np.random.default_rng(seed)
        for start in range(0, len(self.matrix), 1 << 12):
            rows = self.matrix[start : start + (1 << 12)]
            rows[:] = (2 * generator.random(rows.shape, np.float32) - 1) * bound

    def synchronize(self) -> None:
        """While no thread runs: merge every change, then bring every copy up to date."""
        for view in self.views + self.views:
            _merge_all(view)


@inline
def offset_of(view: TableView, row: int) -> int:
    """Where this thread reads and updates a row."""
    return row * view.stride + view.own * (row < view.private_rows)


@inline
def use(view: TableView, row: int) -> int:
    """As `offset_of`, once for each update, so that the row is merged when it is due."""
    counter = uint64(min(row, view.private_rows))
    view.uses[counter] += row < view.private_rows
    if view.uses[counter] > view.patience:
        view.uses[counter] = 1
        _merge(view, row)
    return offset_of(view, row)


@implements(prefetch_input, TableView)
def _prefetch_word(inputs: TableView, word: int) -> None:
    prefetch_row(inputs.values, offset_of(inputs, word), inputs.stride)


@implements(gather, TableView)
def _gather_word(inputs: TableView, word: int, target: Floats, row: int) -> None:
    copy_row(target, row, inputs.values, use(inputs, word), inputs.stride)


@implements(scatter, TableView)
def _scatter_word(inputs: TableView, word: int, changes: Floats, row: int) -> None:
    add_row(inputs.values, offset_of(inputs, word), changes, row, inputs.stride, 1)


@inline
def _merge(view: TableView, row: int) -> None:
    values, shared = view.values, row * view.stride
    own = view.own + shared
    before = own + view.private_rows * view.stride
    for d in range(0, view.stride, LANES):
        merged = load(values, shared + d) + (load(values, own + d) - load(values, before + d))
        store(values, shared + d, merged)
        store(values, own + d, merged)
        store(values, before + d, merged)


@kernel
def _merge_all(view: TableView) -> None:
    for row in range(view.private_rows):
        view.uses[row] = 0
        _merge(view, row)
