"""Rows as sums of a few factors with positive weights, by dictionary learning (Zhang et al. 2019).

A row x, scaled to length 1, gets the code c >= 0 that minimizes |x - c @ factors|² / 2 + penalty
times the sum of c. There may be more factors than the rows have columns.
"""

import math

import numpy as np

from firth.arrays import Array, Floats
from firth.vectors.measures import unit

PENALTY = 0.1
MAX_FACTORS = 10_000
_BATCH = 512
_LEARNING_STEPS = 200
_CODING_STEPS = 100
_DRAFT_STEPS = 25
"""Rough codes are enough to move the factors the right way."""


def learn_factors(rows: Array, count: int, seed: int) -> Floats:
    """Unit factors, by online dictionary learning (Mairal et al. 2009)."""
    generator = np.random.default_rng(seed)

    def sample(size: int) -> Floats:
        chosen = generator.choice(len(rows), min(size, len(rows)), replace=False)
        return unit(rows[chosen].astype(np.float32))

    factors = sample(count)
    code_products = np.zeros((count, count), np.float32)
    row_products = np.zeros_like(factors)
    for step in range(1, _LEARNING_STEPS + 1):
        batch = sample(_BATCH)
        codes = _solve(batch, factors, np.float32(PENALTY), _DRAFT_STEPS)
        memory = (1 - 1 / step) ** 8  # Codes that early factors gave are soon forgotten.
        code_products = memory * code_products + codes.T @ codes
        row_products = memory * row_products + codes.T @ batch
        for factor in np.flatnonzero(codes.any(axis=0)):
            residual = row_products[factor] - code_products[factor] @ factors
            best = factors[factor] * code_products[factor, factor] + residual
            factors[factor] = best / (math.sqrt(best @ best) or 1)
    return factors


def sparse_codes(rows: Array, factors: Floats, penalties: Floats) -> Floats:
    codes = np.empty((len(rows), len(factors)), np.float32)
    for start in range(0, len(rows), _BATCH):
        batch = unit(rows[start : start + _BATCH].astype(np.float32))
        codes[start : start + _BATCH] = _solve(batch, factors, penalties, _CODING_STEPS)
    return codes


def _solve(rows: Floats, factors: Floats, penalties: Floats | np.float32, steps: int) -> Floats:
    """FISTA (Beck and Teboulle 2009), from codes of zero."""
    smaller = factors if len(factors) < factors.shape[1] else factors.T
    rate = np.float32(1 / (np.linalg.eigvalsh(smaller @ smaller.T)[-1] or 1))
    pulls, thresholds = factors.T * rate, penalties * rate
    codes = ahead = np.zeros((len(rows), len(factors)), np.float32)
    for step in range(steps):
        moved = (rows - ahead @ factors) @ pulls
        moved += ahead
        moved -= thresholds
        np.maximum(moved, 0, out=moved)
        ahead = moved - codes
        ahead *= step / (step + 3)
        ahead += moved
        codes = moved
    return codes
