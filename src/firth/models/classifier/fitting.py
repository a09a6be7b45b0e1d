"""Running the descent: first without some texts, to choose weights and calibrate, then with all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Offsets
from firth.core.ragged import Ragged
from firth.models.classifier.calibration import Calibration, calibrate
from firth.models.classifier.features import Weighting
from firth.models.classifier.settings import Chosen
from firth.models.classifier.task import ClassifierTask
from firth.models.sgd.driver import DivergenceError, run_epochs

_FOLDS = 5
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 300, 2000
_MOST_SCORES = 1 << 22
_LATE_RATE = 0.25


class Fit(NamedTuple):
    weighting: Weighting
    calibration: Calibration
    losses: list[float]


@dataclass(frozen=True, kw_only=True)
class Fitter:
    task: ClassifierTask
    restart: Callable[[Weighting], None]
    chosen: Chosen
    labels: Ragged
    label_weights: Array
    text_weights: Array
    seed: int
    threads: int
    progress: bool

    def fit(self, weightings: Sequence[Weighting], refits: bool) -> Fit:
        """Leave the task trained on all texts, under the weighting that did best without some.

        Unless it `refits`, the last trial is kept, and then learns the texts that it did not see.
        """
        folds = self._folds()
        trials = [self._trial(weighting, folds) for weighting in weightings]
        best = min(trials, key=lambda trial: trial.calibration.loss)
        if refits or len(folds) != 1:
            self.restart(best.weighting)
            return best._replace(losses=self._descend(self.text_weights, self.chosen.epochs))
        late = np.zeros(len(self.text_weights))
        late[folds[0]] = self.text_weights[folds[0]]
        self._descend(late, self.chosen.epochs, _LATE_RATE)
        return best

    def _folds(self) -> list[Offsets]:
        """Texts to hold out, in proportion to their labels. A label's only text never is."""
        counts, texts = np.bincount(self.labels.values), np.flatnonzero(self.text_weights)
        # Labels are by falling count, so a text's last is its rarest.
        rarest = np.r_[0, self.labels.values][self.labels.offsets[texts + 1]]
        order = np.random.default_rng(self.seed).permutation(len(texts))
        order = order[np.bincount(rarest)[rarest[order]] > 1]
        texts = texts[order[np.argsort(rarest[order], kind="stable")]]
        most = np.clip(_MOST_SCORES // len(counts), _ENOUGH_HELD_OUT, _MOST_HELD_OUT)
        step = max(_FOLDS, len(texts) // int(most))
        wanted = -(-_ENOUGH_HELD_OUT * step // max(len(texts), 1))
        return [texts[fold::step] for fold in range(min(wanted, _FOLDS, len(texts)))]

    def _trial(self, weighting: Weighting, folds: list[Offsets]) -> Fit:
        scores, losses = [np.zeros((0, len(self.task.outputs.matrix)), np.float32)], []
        for held_out in folds:
            weights = self.text_weights.copy()
            weights[held_out] = 0
            self.restart(weighting)
            losses = self._descend(weights, self.chosen.epochs)
            scores.append(self.task.scores(held_out))
        texts, counts = np.concatenate([np.zeros(0, int), *folds]), np.bincount(self.labels.values)
        traits = np.log([counts, self.label_weights])
        calibration = calibrate(
            np.concatenate(scores),
            self.labels.take(texts),
            self.text_weights[texts],
            self.chosen.loss,
            counts,
            traits - traits.mean(1, keepdims=True),
        )
        return Fit(weighting, calibration, losses)

    def _descend(self, weights: Array, epochs: int, slowing: float = 1) -> list[float]:
        task, rate = self.task, self.chosen.learning_rate
        task.teach(weights)
        losses = list(
            run_epochs(
                task,
                epochs=epochs,
                learning_rate=rate * slowing,
                seed=self.seed,
                threads=self.threads,
                progress=self.progress,
            )
        )
        if not np.isfinite(task.outputs.values.sum()):
            raise DivergenceError(rate)
        return losses
