"""Associations between groups of words: WEAT, and projection on an axis."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from firth.arrays import Array
from firth.errors import FirthWarning, InputError, check_integer
from firth.vectors.measures import divided, unit
from firth.vectors.vectors import Vectors, check_vectors

PERMUTATIONS = 100_000
_VALUES_A_BLOCK = 1 << 20


@dataclass(frozen=True)
class Weat:
    """The result of a word embedding association test."""

    effect_size: float | None
    """The gap between the mean associations of x and y, over the deviation of all of them."""
    statistic: float
    """The summed associations of x less those of y."""
    p: float
    """One-sided: the share of ways to divide the targets that favour x at least as much."""
    exact: bool
    """Whether every way was tried."""
    associations: dict[str, dict[str, float]]
    """For "x" and "y", each word's mean cosine to a less its mean cosine to b."""
    missing: list[str]


def weat(
    vectors: Vectors,
    x: Iterable[str],
    y: Iterable[str],
    a: Iterable[str],
    b: Iterable[str],
    *,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> Weat:
    """Do the targets x lean to the attributes a, and y to b? (Caliskan et al. 2017)

    Unknown words are left out, with a warning.
    """
    check_integer("permutations", permutations, 1, 10**8)
    check_integer("seed", seed, 0)
    known, missing = _known(vectors, x=x, y=y, a=a, b=b)
    axis = _axis(vectors, known["a"], known["b"])
    first, second = (_directions(vectors, known[name]) @ axis for name in "xy")
    both = np.r_[first, second]
    exact = math.comb(len(both), len(first)) <= permutations
    sums = (
        _all_sums(both, len(first)) if exact else _drawn_sums(both, len(first), permutations, seed)
    )
    extreme = int((sums >= first.sum() - 1e-12).sum())
    return Weat(
        float((first.mean() - second.mean()) / both.std()) if np.ptp(both) > 1e-12 else None,
        float(first.sum() - second.sum()),
        extreme / len(sums) if exact else (extreme + 1) / (len(sums) + 1),
        exact,
        {
            name: dict(zip(known[name], values.tolist(), strict=True))
            for name, values in (("x", first), ("y", second))
        },
        missing,
    )


def project(
    vectors: Vectors, a: Iterable[str], b: Iterable[str], words: Iterable[str] | None = None
) -> list[tuple[str, float]]:
    """Each word's cosine to the axis from the words b to the words a, highest first.

    By default, all words but those of the axis.
    """
    known, _ = _known(vectors, a=a, b=b, **({} if words is None else {"words": words}))
    axis = unit(_axis(vectors, known["a"], known["b"]))
    if not axis.any():
        raise InputError("the two ends of the axis have the same mean, so there is no axis")
    if words is None:
        ids = np.delete(np.arange(len(vectors)), vectors.ids(known["a"] + known["b"]))
        names = [vectors.words[i] for i in ids.tolist()]
        cosines = divided(vectors.matrix @ axis.astype(np.float32), vectors.norms)[ids]
    else:
        names = known["words"]
        cosines = _directions(vectors, names) @ axis
    order = np.argsort(-cosines, kind="stable")
    return list(zip(map(names.__getitem__, order.tolist()), cosines[order].tolist(), strict=True))


def _known(vectors: Vectors, **sets: Iterable[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The words of each set that have a vector, each vector once, and all the others."""
    check_vectors(vectors)
    known, missing = {}, []
    for name, words in sets.items():
        by_id: dict[int, str] = {}
        for word in [words] if isinstance(words, str) else words:
            if (found := vectors.find(word)) is None:
                missing.append(word)
            else:
                by_id.setdefault(found, word)
        if not by_id:
            raise InputError(f"the set {name!r} has no word that the model knows")
        known[name] = list(by_id.values())
    if missing:
        listed = ", ".join(map(repr, missing[:10])) + ", ..." * (len(missing) > 10)
        warnings.warn(f"left out, as the model lacks them: {listed}", FirthWarning, stacklevel=3)
    return known, missing


def _directions(vectors: Vectors, words: list[str]) -> Array:
    return unit(vectors.lookup(words).astype(np.float64))


def _axis(vectors: Vectors, a: list[str], b: list[str]) -> Array:
    axis: Array = _directions(vectors, a).mean(0) - _directions(vectors, b).mean(0)
    return axis


def _all_sums(values: Array, size: int) -> Array:
    if 2 * size > len(values):
        rest: Array = values.sum() - _all_sums(values, len(values) - size)
        return rest
    return np.fromiter(map(sum, combinations(values.tolist(), size)), np.float64)


def _drawn_sums(values: Array, size: int, draws: int, seed: int) -> Array:
    random, step = np.random.default_rng(seed), max(1, _VALUES_A_BLOCK // len(values))
    blocks = (np.tile(values, (min(step, draws - start), 1)) for start in range(0, draws, step))
    return np.concatenate([random.permuted(block, axis=1)[:, :size].sum(1) for block in blocks])
