"""Negative sampling (Mikolov et al. 2013): a target is told apart from a few random words.

Fetching a random row from memory costs more than training on it. So each drawn word serves as a
negative about five times while its row is in the cache, for targets far enough apart to have
different contexts. On average a word is a negative exactly as often as it would otherwise be.

With 5 negatives, token 0 uses the pool's words 23, 46, 69, 92 and 115, and token 1 the words after
those. Token 23 uses 46, 69, 92, 115 and 138, of which only the last has to be fetched.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Floats, Offsets
from firth.core.sampling import draw, random_bits
from firth.models.sgd.interfaces import predict, prefetch_outputs, start_batch
from firth.models.sgd.logistic import BLOCK, GROUP, OutputBlock, logistic_step
from firth.models.sgd.rows import prefetch_row
from firth.models.sgd.sequences import BATCH
from firth.models.sgd.table import TableView, offset_of, use
from firth.native.jit import implements, inline
from firth.native.simd import Vector, splat

SPREAD = 23
"""The distance in the pool between a token's negatives. It is prime, so all get equal use."""


class NegativeSampling(NamedTuple):
    """Negative `k` of token `t`, counted from 1, is `pool[t * blocks + k * SPREAD]`."""

    outputs: TableView
    stride: int
    noise: Array
    negatives: int
    blocks: int
    pool: Offsets
    block: OutputBlock

    @classmethod
    def allocate(
        cls, outputs: TableView, stride: int, noise: Array, negatives: int, inputs: int
    ) -> "NegativeSampling":
        """For steps of up to `inputs` rows of this stride."""
        blocks = negatives // BLOCK + 1
        pool = np.zeros(BATCH * blocks + negatives * SPREAD, np.int64)
        return cls(outputs, stride, noise, negatives, blocks, pool, OutputBlock.allocate(inputs))


class NoiseContrast(NamedTuple):
    """Noise-contrastive estimation (Mnih and Kavukcuoglu 2013), in which scores are normalized.

    It adds a learned bias to a word's score, and subtracts ln(negatives × the word's share of the
    noise). `biases` holds the sum of the two.
    """

    sampling: NegativeSampling
    biases: Floats
    block: OutputBlock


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
    losses = splat(0)
    for first in range(0, loss.negatives + 1, BLOCK):
        _fill_block(loss, token, target, first)
        losses += logistic_step(
            values, rows, count, loss.outputs.values, loss.block, loss.stride, rate
        )
    return losses


@inline
def _word(loss: NegativeSampling, token: int, target: int, k: int) -> int:
    """The target, then its negatives, then the target again to fill the last block."""
    is_negative = 0 < k <= loss.negatives
    return loss.pool[uint64(token * loss.blocks + k * SPREAD)] if is_negative else target


@inline
def _fill_block(loss: NegativeSampling, token: int, target: int, first: int) -> None:
    for lane in range(BLOCK):
        word = _word(loss, token, target, first + lane)
        loss.block.rows[lane] = use(loss.outputs, word)
        # A negative that happens to be the target gets 0, as in word2vec.
        loss.block.signs[lane] = float32((first + lane == 0) - (word != target))


@implements(start_batch, NoiseContrast)
def _draw_noise(loss: NoiseContrast, tokens: int, seed: int) -> None:
    start_batch(loss.sampling, tokens, seed)


@implements(prefetch_outputs, NoiseContrast)
def _prefetch_noise(loss: NoiseContrast, token: int, target: int) -> None:
    prefetch_outputs(loss.sampling, token, target)


@implements(predict, NoiseContrast)
def _contrast(
    loss: NoiseContrast,
    token: int,
    target: int,
    values: Floats,
    rows: Offsets,
    count: int,
    rate: float,
) -> Vector:
    sampling, block, losses = loss.sampling, loss.block, splat(0)
    for first in range(0, sampling.negatives + 1, BLOCK):
        _fill_block(sampling, token, target, first)
        for lane in range(BLOCK):
            block.biases[lane] = loss.biases[_word(sampling, token, target, first + lane)]
            if 0 < first + lane <= sampling.negatives:
                block.signs[lane] = -1  # Even the target, or the scores would not be normalized.
        losses += logistic_step(
            values, rows, count, sampling.outputs.values, block, sampling.stride, rate
        )
        for lane in range(BLOCK):
            for i in range(count):
                loss.biases[_word(sampling, token, target, first + lane)] += block.scores[
                    i * GROUP + lane
                ]
    return losses
