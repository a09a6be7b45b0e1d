"""One worker's copy of a model, with its share of the corpus. It lasts for many rounds."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.partitioned_ids import PartitionedIds
from firth.arrays import Floats
from firth.core.ragged import Ragged
from firth.core.sampling import stream_seed
from firth.distributed.cluster import WorkerLostError
from firth.io.spool import spooled
from firth.models.sgd.driver import divided, train_shards
from firth.models.sgd.merging import Changes, Copy
from firth.models.word2vec.schedule import Round

if TYPE_CHECKING:
    from firth.models.word2vec.models import Word2Vec


class Update(NamedTuple):
    """What one or more workers have done in a round."""

    changes: tuple[Changes, ...]
    loss: float
    predictions: int

    def plus(self, other: "Update") -> "Update":
        changes = tuple(map(Changes.plus, self.changes, other.changes))
        return Update(changes, self.loss + other.loss, self.predictions + other.predictions)


class Replica:
    def __init__(
        self,
        plan: "tuple[Word2Vec, EncodedCorpus]",
        seat: int,
        threads: int,
        pieces: list[Ragged],
    ) -> None:
        model, corpus = plan
        self._task = model._task(replace(corpus, ids=PartitionedIds.of(spooled(pieces))), threads)
        self._copies = list(map(Copy, self._task.rows))
        self._seat, self._threads, self._merges = seat, threads, 0

    def __reduce__(self) -> NoReturn:
        raise TypeError("a replica stays on its worker, in memory")

    def train(self, turn: Round) -> Update:
        self._expect(turn.number)
        task, whole = self._task, turn.shard
        own = whole._replace(
            first=task.items * whole.first // turn.tokens,
            last=task.items * whole.last // turn.tokens,
            order_seed=stream_seed(whole.order_seed, self._seat),
            first_rate=whole.first_rate * turn.haste,
            last_rate=whole.last_rate * turn.haste,
            stop=np.zeros(1, np.bool_),
        )
        shards = divided(own, task, own.first, (whole.seed, self._seat))
        loss, predictions = 0.0, 0
        for more_loss, more, _ in train_shards(task, shards, self._threads, own.stop):
            loss, predictions = loss + more_loss, predictions + more
        task.synchronize()
        rate = (own.first_rate + own.last_rate) / 2
        return Update(tuple(copy.changes(rate) for copy in self._copies), loss, predictions)

    def merge(self, turn: Round, update: Update) -> tuple[float, int]:
        """Take in the update of all workers, and return its loss and number of predictions."""
        self._expect(turn.number)
        for copy, changes in zip(self._copies, update.changes, strict=True):
            copy.merge(changes, turn.haste, turn.boost)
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
