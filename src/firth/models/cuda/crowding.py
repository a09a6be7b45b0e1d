"""How many blocks train at once, and how far each row may move while they do.

A block's changes reach the tables late: an output row's after one step, an input row's when its
token leaves the window. So a thousand blocks hold about a hundred copies of the row of "the". All
correct the same error, and their sum overshoots. Such a row gets a lower learning rate, which does
not move the point that it settles at. The `gpu-emulated` benchmark shows the effect.
"""

import numpy as np

from firth.core.arrays import Array, Floats, Offsets
from firth.models.sgd.runs import Runs

_BLOCKS_PER_PROCESSOR = 8
"""Two warps for each of its four schedulers: one computes while the other waits for rows."""
_WORDS_PER_BLOCK = 16
_TOKENS_PER_BLOCK = 10_000
_SCORES_PER_BLOCK = 1_000_000
_LEARNING_IN_FLIGHT = 0.5
"""The cap on a row's rate times its predictions in other blocks. At 1.5 the loss starts to rise."""


def block_count(processors: int, runs: Runs) -> int:
    """Few enough that most rows are in no window, and that an epoch is many steps long."""
    by_text = min(len(runs.keep) // _WORDS_PER_BLOCK, len(runs.ids) // _TOKENS_PER_BLOCK)
    return max(1, min(processors * _BLOCKS_PER_PROCESSOR, by_text))


def launch_tokens(blocks: int, runs: Runs, negatives: int) -> int:
    """A launch is long beside its last run, for which all blocks wait, and short for Ctrl-C."""
    return blocks * _SCORES_PER_BLOCK // ((runs.radius + 1) * (negatives + 1))


def rate_limits(
    blocks: int, runs: Runs, counts: Offsets, noise: Array, negatives: int
) -> tuple[Floats, Floats]:
    """The highest learning rate of each input row and output row. `noise` weighs the negatives."""
    kept = counts * (runs.keep + 1.0)
    shares = kept / kept.sum()
    in_window = shares * (2 * runs.radius + 1)
    in_step = shares + negatives * noise / noise.sum()

    def limits(uses: Array) -> Floats:
        predictions = (blocks - 1) * uses * (runs.radius + 1)  # That is the mean size of a context.
        rates: Floats = (_LEARNING_IN_FLIGHT / np.maximum(predictions, 1e-9)).astype(np.float32)
        return rates

    return limits(in_window), limits(in_step)
