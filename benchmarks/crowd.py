"""A GPU's blocks, emulated on one core, to see what their stale rows do to quality.

The blocks take one step each in turn. A block's changes to output rows wait until its next turn, so
every other block reads those rows without them. That is the worst case: on a GPU, a block spends
part of each step holding no output row.
"""

from collections import namedtuple

import numpy as np
from numba import float32

from firth.arrays import aligned_zeros
from firth.core.sampling import draw, random_bits
from firth.models.cuda.crowding import block_count, launch_tokens, rate_limits
from firth.models.sgd.driver import Shard, rate_at
from firth.models.sgd.logistic import BLOCK, OutputBlock, logistic_step
from firth.models.sgd.rows import add_row, clear_row, copy_row
from firth.models.sgd.sequences import BATCH, TokenBatch, fill_batch
from firth.models.word2vec.task import SlidingTask
from firth.native.jit import inline, kernel
from firth.native.simd import total

Tables = namedtuple("Tables", "inputs outputs input_limits output_limits noise stride takes_mean")
Crowd = namedtuple("Crowd", "batches centres lengths rates waiting rows block context")
"""A block's `rows` are its ring, their originals, BLOCK changes that wait, and two for the mean."""


class EmulatedTask(SlidingTask):
    """For five negatives."""

    def __init__(self, model, corpus, processors: int, limited: bool) -> None:
        runs, counts = model._runs(corpus), corpus.vocabulary.counts
        super().__init__(model, corpus, runs, counts, threads=1)
        blocks = self.blocks = block_count(processors, runs)
        self.shard_tokens = launch_tokens(blocks, runs, model.negatives)
        limits = rate_limits(model, blocks if limited else 1, runs, counts)
        values = self._inputs.table.values, self._outputs.values
        self._tables = Tables(
            *values, *limits, self._losses[0].noise, self.stride, model.method == "cbow"
        )
        self._crowd = Crowd(
            np.zeros((blocks, len(TokenBatch._fields), BATCH), np.int64),
            *np.zeros((2, blocks), np.int64),
            np.zeros(blocks, np.float32),
            np.zeros((blocks, BLOCK), np.int64),
            aligned_zeros((blocks, (4 * runs.radius + 4 + BLOCK) * self.stride), np.float32),
            OutputBlock.allocate(2 * runs.radius),
            np.zeros(2 * runs.radius, np.int64),
        )

    def train(self, shard, thread):
        self._crowd.centres[:], self._crowd.lengths[:] = self._runs.radius, 0
        return _launch(shard, self._runs, self._tables, self._crowd)


@kernel
def _launch(shard, runs, tables, crowd):
    summed, predictions, position, busy = 0.0, 0, shard.first, True
    radius, stride, slots = runs.radius, tables.stride, 2 * runs.radius + 1
    while busy:
        busy = False
        for b in range(len(crowd.rows)):
            arrays, rows = crowd.batches[b], crowd.rows[b]
            batch = TokenBatch(arrays[0], arrays[1], arrays[2], arrays[3])
            if crowd.centres[b] == crowd.lengths[b] + radius:
                if position == shard.last:
                    continue
                one_run = Shard(position, position + 1, *shard[2:])
                crowd.centres[b], crowd.rates[b] = -radius, rate_at(shard, position)
                position, crowd.lengths[b] = fill_batch(batch, runs, one_run, position)
            busy, rate, length = True, crowd.rates[b], crowd.lengths[b]
            if 0 < crowd.centres[b] <= length:
                for lane in range(BLOCK):
                    word, change = crowd.waiting[b, lane], (2 * slots + lane) * stride
                    share = min(1, tables.output_limits[word] / rate)
                    add_row(tables.outputs, word * stride, rows, change, stride, share)
            while crowd.centres[b] < length + radius:  # Up to and including one step.
                centre = crowd.centres[b]
                crowd.centres[b] += 1
                if centre + radius < length:
                    row, word = (centre + radius) % slots * stride, batch.words[centre + radius]
                    copy_row(rows, row, tables.inputs, word * stride, stride)
                    copy_row(rows, row + slots * stride, rows, row, stride)
                if 0 <= centre < length:
                    seed = random_bits(shard.seed, -predictions)
                    loss, count = _step(tables, crowd, b, batch, centre, slots, seed)
                    summed, predictions = summed + loss, predictions + count
                if centre >= radius:
                    row, word = (centre - radius) % slots * stride, batch.words[centre - radius]
                    add_row(rows, row, rows, row + slots * stride, stride, -1)
                    share = min(1, tables.input_limits[word] / rate)
                    add_row(tables.inputs, word * stride, rows, row, stride, share)
                if 0 <= centre < length:
                    break
    return summed, predictions


@inline
def _step(tables, crowd, b, batch, centre, slots, seed):
    rows, block, context, stride = crowd.rows[b], crowd.block, crowd.context, tables.stride
    low, target = batch.lows[centre], batch.words[centre]
    size = count = batch.highs[centre] - low - 1
    for i in range(size):
        context[i] = (low + i + (low + i >= centre)) % slots * stride
    for lane in range(BLOCK):
        word = draw(tables.noise, random_bits(seed, lane)) if lane else target
        crowd.waiting[b, lane], block.rows[lane] = word, (2 * slots + lane) * stride
        block.signs[lane] = float32((lane == 0) - (word != target))
        copy_row(rows, block.rows[lane], tables.outputs, word * stride, stride)
    first, mean = context[0], (2 * slots + BLOCK) * stride
    if tables.takes_mean:
        clear_row(rows, mean, stride)
        for i in range(size):
            add_row(rows, mean, rows, context[i], stride, 1 / size)
        copy_row(rows, mean + stride, rows, mean, stride)
        context[0], count = mean, 1
    loss = total(logistic_step(rows, context, count, rows, block, stride, crowd.rates[b]))
    if tables.takes_mean:
        context[0] = first
        add_row(rows, mean, rows, mean + stride, stride, -1)
        for i in range(size):
            add_row(rows, context[i], rows, mean, stride, 1)
    for lane in range(BLOCK):
        add_row(rows, block.rows[lane], tables.outputs, crowd.waiting[b, lane] * stride, stride, -1)
    return loss, count
