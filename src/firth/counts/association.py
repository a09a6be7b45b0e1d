"""Measures of how much more often two words meet than chance would have it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.core.workers import map_shards
from firth.counts.csr import Csr
from firth.errors import InputError, check_choice, check_number


class Contingency(NamedTuple):
    """Contingency tables: for each entry, the count of the pair, its row, its column and all."""

    pair: Array
    row: Array
    column: Array
    total: float


def _pmi(table: Contingency) -> Array:
    bits: Array = np.log2(table.pair * table.total / (table.row * table.column))
    return bits


def normalized_pmi(table: Contingency) -> Array:
    surprise = np.log2(table.total / table.pair)
    return _quotient(_pmi(table), surprise, otherwise=1)


def _correlation(table: Contingency) -> Array:
    """Pearson's r of the two events, which for events is Spearman's too (the phi coefficient)."""
    pair, row, column, total = table
    spread = np.sqrt(np.maximum(row * (total - row) * column * (total - column), 0))
    return _quotient(total * pair - row * column, spread, otherwise=0)


def _log_likelihood(table: Contingency) -> Array:
    """G² (Dunning 1993), negative where the words avoid each other."""
    from scipy.special import rel_entr

    pair, row, column, total = table
    excess = pair - row * column / total
    quadrants = [
        (row, column, excess),
        (row, total - column, -excess),
        (total - row, column, -excess),
        (total - row, total - column, excess),
    ]
    half = np.zeros(len(pair))
    for across, down, surplus in quadrants:
        expected = np.maximum(across * down / total, np.finfo(float).tiny)
        half += rel_entr(np.maximum(expected + surplus, 0), expected)
    signed: Array = 2 * np.maximum(half, 0) * np.sign(excess)
    return signed


def _quotient(above: Array, below: Array, otherwise: float) -> Array:
    quotient: Array = np.divide(
        above, below, np.full(len(above), float(otherwise)), where=below > 0
    )
    return quotient


MEASURES: dict[str, Callable[[Contingency], Array]] = {
    "pmi": _pmi,
    "ppmi": _pmi,
    "npmi": normalized_pmi,
    "correlation": _correlation,
    "llr": _log_likelihood,
}


class Association:
    """A measure, with the margins of one matrix. `WordMatrix.weighted` describes the settings."""

    def __init__(
        self, counts: Csr, measure: str, smoothing: float = 1.0, shift: float = 1.0
    ) -> None:
        check_association(measure, smoothing, shift)
        self._counts, self._measure, self._shift = counts, measure, math.log2(shift)
        self._rows = counts.row_sums()
        self._total = float(self._rows.sum())
        self._columns = counts.column_totals()[1] ** smoothing
        if smoothing != 1 and self._total:
            self._columns *= self._total / self._columns.sum()

    def of_rows(self, rows: slice) -> Csr:
        """The measure for each pair that was seen, zeros included."""
        block = self._counts.rows(rows)
        margins = block.spread(self._rows[rows]), self._columns[block.columns]
        values = MEASURES[self._measure](
            Contingency(block.values.astype(float), *margins, self._total)
        )
        values -= self._shift
        if self._measure == "ppmi":
            np.maximum(values, 0, out=values)
        return block._replace(values=values.astype(np.float32))


def check_association(measure: str, smoothing: float, shift: float) -> None:
    check_choice("measure", measure, MEASURES)
    check_number("smoothing", smoothing, 0.01, 1)
    check_number("shift", shift, 1e-9, 1e9)
    if (smoothing, shift) != (1, 1) and measure not in ("pmi", "ppmi"):
        raise InputError(f"smoothing and shift are settings of pmi and ppmi, not of {measure}")


def rewritten(matrix: Csr, rewrite: Callable[[slice], Csr], allowance: int, threads: int) -> Csr:
    """A matrix made of each block of rows in turn, less its zeros."""
    blocks = map_shards(lambda rows: rewrite(rows).without_zeros(), matrix.blocks(), threads)
    return Csr.gathered(blocks, matrix.width, allowance, len(matrix.columns))
