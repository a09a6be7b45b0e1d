"""A window in which each token also predicts words that a dictionary relates to it (Dict2vec)."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Floats, Ids, Offsets, aligned_zeros
from firth.core.ragged import Ragged
from firth.core.sampling import below, random_bits
from firth.models.sgd.interfaces import enter, gather, learn, leave, predict, scatter
from firth.models.sgd.rows import add_row, copy_row
from firth.models.sgd.sequences import TokenBatch
from firth.native.jit import implements
from firth.native.simd import Vector

DRAWS = 2


class RelatedWindow(NamedTuple):
    """Wraps any window. A token's vector predicts DRAWS of its word's related words."""

    window: Any
    inputs: Any
    related: Ids
    offsets: Offsets
    vector: Floats
    """The vector for the loss to move, and then a copy of it."""
    first_row: Offsets

    @classmethod
    def around(cls, window: Any, inputs: Any, related: Ragged, stride: int) -> "RelatedWindow":
        vector = aligned_zeros((2 * stride,), np.float32)
        return cls(window, inputs, related.values, related.offsets, vector, np.zeros(1, np.int64))


@implements(enter, RelatedWindow)
def _enter(window: RelatedWindow, inputs: Any, token: int, word: int) -> None:
    enter(window.window, inputs, token, word)


@implements(learn, RelatedWindow)
def _learn(
    window: RelatedWindow, loss: Any, batch: TokenBatch, centre: int, rate: float
) -> tuple[Vector, int]:
    losses, count = learn(window.window, loss, batch, centre, rate)
    word, vector, stride = batch.words[uint64(centre)], window.vector, len(window.vector) // 2
    first, size = window.offsets[word], window.offsets[word + 1] - window.offsets[word]
    if not size:
        return losses, count
    gather(window.inputs, word, vector, 0)
    copy_row(vector, stride, vector, 0, stride)
    # A run's place in a batch differs from epoch to epoch, and so then do its draws.
    seed = batch.runs[0] << 32 ^ batch.runs[uint64(centre)]
    for number in range(DRAWS):
        bits = random_bits(seed, DRAWS * centre + number)
        target = window.related[first + below(bits, size)]
        losses += predict(loss, centre, target, vector, window.first_row, 1, rate)
    add_row(vector, 0, vector, stride, stride, -1)
    scatter(window.inputs, word, vector, 0)
    return losses, count + DRAWS


@implements(leave, RelatedWindow)
def _leave(window: RelatedWindow, inputs: Any, token: int, word: int) -> None:
    leave(window.window, inputs, token, word)
