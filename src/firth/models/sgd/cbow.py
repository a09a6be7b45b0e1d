"""CBOW's window: the mean of the context predicts the centre.

The mean is a difference of running sums, and its gradient is spread by marking where it starts and
stops. So a step costs the same for any radius, and has no loop of unpredictable length. As in
word2vec, each word of the context gets the whole gradient of the mean.

For the tokens `a b c d e`, `sums` is 0, a, a+b, and so on. The context of `c` at radius 2 is
(sums[2] - sums[0]) + (sums[5] - sums[3]) = (a+b) + (d+e). Its gradient g is marked +g at 0, -g at
2, +g at 3 and -g at 5, so the running sum of the marks gives the leaving tokens g, g, 0, g, g.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Floats, Offsets, aligned_zeros
from firth.models.sgd.interfaces import enter, gather, learn, leave, predict, scatter
from firth.models.sgd.ring import Ring, slot
from firth.models.sgd.rows import add_row, clear_row
from firth.models.sgd.sequences import TokenBatch
from firth.native.jit import implements, inline
from firth.native.simd import LANES, Vector, load, splat, store


class CbowWindow(NamedTuple):
    """The running sums and gradient marks of the tokens in the window."""

    sums: Ring
    """For each token, the sum of the vectors before it in the batch."""
    marks: Ring
    """For each token, its gradient less that of the token before it."""
    gradient: Floats
    """The sum of the marks of the tokens that have left."""
    mean: Floats
    """The mean for the loss to move, and then a copy of it."""
    first_row: Offsets

    @classmethod
    def allocate(cls, radius: int, stride: int) -> "CbowWindow":
        sums, marks = (Ring.allocate(2 * radius + 2, stride) for _ in range(2))
        gradient, mean = (aligned_zeros((rows * stride,), np.float32) for rows in (1, 2))
        return cls(sums, marks, gradient, mean, np.zeros(1, np.int64))


@implements(enter, CbowWindow)
def _enter(window: CbowWindow, inputs: Any, token: int, word: int) -> None:
    sums, stride = window.sums.values, window.sums.stride
    if token == 0:
        clear_row(sums, 0, stride)
        clear_row(window.gradient, 0, stride)
        clear_row(window.marks.values, 0, len(window.marks.values))
    gather(inputs, word, sums, slot(window.sums, token + 1))
    add_row(sums, slot(window.sums, token + 1), sums, slot(window.sums, token), stride, 1)


@implements(learn, CbowWindow)
def _learn(
    window: CbowWindow, loss: Any, batch: TokenBatch, centre: int, rate: float
) -> tuple[Vector, int]:
    sums, marks, mean, stride = (
        window.sums.values,
        window.marks.values,
        window.mean,
        window.sums.stride,
    )
    low, high = batch.lows[uint64(centre)], batch.highs[uint64(centre)]
    left, left_end = slot(window.sums, low), slot(window.sums, centre)
    right, right_end = slot(window.sums, centre + 1), slot(window.sums, high)
    share = float32(1) / float32(high - low - 1)
    for d in range(0, stride, LANES):
        before = load(sums, left_end + d) - load(sums, left + d)
        average = (before + (load(sums, right_end + d) - load(sums, right + d))) * share
        store(mean, d, average)
        store(mean, stride + d, average)
    losses = predict(loss, centre, batch.words[uint64(centre)], mean, window.first_row, 1, rate)
    for d in range(0, stride, LANES):
        change = load(mean, d) - load(mean, stride + d)
        _mark(marks, left + d, left_end + d, change)
        _mark(marks, right + d, right_end + d, change)
    return losses, 1


@inline
def _mark(marks: Floats, start: int, stop: int, change: Vector) -> None:
    store(marks, start, load(marks, start) + change)
    store(marks, stop, load(marks, stop) - change)


@implements(leave, CbowWindow)
def _leave(window: CbowWindow, inputs: Any, token: int, word: int) -> None:
    marks, row = window.marks.values, slot(window.marks, token)
    for d in range(0, window.marks.stride, LANES):
        store(window.gradient, d, load(window.gradient, d) + load(marks, row + d))
        store(marks, row + d, splat(0))
    scatter(inputs, word, window.gradient, 0)
