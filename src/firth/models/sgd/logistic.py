"""The logistic loss of some input rows against a block of output rows, and its gradient step.

All inputs meet the same outputs, so a step is three small matrix products (Ji et al. 2016), done
here with the block in registers.

For one input x, a target t and a negative n, the signs are 1, -1, 0, 0, 0, 0. The three loops of
`logistic_step` then compute, all from the old values:

    scores      s_t = x·t               s_n = x·n
    gradients   g_t = rate σ(-s_t)      g_n = -rate σ(s_n)
    updates     x += g_t t + g_n n      t += g_t x      n += g_n x
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Floats, Offsets, aligned_zeros
from firth.native.jit import inline
from firth.native.simd import LANES, Vector, absolute, if_less, load, splat, store, sums

BLOCK = 6
"""Output rows in a step: a target and five negatives. With their sums they take 12 registers."""
GROUP = 8
"""Floats set aside for the BLOCK scores of one input."""


class OutputBlock(NamedTuple):
    """The output rows of a step, which the caller fills in, and scratch memory."""

    rows: Offsets
    signs: Floats
    """1 for a row that should score high, -1 for low, and 0 if it only fills the block."""
    biases: Floats
    """Added to the rows' scores."""
    column: Offsets
    """One number: where the step starts in each row, for rows that hold several vectors."""
    scores: Floats
    """GROUP for each input. A step leaves their gradients here, times the rate."""
    score_signs: Floats

    @classmethod
    def allocate(cls, inputs: int) -> "OutputBlock":
        rows, column = (aligned_zeros((size,), np.int64) for size in (BLOCK, 1))
        signs, biases = (aligned_zeros((LANES,), np.float32) for _ in range(2))
        scratch = [aligned_zeros((inputs * GROUP + LANES,), np.float32) for _ in range(2)]
        return cls(rows, signs, biases, column, *scratch)


@inline
def error_and_loss(margin: Vector) -> tuple[Vector, Vector]:
    """σ(-margin) and -ln σ(margin), each within 3e-5."""
    size = absolute(margin)
    x = if_less(size, 16, size, 16) * (-1 / 32)
    decay = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))
    for _ in range(5):
        decay *= decay  # Ends as exp(-size).
    # ln(1 + decay), from Abramowitz and Stegun 4.1.43.
    tail = -0.49190896 + decay * (0.28947478 + decay * (-0.13606275 + decay * 0.03215845))
    loss = decay * (0.99949556 + decay * tail) + (size - margin) * 0.5
    return if_less(margin, 0, 1, decay) / (1 + decay), loss


@inline
def logistic_step(
    inputs: Floats,
    input_rows: Offsets,
    count: int,
    outputs: Floats,
    block: OutputBlock,
    stride: int,
    rate: float,
) -> Vector:
    """Update the first `count` input rows and the block's output rows. Return lanes of loss."""
    rows, column = block.rows, block.column[0]
    o0, o1, o2 = rows[0] + column, rows[1] + column, rows[2] + column
    o3, o4, o5 = rows[3] + column, rows[4] + column, rows[5] + column

    for i in range(count):
        row = input_rows[uint64(i)]
        s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
        for d in range(0, stride, LANES):
            x = load(inputs, row + d)
            s0, s1 = s0 + x * load(outputs, o0 + d), s1 + x * load(outputs, o1 + d)
            s2, s3 = s2 + x * load(outputs, o2 + d), s3 + x * load(outputs, o3 + d)
            s4, s5 = s4 + x * load(outputs, o4 + d), s5 + x * load(outputs, o5 + d)
        store(block.scores, i * GROUP, sums((s0, s1, s2, s3, s4, s5)) + load(block.biases, 0))
        store(block.score_signs, i * GROUP, load(block.signs, 0))

    losses = splat(0)
    for at in range(0, count * GROUP, LANES):
        sign = load(block.score_signs, at)
        error, loss = error_and_loss(load(block.scores, at) * sign)
        store(block.scores, at, error * (sign * rate))
        losses += loss * (sign * sign)

    gradients = block.scores
    for d in range(0, stride, LANES):
        y0, y1, y2 = load(outputs, o0 + d), load(outputs, o1 + d), load(outputs, o2 + d)
        y3, y4, y5 = load(outputs, o3 + d), load(outputs, o4 + d), load(outputs, o5 + d)
        c0 = c1 = c2 = c3 = c4 = c5 = splat(0)
        for i in range(count):
            at = input_rows[uint64(i)] + d
            x = load(inputs, at)
            g = uint64(i * GROUP)
            g0, g1, g2 = gradients[g], gradients[g + 1], gradients[g + 2]
            g3, g4, g5 = gradients[g + 3], gradients[g + 4], gradients[g + 5]
            c0, c1, c2 = c0 + x * g0, c1 + x * g1, c2 + x * g2
            c3, c4, c5 = c3 + x * g3, c4 + x * g4, c5 + x * g5
            store(inputs, at, x + y0 * g0 + y1 * g1 + y2 * g2 + y3 * g3 + y4 * g4 + y5 * g5)
        # Read again: the block may name a row twice.
        for row, change in ((o0, c0), (o1, c1), (o2, c2), (o3, c3), (o4, c4), (o5, c5)):
            store(outputs, row + d, load(outputs, row + d) + change)
    return losses
