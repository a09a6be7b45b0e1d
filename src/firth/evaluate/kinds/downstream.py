"""What text classification and tagging share: a linear model on frozen or fine-tuned vectors."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Self

import numpy as np

from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial, numbered
from firth.evaluate.statistics import Statistic

FOLDS = 5
MAX_LABELS = 1000
_SPLIT = re.compile(r"(?<![a-z])(?:test|dev|valid|validation|val)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Downstream(Benchmark):
    """Labelled items. Without a training set, they are scored by cross-validation."""

    figures = ("frozen", "tuned")

    labels: list[str]
    training: Self | None

    @abstractmethod
    def inputs(self, lexicon: BenchmarkLexicon) -> Sequence[Ragged]:
        """Each item's known words, for each part of the model's input. The first is its own."""

    @abstractmethod
    def copies(self) -> Array:
        """A number for each item, equal for those that must be on one side of a split."""

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return self.inputs(lexicon)[0].lengths > 0

    def measure(self, trial: Trial) -> Statistics:
        from firth.evaluate.probe import predictions

        inputs = [part.take(trial.items) for part in self.inputs(trial.lexicon)]
        labels = [self.labels[item] for item in trial.items]
        if self.training is None:
            folds = trial.folds(self.copies()[trial.items], FOLDS)
        else:
            parts = self.training.inputs(trial.lexicon)
            known = np.flatnonzero(parts[0].lengths)
            pairs = zip(inputs, parts, strict=True)
            inputs = [Ragged.concatenate([own, part.take(known)]) for own, part in pairs]
            labels += [self.training.labels[item] for item in known]
            folds = np.where(np.arange(len(labels)) < len(trial.items), 0, -1)
        gold = numbered(labels)
        if not gold.any() or not np.ptp(folds):
            return None, None
        guesses = np.empty((3, len(trial.items)), np.int64)
        for fold in range(folds.max() + 1):
            held = folds == fold
            found = predictions(trial, inputs, gold, held)
            guesses[:, np.flatnonzero(held)] = found
        # Even random vectors tell words apart, so chance is well above the commonest label.
        frozen, tuned, shuffled = guesses == gold[: len(trial.items)]
        return Statistic(trial.items, frozen, shuffled), Statistic(trial.items, tuned)


def with_training_sets(benchmarks: dict[str, Benchmark]) -> dict[str, Benchmark]:
    """Give `x.test` and `x.dev` the training set `x.train`, which then has no score of its own."""
    by_path = {PurePath(path.lower()): path for path in benchmarks}
    paired: dict[str, Any] = dict(benchmarks)
    for path, benchmark in benchmarks.items():
        own = PurePath(path.lower())
        other = by_path.get(own.parent / _SPLIT.sub("train", own.name), path)
        is_pair = other != path and type(benchmarks[other]) is type(benchmark)
        if is_pair and isinstance(benchmark, Downstream):
            paired[path] = replace(benchmark, training=benchmarks[other])  # type: ignore[arg-type]
            paired.pop(other, None)
    return paired
