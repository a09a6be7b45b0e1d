"""What the methods that learn by stochastic gradient descent have in common."""

import warnings
from abc import abstractmethod
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Array
from firth.core.workers import thread_count
from firth.errors import FirthWarning, InputError, check_integer, check_number
from firth.io.files import check_writable
from firth.io.locks import locked
from firth.models.base import VectorModel
from firth.models.checkpoint import Checkpoint
from firth.models.settings.vectors import Epoch, IterativeSettings
from firth.models.sgd.driver import DivergenceError, History, Task, run_epochs
from firth.vectors import Vectors


class VectorTask(Task, Protocol):
    """A training task that can be saved to a checkpoint, and whose result is word vectors."""

    @property
    def tables(self) -> dict[str, Array]:
        """Every float32 array that training changes. Writing to them must be enough to resume."""

    def vectors(self, losses: list[float]) -> Vectors:
        """The result so far, in memory of its own."""


@dataclass(eq=False, repr=False, kw_only=True)
class IterativeModel(IterativeSettings, VectorModel):
    """A method that trains in epochs. After `fit`, `losses_` has each epoch's mean loss."""

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("epochs", self.epochs, 1)
        check_number("learning_rate", self.learning_rate, 1e-9, 1e6)
        if self.checkpoint is not None:
            check_writable(self.checkpoint)
        if not (self.callback is None or callable(self.callback)):
            raise InputError(f"callback must be a function, not {self.callback!r}")

    @abstractmethod
    def _task(self, corpus: EncodedCorpus, threads: int) -> VectorTask: ...

    def _prepare(self, corpus: EncodedCorpus) -> tuple[VectorTask, int]:
        """The task, and the number of threads that drive it."""
        threads = 1 if self.reproducible else thread_count(self.threads)
        return self._task(corpus, threads), threads

    def _run_settings(self, corpus: EncodedCorpus) -> dict[str, Any]:
        """What a run must have in common with the one whose checkpoint it resumes from."""
        return {"method": self.method, **self.stored_settings()}

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        with locked(self.checkpoint, wait=False) if self.checkpoint else nullcontext():
            return self._run(corpus)

    def _run(self, corpus: EncodedCorpus) -> Vectors:
        task, threads = self._prepare(corpus)
        checkpoint = self.checkpoint and Checkpoint(
            self.checkpoint, self._run_settings(corpus), corpus, task.tables
        )
        history = checkpoint.restore(task.items) if checkpoint else History()

        def on_pause(history: History) -> None:
            # The loss does not see the last steps, and nothing broken may be saved or returned.
            saved = checkpoint or self.callback or len(history.losses) == self.epochs
            if saved and not all(np.isfinite(table.sum()) for table in task.tables.values()):
                raise DivergenceError(self.learning_rate)
            if checkpoint:
                checkpoint.save(history)

        def vectors() -> Vectors:
            return task.vectors(list(history.losses))

        for loss in run_epochs(
            task,
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            seed=self.seed,
            threads=threads,
            progress=self.progress,
            history=history,
            on_pause=on_pause,
        ):
            answer = self.callback and self.callback(Epoch(len(history.losses), loss, vectors))
            if isinstance(answer, bool | np.bool_) and answer:
                break
        if not any(history.losses):
            message = "subsampling left no pair of words to train on: set subsample to 0"
            warnings.warn(message, FirthWarning, stacklevel=5)
        self.losses_ = history.losses
        return vectors()
