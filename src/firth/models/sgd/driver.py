"""The loop around every training kernel: epochs, shards, learning rate, threads and Ctrl-C."""

from collections.abc import Iterator
from contextlib import closing
from queue import SimpleQueue
from typing import NamedTuple, Protocol

import numpy as np
from numba import float32

from firth.core.arrays import Array
from firth.core.errors import FirthError
from firth.core.jit import inline
from firth.core.progress import progress_bar
from firth.core.sampling import stream_seed
from firth.core.workers import map_shards

FINAL_RATE_SHARE = 0.004
_SHARD_TOKENS = 100_000
_DIVERGED = 10


class DivergenceError(FirthError, ArithmeticError):
    def __str__(self) -> str:
        return f"training diverged: the learning rate {self.args[0]:g} is too high"


class Shard(NamedTuple):
    """Positions `first` up to `last` in an epoch's order of the items.

    Shards and their seeds follow from the settings and the data, never from the number of threads.
    """

    first: int
    last: int
    order_seed: int
    seed: int
    first_rate: float
    last_rate: float
    stop: Array
    """One flag, which a kernel checks every few milliseconds, to return at once if it is set."""


@inline
def rate_at(shard: Shard, position: int) -> float:
    done = (position - shard.first) / (shard.last - shard.first)
    rate: float = float32(shard.first_rate + done * (shard.last_rate - shard.first_rate))
    return rate


class Task(Protocol):
    """What a model gives the driver."""

    items: int
    """How many runs of text, cells or examples an epoch visits."""
    tokens: int
    """Their total size."""
    untrained_loss: float
    """The loss of a prediction by a model that knows nothing."""

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        """Return the summed loss, and the number of predictions behind it."""

    def synchronize(self) -> None:
        """Called before and after each epoch, while no thread runs."""


def run_epochs(
    task: Task, *, epochs: int, learning_rate: float, seed: int, threads: int, progress: bool
) -> Iterator[float]:
    """Train, and yield the mean loss after each epoch."""
    idle: SimpleQueue[int] = SimpleQueue()
    for thread in range(threads):
        idle.put(thread)
    stop = np.zeros(1, np.bool_)

    def train(shard: Shard) -> tuple[float, int, int]:
        thread = idle.get()
        try:
            return *task.train(shard, thread), shard.last - shard.first
        finally:
            idle.put(thread)

    def shards(epoch: int) -> Iterator[Shard]:
        def rate(position: int) -> float:
            done = (epoch + position / task.items) / epochs
            return learning_rate * (1 - done * (1 - FINAL_RATE_SHARE))

        order_seed = stream_seed(seed, epoch)
        size = _shard_size(task)
        for first in range(0, task.items, size):
            last = min(first + size, task.items)
            shard_seed = stream_seed(seed, epoch, first + 1)
            yield Shard(first, last, order_seed, shard_seed, rate(first), rate(last), stop)

    train(Shard(0, 0, 0, 0, 0.0, 0.0, stop))  # Compile here, where Ctrl-C is heard.
    with progress_bar("Training", epochs * task.items, progress) as advance:
        for epoch in range(epochs):
            task.synchronize()
            total_loss, predictions = 0.0, 0
            results = map_shards(train, shards(epoch), threads, abort=lambda: stop.fill(True))
            with closing(results):
                for loss, count, items in results:
                    if not loss <= _DIVERGED * task.untrained_loss * count:  # NaN fails too.
                        raise DivergenceError(learning_rate)
                    total_loss, predictions = total_loss + loss, predictions + count
                    advance(items)
            task.synchronize()
            yield total_loss / max(predictions, 1)


def _shard_size(task: Task) -> int:
    """Enough shards to keep many threads busy, none so small that Python's share shows."""
    tokens = min(max(task.tokens // 256, _SHARD_TOKENS // 10), _SHARD_TOKENS)
    return max(1, task.items * tokens // task.tokens)
