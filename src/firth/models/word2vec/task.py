"""A word2vec model's tables, and each thread's arguments to the sliding-window kernel."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Array, Floats, Offsets
from firth.core.ragged import Ragged
from firth.core.sampling import alias_table
from firth.errors import InputError
from firth.models.iterative import IterativeModel
from firth.models.settings.vectors import Word2VecSettings
from firth.models.sgd.driver import Shard
from firth.models.sgd.frozen import PartlyFrozen
from firth.models.sgd.hierarchical import HierarchicalSoftmax, huffman_paths
from firth.models.sgd.negatives import NegativeSampling, NoiseContrast
from firth.models.sgd.related import RelatedWindow
from firth.models.sgd.rows import LINE_FLOATS, stride_for
from firth.models.sgd.sequences import TokenBatch, TokenRuns
from firth.models.sgd.sliding import slide
from firth.models.sgd.table import HogwildTable
from firth.models.word2vec.finishing import blend, whiten
from firth.models.word2vec.inputs import ComposedInputs, MorphemeInputs, SubwordInputs, WordInputs
from firth.models.word2vec.lexicon import AnnotatedCorpus
from firth.models.word2vec.start import WarmStart
from firth.vectors import Vectors

_MOST_OVERLAP = 40
"""The top word's share times the squared radius. The default rate diverges from about 80."""


class SlidingModel(Word2VecSettings, IterativeModel):
    """A model that learns by sliding a window over text, as its tasks on any device see it."""

    architecture: ClassVar[Literal["skipgram", "cbow"] | None] = None
    """None for a model with a window of its own, such as that of documents or pairs."""
    learns_only_words: ClassVar[bool] = True

    @abstractmethod
    def _task(self, corpus: EncodedCorpus, threads: int) -> "SlidingTask": ...

    def _runs(self, corpus: EncodedCorpus) -> TokenRuns:
        return TokenRuns.of(
            corpus.documents, corpus.vocabulary.counts, self.subsample, int(self.window)
        )


