"""The student: a table of token rows whose sums are trained, by row-wise AdaGrad.

A row is a direction times the exponential of a log-length, and the two learn apart. How much a
token counts, which is what matters most for search, then moves as quickly as what it means.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Floats, Ids, Offsets, aligned_zeros
from firth.core.embedding_bag import weighted_sums
from firth.core.ragged import Ragged
from firth.models.sgd.rows import stride_for
from firth.native.jit import kernel
from firth.native.simd import LANES, load, splat, store, total
from firth.vectors.measures import lengths, unit

# AdaGrad's first sums of squares, which keep a rare token's first steps short.
_FIRST_SQUARES = 0.2, 0.01
_RATES = 0.3, 0.07


class _Parameters(NamedTuple):
    directions: Floats
    scales: Floats
    squares: Floats
    """For each token, the sums of the squared gradients of its direction and of its log-length."""


class Student:
    def __init__(self, start: Floats) -> None:
        tokens, self.dim = start.shape
        directions = aligned_zeros((tokens, stride_for(self.dim)), np.float32)
        directions[:, : self.dim] = unit(start)
        squares = np.full((tokens, 2), _FIRST_SQUARES, np.float32)
        self._parameters = _Parameters(directions, lengths(start).astype(np.float32), squares)
        self._slots = np.full(tokens, -1, np.int32)

    @property
    def table(self) -> Floats:
        directions, scales, _ = self._parameters
        return directions[:, : self.dim] * scales[:, None]

    def sums(self, bags: Ragged) -> Floats:
        directions, scales, _ = self._parameters
        sums = weighted_sums(directions, bags, scales.take(bags.values), np.ones(len(bags)), 1)
        return sums[:, : self.dim]

    def ascend(self, bags: Ragged, gradients: Array, pace: float) -> None:
        """Take one step, given the objective's gradient for each bag's sum."""
        stride, most = self._parameters.directions.shape[1], min(len(bags.values), len(self._slots))
        padded = np.zeros((len(bags), stride), np.float32)
        padded[:, : self.dim] = gradients
        tokens, summed = np.empty(most, np.int32), np.empty((most, stride), np.float32)
        used = _gather(bags.values, bags.offsets, padded, self._slots, tokens, summed)
        _step(self._parameters, tokens[:used], summed, pace * _RATES[0], pace * _RATES[1])
        self._slots[tokens[:used]] = -1


@kernel
def _gather(
    ids: Ids, offsets: Offsets, gradients: Floats, slots: Ids, tokens: Ids, summed: Floats
) -> int:
    """List the distinct tokens, each with the sum of its bags' gradients. Return their number."""
    used, stride = 0, gradients.shape[1]
    for bag in range(len(offsets) - 1):
        for at in range(offsets[bag], offsets[bag + 1]):
            token = uint64(ids[at])
            is_new = slots[token] < 0
            if is_new:
                slots[token], tokens[used], used = used, token, used + 1
            row = slots[token] * stride
            for d in range(0, stride, LANES):
                before = splat(0) if is_new else load(summed, row + d)
                store(summed, row + d, before + load(gradients, bag * stride + d))
    return used


@kernel
def _step(
    parameters: _Parameters, tokens: Ids, summed: Floats, rate: float, length_rate: float
) -> None:
    directions, scales, squares = parameters
    stride = directions.shape[1]
    for slot, token in enumerate(tokens):
        row, source, scale = token * stride, slot * stride, scales[token]
        along = squared = splat(0)
        for d in range(0, stride, LANES):
            gradient = load(summed, source + d)
            along, squared = (
                along + gradient * load(directions, row + d),
                squared + gradient * gradient,
            )
        growth = total(along) * scale
        squares[token, 0] += total(squared) * scale * scale
        squares[token, 1] += growth * growth
        size = float32(rate * scale / math.sqrt(squares[token, 0]))
        for d in range(0, stride, LANES):
            store(directions, row + d, load(directions, row + d) + load(summed, source + d) * size)
        scales[token] *= math.exp(length_rate * growth / math.sqrt(squares[token, 1]))
