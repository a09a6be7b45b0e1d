"""Windows that know how far, and on which side, each word of the context stands."""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Floats, Offsets, aligned_zeros
from firth.models.sgd.interfaces import enter, learn, leave, predict
from firth.models.sgd.ring import slot
from firth.models.sgd.sequences import TokenBatch
from firth.models.sgd.skipgram import SkipGramWindow
from firth.models.sgd.table import TableView, use
from firth.native.jit import implements, inline
from firth.native.simd import LANES, Vector, load, splat, store

_WEIGHT_RATE_SHARE = 0.1
"""Every step moves the few rows of position weights, so each step should move them less."""


class StructuredWindow(NamedTuple):
    """Skip-gram with an output vector for each word and position (Ling et al. 2015)."""

    tokens: SkipGramWindow


class WeightedWindow(NamedTuple):
    """CBOW with a learned weight for each position and dimension (Mnih and Kavukcuoglu 2013)."""

    tokens: SkipGramWindow
    weights: TableView
    mean: Floats
    """The mean for the loss to move, and then a copy of it."""
    first_row: Offsets

    @classmethod
    def allocate(cls, radius: int, weights: TableView) -> "WeightedWindow":
        mean = aligned_zeros((2 * weights.stride,), np.float32)
        return cls(
            SkipGramWindow.allocate(radius, weights.stride), weights, mean, np.zeros(1, np.int64)
        )


@inline
def position_of(token: int, centre: int) -> int:
    """0 and 1 for the neighbours to the left and right, 2 and 3 for the next ones, and so on."""
    return 2 * (abs(token - centre) - 1) + (token > centre)


@implements(enter, StructuredWindow)
@implements(enter, WeightedWindow)
def _enter(window: Any, inputs: Any, token: int, word: int) -> None:
    enter(window.tokens, inputs, token, word)


@implements(leave, StructuredWindow)
@implements(leave, WeightedWindow)
def _leave(window: Any, inputs: Any, token: int, word: int) -> None:
    leave(window.tokens, inputs, token, word)


@implements(learn, StructuredWindow)
def _learn_by_position(
    window: StructuredWindow, loss: Any, batch: TokenBatch, centre: int, rate: float
) -> tuple[Vector, int]:
    vectors, rows = window.tokens.vectors, window.tokens.context
    low, high, losses = batch.lows[centre], batch.highs[centre], splat(0)
    for token in range(low, high):
        if token != centre:
            rows[0] = slot(vectors, token)
            loss.block.column[0] = position_of(token, centre) * vectors.stride
            losses += predict(loss, centre, batch.words[centre], vectors.values, rows, 1, rate)
    return losses, high - low - 1


@implements(learn, WeightedWindow)
def _learn_weighted(
    window: WeightedWindow, loss: Any, batch: TokenBatch, centre: int, rate: float
) -> tuple[Vector, int]:
    vectors, weights, mean = window.tokens.vectors, window.weights.values, window.mean
    rows, stride = window.tokens.context, vectors.stride
    low, count = batch.lows[centre], batch.highs[centre] - batch.lows[centre] - 1
    share = float32(1) / float32(count)
    for i in range(count):
        rows[i] = use(window.weights, position_of(low + i + (low + i >= centre), centre))
    for d in range(0, stride, LANES):
        summed = splat(0)
        for i in range(count):
            row = slot(vectors, low + i + (low + i >= centre))
            summed += load(vectors.values, row + d) * load(weights, rows[uint64(i)] + d)
        store(mean, d, summed * share)
        store(mean, stride + d, summed * share)

    losses = predict(loss, centre, batch.words[centre], mean, window.first_row, 1, rate)

    for d in range(0, stride, LANES):
        change = load(mean, d) - load(mean, stride + d)
        weight_change = change * (share * _WEIGHT_RATE_SHARE)
        for i in range(count):
            at, weight_at = slot(vectors, low + i + (low + i >= centre)) + d, rows[uint64(i)] + d
            vector, weight = load(vectors.values, at), load(weights, weight_at)
            store(vectors.values, at, vector + change * weight)
            store(weights, weight_at, weight + weight_change * vector)
    return losses, 1
