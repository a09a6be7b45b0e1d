"""How well a candidate answers a query, as a function of dot products.

A query is one or more vectors, its terms. Every function here takes the dot products of terms and
candidates (term, query, candidate), which it may overwrite, the candidates' squared lengths in
double precision, and the terms (term, query, dim). It returns scores (query, candidate), of which
the highest is the best.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from firth.core.arrays import Array, Floats


class Measure(NamedTuple):
    score: Callable[[Array, Array, Array], Array]
    cancels: bool = False
    """Whether it subtracts near-equal numbers, and so needs double precision throughout."""


def squared_lengths(matrix: Array) -> Array:
    squares: Array = np.einsum("...d,...d->...", matrix, matrix)
    return squares


def lengths(matrix: Array) -> Array:
    """The Euclidean length of each row, with no temporary of the matrix's size."""
    with np.errstate(over="ignore", invalid="ignore"):
        result: Array = np.sqrt(squared_lengths(matrix))
        if matrix.dtype == np.float32:
            extreme = np.isinf(result) | (result < 1e-15)  # Their squares leave float32's range.
            rows = (matrix[index].astype(np.float64) for index in map(tuple, np.argwhere(extreme)))
            result[extreme] = [np.sqrt(row @ row) for row in rows]
    return result


def unit(matrix: Array) -> Array:
    """Rows scaled to length 1. A zero row stays zero, so its cosine with anything is 0."""
    scaled: Array = matrix * _inverse(lengths(matrix))[..., None]
    return scaled


def _inverse(values: Array) -> Array:
    usable = values > np.finfo(values.dtype).tiny
    inverse: Array = np.divide(1, values, out=np.zeros_like(values), where=usable)
    return inverse


def _to_cosines(dots: Array, squares: Array) -> Array:
    dots *= _inverse(np.sqrt(squares).astype(dots.dtype))
    return dots


def _dot(dots: Array, squares: Array, terms: Array) -> Array:
    first: Array = dots[0]
    return first


def _cosine(dots: Array, squares: Array, terms: Array) -> Array:
    return _dot(_to_cosines(dots, squares), squares, terms)


def _negated_distance(dots: Array, squares: Array, terms: Array) -> Array:
    gaps = squared_lengths(terms[0])[:, None] + squares - 2 * dots[0]
    negated: Array = -np.sqrt(np.maximum(gaps, 0))
    return negated


def _cosine_product(dots: Array, squares: Array, terms: Array) -> Array:
    """3CosMul (Levy and Goldberg 2014), with gensim's shift to (1 + cos) / 2 and its epsilon."""
    # Rounding can take a cosine below -1, by as much as the epsilon.
    a, b, c = np.add(_to_cosines(dots, squares), 1, out=dots)
    product: Array = b * c / (2 * np.abs(a) + 4e-6)
    return product


def _pair_direction(dots: Array, squares: Array, terms: Array) -> Array:
    """cos(b - a, d - c) on unit vectors, from the terms unit(b - a) and c."""
    direction, c = terms
    dots = _to_cosines(dots, squares)
    along = dots[0] - np.einsum("qd,qd->q", direction, c)[:, None]
    gaps = (squares > 0) + squared_lengths(c)[:, None] - 2 * dots[1]
    # A candidate that points the same way as c has no direction from it, only rounding error.
    cosines: Array = along * _inverse(np.sqrt(np.where(gaps > 1e-10, gaps, 0)))
    return cosines


METRICS = {
    "cosine": Measure(_cosine),
    "dot": Measure(_dot),
    "distance": Measure(_negated_distance, cancels=True),
}
ANALOGY_METHODS = ("3cosadd", "3cosmul", "direction")


def analogy_query(method: str, a: Floats, b: Floats, c: Floats) -> tuple[Measure, Array]:
    """The measure and the terms for the rows of "a is to b as c is to what?"."""
    a, b, c = (unit(vectors.astype(np.float64)) for vectors in (a, b, c))
    if method == "3cosadd":
        return METRICS["cosine"], unit(b - a + c)[None]
    if method == "3cosmul":
        return Measure(_cosine_product), np.stack([a, b, c])
    return Measure(_pair_direction, cancels=True), np.stack([unit(b - a), c])
