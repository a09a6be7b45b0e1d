"""A corpus's ids in partitions, each mapped from files in the process that made it."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from firth.arrays import Array, Offsets, offsets_from
from firth.core.executor import Executor, Future, LocalExecutor, finished
from firth.core.ragged import Ragged
from firth.io.spool import spooled


class _Sizes(NamedTuple):
    """A number for each partition."""

    rows: Offsets
    tokens: Offsets
    longest: Offsets


class PartitionedIds:
    """A row of ids for each document. A cluster makes a lost partition again from the text."""

    def __init__(self, executor: Executor, partitions: Iterable[Future]) -> None:
        self.executor, self._partitions = executor, list(finished(partitions, executor))

    @classmethod
    def of(cls, documents: Ragged) -> Self:
        """Rows that are in this process, as one partition."""
        return cls(LocalExecutor(), [documents])

    def __len__(self) -> int:
        return int(self._sizes.rows.sum())

    @property
    def tokens(self) -> int:
        return int(self._sizes.tokens.sum())

    @property
    def longest(self) -> int:
        """The length of the longest row."""
        return int(self._sizes.longest.max())

    def gathered(self) -> Ragged:
        """All rows, in this process. A single partition that is here already is not copied."""
        if len(self._partitions) > 1:
            return spooled(map(self.executor.result, self._partitions))
        rows: Ragged = self.executor.result(self._partitions[0])
        return rows

    def mapped(self, function: Callable[..., Ragged], *args: Any) -> Self:
        """The rows that `function(partition, *args)` gives for each partition."""
        submit = partial(self.executor.submit, function)
        return type(self)(self.executor, (submit(rows, *args) for rows in self._partitions))

    def window(self, start: int, stop: int) -> Future:
        """The rows from one token up to another, with the first and last cut to fit."""
        starts = offsets_from(self._sizes.tokens)
        overlapping = np.flatnonzero((starts[:-1] < stop) & (starts[1:] > start))
        cuts = [
            self.executor.submit(_clipped, self._partitions[index], start - first, stop - first)
            for index, first in zip(overlapping, starts[overlapping].tolist(), strict=True)
        ]
        return cuts[0] if len(cuts) == 1 else self.executor.submit(spooled, cuts)

    @cached_property
    def _sizes(self) -> _Sizes:
        each = [self.executor.submit(_measure, rows) for rows in self._partitions]
        return _Sizes(*np.transpose(self.executor.result(self.executor.submit(list, each))))


def _clipped(rows: Ragged, start: int, stop: int) -> Ragged:
    """A view of the rows between two positions, which may lie outside them."""
    start, stop = max(start, 0), min(stop, len(rows.values))
    first, last = np.searchsorted(rows.offsets, [start + 1, stop])
    offsets = rows.offsets[first - 1 : last + 1].clip(start, stop)
    return Ragged.trusted(rows.values[start:stop], offsets - start)


def _measure(rows: Ragged) -> tuple[int, int, int]:
    return len(rows), len(rows.values), _longest_row(rows.offsets)


def _longest_row(offsets: Array) -> int:
    slices = (offsets[at : at + (1 << 20) + 1] for at in range(0, len(offsets), 1 << 20))
    return max(int(np.diff(some).max(initial=0)) for some in slices)