class SlidingTask:
    """The tables of a `SlidingModel`, and the kernel's calls that train them on the CPU.

    `corpus` names the inputs, and `target_counts` says how often each target occurs.

    With several `positions`, an output row holds a vector for each.
    """

    def __init__(
        self,
        model: SlidingModel,
        corpus: EncodedCorpus,
        runs: TokenRuns,
        target_counts: Offsets,
        threads: int,
        positions: int = 1,
    ) -> None:
        self._model, self._corpus, self._runs, self._threads = model, corpus, runs, threads
        self.items, self.tokens = len(runs.bounds) - 1, len(runs.ids)
        self.stride = stride_for(int(model.dim))
        self._start = (
            None if model.start is None else WarmStart(model.start, model.frozen, corpus.vocabulary)
        )
        if self._start and self._start.is_frozen.all() and model.learns_only_words:
            raise InputError("every word of the corpus is frozen, so there is nothing to learn")
        self._rate_share = 1.0
        annotated = AnnotatedCorpus.of(corpus)
        self._related = None if model.dictionary is None else annotated.related
        self._inputs: WordInputs | ComposedInputs
        if model.morphemes and annotated.morphemes:
            self._inputs = MorphemeInputs(model, corpus.vocabulary, annotated.morphemes, threads)
        else:
            kind = WordInputs if model.ngram_lengths is None else SubwordInputs
            self._inputs = kind(model, corpus.vocabulary, self._start, threads)
        self._shared = [self._inputs.table]
        self.tables: dict[str, Array] = {"inputs": self._inputs.table.matrix}
        self._outputs = self.add_table("outputs", len(target_counts), positions * self.stride)
        self._bias_rows: list[Floats] = []
        self._losses = self._allocate_losses(target_counts)

    def add_table(self, name: str, rows: int, dim: int) -> HogwildTable:
        table = HogwildTable(rows, dim, self._threads, self._model.learning_rate)
        self._shared.append(table)
        self.tables[name] = table.matrix
        return table

    def limit_overlap(self) -> None:
        """For skip-gram: lower the rate where a window holds so many uses of a word as to diverge.

        Each use learns from the whole window before it sees what the others have learned.
        """
        counts = self._corpus.vocabulary.counts
        kept = counts * (self._runs.keep / 2**32)
        run_length = self.tokens / max(self.items, 1) * kept.sum() / counts.sum()
        radius = min(self._runs.radius, 3 * run_length)  # Past this, nearly every window is a run.
        self._rate_share = _MOST_OVERLAP / max(radius**2 * kept.max() / kept.sum(), _MOST_OVERLAP)

    def with_windows(self, window: Callable[[int], Any]) -> "SlidingTask":
        """Complete the kernel's arguments, given a function from a thread to its window."""
        inputs = self._inputs.by_thread
        if self._start and self._start.is_frozen.any():
            inputs = [PartlyFrozen(own, self._start.is_frozen) for own in inputs]
        windows = [window(thread) for thread in range(self._threads)]
        if self._related is not None:
            windows = [
                RelatedWindow.around(*own, self._related, self.stride)
                for own in zip(windows, inputs, strict=True)
            ]
        self._arguments = [
            (TokenBatch.allocate(), *own) for own in zip(inputs, windows, self._losses, strict=True)
        ]
        return self

    @property
    def rows(self) -> list[Floats]:
        """The memory of `tables`, as rows of whole cache lines."""
        return [table.padded for table in self._shared] + self._bias_rows

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        return slide(self._slowed(shard), self._runs, *self._arguments[thread])

    def _slowed(self, shard: Shard) -> Shard:
        """The shard at the rates that `limit_overlap` allows."""
        first, last = shard.first_rate * self._rate_share, shard.last_rate * self._rate_share
        return shard._replace(first_rate=first, last_rate=last)

    def synchronize(self) -> None:
        for table in self._shared:
            table.synchronize()

    def vectors(self, losses: list[float]) -> Vectors:
        model, vocabulary = self._model, self._corpus.vocabulary
        contexts = self._outputs.matrix[:, : model.dim]
        if model.result == "context":
            matrix, ngrams = contexts.copy(), None
        else:
            matrix, ngrams = self._inputs.matrix(), self._inputs.ngrams()
            if model.result == "sum":
                matrix += contexts
            elif model.result == "blend":
                blend(matrix, contexts)
        if model.whiten is not None:
            ngrams = whiten(matrix, ngrams, vocabulary, model.whiten)
        if self._start:
            vocabulary, matrix = self._start.merged(matrix)
        info = model.described(self._corpus, losses=losses)
        rule = self._corpus.rule
        return Vectors(
            vocabulary.words, matrix, counts=vocabulary.counts, rule=rule, info=info, ngrams=ngrams
        )

    def _allocate_losses(self, counts: Offsets) -> list[Any]:
        model, views, most_inputs = self._model, self._outputs.views, 2 * self._runs.radius
        if model.loss == "hierarchical":
            paths = huffman_paths(counts)
            self.untrained_loss = paths.lengths.max() * math.log(2)
            # The kernel looks ahead to every token's path, and among pairs not all are targets.
            others = len(self._runs.keep) - len(counts)
            paths = Ragged(paths.values, np.pad(paths.offsets, (0, others), "edge"))
            return [
                HierarchicalSoftmax.allocate(view, self.stride, paths, most_inputs)
                for view in views
            ]
        negatives, noise = int(model.negatives), alias_table(counts ** float(model.noise_power))
        self.untrained_loss = (1 + negatives) * math.log(2)
        losses = [
            NegativeSampling.allocate(view, self.stride, noise, negatives, most_inputs)
            for view in views
        ]
        if model.loss == "negative":
            return losses
        # At first the model is the noise itself, so that only the number of negatives is left.
        padded = np.full(stride_for(len(counts)), -math.log(negatives), np.float32)
        self._bias_rows = [padded.reshape(-1, LINE_FLOATS)]
        biases = self.tables["biases"] = padded[: len(counts)]
        return [NoiseContrast(loss, biases, loss.block) for loss in losses]
