"""Scaling a classifier's scores so that its probabilities hold on texts that it has not seen."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats
from firth.core.ragged import Ragged
from firth.models.settings.classifier import Loss
from firth.models.sgd.hierarchical import huffman_paths

_USUAL_SCALE, _LEAST_SCALE = 0.5, 0.05
_PULL = 4.0
"""How firmly the fit is held to the usual scale and to no shift. It matters with few texts."""
_MOST_STEPS = 20


class Calibration(NamedTuple):
    """A score becomes `scale` times itself, plus its output's shift."""

    scale: float
    shifts: Array
    loss: float
    """What the held-out texts then lose, in nats."""


def calibrate(
    scores: Floats, truth: Ragged, weights: Array, loss: Loss, counts: Array, traits: Array
) -> Calibration:
    """Fit to the held-out `scores` of texts with these labels and weights.

    `traits` has rows with a number for each label, and the shifts are a mix of those.
    """
    outputs, rows = scores.shape[1], np.repeat(np.arange(len(truth)), truth.lengths)
    if loss == "softmax":
        return _fit(scores[rows], truth.values, weights[rows], traits)
    # The other losses ask yes-or-no questions, in which "no" has the score 0.
    if loss == "hierarchical":
        paths = huffman_paths(counts).take(truth.values)
        asked = np.repeat(rows, paths.lengths)
        answers, scores, weights = (
            paths.values % 2,
            scores[asked, paths.values // 2],
            weights[asked],
        )
        traits = np.zeros((0, 2))
    else:
        answers = np.zeros(scores.shape, np.int8)
        answers[rows, truth.values] = 1
        weights, traits = np.repeat(weights, outputs), np.array([[0.0, 1.0]])
    pairs = np.stack([np.zeros(scores.size, np.float32), scores.ravel()], 1)
    fitted = _fit(pairs, answers.ravel(), weights, traits)
    return fitted._replace(shifts=np.full(outputs, fitted.shifts[1]))


def _fit(scores: Floats, answers: Array, weights: Array, traits: Array) -> Calibration:
    """A conditional logit model, by Newton's method with step halving."""
    usual = np.r_[_USUAL_SCALE, np.zeros(len(traits))]
    # Reductions run fastest along the longer axis.
    scores = np.asarray(scores, order="F" if len(scores) > scores.shape[1] else "C")
    weights, everyone = weights.astype(np.float32), np.arange(len(scores))
    observed = np.vstack([scores[everyone, answers], traits[:, answers]]) @ weights

    def evaluated(factors: Array) -> tuple[float, Floats]:
        logits = scores * np.float32(factors[0]) + (factors[1:] @ traits).astype(np.float32)
        logits -= logits.max(1, keepdims=True, initial=-np.inf)
        odds = np.exp(logits.clip(-30))
        mass = odds.sum(1)
        lost = weights @ (np.log(mass) - logits[everyone, answers])
        return float(lost + _PULL / 2 * np.sum((factors - usual) ** 2)), odds / mass[:, None]

    factors, step = usual, np.zeros(len(usual))
    best = np.inf
    for _ in range(_MOST_STEPS):
        trial = np.r_[max(factors[0] - step[0], _LEAST_SCALE), (factors - step)[1:]]
        lost, chances = evaluated(trial)
        if lost > best:
            step /= 2
            continue
        factors, gain, best = trial, best - lost, lost
        if gain <= 1e-3 * lost:
            break
        tilted = chances * scores
        means = np.vstack([tilted.sum(1), traits @ chances.T])
        moments = np.empty((len(usual), len(usual)))
        moments[0, 0] = weights @ (tilted * scores).sum(1)
        moments[0, 1:] = moments[1:, 0] = traits @ (weights @ tilted)
        moments[1:, 1:] = traits * (weights @ chances) @ traits.T
        curvature = moments - means * weights @ means.T + _PULL * np.eye(len(usual))
        step = np.linalg.solve(curvature, means @ weights - observed + _PULL * (factors - usual))
    return Calibration(float(factors[0]), factors[1:] @ traits, best)
