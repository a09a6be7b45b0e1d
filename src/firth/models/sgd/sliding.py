"""The kernel that slides a window over text, for every model of the word2vec family.

A token's vector is gathered once, as it enters the window, and its change is scattered once, as it
leaves (as in FULL-W2V; Randall et al. 2021). In between it lives in the first-level cache.

With radius 1, the tokens `a b c` take these steps. Rows are prefetched `AHEAD` steps earlier.

    centre   -1   0   1   2   3
    enter     a   b   c
    learn         a   b   c
    leave             a   b   c
"""

from typing import Any

from numba import uint64

from firth.core.sampling import random_bits
from firth.models.sgd.driver import Shard, rate_at
from firth.models.sgd.interfaces import (
    AHEAD,
    enter,
    learn,
    leave,
    prefetch_input,
    prefetch_outputs,
    start_batch,
)
from firth.models.sgd.sequences import TokenBatch, TokenRuns, fill_batch
from firth.native.jit import kernel
from firth.native.simd import splat, total


@kernel
def slide(
    shard: Shard, runs: TokenRuns, batch: TokenBatch, inputs: Any, window: Any, loss: Any
) -> tuple[float, int]:
    """Train on a shard. Return the summed loss and the number of predictions."""
    summed, predictions, position, radius = 0.0, 0, shard.first, runs.radius
    while position < shard.last and not shard.stop[0]:
        rate = rate_at(shard, position)
        position, length = fill_batch(batch, runs, shard, position)
        start_batch(loss, length, random_bits(shard.seed, -position))
        losses = splat(0)
        for centre in range(-radius - AHEAD, length + radius):
            entering, leaving = centre + radius, centre - radius
            if entering + AHEAD < length:
                prefetch_input(inputs, batch.words[uint64(entering + AHEAD)])
            if 0 <= centre + AHEAD < length:
                prefetch_outputs(loss, centre + AHEAD, batch.words[uint64(centre + AHEAD)])
            if 0 <= entering < length:
                enter(window, inputs, entering, batch.words[uint64(entering)])
            if 0 <= centre < length:
                lanes, count = learn(window, loss, batch, centre, rate)
                losses, predictions = losses + lanes, predictions + count
            if leaving >= 0:
                leave(window, inputs, leaving, batch.words[uint64(leaving)])
        summed += total(losses)
    return summed, predictions
