"""The variants of BM25."""

import math
from typing import NamedTuple

from firth.errors import check_choice, check_number
from firth.native.jit import inline

VARIANTS = {
    "lucene": (1.0, 0.0, 0.5),
    "robertson": (0.5, 1.0, 0.5),
    "okapi": (0.5, 1.0, 0.5),
    "atire": (0.0, 0.0, 0.0),
    "bm25l": (1.0, 0.0, 0.5),
    "bm25+": (1.0, 0.0, 0.0),
}
"""The x, y and z of an idf of ln((N + x - y·n)/(n + z)), for a term in n of N documents."""


class Formula(NamedTuple):
    """Every variant is idf·(floor + scale·f/(f + saturation·L)), where L follows the length."""

    variant: str
    k1: float
    b: float
    delta: float

    def checked(self) -> "Formula":
        check_choice("variant", self.variant, VARIANTS)
        check_number("k1", self.k1, 0, 1000)
        check_number("b", self.b, 0, 1)
        check_number("delta", self.delta, 0, 1000)
        return self

    def terms(self) -> tuple[float, float, float]:
        """The floor, the scale and the saturation."""
        k1, delta = float(self.k1), float(self.delta)
        if self.variant in ("lucene", "robertson"):
            return 0.0, 1.0, k1
        if self.variant == "bm25l" and delta:
            return (k1 + 1) * delta / (k1 + delta), (k1 + 1) * k1 / (k1 + delta), k1 + delta
        return delta * (self.variant == "bm25+"), k1 + 1, k1


@inline
def idf(variant: tuple[float, float, float], documents: int, frequency: int) -> float:
    x, y, z = variant
    return math.log((documents + x - y * frequency) / (frequency + z))
