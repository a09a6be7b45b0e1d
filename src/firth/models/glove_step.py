"""GloVe's step: weighted least squares on the logarithms of counts, by AdaGrad."""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Floats, Offsets
from firth.core.sampling import below, random_bits, shuffled
from firth.counts.csr import Csr
from firth.models.sgd.driver import Shard
from firth.models.sgd.rows import prefetch_row
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, Vector, if_less, inverse_root, load, splat, store, total

RECORD = np.dtype([("word", np.int32), ("context", np.int32), ("log_count", np.float32)])
RUN_RECORDS = 256
"""An epoch reads runs of this many records in a random order, so they may well be on disk."""

_AHEAD = 3
_CLIP = 100


class GloVeState(NamedTuple):
    """The counts and parameters of GloVe. Words have the first half of the rows, contexts the rest.

    A row of `vectors` is `stride` parameters and then their sums of squared gradients. A row of
    `biases` is one and its sum.
    """

    records: Array
    vectors: Floats
    biases: Floats
    stride: int
    rate: float
    log_x_max: float
    power: float


def shuffled_records(counts: Csr, first_word: int, seed: int) -> Array:
    records = np.zeros(len(counts.values), RECORD)
    _shuffle(counts.offsets, counts.columns, np.log(counts.values), first_word, seed, records)
    return records


@kernel
def _shuffle(
    offsets: Offsets, columns: Array, logs: Floats, first_word: int, seed: int, records: Array
) -> None:
    """Write the counts to `records`, by the inside-out form of Fisher and Yates's shuffle."""
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            other = below(random_bits(seed, at), at + 1)
            records[at] = records[other]
            record = records[other]
            record.word, record.context, record.log_count = first_word + row, columns[at], logs[at]


@kernel
def fit_runs(shard: Shard, state: GloVeState) -> tuple[float, int]:
    """Train on a shard's runs of records. Return the summed loss and the number of records."""
    records, width, words = state.records, 2 * state.stride, len(state.biases) // 2
    runs = -(-len(records) // RUN_RECORDS)
    loss, count = 0.0, 0
    for position in range(shard.first, shard.last):
        if shard.stop[0]:
            break
        start = shuffled(position, runs, shard.order_seed) * RUN_RECORDS
        end = min(start + RUN_RECORDS, len(records))
        for at in range(start, end):
            soon = records[uint64(min(at + _AHEAD, end - 1))]
            for row in (soon.word + 0, soon.context + words):
                prefetch_row(state.vectors, row * width, width)
                prefetch(state.biases, 2 * row)
            record = records[uint64(at)]
            loss += _step(state, record.word, record.context + words, record.log_count)
        count += end - start
    return loss, count


@inline
def _step(state: GloVeState, word: int, context: int, log_count: float) -> float:
    """One AdaGrad step on one count. Returns its weighted squared error.

    As in Stanford's program, the rate is inside the vectors' sums, and biases have no rate.
    """
    vectors, biases, stride = state.vectors, state.biases, state.stride
    one, other = 2 * stride * word, 2 * stride * context
    products = splat(0)
    for d in range(0, stride, LANES):
        products += load(vectors, one + d) * load(vectors, other + d)
    error = total(products) + biases[uint64(word), 0] + biases[uint64(context), 0] - log_count
    slope = error * math.exp(state.power * min(log_count - state.log_x_max, float32(0)))
    for d in range(0, stride, LANES):
        first, second = load(vectors, one + d), load(vectors, other + d)
        _descend(vectors, one + d, stride, first, _clipped(second * slope) * state.rate)
        _descend(vectors, other + d, stride, second, _clipped(first * slope) * state.rate)
    for row in (uint64(word), uint64(context)):
        biases[row, 0] -= slope / math.sqrt(biases[row, 1])
        biases[row, 1] += slope * slope
    loss: float = 0.5 * slope * error
    return loss


@inline
def _descend(vectors: Floats, at: int, stride: int, values: Vector, gradient: Vector) -> None:
    squares = load(vectors, at + stride)
    store(vectors, at, values - gradient * inverse_root(squares))
    store(vectors, at + stride, squares + gradient * gradient)


@inline
def _clipped(vector: Vector) -> Vector:
    capped = if_less(vector, _CLIP, vector, _CLIP)
    return if_less(-_CLIP, capped, capped, -_CLIP)
