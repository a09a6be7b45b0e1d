"""Logistic regression on pooled word vectors, which may be fine-tuned along with it.

The model is linear in the vectors, so each step first projects the vocabulary onto the classes and
then pools those few scores, where a general solver would multiply a dense row for every example.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize, sparse

from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.core.thread_limits import limited_blas
from firth.evaluate.benchmark import Trial

_FROZEN_STEPS = 150
_TUNING_STEPS = 25
_TUNING_PENALTY = 3.0


def predictions(trial: Trial, inputs: Sequence[Ragged], gold: Array, held: Array) -> Array:
    """The labels of the `held` items, learned from the others: frozen, tuned and shuffled.

    An item's input is the mean vector of its words in each part of `inputs`, side by side.
    """
    words = np.unique(np.concatenate([part.values for part in inputs]))
    pooling = sparse.hstack([_means(part, words) for part in inputs], "csr")
    table = trial.lexicon.rows(words)
    with limited_blas(1, scipy=True):  # NumPy's and SciPy's pools would spin against each other.
        probe, control = (
            _Probe(pooling[~held], gold[~held], len(inputs), rows)
            for rows in (table, trial.shuffled(table))
        )
        frozen = probe.fit()
        results = (probe.table, frozen), probe.tune(frozen), (control.table, control.fit())
    return np.array([probe.scores(pooling[held], *result).argmax(0) for result in results])


def _means(ids: Ragged, words: Array) -> sparse.csr_array:
    shares = np.repeat(1 / np.maximum(ids.lengths, 1), ids.lengths).astype(np.float32)
    columns = np.searchsorted(words, ids.values)
    return sparse.csr_array((shares, columns, ids.offsets), (len(ids), len(words)))


class _Probe:
    """Weights have a row for each dimension of each part, and a last row of biases."""

    def __init__(self, pooling: sparse.csr_array, gold: Array, parts: int, table: Array) -> None:
        self.pooling, self.gold, self.parts = pooling, gold, parts
        own = pooling[:: max(1, len(gold) // 20_000), : len(table)] @ table
        self.table = (table - own.mean(0)) / np.where(own.std(0) > 1e-12, own.std(0), 1)
        self.shape = (parts * table.shape[1] + 1, int(gold.max()) + 1)

    def scores(self, pooling: sparse.csr_array, table: Array, weights: Array) -> Array:
        """A row for each class."""
        projected = table @ weights[:-1].reshape(self.parts, -1, self.shape[1])
        return np.ascontiguousarray(
            (pooling @ projected.reshape(-1, self.shape[1]) + weights[-1]).T
        )

    def fit(self) -> Array:
        def objective(flat: Array) -> tuple[float, Array]:
            return self._loss(self.table, flat.reshape(self.shape))[:2]

        start = np.zeros(self.shape, np.float32).ravel()
        return _minimize(objective, start, _FROZEN_STEPS, 10).reshape(self.shape)

    def tune(self, weights: Array) -> tuple[Array, Array]:
        """Go on from the frozen weights, with a penalty on how far each vector moves."""
        penalty = _TUNING_PENALTY * float(np.mean(self.pooling.data**2))
        uses = (self.pooling**2).sum(0).reshape(self.parts, -1).sum(0)
        # Each row's steps are scaled to its curvature, or frequent words would set the pace.
        scales = (1 / np.sqrt(penalty + 0.2 * uses)).astype(np.float32)[:, None]
        weight_scale = np.float32(1 / np.sqrt(1 + 0.1 * len(self.gold)))

        def unpack(flat: Array) -> tuple[Array, Array]:
            moves = flat[weights.size :].reshape(self.table.shape) * scales
            return moves, weights + flat[: weights.size].reshape(self.shape) * weight_scale

        def objective(flat: Array) -> tuple[float, Array]:
            moves, current = unpack(flat)
            loss, by_weights, by_scores = self._loss(self.table + moves, current)
            parts = current[:-1].reshape(self.parts, -1, self.shape[1])
            by_moves = (
                np.hstack(list(by_scores)) @ np.hstack(list(parts)).T + penalty * moves
            ) * scales
            loss += penalty / 2 * float(np.vdot(moves, moves))
            return loss, np.concatenate([by_weights * weight_scale, by_moves.ravel()])

        start = np.zeros(weights.size + self.table.size, np.float32)
        moves, tuned = unpack(_minimize(objective, start, _TUNING_STEPS, 3))
        return self.table + moves, tuned

    def _loss(self, table: Array, weights: Array) -> tuple[float, Array, Array]:
        """scikit-learn's loss at C = 1, and its gradients by the weights and the words' scores."""
        scores = self.scores(self.pooling, table, weights)
        right = self.gold, np.arange(len(self.gold))
        scores -= scores.max(0)
        loss = -scores[right].sum(dtype=np.float64)
        totals = np.exp(scores, out=scores).sum(0)
        loss += np.log(totals).sum(dtype=np.float64) + np.vdot(weights[:-1], weights[:-1]) / 2
        scores /= totals
        scores[right] -= 1
        by_scores = (self.pooling.T @ scores.T).reshape(self.parts, len(table), -1)
        gradient = np.vstack([np.vstack(table.T @ by_scores) + weights[:-1], scores.sum(1)])
        return float(loss), gradient.ravel(), by_scores


def _minimize(
    objective: Callable[[Array], tuple[float, Array]], start: Array, steps: int, memory: int
) -> Array:
    options = {"maxiter": steps, "maxcor": memory, "ftol": 1e-6}
    found: Array = optimize.minimize(
        lambda flat: objective(flat.astype(np.float32)),
        start,
        method="L-BFGS-B",
        jac=True,
        options=options,
    ).x
    return found.astype(np.float32)
