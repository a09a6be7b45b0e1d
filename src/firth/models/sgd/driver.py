"""The loop around every training kernel: epochs, shards, learning rate, threads and Ctrl-C."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np
from numba import float32

from firth.arrays import Array
from firth.core.progress import progress_bar
from firth.core.sampling import stream_seed
from firth.core.workers import map_shards
from firth.errors import FirthError
from firth.native.jit import inline
from firth.native.pool import ScratchPool

FINAL_RATE_SHARE = 0.004
SHARDS_BETWEEN_PAUSES = 4000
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

    def between(self, first: int, last: int, seed: int) -> "Shard":
        """A range of this shard, with the learning rates that it has there."""
        slope = (self.last_rate - self.first_rate) / (self.last - self.first)
        rates = (self.first_rate + (at - self.first) * slope for at in (first, last))
        return Shard(first, last, self.order_seed, seed, next(rates), next(rates), self.stop)


@inline
def rate_at(shard: Shard, position: int) -> float:
    done = (position - shard.first) / (shard.last - shard.first)
    rate: float = float32(shard.first_rate + done * (shard.last_rate - shard.first_rate))
    return rate


class Task(Protocol):
    """What a model gives the driver."""

    items: int
    """How many runs of text, counts or examples an epoch visits."""
    tokens: int
    """Their total size."""
    untrained_loss: float
    """The loss of a prediction by a model that knows nothing."""

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        """Return the summed loss, and the number of predictions behind it."""

    def synchronize(self) -> None:
        """Called at the start, and on both sides of each pause, while no thread runs."""


@dataclass
class History:
    """How far a run has come. With the tables, it is all that resuming needs."""

    losses: list[float] = field(default_factory=list)
    position: int = 0
    loss: float = 0.0
    predictions: int = 0
    """These three describe the unfinished epoch."""


def run_epochs(
    task: Task,
    *,
    epochs: int,
    learning_rate: float,
    seed: int,
    threads: int,
    progress: bool,
    history: History | None = None,
    on_pause: Callable[[History], None] = lambda history: None,
) -> Iterator[float]:
    """Train on from `history`, and yield the mean loss after each epoch.

    All threads pause at the end of each epoch, and every few minutes within a very long one.
    """
    history = history or History()
    stop = np.zeros(1, np.bool_)

    def rate(epoch: int) -> float:
        return float(learning_rate * (1 - epoch / epochs * (1 - FINAL_RATE_SHARE)))

    def shards(epoch: int, start: int) -> Iterator[Shard]:
        whole = Shard(
            0, task.items, stream_seed(seed, epoch), 0, rate(epoch), rate(epoch + 1), stop
        )
        return islice(divided(whole, task, start, (seed, epoch)), SHARDS_BETWEEN_PAUSES)

    task.train(Shard(0, 0, 0, 0, 0.0, 0.0, stop), 0)  # Compile here, where Ctrl-C is heard.
    remaining = (epochs - len(history.losses)) * task.items - history.position
    with progress_bar("Training", remaining, progress) as advance:
        while len(history.losses) < epochs:
            task.synchronize()
            upcoming = shards(len(history.losses), history.position)
            with closing(train_shards(task, upcoming, threads, stop)) as results:
                for loss, predictions, items in results:
                    if has_diverged(task, loss, predictions):
                        raise DivergenceError(learning_rate)
                    history.loss += loss
                    history.predictions += predictions
                    history.position += items
                    advance(items)
            task.synchronize()
            if history.position == task.items:
                history.losses.append(history.loss / max(history.predictions, 1))
                history.position, history.loss, history.predictions = 0, 0.0, 0
            on_pause(history)
            if history.position == 0:
                yield history.losses[-1]


def has_diverged(task: Task, loss: float, predictions: int) -> bool:
    return not loss <= _DIVERGED * task.untrained_loss * predictions  # NaN has too.


def divided(whole: Shard, task: Task, start: int, stream: tuple[int, ...]) -> Iterator[Shard]:
    """A long shard from `start` on, as short ones. `stream` names their random streams."""
    size = _shard_size(task)
    for first in range(start, whole.last, size):
        yield whole.between(first, min(first + size, whole.last), stream_seed(*stream, first + 1))


def train_shards(
    task: Task, shards: Iterable[Shard], threads: int, stop: Array
) -> Generator[tuple[float, int, int], None, None]:
    """Yield each shard's loss, predictions and items. A failure sets `stop`."""
    slots = ScratchPool(iter(range(threads)).__next__)  # Each thread's share of the task's scratch.

    def train(shard: Shard) -> tuple[float, int, int]:
        slot = slots.take()
        try:
            return *task.train(shard, slot), shard.last - shard.first
        finally:
            slots.give_back(slot)

    return map_shards(train, shards, threads, lambda: stop.fill(True))


def _shard_size(task: Task) -> int:
    """Enough shards to keep many threads busy, none so small that Python's share shows."""
    tokens = min(max(task.tokens // 256, _SHARD_TOKENS // 10), _SHARD_TOKENS)
    tokens = getattr(task, "shard_tokens", tokens)  # A GPU needs far more to be kept busy.
    return max(1, task.items * tokens // max(task.tokens, 1))
