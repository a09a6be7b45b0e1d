"""How well a candidate answers a query, as a function of dot products.

A query is one or more vectors, its terms, in an array (term, query, dim). A score function takes
the dot products of terms and candidates (term, query, candidate), which it may overwrite, the terms
and the candidates' vectors. It returns scores (query, candidate), and the highest is the best.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array

_TINY: dict[int, Any] = {4: np.finfo(np.float32).tiny, 8: np.finfo(np.float64).tiny}


class Measure(NamedTuple):
    score: Callable[[Array, Array, Array], Array]
    angular: bool = True
    """Whether its dot products are those with candidates of length 1."""
    cancels: bool = False
    """Whether it subtracts near-equal numbers, and so needs double precision throughout."""


def _squared_lengths(matrix: Array) -> Array:
    squares: Array = np.einsum("...d,...d->...", matrix, matrix)
    return squares


def lengths(matrix: Array) -> Array:
    """The Euclidean length of each row, with no temporary of the matrix's size."""
    result: Array = np.asarray(np.sqrt(_squared_lengths(matrix)))  # A lone vector too.
    if matrix.dtype == np.float32:
        extreme = np.isinf(result) | (result < 1e-15)  # Their squares leave float32's range.
        if extreme.any():
            with np.errstate(over="ignore"):
                squares = np.einsum("...d,...d->...", matrix, matrix, dtype=np.float64)
                result[extreme] = np.sqrt(squares)[extreme]
    return result


def unit(matrix: Array) -> Array:
    """Rows scaled to length 1. A zero row stays zero, so its cosine with anything is 0."""
    return divided(matrix, lengths(matrix)[..., None])


def divided(values: Array, sizes: Array, out: Array | None = None) -> Array:
    """Values over the lengths of their vectors. Those of a zero vector are zero, and stay so."""
    quotients: Array = np.divide(values, np.maximum(sizes, _TINY[sizes.itemsize]), out=out)
    return quotients


def _dot(dots: Array, terms: Array, candidates: Array) -> Array:
    first: Array = dots[0]
    return first


def _negated_distance(dots: Array, terms: Array, candidates: Array) -> Array:
    squares = _squared_lengths(terms[0])[:, None] + _squared_lengths(candidates) - 2 * dots[0]
    negated: Array = -np.sqrt(np.maximum(squares, 0))
    return negated


def _cosine_product(cosines: Array, terms: Array, candidates: Array) -> Array:
    """3CosMul (Levy and Goldberg 2014), with gensim's shift to (1 + cos) / 2 and its epsilon."""
    a, b, c = np.add(cosines, 1, out=cosines)
    # Rounding can take a cosine below -1, by as much as the epsilon.
    np.abs(a, out=a)
    a += 2e-6
    b *= c
    b /= a
    b /= 2
    product: Array = b
    return product


def _pair_direction(cosines: Array, terms: Array, candidates: Array) -> Array:
    """cos(b - a, d - c) on unit vectors, from the terms unit(b - a) and c."""
    direction, c = terms
    along = cosines[0] - np.einsum("qd,qd->q", direction, c)[:, None]
    squares = candidates.any(-1) + _squared_lengths(c)[:, None] - 2 * cosines[1]
    # A candidate that points the same way as c has no direction from it, only rounding error.
    scores: Array = along / np.sqrt(np.where(squares > 1e-10, squares, np.inf))
    return scores


METRICS = {
    "cosine": Measure(_dot),
    "dot": Measure(_dot, angular=False),
    "distance": Measure(_negated_distance, angular=False, cancels=True),
}
ANALOGY_METHODS = ("3cosadd", "3cosmul", "direction")


def analogy_query(method: str, questions: Array) -> tuple[Measure, Array]:
    """The measure and the terms for "a is to b as c is to what?", from rows for a, b and c."""
    a, b, c = terms = unit(questions.astype(np.float64, copy=False))
    if method == "3cosadd":
        return METRICS["cosine"], unit(b - a + c)[None]
    if method == "3cosmul":
        return Measure(_cosine_product), terms
    return Measure(_pair_direction, cancels=True), np.stack([unit(b - a), c])
