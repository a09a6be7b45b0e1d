"""Running the descent: first without some texts, to choose weights and calibrate, then with all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Ids, Offsets
from firth.core.hashing import GOLDEN
from firth.core.ragged import Ragged
from firth.models.classifier.calibration import Calibration, calibrate
from firth.models.classifier.features import Weighting
from firth.models.classifier.settings import Chosen
from firth.models.classifier.task import ClassifierTask
from firth.models.sgd.driver import DivergenceError, run_epochs
from firth.native.jit import kernel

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
    documents: Ragged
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
        originals = _originals(self.documents, self.text_weights > 0)
        if not (folds := self._folds(originals)):  # Texts that all recur must stand for new ones.
            folds = self._folds(originals := np.arange(len(originals)))
        unseen = [np.isin(originals, fold) for fold in folds]
        trials = [self._trial(weighting, folds, unseen) for weighting in weightings]
        best = min(trials, key=lambda trial: trial.calibration.loss)
        if refits or len(folds) != 1:
            self.restart(best.weighting)
            return best._replace(losses=self._descend(self.text_weights))
        self._descend(self.text_weights * unseen[0], _LATE_RATE)
        return best

    def _folds(self, originals: Offsets) -> list[Offsets]:
        """Texts to hold out, in proportion to their labels. A label's only text never is."""
        counts = np.bincount(self.labels.values)
        texts = np.flatnonzero(self.text_weights * (originals == np.arange(len(originals))))
        # Labels are by falling count, so a text's last is its rarest.
        rarest = np.r_[0, self.labels.values][self.labels.offsets[texts + 1]]
        order = np.random.default_rng(self.seed).permutation(len(texts))
        order = order[np.bincount(rarest)[rarest[order]] > 1]
        texts = texts[order[np.argsort(rarest[order], kind="stable")]]
        most = np.clip(_MOST_SCORES // len(counts), _ENOUGH_HELD_OUT, _MOST_HELD_OUT)
        step = max(_FOLDS, len(texts) // int(most))
        wanted = -(-_ENOUGH_HELD_OUT * step // max(len(texts), 1))
        return [texts[fold::step] for fold in range(min(wanted, _FOLDS, len(texts)))]

    def _trial(self, weighting: Weighting, folds: list[Offsets], unseen: list[Array]) -> Fit:
        """`unseen` marks each fold's texts and their copies, which would give them away."""
        scores, losses = [np.zeros((0, len(self.task.outputs.matrix)), np.float32)], []
        for held_out, is_unseen in zip(folds, unseen, strict=True):
            self.restart(weighting)
            losses = self._descend(self.text_weights * ~is_unseen, pauses=len(folds) == 1)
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

    def _descend(self, weights: Array, slowing: float = 1, pauses: bool = True) -> list[float]:
        """Each epoch's loss, or without `pauses` their mean: few texts take less than a pause."""
        task, rate = self.task, self.chosen.learning_rate
        epochs, passes = (self.chosen.epochs, 1) if pauses else (1, self.chosen.epochs)
        task.teach(weights, passes)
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


def _originals(documents: Ragged, is_used: Array) -> Offsets:
    """For each text that is used, the first of those with the same words."""
    keys = np.zeros(len(documents), np.uint64)
    _hash_rows(documents.values, documents.offsets, keys)
    _, firsts, groups = np.unique(keys * is_used, return_index=True, return_inverse=True)
    return firsts[groups]


@kernel
def _hash_rows(values: Ids, offsets: Offsets, keys: Array) -> None:
    for row in range(len(keys)):
        key = uint64(1)
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            key = key * GOLDEN + uint64(values[at])
        keys[row] = key
