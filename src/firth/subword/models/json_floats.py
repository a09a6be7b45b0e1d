"""Unigram scores as tokenizers reads them.

Its JSON parser rounds a number's digits to a double, and then divides by a power of ten. That can
be off in the last bit, which decides between splits of equal score, such as those of `-----`.
"""

import numpy as np

from firth.arrays import Array

_POWERS = np.array([float(10**exponent) for exponent in range(23)])


def as_parsed(scores: Array) -> Array:
    """What becomes of each score after it is written with as few digits as identify it."""
    sizes = np.abs(scores).clip(1e-5, 1e14)
    decimals = 16 - np.floor(np.log10(sizes)).astype(int)
    parsed = sizes
    for fewer in range(3):  # With 15 digits or fewer, the parser is exact.
        power = _POWERS[decimals - fewer]
        product, error = _exact_product(sizes, power)
        whole = np.rint(product)
        rest = product - whole + error
        fits = np.abs(rest - np.rint(rest)) < np.spacing(sizes) / 2 * power
        parsed = np.where(fits, (whole + np.rint(rest)) / power, parsed)
    return np.where(sizes == np.abs(scores), np.copysign(parsed, scores), scores)


def _exact_product(left: Array, right: Array) -> tuple[Array, Array]:
    """The rounded product, and what the rounding lost (Dekker 1971)."""
    (a, b), (c, d), product = _halves(left), _halves(right), left * right
    return product, a * c - product + a * d + b * c + b * d


def _halves(numbers: Array) -> tuple[Array, Array]:
    scaled = numbers * (2.0**27 + 1)
    high = scaled - (scaled - numbers)
    return high, numbers - high
