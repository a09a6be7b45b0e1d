"""The step of `sgd.logistic` for a block of threads, with the output rows in registers."""

import math

from numba import cuda, float32, int32, int64, uint32

from firth.core.sampling import draw, random_bits
from firth.models.cuda.layout import COLUMNS, GROUP
from firth.models.cuda.memory import (
    ContextSpan,
    DeviceNetwork,
    SharedMemory,
    add_change,
    allowed_share,
    context_slot,
    fetch,
    on_device,
    read_row,
    write_row,
)
from firth.models.sgd.logistic import BLOCK


@on_device
def predict(
    shared: SharedMemory, network: DeviceNetwork, context: ContextSpan, seed: int, rate: float
) -> float:
    """Tell the centre from its negatives, by each row of the context or by the row of their mean.

    Returns this thread's part of the loss.
    """
    loss: float = float32(0)
    target = int64(shared.words[uint32(context.centre)])
    for first in range(0, network.negatives + 1, BLOCK):
        for lane in range(cuda.threadIdx.x, BLOCK, cuda.blockDim.x):
            word = target  # It comes first, and also fills the last block.
            if 0 < first + lane <= network.negatives:
                bits = random_bits(seed, context.centre * network.negatives + first + lane)
                word = draw(network.noise, bits)
            shared.outputs[uint32(lane)] = word
        cuda.syncthreads()
        loss += _step(shared, network, context, target, first == 0, rate)
    return loss


@on_device
def _step(
    shared: SharedMemory,
    network: DeviceNetwork,
    context: ContextSpan,
    target: int,
    is_first: bool,
    rate: float,
) -> float:
    words, shares = cuda.local.array(BLOCK, int32), cuda.local.array(BLOCK, float32)
    outputs = cuda.local.array((BLOCK, COLUMNS), float32)
    changes = cuda.local.array((BLOCK, COLUMNS), float32)
    row = cuda.local.array(COLUMNS, float32)
    for lane in range(BLOCK):
        words[lane] = shared.outputs[lane]
        shares[lane] = allowed_share(network.outputs, words[lane], rate)
        fetch(network.outputs, words[lane], outputs[lane])
        for column in range(COLUMNS):
            changes[lane, column] = 0

    loss: float = float32(0)
    inputs = 1 if network.takes_mean else context.size
    for first in range(0, inputs, GROUP):
        count = min(GROUP, inputs - first)
        for i in range(count):
            read_row(shared.rows, _input_slot(shared, network, context, first + i), row)
            for lane in range(BLOCK):
                partial = float32(0)
                for column in range(COLUMNS):
                    partial += row[column] * outputs[lane, column]
                shared.rows[_partial_index(shared, i * BLOCK + lane, cuda.threadIdx.x)] = partial
        cuda.syncthreads()
        for score in range(cuda.threadIdx.x, count * BLOCK, cuda.blockDim.x):
            loss += _judge(shared, score, target, is_first, rate)
        cuda.syncthreads()
        for i in range(count):
            slot = _input_slot(shared, network, context, first + i)
            read_row(shared.rows, slot, row)
            for column in range(COLUMNS):
                before = row[column]
                for lane in range(BLOCK):
                    gradient = shared.gradients[uint32(i * BLOCK + lane)]
                    changes[lane, column] += gradient * before
                    row[column] += gradient * outputs[lane, column]
            write_row(shared.rows, slot, row)

    for lane in range(BLOCK):
        if _sign(words[lane], target, is_first and lane == 0) != 0:
            add_change(network.outputs, words[lane], changes[lane], shares[lane])
    return loss


@on_device
def _input_slot(shared: SharedMemory, network: DeviceNetwork, context: ContextSpan, i: int) -> int:
    return shared.slots if network.takes_mean else context_slot(shared, context, i)


@on_device
def _partial_index(shared: SharedMemory, score: int, thread: int) -> int:
    """An odd distance between scores puts the threads that add them up on different banks."""
    start = (shared.slots + 1) * COLUMNS * cuda.blockDim.x
    at: int = uint32(start + score * (cuda.blockDim.x + 1) + thread)
    return at


@on_device
def _sign(word: int, target: int, is_target: bool) -> float:
    """A negative that happens to be the target gets 0, as in word2vec."""
    sign: float = float32(is_target) - float32(word != target)
    return sign


@on_device
def _judge(shared: SharedMemory, score: int, target: int, is_first: bool, rate: float) -> float:
    """Add up a score, leave its gradient times the rate for all threads, and return its loss."""
    total = float32(0)
    for thread in range(cuda.blockDim.x):
        total += shared.rows[_partial_index(shared, score, thread)]
    lane = uint32(score) % uint32(BLOCK)
    sign = _sign(shared.outputs[lane], target, is_first and lane == 0)
    margin = sign * total
    decay = math.exp(-abs(margin))
    error = (float32(1) if margin < 0 else decay) / (float32(1) + decay)
    shared.gradients[uint32(score)] = sign * rate * error
    loss: float = abs(sign) * (math.log1p(decay) + (abs(margin) - margin) * float32(0.5))
    return loss
