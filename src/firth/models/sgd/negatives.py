"""Negative sampling (Mikolov et al. 2013): a target is told apart from a few random words.

Fetching a random row from memory costs more than training on it. So each drawn word serves as a
negative about five times while its row is in the cache, for targets far enough apart to have
different contexts. On average a word is a negative exactly as often as it would otherwise be.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.core.arrays import Array, Floats, Offsets
from firth.core.jit import implements
from firth.core.sampling import draw, random_bits
from firth.core.simd import Vector, splat
from firth.models.sgd.logistic import BLOCK, Block, logistic_step
from firth.models.sgd.parts import predict, prefetch_outputs, start_batch
from firth.models.sgd.rows import prefetch_row
from firth.models.sgd.runs import BATCH
from firth.models.sgd.table import View, offset_of, use

SPREAD = 23
"""The distance in the pool between a token's negatives. It is prime, so all get equal use."""


class NegativeSampling(NamedTuple):
    """Negative `k` of token `t`, counted from 1, is `pool[t * blocks + k * SPREAD]`."""

    outputs: View
    noise: Array
    negatives: int
    blocks: int
    pool: Offsets
    block: Block

    @classmethod
    def allocate(
        cls, outputs: View, noise: Array, negatives: int, inputs: int
    ) -> "NegativeSampling":
        blocks = negatives // BLOCK + 1
        pool = np.zeros(BATCH * blocks + negatives * SPREAD, np.int64)
        return cls(outputs, noise, negatives, blocks, pool, Block.allocate(inputs))


@implements(start_batch, NegativeSampling)
def _draw_pool(loss: NegativeSampling, tokens: int, seed: int) -> None:
    for at in range(tokens * loss.blocks + loss.negatives * SPREAD):
        loss.pool[uint64(at)] = draw(loss.noise, random_bits(seed, at))


@implements(prefetch_outputs, NegativeSampling)
def _prefetch_new_rows(loss: NegativeSampling, token: int, target: int) -> None:
    outputs = loss.outputs
    prefetch_row(outputs.values, offset_of(outputs, target), outputs.stride)
    newest = token * loss.blocks + loss.negatives * SPREAD
    for at in range(newest, newest + loss.blocks):
        prefetch_row(outputs.values, offset_of(outputs, loss.pool[uint64(at)]), outputs.stride)


@implements(predict, NegativeSampling)
def _tell_apart(
    loss: NegativeSampling,
    token: int,
    target: int,
    values: Floats,
    rows: Offsets,
    count: int,
    rate: float,
) -> Vector:
    outputs, block, losses = loss.outputs, loss.block, splat(0)
    for first in range(0, loss.negatives + 1, BLOCK):
        for lane in range(BLOCK):
            k = first + lane
            is_negative = 0 < k <= loss.negatives
            word = loss.pool[uint64(token * loss.blocks + k * SPREAD)] if is_negative else target
            block.rows[lane] = use(outputs, word)
            block.signs[lane] = float32((k == 0) - (word != target))  # 0 if the target was drawn.
        losses += logistic_step(values, rows, count, outputs.values, block, outputs.stride, rate)
    return losses
