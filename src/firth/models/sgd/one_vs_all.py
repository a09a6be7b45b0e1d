"""One-vs-all: each label is a yes-or-no question of its own, so an example may have any number."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Floats, Ids, Offsets
from firth.core.ragged import Ragged
from firth.models.sgd.interfaces import predict
from firth.models.sgd.logistic import BLOCK, OutputBlock, logistic_step
from firth.models.sgd.table import TableView, use
from firth.native.jit import implements
from firth.native.simd import Vector, splat


class OneVsAll(NamedTuple):
    """`predict` ignores its target: token `t` has the labels from `offsets[t]` on."""

    outputs: TableView
    labels: Ids
    offsets: Offsets
    signs: Floats
    """Between steps, -1 for each class and then zeros that fill the last block."""
    classes: int
    block: OutputBlock

    @classmethod
    def allocate(cls, outputs: TableView, classes: int, labels: Ragged, inputs: int) -> "OneVsAll":
        signs = np.r_[np.full(classes, -1), np.zeros(BLOCK)].astype(np.float32)
        return cls(
            outputs, labels.values, labels.offsets, signs, classes, OutputBlock.allocate(inputs)
        )


@implements(predict, OneVsAll)
def _answer_each(
    loss: OneVsAll, token: int, target: int, values: Floats, rows: Offsets, count: int, rate: float
) -> Vector:
    outputs, block, losses = loss.outputs, loss.block, splat(0)
    for at in range(loss.offsets[token], loss.offsets[token + 1]):
        loss.signs[loss.labels[at]] = 1
    for first in range(0, loss.classes, BLOCK):
        for lane in range(BLOCK):
            block.rows[lane] = use(outputs, min(first + lane, loss.classes - 1))
            block.signs[lane] = loss.signs[uint64(first + lane)]
        losses += logistic_step(values, rows, count, outputs.values, block, outputs.stride, rate)
    for at in range(loss.offsets[token], loss.offsets[token + 1]):
        loss.signs[loss.labels[at]] = -1
    return losses
