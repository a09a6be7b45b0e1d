"""Skip-gram's window: each word of the context predicts the centre on its own."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Offsets, aligned_zeros
from firth.models.sgd.interfaces import enter, gather, learn, leave, predict, scatter
from firth.models.sgd.ring import Ring, slot
from firth.models.sgd.rows import copy_row
from firth.models.sgd.sequences import TokenBatch
from firth.native.jit import implements
from firth.native.simd import LANES, Vector, load, store


class SkipGramWindow(NamedTuple):
    """The window's vectors as they learn, the same as they entered, and one context's rows."""

    vectors: Ring
    originals: Ring
    context: Offsets

    @classmethod
    def allocate(cls, radius: int, stride: int) -> "SkipGramWindow":
        vectors, originals = (Ring.allocate(2 * radius + 1, stride) for _ in range(2))
        return cls(vectors, originals, aligned_zeros((2 * radius,), np.int64))


@implements(enter, SkipGramWindow)
def _enter(window: SkipGramWindow, inputs: Any, token: int, word: int) -> None:
    vectors, row = window.vectors, slot(window.vectors, token)
    gather(inputs, word, vectors.values, row)
    copy_row(window.originals.values, row, vectors.values, row, vectors.stride)


@implements(learn, SkipGramWindow)
def _learn(
    window: SkipGramWindow, loss: Any, batch: TokenBatch, centre: int, rate: float
) -> tuple[Vector, int]:
    low, high = batch.lows[uint64(centre)], batch.highs[uint64(centre)]
    for i in range(len(window.context)):  # More than are needed, but a loop of fixed length.
        window.context[uint64(i)] = slot(window.vectors, low + i + (low + i >= centre))
    target, count = batch.words[uint64(centre)], high - low - 1
    return predict(loss, centre, target, window.vectors.values, window.context, count, rate), count


@implements(leave, SkipGramWindow)
def _leave(window: SkipGramWindow, inputs: Any, token: int, word: int) -> None:
    values, row = window.vectors.values, slot(window.vectors, token)
    for at in range(row, row + window.vectors.stride, LANES):
        store(values, at, load(values, at) - load(window.originals.values, at))
    scatter(inputs, word, values, row)
