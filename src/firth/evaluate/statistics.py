"""Figures with their uncertainty: bootstrap intervals and paired tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from firth.arrays import Array
from firth.vectors.measures import unit

RESAMPLES = 1000
SIGN_FLIPS = 1999
_TAIL = 0.025
_CELLS_A_BLOCK = 1 << 19

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Statistic:
    """A figure as the mean of a value for each item, so that one test serves every figure."""

    items: Array
    """Positions in the benchmark."""
    values: Array
    chance: float | Array | None = None
    """What vectors that know nothing score: a number, or each item's value when shuffled."""

    @property
    def value(self) -> float:
        return float(self.values.mean())

    def within(self, members: Array) -> "Statistic":
        """The figure on those items alone for which `members` is true."""
        kept = members[self.items]
        return Statistic(self.items[kept], self.values[kept])

    def bootstrap(self, units: Array, seed: int) -> Array:
        """The figure on resamples of the units. Equal items and seeds give equal resamples."""
        sums = unit_sums(self.values, units[self.items])
        sizes = unit_sums(np.ones(len(self.items)), units[self.items])
        drawn = _resamples(len(sums), seed)
        return np.concatenate([sums[rows].sum(1) / sizes[rows].sum(1) for rows in drawn])

    def interval(self, draws: Array) -> Interval:
        if self.values.dtype == bool and not np.ptp(draws) and self.value in (0, 1):
            # All right or all wrong: resamples cannot vary, so this is the exact binomial bound.
            bound = _TAIL ** (1 / len(self.items))
            return (bound, 1.0) if self.value else (0.0, 1 - bound)
        return central_interval(draws)


@dataclass(frozen=True, eq=False, kw_only=True)
class Correlation(Statistic):
    """An item's value is the correlation plus that item's influence on it."""

    first: Array
    second: Array
    ranked: bool

    def bootstrap(self, units: Array, seed: int) -> Array:
        def correlations(rows: Array) -> Array:
            x, y = (_standardized(side, rows, self.ranked) for side in (self.first, self.second))
            products: Array = np.einsum("rn,rn->r", x, y)
            return products

        return np.concatenate(list(map(correlations, _resamples(len(self.items), seed))))


def correlation(items: Array, first: Array, second: Array, *, ranked: bool) -> Statistic | None:
    """Spearman's or Pearson's correlation, or None if a side is constant."""
    if not np.ptp(first) or not np.ptp(second):
        return None
    if ranked:
        first, second = (np.unique(side, return_inverse=True)[1] for side in (first, second))
    everything = np.arange(len(items))[None]
    x, y = (_standardized(side, everything, ranked)[0] for side in (first, second))
    values = correlation_values(x[:, None], y[:, None])
    return Correlation(items, values, 0.0, first=first, second=second, ranked=ranked)


def correlation_values(x: Array, y: Array) -> Array:
    """Each row's value for the summed correlations of paired columns, centred and of length 1."""
    r = np.einsum("nd,nd->d", x, y)
    values: Array = r.sum() + len(x) * (x * y - r / 2 * (x * x + y * y)).sum(1)
    return values


def central_interval(draws: Array) -> Interval:
    low, high = np.quantile(draws, [_TAIL, 1 - _TAIL])
    return float(low), float(high)


def unit_sums(values: Array, units: Array) -> Array:
    return np.bincount(np.unique(units, return_inverse=True)[1], values)


def paired_p(differences: Array, seed: int) -> float:
    """How often the sum is as far from zero when each difference gets a random sign."""
    differences = differences[np.abs(differences) > 1e-12]
    observed, extreme = abs(differences.sum()) - 1e-9, 1
    random = np.random.default_rng(seed)
    for rows in _blocks(SIGN_FLIPS, len(differences)):
        kept = random.integers(2, size=(rows, len(differences)), dtype=bool)
        extreme += int((np.abs(2 * (kept @ differences) - differences.sum()) >= observed).sum())
    return extreme / (SIGN_FLIPS + 1)


def _resamples(size: int, seed: int) -> Iterator[Array]:
    random = np.random.default_rng(seed)
    return (random.integers(size, size=(rows, size)) for rows in _blocks(RESAMPLES, size))


def _blocks(rows: int, width: int) -> Iterator[int]:
    step = max(1, _CELLS_A_BLOCK // max(width, 1))
    return (min(step, rows - start) for start in range(0, rows, step))


def _standardized(values: Array, rows: Array, ranked: bool) -> Array:
    """Samples of the values, centred and of length 1. To be ranked, values number their ties."""
    samples = values[rows]
    if ranked:
        bins = samples + len(values) * np.arange(len(rows))[:, None]
        ties = np.bincount(bins.ravel(), minlength=rows.size).reshape(rows.shape)
        samples = (ties.cumsum(1) - ties / 2).ravel()[bins]
    return unit(samples - samples.mean(1, keepdims=True, dtype=np.float64))
