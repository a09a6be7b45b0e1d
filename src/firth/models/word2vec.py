"""Skip-gram and CBOW (Mikolov et al. 2013), with gensim's defaults."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from firth.core.errors import FirthWarning, InputError, check_integer, check_number
from firth.core.sampling import alias_table
from firth.core.workers import thread_count
from firth.corpus.encoded import EncodedCorpus
from firth.models.base import MAX_WINDOW, VectorModel
from firth.models.sgd.cbow import CbowWindow
from firth.models.sgd.driver import DivergenceError, Shard, run_epochs
from firth.models.sgd.negatives import NegativeSampling
from firth.models.sgd.runs import Batch, Runs
from firth.models.sgd.skipgram import SkipGramWindow
from firth.models.sgd.sliding import slide
from firth.models.sgd.table import Table
from firth.vectors import Vectors

MAX_NEGATIVES = 500
_NOISE_POWER = 0.75


@dataclass(eq=False, repr=False, kw_only=True)
class Word2Vec(VectorModel):
    """After `fit`, `vectors_` is the result and `losses_` has each epoch's mean loss.

    Parameters
    ----------
    window
        The most words on each side that count as context. Each token draws its own radius.
    negatives
        Random words to tell each target apart from.
    learning_rate
        The rate at the start. It falls linearly, almost to zero.
    subsample
        A word with a share f of the corpus is kept with probability √(t/f) + t/f, for this t.
        0 keeps every word.
    """

    _window_kind: ClassVar[Any]

    window: int = 5
    negatives: int = 5
    epochs: int = 5
    learning_rate: float = 0.025
    subsample: float = 1e-3

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("window", self.window, 1, MAX_WINDOW)
        check_integer("negatives", self.negatives, 1, MAX_NEGATIVES)
        check_integer("epochs", self.epochs, 1)
        check_number("learning_rate", self.learning_rate, 1e-9, 1e6)
        check_number("subsample", self.subsample, 0, 1)

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        threads = thread_count(self.threads)
        task = _Sliding(self, corpus, threads)
        losses = list(
            run_epochs(
                task,
                epochs=self.epochs,
                learning_rate=self.learning_rate,
                seed=self.seed,
                threads=threads,
                progress=self.progress,
            )
        )
        if not any(losses):
            message = "subsampling left no pair of words to train on: set subsample to 0"
            warnings.warn(message, FirthWarning, stacklevel=4)
        inputs = task.inputs.matrix
        del task  # Frees the outputs before the inputs are copied.
        if not np.isfinite(inputs).all():
            raise DivergenceError(self.learning_rate)
        self.losses_ = losses
        return self._labelled(corpus, np.ascontiguousarray(inputs), losses=losses)


@dataclass(eq=False, repr=False, kw_only=True)
class SkipGram(Word2Vec):
    """Each word near a token predicts that token."""

    method = "skipgram"
    _window_kind = SkipGramWindow


@dataclass(eq=False, repr=False, kw_only=True)
class CBOW(Word2Vec):
    """The mean of the words near a token predicts that token."""

    method = "cbow"
    _window_kind = CbowWindow


class _Sliding:
    """The tables of a model, and each thread's parts of the kernel."""

    def __init__(self, model: Word2Vec, corpus: EncodedCorpus, threads: int) -> None:
        counts, radius, negatives = (
            corpus.vocabulary.counts,
            int(model.window),
            int(model.negatives),
        )
        self.runs = Runs.of(corpus.documents, counts, model.subsample, radius)
        self.items, self.tokens = len(self.runs.bounds) - 1, len(self.runs.ids)
        if self.items == self.tokens:
            raise InputError(
                "no document has two words of the vocabulary, so no word has a context: "
                "if the text has one word a line, set document to paragraph or file"
            )
        self.untrained_loss = (1 + negatives) * math.log(2)
        self.inputs, self.outputs = (
            Table(len(counts), int(model.dim), threads, model.learning_rate) for _ in range(2)
        )
        self.inputs.randomize(1 / model.dim, model.seed)
        noise = alias_table(counts**_NOISE_POWER)
        self.parts = [
            (
                Batch.allocate(),
                inputs,
                model._window_kind.allocate(radius, inputs.stride),
                NegativeSampling.allocate(outputs, noise, negatives, 2 * radius),
            )
            for inputs, outputs in zip(self.inputs.views, self.outputs.views, strict=True)
        ]

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        return slide(shard, self.runs, *self.parts[thread])

    def synchronize(self) -> None:
        self.inputs.synchronize()
        self.outputs.synchronize()
