"""Training on a cluster: each worker trains a copy of the model, and all merge after each round."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, Generic, TypeVar

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.partitioned_ids import PartitionedIds
from firth.arrays import Array
from firth.core.workers import ahead
from firth.distributed.cluster import Cluster, Future
from firth.distributed.resident import Resident, WorkerLostError, call_resident
from firth.io.spool import spooled
from firth.models.settings.vectors import Word2VecSettings
from firth.models.sgd.driver import Shard, has_diverged
from firth.models.word2vec.replica import Replica, Update
from firth.models.word2vec.schedule import LEAST_WORKER_TOKENS, Schedule
from firth.models.word2vec.task import SlidingTask
from firth.vectors import Vectors

Model = TypeVar("Model", bound=Word2VecSettings)
Result = TypeVar("Result")

SNAPSHOT_SECONDS = 300
"""The most training that a lost worker can undo. Workers that have come join at a snapshot."""
_PIECES_A_WORKER = 8
_MOST_PIECE_TOKENS = 1 << 26
_MOST_RESTARTS = 5

log = logging.getLogger("firth.cluster")


class ClusterTask(Generic[Model]):
    """To the driver an item is a token, and a shard is a round.

    This process keeps a snapshot of the tables, and the shards since. If a worker is lost, those
    that are left start again from the snapshot.
    """

    def __init__(
        self,
        model: Model,
        new_task: Callable[[Model, EncodedCorpus, int], SlidingTask],
        corpus: EncodedCorpus,
    ) -> None:
        assert isinstance(corpus.ids.executor, Cluster)
        self._model, self._new_task, self._corpus = model, new_task, corpus
        self._cluster = corpus.ids.executor
        self._snapshot = new_task(model, _without_ids(corpus), 1)
        self._unsaved: list[Shard] = []
        self._saved_at = time.monotonic()
        self._replicas: dict[str, Future] = {}
        self._merges = 0
        self.untrained_loss = self._snapshot.untrained_loss
        self.items = self.tokens = corpus.ids.tokens
        rows, workers = sum(map(len, self._snapshot.rows)), self._workers()
        self._schedule = Schedule(model, self.tokens)
        self.shard_tokens = self._schedule.round_tokens(rows, len(workers), sum(workers.values()))

    @property
    def tables(self) -> dict[str, Array]:
        """Brought up to date on every use, which is costly: so a pause alone does not do it."""
        self._save()
        return self._snapshot.tables

    def vectors(self, losses: list[float]) -> Vectors:
        self._save()
        vectors = self._snapshot.vectors(losses)
        vectors.info["corpus"]["documents"] = len(self._corpus.ids)  # The snapshot has none.
        return vectors

    def synchronize(self) -> None:
        """The workers agree after every round."""

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        if shard.first == shard.last or shard.stop[0]:
            return 0.0, 0
        self._cluster = self._cluster.until(shard.stop)
        if time.monotonic() - self._saved_at > SNAPSHOT_SECONDS:
            self._save()
        # A checkpoint or a callback takes snapshots too.
        if not self._unsaved and self._workers().keys() != self._replicas.keys():
            self._replicas = {}
        result = self._surviving(lambda: self._run(shard), shard)
        if has_diverged(self, *result) and self._schedule.may_raise_rate:
            self._schedule, self._replicas = replace(self._schedule, may_raise_rate=False), {}
            return self.train(shard, thread)  # From the snapshot, at the model's own rate.
        self._unsaved.append(shard)
        return result

    def _workers(self) -> dict[str, int]:
        """Those that have enough to do. Cutting a tiny corpus finely would part its words."""
        return dict(islice(self._cluster.workers().items(), 1 + self.tokens // LEAST_WORKER_TOKENS))

    def _surviving(self, action: Callable[[], Result], next_shard: Shard) -> Result:
        for _ in range(_MOST_RESTARTS):
            try:
                if not self._replicas:
                    self._start_replicas([*self._unsaved, next_shard][0])
                    for shard in self._unsaved:
                        self._run(shard)
                return action()
            except WorkerLostError as error:
                log.info("Going back to the last snapshot, as %s.", error)
                self._replicas = {}
        raise WorkerLostError("workers keep dying; each needs memory for three copies of the model")

    def _start_replicas(self, first: Shard) -> None:
        """Give each worker the snapshot, and an equal share of pieces from all over the corpus."""
        cluster, workers = self._cluster, self._workers()
        share = self.tokens // len(workers)
        each = min(_PIECES_A_WORKER, 1 + share // LEAST_WORKER_TOKENS) + share // _MOST_PIECE_TOKENS
        owners = list(workers) * each
        spans = pairwise(self.tokens * piece // len(owners) for piece in range(len(owners) + 1))
        windows = (self._corpus.ids.window(*span) for span in spans)
        copies = (
            cluster.submit(spooled, [window], pinned=at)
            for window, at in zip(windows, owners, strict=True)
        )
        pieces = []
        for piece in ahead(copies, 3 * len(workers)):
            cluster.wait(piece, workers)
            pieces.append(piece)
        rate = self._schedule.highest_rate  # It decides how often a worker's threads merge.
        model = replace(self._model, cluster=None, callback=None, learning_rate=rate)
        plan = cluster.share((partial(self._new_task, model), _without_ids(self._corpus)))
        self._merges = 0
        self._replicas = {
            at: cluster.submit(
                Resident, Replica, plan, rank, threads, pieces[rank :: len(workers)], pinned=at
            )
            for rank, (at, threads) in enumerate(workers.items())
        }
        if not self._schedule.is_start(first):  # At the start, the seed gives them the snapshot.
            for table, rows in self._pages():
                values = cluster.share(self._snapshot.rows[table][rows])
                self._on_all(Replica.write, [(table, rows, values)] * len(workers))

    def _run(self, shard: Shard) -> tuple[float, int]:
        cluster, loss, predictions = self._cluster, 0.0, 0
        for round_ in self._schedule.rounds(shard, len(self._replicas), self._merges):
            updates = {
                worker: cluster.submit(call_resident, replica, Replica.train, round_, pinned=worker)
                for worker, replica in self._replicas.items()
            }
            totals = cluster.all_reduce(Update.plus, updates)
            del updates  # Dask frees a result only when no future of it is left.
            merged = self._on_all(Replica.merge, [(round_, total) for total in totals])
            more_loss, more = cluster.result(merged[0], self._replicas)
            loss, predictions = loss + more_loss, predictions + more
            self._merges += 1
        return loss, predictions

    def _on_all(
        self, method: Callable[..., object], arguments: list[tuple[Any, ...]]
    ) -> list[Future]:
        calls = [
            self._cluster.submit(call_resident, replica, method, *own, pinned=worker)
            for (worker, replica), own in zip(self._replicas.items(), arguments, strict=True)
        ]
        for call in calls:
            self._cluster.wait(call, self._replicas)
        return calls

    def _save(self) -> None:
        if self._unsaved:
            # The old snapshot stays whole until all of the new one has come.
            pages = self._surviving(self._read, self._unsaved[0])
            for table, rows in self._pages():
                self._snapshot.rows[table][rows] = pages.pop(0)
        self._unsaved, self._saved_at = [], time.monotonic()

    def _read(self) -> list[Array]:
        worker, replica = next(iter(self._replicas.items()))
        reads = (
            self._cluster.submit(
                call_resident, replica, Replica.read, self._merges, *page, pinned=worker
            )
            for page in self._pages()
        )
        return [self._cluster.result(read, [worker]) for read in ahead(reads, 1)]

    def _pages(self) -> Iterator[tuple[int, slice]]:
        for number, table in enumerate(self._snapshot.rows):
            step = self._cluster.page_bytes // table[0].nbytes + 1
            yield from ((number, slice(at, at + step)) for at in range(0, len(table), step))


def _without_ids(corpus: EncodedCorpus) -> EncodedCorpus:
    """The vocabulary and totals of a corpus: enough to make a model's tables, and small to send."""
    return replace(corpus, ids=PartitionedIds.of(spooled([])))
