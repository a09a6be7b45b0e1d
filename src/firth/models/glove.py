"""GloVe (Pennington et al. 2014), with the settings of Stanford's demo."""

import math
from dataclasses import dataclass

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Array, aligned_zeros
from firth.core.sampling import stream_seed
from firth.core.workers import map_shards, thread_count
from firth.counts.cooccurrence import Context
from firth.errors import check_number
from firth.io.budget import SpillingArray
from firth.io.memory_size import memory_bytes
from firth.models.counted import context_counts
from firth.models.glove_step import RECORD, RUN_RECORDS, GloVeState, fit_runs, shuffled_records
from firth.models.iterative import IterativeModel, VectorTask
from firth.models.settings.vectors import GloVeSettings
from firth.models.sgd.driver import Shard
from firth.models.sgd.rows import stride_for
from firth.vectors import Vectors

_SHUFFLED_TOGETHER = 1 << 20


@dataclass(eq=False, repr=False, kw_only=True)
class GloVe(GloVeSettings, IterativeModel):
    """Word vectors from counts of co-occurrence (Pennington et al. 2014).

    Dot products are fitted to the logarithms of counts. A word's vector is its two rows' mean.
    """

    method = "glove"

    def check_settings(self) -> None:
        super().check_settings()
        Context(self.window, self.side, self.distance)
        check_number("x_max", self.x_max, 1e-3, 1e12)
        check_number("power", self.power, 0, 2)
        memory_bytes(self.memory)

    def _task(self, corpus: EncodedCorpus, threads: int) -> VectorTask:
        return _GloVeTask(self, corpus)

    def _records(self, corpus: EncodedCorpus) -> Array:
        """The co-occurrence counts, shuffled within blocks. The order of the runs does the rest."""
        budget, threads = memory_bytes(self.memory), thread_count(self.threads)
        context = Context(self.window, self.side, self.distance)
        counts = context_counts(corpus, context, budget, threads, self.progress)

        def shuffle(rows: slice) -> Array:
            seed = stream_seed(self.seed, 0, 0, rows.start + 1)
            return shuffled_records(counts.rows(rows), rows.start, seed)

        blocks = counts.blocks(_SHUFFLED_TOGETHER)
        workers = max(1, min(threads, budget // (200 * _SHUFFLED_TOGETHER)))
        with SpillingArray(RECORD, budget // 2, len(counts.values)) as records:
            for block in map_shards(shuffle, blocks, workers):
                records.append(block)
            return records.whole()


class _GloVeTask:
    """GloVe's tables, and the counts that they are fitted to.

    Threads share every row: a word is in few of the records, however common it is in the text.
    """

    def __init__(self, model: GloVe, corpus: EncodedCorpus) -> None:
        self._model, self._corpus = model, corpus
        records, dim = model._records(corpus), int(model.dim)
        self.tokens, self.items = len(records), -(-len(records) // RUN_RECORDS)
        # With all parameters at zero, no record's loss is above this.
        self.untrained_loss = math.log(1e3 * corpus.tokens) ** 2
        rows, stride = 2 * len(corpus.vocabulary), stride_for(dim)
        vectors = aligned_zeros((rows, 2, stride), np.float32)
        biases = np.ones((rows, 2), np.float32)
        vectors[:, 1] = 1
        generator = np.random.default_rng(model.seed)
        for table in (*np.array_split(vectors[:, 0, :dim], 64), biases[:, 0]):
            table[:] = (generator.random(table.shape, np.float32) - 0.5) / dim
        self.tables = {"vectors": vectors.reshape(rows, -1), "biases": biases}
        numbers = np.array([model.learning_rate, math.log(model.x_max), model.power], np.float32)
        self._state = GloVeState(records, vectors.reshape(-1), biases, stride, *numbers)

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        return fit_runs(shard, self._state)

    def synchronize(self) -> None:
        """Nothing is private to a thread."""

    def vectors(self, losses: list[float]) -> Vectors:
        words, contexts = np.split(self.tables["vectors"][:, : self._model.dim], 2)
        matrix = words + contexts
        matrix /= 2
        return self._model._labelled(self._corpus, matrix, losses=losses)
