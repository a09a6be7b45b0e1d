"""The GPU's kernel: a block of threads slides a window over one run of text after another.

As in FULL-W2V (Randall et al. 2021), a token's row stays in shared memory while it is in the
window, and the window shares its negatives. A thread owns the same columns of every row, so threads
meet only to add up scores. Tables change only by atomic adds, so no block undoes another's work.

All of it runs in Numba's simulator too, which is why it uses no warp shuffles.
"""

from numba import cuda, float32, int16, int32, int64, uint32

from firth.arrays import Array
from firth.core.sampling import below, happens, random_bits, shuffled
from firth.models.cuda.layout import COLUMNS, MAX_REGISTERS, SCORES
from firth.models.cuda.memory import (
    ContextSpan,
    DeviceNetwork,
    SharedMemory,
    add_change,
    allowed_share,
    context_slot,
    element_index,
    fetch,
    on_device,
    read_row,
    ring_slot,
    write_row,
)
from firth.models.cuda.step import predict
from firth.models.sgd.driver import Shard, rate_at
from firth.models.sgd.logistic import BLOCK
from firth.models.sgd.sequences import MAX_RUN, TokenRuns
from firth.native.kernel_cache import GpuCache, keep_compiled

RUNS_TAKEN, LOSS, PREDICTIONS = range(3)
"""The indices in a launch's tally."""


def _slide(shard: Shard, runs: TokenRuns, network: DeviceNetwork, tally: Array) -> None:
    """Train on a shard, and add its loss and its predictions to a tally of zeros."""
    words = cuda.shared.array(MAX_RUN, int32)
    reaches = cuda.shared.array(MAX_RUN, int16)
    outputs = cuda.shared.array(BLOCK, int32)
    gradients = cuda.shared.array(SCORES, float32)
    rows = cuda.shared.array(0, float32)  # The launch gives its size.
    news = cuda.shared.array(2, int64)  # From the first thread to the others.
    shared = SharedMemory(words, reaches, outputs, gradients, rows, 2 * runs.radius + 1)
    is_first = cuda.threadIdx.x == 0
    summed, predictions = 0.0, 0
    while True:
        if is_first:
            news[0] = shard.first + int64(cuda.atomic.add(tally, RUNS_TAKEN, 1))
        cuda.syncthreads()
        position = news[0]
        if position >= shard.last:
            break
        size = _read_run(shared, runs, shard, position)
        cuda.syncthreads()
        if is_first:
            news[1] = _close_gaps(shared, size)
        cuda.syncthreads()
        if news[1] >= runs.fewest:
            seed = random_bits(shard.seed, len(runs.ids) + position)  # Past the tokens' coins.
            loss, count = _train_run(shared, network, news[1], seed, rate_at(shard, position))
            summed, predictions = summed + loss, predictions + count
    cuda.atomic.add(tally, LOSS, summed)
    if is_first:
        cuda.atomic.add(tally, PREDICTIONS, predictions)


if cuda.config.ENABLE_CUDASIM:
    slide = cuda.jit(_slide)
else:
    slide = cuda.jit(_slide, max_registers=MAX_REGISTERS)
    keep_compiled(slide, GpuCache)


@on_device
def _read_run(shared: SharedMemory, runs: TokenRuns, shard: Shard, position: int) -> int:
    """Toss the coins that `fill_batch` would. A token that is left out gets a reach of 0."""
    run = shuffled(position, len(runs.bounds) - 1, shard.order_seed)
    start: int = runs.bounds[run]
    size: int = runs.bounds[run + 1] - start
    for token in range(cuda.threadIdx.x, size, cuda.blockDim.x):
        word, bits = runs.ids[start + token], random_bits(shard.seed, start + token)
        shared.words[token] = word
        shared.reaches[token] = happens(bits, runs.keep[word]) * (1 + below(bits, runs.radius))
    return size


@on_device
def _close_gaps(shared: SharedMemory, size: int) -> int:
    length = 0
    for token in range(size):
        word, reach = shared.words[uint32(token)], shared.reaches[uint32(token)]
        shared.words[uint32(length)], shared.reaches[uint32(length)] = word, reach
        length += int64(reach > 0)
    return length


@on_device
def _train_run(
    shared: SharedMemory, network: DeviceNetwork, length: int, seed: int, rate: float
) -> tuple[float, int]:
    """Return this thread's part of the loss, and the number of predictions."""
    loss, predictions, radius = float32(0), 0, shared.slots // 2
    mean = cuda.local.array(COLUMNS, float32)
    for centre in range(-radius, length + radius):
        if centre + radius < length:
            _enter(shared, network, centre + radius)
        if 0 <= centre < length:
            reach = int64(shared.reaches[uint32(centre)])
            low = max(0, centre - reach)
            context = ContextSpan(low, centre, min(length, centre + reach + 1) - low - 1)
            if network.takes_mean:
                _take_mean(shared, context, mean)
            loss += predict(shared, network, context, seed, rate)
            if network.takes_mean:
                _spread_change(shared, context, mean)
            predictions += 1 if network.takes_mean else context.size
        if centre >= radius:
            _leave(shared, network, centre - radius, rate)
    return loss, predictions


@on_device
def _enter(shared: SharedMemory, network: DeviceNetwork, token: int) -> None:
    row, slot = cuda.local.array(COLUMNS, float32), ring_slot(shared, token)
    fetch(network.inputs, shared.words[uint32(token)], row)
    write_row(shared.rows, slot, row)
    write_row(network.originals, cuda.blockIdx.x * shared.slots + slot, row)


@on_device
def _leave(shared: SharedMemory, network: DeviceNetwork, token: int, rate: float) -> None:
    word, slot = shared.words[uint32(token)], ring_slot(shared, token)
    share, row = allowed_share(network.inputs, word, rate), cuda.local.array(COLUMNS, float32)
    read_row(network.originals, cuda.blockIdx.x * shared.slots + slot, row)
    for column in range(COLUMNS):
        row[column] = shared.rows[element_index(slot, column)] - row[column]
    add_change(network.inputs, word, row, share)


@on_device
def _take_mean(shared: SharedMemory, context: ContextSpan, mean: Array) -> None:
    share = float32(1) / float32(context.size)
    for column in range(COLUMNS):
        mean[column] = 0
    for i in range(context.size):
        slot = context_slot(shared, context, i)
        for column in range(COLUMNS):
            mean[column] += shared.rows[element_index(slot, column)] * share
    write_row(shared.rows, shared.slots, mean)


@on_device
def _spread_change(shared: SharedMemory, context: ContextSpan, mean: Array) -> None:
    """As in word2vec, each word of the context gets the whole change of the mean."""
    for column in range(COLUMNS):
        mean[column] = shared.rows[element_index(shared.slots, column)] - mean[column]
    for i in range(context.size):
        slot = context_slot(shared, context, i)
        for column in range(COLUMNS):
            shared.rows[element_index(slot, column)] += mean[column]
