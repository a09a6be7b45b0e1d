"""QVEC and QVEC-CCA (Tsvetkov et al. 2015, 2016): vectors against a lexicon's features."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial
from firth.evaluate.sheets import NotABenchmarkError, Sheet
from firth.evaluate.statistics import Statistic, correlation_values
from firth.io.tables import TableRow
from firth.vectors.measures import unit

MAX_ENTRIES = 1 << 26


@dataclass(frozen=True, eq=False)
class QvecFeatures(Benchmark):
    kind = "features"
    figures = ("qvec_cca", "qvec")

    words: list[str]
    weights: Array

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """A word, a tab, and a JSON object of its features' weights."""
        if not sheet.mostly(_entry):
            return None
        raw = sheet.raw()  # "#" is a word here, unless it starts a comment.
        raw = replace(raw, rows=[row for row in raw.rows if row.text[0] != "#" or _entry(row)])
        entries = raw.items(_entry, "a word, a tab and a JSON object of numbers")
        names = sorted({name for _, features in entries for name in features})
        if len(names) * len(entries) > MAX_ENTRIES:
            raise NotABenchmarkError(f"{sheet.name} has over {MAX_ENTRIES:,} words times features")
        weights = [[features.get(name, 0) for name in names] for _, features in entries]
        return cls([word for word, _ in entries], np.array(weights, np.float64))

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return lexicon.ids(self.words) >= 0

    def measure(self, trial: Trial) -> Statistics:
        rows = trial.lexicon.rows(trial.lexicon.ids(self.words)[trial.items])
        vectors, weights = rows.astype(np.float64), self.weights[trial.items]
        if not np.ptp(weights, 0).any() or not np.ptp(vectors, 0).any():
            return None, None

        def figure(values: Callable[[Array, Array], Array], x: Array, y: Array) -> Statistic:
            return Statistic(trial.items, values(x, y), values(trial.shuffled(x), y))

        x, y = _basis(vectors), _basis(weights)
        # With no more words than dimensions, any features can be fitted exactly.
        is_determined = x.size and y.size and x.shape[1] + y.shape[1] < len(x) - 1
        return (
            figure(_canonical, x, y) if is_determined else None,
            figure(_aligned, _standardized(vectors), _standardized(weights)),
        )


def _standardized(matrix: Array) -> Array:
    return unit((matrix - matrix.mean(0)).T).T


def _aligned(dimensions: Array, features: Array) -> Array:
    """Values for the sum, over dimensions, of the best correlation with any feature."""
    return correlation_values(dimensions, features[:, (dimensions.T @ features).argmax(1)])


def _basis(matrix: Array) -> Array:
    """Orthonormal columns that span the matrix, once its rows have length 1 and are centred."""
    rows = unit(matrix)
    rows -= rows.mean(0)
    spectrum, axes = np.linalg.eigh(rows.T @ rows)
    kept = spectrum > 1e-10 * max(spectrum[-1], 1e-3)
    basis: Array = rows @ (axes[:, kept] / np.sqrt(spectrum[kept]))
    return basis


def _canonical(first: Array, second: Array) -> Array:
    """Values for the mean of the canonical correlations of two bases."""
    left, correlations, right = np.linalg.svd(first.T @ second, full_matrices=False)
    return correlation_values(first @ left, second @ right.T) / len(correlations)


def _entry(row: TableRow) -> tuple[str, dict[str, float]] | None:
    word, tab, rest = row.text.partition("\t")
    try:
        features = json.loads(rest) if tab and rest.lstrip().startswith("{") else None
    except (ValueError, RecursionError):
        return None
    if not features or not all(
        type(v) in (int, float) and abs(v) < 1e30 for v in features.values()
    ):
        return None
    return word.strip(), features
