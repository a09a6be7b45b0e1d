"""The full softmax, for targets that are few enough to score them all, such as classes."""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Floats, Offsets, aligned_zeros
from firth.models.sgd.interfaces import predict
from firth.models.sgd.rows import add_row, clear_row
from firth.models.sgd.table import TableView, offset_of, use
from firth.native.jit import implements
from firth.native.simd import LANES, Vector, load, splat, store, total

_NEGLIGIBLE = np.float32(1e-5)


class Softmax(NamedTuple):
    outputs: TableView
    scores: Floats
    gradient: Floats

    @classmethod
    def allocate(cls, outputs: TableView, classes: int) -> "Softmax":
        return cls(outputs, *(aligned_zeros((n,), np.float32) for n in (classes, outputs.stride)))


@implements(predict, Softmax)
def _choose_among_all(
    loss: Softmax, token: int, target: int, values: Floats, rows: Offsets, count: int, rate: float
) -> Vector:
    outputs, scores, gradient, stride = loss.outputs, loss.scores, loss.gradient, len(loss.gradient)
    losses = float32(0)
    for i in range(count):
        row, highest, mass = rows[i], float32(-np.inf), float32(0)
        for label in range(len(scores)):
            products, output = splat(0), offset_of(outputs, label)
            for d in range(0, stride, LANES):
                products += load(values, row + d) * load(outputs.values, output + d)
            scores[uint64(label)] = score = total(products)
            highest = max(highest, score)
        losses += highest - scores[target]
        for label in range(len(scores)):
            scores[uint64(label)] = odds = math.exp(scores[uint64(label)] - highest)
            mass += odds
        losses += math.log(mass)

        clear_row(gradient, 0, stride)
        for label in range(len(scores)):
            error = float32(label == target) - scores[uint64(label)] / mass
            if abs(error) > _NEGLIGIBLE:  # Of many classes, most soon need no step.
                step, output = error * rate, use(outputs, label)
                for d in range(0, stride, LANES):
                    weights = load(outputs.values, output + d)
                    store(gradient, d, load(gradient, d) + weights * step)
                    store(outputs.values, output + d, weights + load(values, row + d) * step)
        add_row(values, row, gradient, 0, stride, 1)
    return splat(losses / float32(LANES))
