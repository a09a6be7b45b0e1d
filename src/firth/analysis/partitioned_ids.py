"""A corpus's ids as they lie on a cluster: in parts, each mapped from files on some worker."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from firth.arrays import Array, offsets_from
from firth.core.ragged import Ragged
from firth.distributed.cluster import Cluster, Future
from firth.io.spool import spooled


class SpreadRows:
    """The rows of one or more parts, in order. Dask makes a lost part again from the text."""

    def __init__(self, cluster: Cluster, parts: Iterable[Future]) -> None:
        self.cluster, self._parts = cluster, list(parts)
        measures = [cluster.submit(_measured, part) for part in self._parts]
        rows, tokens, longest = np.transpose(cluster.result(cluster.submit(list, measures)))
        self._starts = offsets_from(tokens)
        self.rows, self.tokens = int(rows.sum()), int(self._starts[-1])
        self.longest = int(longest.max())

    def mapped(self, function: Callable[..., Ragged], *args: Any) -> Self:
        """The rows that `function(part, *args)` gives for each part."""
        parts = (self.cluster.submit(function, part, *args) for part in self._parts)
        return type(self)(self.cluster, self.cluster.finished(parts))

    def window(self, start: int, stop: int, pinned: str | None = None) -> Future:
        """The rows from one token up to another, with the first and last cut to fit."""
        holders = np.flatnonzero((self._starts[:-1] < stop) & (self._starts[1:] > start))
        cuts = [
            self.cluster.submit(clipped, self._parts[part], start - first, stop - first)
            for part, first in zip(holders, self._starts[holders].tolist(), strict=True)
        ]
        return self.cluster.submit(spooled, cuts, pinned=pinned)


def clipped(rows: Ragged, start: int, stop: int) -> Ragged:
    """A view of the rows between two positions, which may lie outside them."""
    start, stop = max(start, 0), min(stop, len(rows.values))
    first, last = np.searchsorted(rows.offsets, [start + 1, stop])
    offsets = rows.offsets[first - 1 : last + 1].clip(start, stop)
    return Ragged(rows.values[start:stop], offsets - start)


def _measured(rows: Ragged) -> tuple[int, int, int]:
    return len(rows), len(rows.values), longest_row(rows.offsets)


def longest_row(offsets: Array) -> int:
    slices = (offsets[at : at + (1 << 20) + 1] for at in range(0, len(offsets), 1 << 20))
    return max(int(np.diff(part).max(initial=0)) for part in slices)
