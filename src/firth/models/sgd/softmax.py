"""The softmax over classes. With many, a step scores a sample of them (Jean et al. 2015)."""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Floats, Ids, Offsets, aligned_zeros
from firth.models.sgd.interfaces import predict
from firth.models.sgd.rows import add_row, clear_row
from firth.models.sgd.table import TableView, offset_of, use
from firth.native.jit import implements
from firth.native.simd import LANES, Vector, load, splat, store, total

_NEGLIGIBLE = np.float32(1e-5)
_MOST_SCORED = 512


class Softmax(NamedTuple):
    """The classes take turns in the sample, so that a step reads consecutive rows."""

    outputs: TableView
    classes: int
    margin: float
    """What is taken off the target's score, so that training goes on until it leads by that."""
    scored: Ids
    """The target, and then the sample of other classes."""
    scores: Floats
    gradient: Floats
    next_class: Offsets

    @classmethod
    def allocate(cls, outputs: TableView, classes: int, margin: float = 0) -> "Softmax":
        size = min(classes, _MOST_SCORED)
        rows = (aligned_zeros((n,), np.float32) for n in (size, outputs.stride))
        scored, next_class = np.zeros(size, np.int32), np.zeros(1, np.int64)
        return cls(outputs, classes, float(margin), scored, next(rows), next(rows), next_class)


@implements(predict, Softmax)
def _choose_among_all(
    loss: Softmax, token: int, target: int, values: Floats, rows: Offsets, count: int, rate: float
) -> Vector:
    outputs, scores, gradient, stride = loss.outputs, loss.scores, loss.gradient, len(loss.gradient)
    scored, losses, other = loss.scored, float32(0), loss.next_class[0]
    scored[0] = target
    for at in range(1, len(scored)):
        other = (other + 1) % loss.classes if other == target else other
        scored[uint64(at)], other = other, other + 1 if other + 1 < loss.classes else 0
    loss.next_class[0] = other
    # Each class in the sample stands for several.
    handicap = float32(loss.margin + math.log((loss.classes - 1) / max(len(scored) - 1, 1)))
    for i in range(count):
        row, highest, mass = rows[i], float32(-np.inf), float32(0)
        for at in range(uint64(len(scores))):
            products, output = splat(0), offset_of(outputs, scored[at])
            for d in range(0, stride, LANES):
                products += load(values, row + d) * load(outputs.values, output + d)
            scores[at] = score = total(products) - handicap * float32(at == 0)
            highest = max(highest, score)
        losses += highest - scores[0]
        for at in range(uint64(len(scores))):
            scores[at] = odds = math.exp(scores[at] - highest)
            mass += odds
        losses += math.log(mass)

        clear_row(gradient, 0, stride)
        for at in range(uint64(len(scores))):
            error = float32(at == 0) - scores[at] / mass
            if abs(error) > _NEGLIGIBLE:  # Of many classes, most soon need no step.
                step, output = error * rate, use(outputs, scored[at])
                for d in range(0, stride, LANES):
                    weights = load(outputs.values, output + d)
                    store(gradient, d, load(gradient, d) + weights * step)
                    store(outputs.values, output + d, weights + load(values, row + d) * step)
        add_row(values, row, gradient, 0, stride, 1)
    return splat(losses / float32(LANES))
