"""Reading times, brain signals and priming, predicted from vectors by cross-validated regression.

As in CogniVal (Hollenstein et al. 2019) the same regression is run on a baseline, here the same
vectors given to the wrong items.
"""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.core.thread_limits import limited_blas
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial, numbered
from firth.evaluate.sheets import Sheet
from firth.evaluate.statistics import Statistic, correlation
from firth.io.dialects import column
from firth.io.numerals import number
from firth.io.tables import TableRow

FOLDS = 10
MIN_WORDS = 20
PENALTIES = np.logspace(-3, 3, 13)
"""Ridge penalties, as multiples of the mean squared length of the training inputs' columns."""

_INDEX_NAMES = {"", "id", "index", "word"}
_TARGET_NAMES = {"target", "targetword"}
_PRIME_NAMES = {"prime", "primeword", "unrelated", "related"}
_TIME = re.compile(r"\b(?:rt|time|latency|priming|effect|facilitation)\b")
# Accuracies and z-scores repeat the times, and the English Lexicon Project's are without a prime.
_NOT_A_TIME = re.compile(r"\b(?:acc|accuracy|z|elp)\b")
_EFFECT = re.compile(r"priming|effect|facilitation")


@dataclass(frozen=True, eq=False)
class Measurements(Benchmark):
    """Numbers for each word: from eye tracking, self-paced reading, EEG or fMRI, or any norms."""

    kind = "measurements"
    figures = ("r2",)

    words: list[str]
    values: Array

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """A column named `word`, and columns of numbers."""
        if not (headed := sheet.under_header({"word"})):
            return None
        names, body = headed
        word = names.index("word")
        sample = body.rows[:9]
        numeric = [
            position
            for position, name in enumerate(names)
            if name not in _INDEX_NAMES
            and 2 * sum(number(row.field(position)) is not None for row in sample) > len(sample)
        ]
        # Numbers before the word tell its position in a text, unless it has none after it.
        columns = [position for position in numeric if position > word] or numeric
        parse = partial(_record, words=[word], numbers=columns)
        if not columns or not body.mostly(parse):
            return None
        records = body.items(parse, f"a word and {len(columns):,} numbers")
        return cls([words[0] for words, _ in records], np.array([row for _, row in records]))

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return lexicon.ids(self.words) >= 0

    def measure(self, trial: Trial) -> Statistics:
        inputs = trial.lexicon.rows(trial.lexicon.ids(self.words)[trial.items])
        words = self.units()[trial.items]
        return [_explained(trial, inputs.astype(np.float64), self.values[trial.items], words)]

    def units(self) -> Array:
        return numbered([word.upper() for word in self.words])


@dataclass(frozen=True, eq=False)
class Priming(Benchmark):
    """How much a prime speeds up the response to a target, predicted from their cosine."""

    kind = "priming"
    figures = ("r2", "spearman")

    pairs: list[tuple[str, ...]]
    speedups: Array
    """Priming effects if the file has them, and otherwise negated response times."""

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        if not (headed := sheet.under_header(_TARGET_NAMES, _PRIME_NAMES)):
            return None
        names, body = headed
        titles = [field.lower().replace("_", " ") for field in body.header]
        times = [i for i, t in enumerate(titles) if _TIME.search(t) and not _NOT_A_TIME.search(t)]
        effects = [i for i in times if _EFFECT.search(titles[i])]
        words = [column(names, _PRIME_NAMES), column(names, _TARGET_NAMES)]
        parse = partial(_record, words=words, numbers=effects or times)
        if not times or not body.mostly(parse):
            return None
        records = body.items(parse, "a prime, a target and their times")
        values = np.array([row for _, row in records])
        return cls([pair for pair, _ in records], values if effects else -values)

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return lexicon.knows_all(self.pairs)

    def measure(self, trial: Trial) -> Statistics:
        primes, targets = trial.lexicon.rows_of_ids(self.pairs).values.reshape(-1, 2)[trial.items].T
        nearness = trial.lexicon.nearness(primes, targets, trial.settings.metric).astype(np.float64)
        speedups = self.speedups[trial.items]
        keys = numbered([target.upper() for _, target in self.pairs])[trial.items]
        return (
            _explained(trial, nearness[:, None], speedups, keys),
            correlation(trial.items, speedups.mean(1), nearness, ranked=True),
        )


def _explained(trial: Trial, inputs: Array, targets: Array, keys: Array) -> Statistic | None:
    """The share of held-out squared error, in standard units, that regression saves on the mean."""
    targets = targets[:, np.ptp(targets, 0) > 0]
    if len(set(keys.tolist())) < MIN_WORDS or not targets.size:
        return None
    targets = targets / targets.std(0)
    folds = trial.folds(keys, FOLDS)
    with limited_blas(1, scipy=True):  # On matrices this small, threads only wait for each other.
        of_mean, real, shuffled = (
            _held_out_errors(rows, targets, folds)
            for rows in (inputs[:, :0], inputs, trial.shuffled(inputs))
        )
    scale = of_mean.mean()
    return Statistic(trial.items, (of_mean - real) / scale, (of_mean - shuffled) / scale)


def _held_out_errors(inputs: Array, targets: Array, folds: Array) -> Array:
    errors = np.empty(len(inputs))
    for fold in range(FOLDS):
        held = folds == fold
        centre, mean = inputs[~held].mean(0), targets[~held].mean(0)
        weights = _ridge(inputs[~held] - centre, targets[~held] - mean)
        errors[held] = np.square((inputs[held] - centre) @ weights + mean - targets[held]).mean(1)
    return errors


def _ridge(inputs: Array, targets: Array) -> Array:
    """The weights, for centred data, under the penalty with the least leave-one-out error.

    This is scikit-learn's `RidgeCV`, whose import alone takes longer than most benchmarks.
    """
    if not inputs.any():
        return np.zeros((inputs.shape[1], targets.shape[1]))
    if len(inputs) < inputs.shape[1]:
        _, singular, rows = np.linalg.svd(inputs, full_matrices=False)
        spectrum, axes = singular**2, rows.T
    else:
        spectrum, axes = np.linalg.eigh(inputs.T @ inputs)
    rotated = inputs @ axes
    moments, squares = rotated.T @ targets, rotated**2

    def left_out_error(inverse: Array) -> float:
        leverage = 1 / len(inputs) + squares @ inverse
        residuals = targets - rotated @ (moments * inverse[:, None])
        return float(np.square(residuals).sum(1) @ (1 - leverage) ** -2)

    inverses = 1 / (spectrum + PENALTIES[:, None] * spectrum.sum() / inputs.shape[1])
    weights: Array = axes @ (moments * min(inverses, key=left_out_error)[:, None])
    return weights


def _record(
    row: TableRow, words: list[int | None], numbers: list[int]
) -> tuple[tuple[str, ...], list[float | None]] | None:
    record = tuple(map(row.field, words)), [number(row.field(position)) for position in numbers]
    return record if all(record[0]) and None not in record[1] else None
