"""How many blocks train at once, and how far each row may move while they do.

A block's changes reach the tables late: an output row's after one step, an input row's when its
token leaves the window. So a thousand blocks hold about a hundred copies of the row of "the". All
correct the same error, and their sum overshoots. Such a row gets a lower learning rate, which does
not move the point that it settles at. The `gpu-emulated` benchmark shows the effect.
"""

import numpy as np

from firth.arrays import Floats, Offsets
from firth.models.sgd.sequences import TokenRuns
from firth.models.word2vec.task import SlidingModel

_BLOCKS_PER_PROCESSOR = 8
"""Two warps for each of its four schedulers: one computes while the other waits for rows."""
_WORDS_PER_BLOCK = 16
_TOKENS_PER_BLOCK = 10_000
_SCORES_PER_BLOCK = 1_000_000
_LEARNING_IN_FLIGHT = 0.5
"""The cap on a row's rate times its predictions in other blocks. At 1.5 the loss starts to rise."""


def block_count(processors: int, runs: TokenRuns) -> int:
    """Few enough that most rows are in no window, and that an epoch is many steps long."""
    by_text = min(len(runs.keep) // _WORDS_PER_BLOCK, len(runs.ids) // _TOKENS_PER_BLOCK)
    return max(1, min(processors * _BLOCKS_PER_PROCESSOR, by_text))


def launch_tokens(blocks: int, runs: TokenRuns, negatives: int) -> int:
    """A launch is long beside its last run, for which all blocks wait, and short for Ctrl-C."""
    return blocks * _SCORES_PER_BLOCK // ((runs.radius + 1) * (negatives + 1))


def rate_limits(model: SlidingModel, blocks: int, runs: TokenRuns, counts: Offsets) -> list[Floats]:
    """The highest learning rate of each input row, and of each output row."""
    kept, noise = counts * (runs.keep + 1.0), counts ** float(model.noise_power)
    shares = kept / kept.sum()
    in_window = shares * (2 * runs.radius + 1)
    in_step = shares + model.negatives * noise / noise.sum()
    # Skip-gram predicts once for each word of a context, and CBOW once for all of them.
    predictions = (blocks - 1) * (1 if model.architecture == "cbow" else runs.radius + 1)
    return [
        (_LEARNING_IN_FLIGHT / np.maximum(uses * predictions, 1e-9)).astype(np.float32)
        for uses in (in_window, in_step)
    ]
