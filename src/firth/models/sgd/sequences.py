"""Documents as runs of tokens: shuffled, subsampled and given their windows."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.sampling import below, happens, random_bits, shuffled, thresholds
from firth.io.spool import Spool
from firth.models.sgd.driver import Shard
from firth.native.jit import inline

MAX_RUN = 1000
"""Longer documents are cut into runs of this many tokens, so that one huge line shuffles too."""
BATCH = 2 * MAX_RUN


class TokenRuns(NamedTuple):
    """A corpus's ids, cut into runs: run `r` is `ids[bounds[r] : bounds[r + 1]]`."""

    ids: Ids
    bounds: Offsets
    keep: Array
    """For each word, the threshold of the coin that keeps a token of it."""
    radius: int
    fewest: int = 2
    """A run with fewer kept tokens is skipped."""

    @classmethod
    def of(cls, documents: Ragged, counts: Offsets, subsample: float, radius: int) -> "TokenRuns":
        keep = keep_thresholds(counts, subsample)
        return cls(documents.values, _run_bounds(documents.offsets), keep, radius)


class TokenBatch(NamedTuple):
    """The kept tokens of several runs. The context of token `t` is `lows[t]` up to `highs[t]`."""

    words: Offsets
    lows: Offsets
    highs: Offsets
    runs: Offsets

    @classmethod
    def allocate(cls) -> "TokenBatch":
        return cls(*(np.zeros(BATCH, np.int64) for _ in cls._fields))


def keep_thresholds(counts: Offsets, subsample: float) -> Array:
    ratio = subsample * counts.sum() / counts if subsample else np.ones(len(counts))
    return thresholds(np.sqrt(ratio) + ratio)


def _run_bounds(offsets: Offsets) -> Offsets:
    with Spool(np.int64) as bounds:
        for first in range(0, len(offsets) - 1, 1 << 18):
            chunk = offsets[first : first + (1 << 18) + 1]
            runs = -(-np.diff(chunk) // MAX_RUN)
            within = np.arange(runs.sum()) - np.repeat(np.cumsum(runs) - runs, runs)
            bounds.append(np.repeat(chunk[:-1], runs) + within * MAX_RUN)
        bounds.append(offsets[-1:])
        return bounds.map()


@inline
def fill_batch(batch: TokenBatch, runs: TokenRuns, shard: Shard, position: int) -> tuple[int, int]:
    """Take runs from `position` in the shard's order. Return the next position and the length."""
    length = 0
    while position < shard.last and length + MAX_RUN <= BATCH:
        run = shuffled(position, len(runs.bounds) - 1, shard.order_seed)
        position += 1
        first = length
        for at in range(runs.bounds[run], runs.bounds[run + 1]):
            word, bits = runs.ids[uint64(at)], random_bits(shard.seed, at)
            reach = 1 + below(bits, runs.radius)
            slot = uint64(length)
            batch.words[slot], batch.runs[slot] = word, run
            batch.lows[slot], batch.highs[slot] = max(first, length - reach), length + reach + 1
            length += happens(bits, runs.keep[uint64(word)])
        if length - first < runs.fewest:
            length = first
        for token in range(max(first, length - runs.radius), length):
            batch.highs[uint64(token)] = min(batch.highs[uint64(token)], length)
    return position, length
