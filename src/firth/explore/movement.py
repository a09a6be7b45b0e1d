"""The words whose vectors differ most between two models."""

from typing import NamedTuple

import numpy as np

from firth.errors import InputError
from firth.vectors import Vectors
from firth.vectors.align import procrustes


class Movement(NamedTuple):
    words: list[str]
    distances: list[float]
    """Cosine distances once one model is rotated onto the other, greatest first."""


def movement(first: Vectors, second: Vectors, among: int) -> Movement:
    """Of the shared words that are most frequent in both, since rare ones move by chance."""
    for vectors in (first, second):
        vectors.check_finite()
    pairs = np.array(_shared_ids(first, second, among), np.int64).reshape(-1, 2)
    if len(pairs) < 3:
        raise InputError(f"the models share {len(pairs)} words, and lining them up takes 3 or more")
    ours, theirs = first.rows(pairs[:, 0]), second.rows(pairs[:, 1])
    rotation = procrustes(ours, theirs)
    cosines = np.einsum("nd,nd->n", rotation.of_source(ours), rotation.of_target(theirs))
    order = np.argsort(cosines, kind="stable")
    words = [first.words[i] for i in pairs[order, 0].tolist()]
    return Movement(words, np.maximum(1 - cosines[order], 0).tolist())


def _shared_ids(first: Vectors, second: Vectors, most: int) -> list[tuple[int, int]]:
    pairs = [pair for pair in enumerate(second.exact_ids(first.words)) if pair[1] >= 0]
    return sorted(pairs, key=max)[:most]
