"""One worker's copy of a model, with its share of the corpus. It lasts for many rounds."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.partitioned_ids import PartitionedIds
from firth.arrays import Floats
from firth.core.ragged import Ragged
from firth.core.sampling import stream_seed
from firth.distributed.resident import WorkerLostError
from firth.io.spool import spooled
from firth.models.sgd.driver import divided, train_shards
from firth.models.sgd.merging import RowChanges, TableReplica
from firth.models.word2vec.schedule import Round
from firth.models.word2vec.task import SlidingTask

TaskFactory = Callable[[EncodedCorpus, int], SlidingTask]
"""Makes a model's tables, given a corpus and a number of threads."""


class Update(NamedTuple):
    """What one or more workers have done in a round."""

    changes: tuple[RowChanges, ...]
    loss: float
    predictions: int

    def plus(self, other: "Update") -> "Update":
        changes = tuple(map(RowChanges.plus, self.changes, other.changes))
        return Update(changes, self.loss + other.loss, self.predictions + other.predictions)


class Replica:
    """A model that trains on `pieces` of the corpus. `rank` is its index among the replicas."""

    def __init__(
        self,
        plan: tuple[TaskFactory, EncodedCorpus],
        rank: int,
        threads: int,
        pieces: list[Ragged],
    ) -> None:
        new_task, corpus = plan
        self._task = new_task(replace(corpus, ids=PartitionedIds.of(spooled(pieces))), threads)
        self._copies = list(map(TableReplica, self._task.rows))
        self._rank, self._threads, self._merges = rank, threads, 0

    def train(self, round_: Round) -> Update:
        self._expect(round_.number)
        task, whole = self._task, round_.shard
        own = whole._replace(
            first=task.items * whole.first // round_.tokens,
            last=task.items * whole.last // round_.tokens,
            order_seed=stream_seed(whole.order_seed, self._rank),
            first_rate=whole.first_rate * round_.rate_factor,
            last_rate=whole.last_rate * round_.rate_factor,
            stop=np.zeros(1, np.bool_),
        )
        shards = divided(own, task, own.first, (whole.seed, self._rank))
        loss, predictions = 0.0, 0
        for more_loss, more, _ in train_shards(task, shards, self._threads, own.stop):
            loss, predictions = loss + more_loss, predictions + more
        task.synchronize()
        rate = (own.first_rate + own.last_rate) / 2
        return Update(tuple(copy.changes(rate) for copy in self._copies), loss, predictions)

    def merge(self, round_: Round, update: Update) -> tuple[float, int]:
        """Take in the update of all workers, and return its loss and number of predictions."""
        self._expect(round_.number)
        for copy, changes in zip(self._copies, update.changes, strict=True):
            copy.merge(changes, round_.rate_factor, round_.boost)
        self._task.synchronize()
        self._merges += 1
        return update.loss, update.predictions

    def read(self, merges: int, table: int, rows: slice) -> Floats:
        self._expect(merges)
        return self._copies[table].merged[rows]

    def write(self, table: int, rows: slice, values: Floats) -> None:
        copy = self._copies[table]
        copy.table[rows] = copy.merged[rows] = values
        self._task.synchronize()

    def _expect(self, merges: int) -> None:
        """A worker that restarts at its old address gets a replica that has learned nothing."""
        if merges != self._merges:
            raise WorkerLostError("a worker has restarted")
