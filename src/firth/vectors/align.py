"""Mapping one space of vectors onto another, and translating between them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats
from firth.core.thread_limits import limited_threads
from firth.core.topk import highest, top_columns
from firth.errors import InputError, check_choice, check_integer
from firth.vectors.dictionaries import DictionaryLike, Pair, as_pairs
from firth.vectors.measures import lengths, unit
from firth.vectors.precision import matrix_blocks
from firth.vectors.vectors import Neighbours, Vectors, check_vectors

NEIGHBOURHOOD = 10
"""CSLS discounts a word by its mean cosine to this many of its neighbours in the other space."""
CROWD_WORDS = 30_000
"""Those neighbours are among this many of the most frequent words."""
SELF_LEARNING_WORDS = 10_000
_FLOOR_WORDS = 3000
_VALUES_A_BLOCK = 1 << 22


class Rotation(NamedTuple):
    """An orthogonal map of unit vectors, about the centres of two spaces."""

    source_centre: Floats
    target_centre: Floats
    matrix: Floats

    def of_source(self, rows: Array) -> Array:
        """Rows of the source in the space that the two share, where they have length 1."""
        return unit((unit(rows) - self.source_centre) @ self.matrix)

    def of_target(self, rows: Array) -> Array:
        return unit(unit(rows) - self.target_centre)

    def moved(self, rows: Array) -> Array:
        """Rows of the source in the target's own space, with the lengths that they had."""
        turned = (unit(rows) - self.source_centre) @ self.matrix + self.target_centre
        result: Array = unit(turned) * lengths(rows)[:, None]
        return result


def procrustes(source: Array, target: Array) -> Rotation:
    """The rotation that brings these paired rows closest (Schönemann 1966)."""
    x, y = unit(source), unit(target)
    # Centring uses up a dimension, which too few pairs cannot spare.
    centres = [rows.mean(0) * (len(x) > min(x.shape[1], y.shape[1])) for rows in (x, y)]
    moments = unit(x - centres[0]).T @ unit(y - centres[1])
    left, _, right = np.linalg.svd(moments.astype(np.float64), full_matrices=False)
    return Rotation(centres[0], centres[1], (left @ right).astype(np.float32))


@dataclass(frozen=True)
class Precision:
    """Precision at k, over the `covered` source words: those with a known translation."""

    words: int
    covered: int
    csls: float | None
    cosine: float | None


@dataclass(frozen=True, eq=False)
class Alignment:
    """A fitted map from the `source` vectors to the space of the `target`."""

    source: Vectors
    target: Vectors
    rotation: Rotation
    pairs: int
    """How many pairs of the dictionary, or shared words, the map started from."""
    threads: int | None = None

    @cached_property
    def mapped(self) -> Vectors:
        """The source's words in the target's space, each with the length that it had."""
        source, ngrams = self.source, self.source.ngrams
        rows = np.empty((len(source), self.target.dim), np.float32)
        with limited_threads(self.threads):
            for block in matrix_blocks(source.stored_matrix):
                rows[block] = self.rotation.moved(source.rows(block))
            if ngrams is not None:
                # Means of n-grams follow only a linear map, so take the nearest to that of words.
                sample, linear = source.rows(slice(CROWD_WORDS)), self.rotation.matrix
                linear = linear + np.linalg.lstsq(sample, rows[:CROWD_WORDS] - sample @ linear)[0]
                ngrams = ngrams.mapped(lambda block: block @ linear)
        return source.with_matrix(rows, ngrams, source.info)

    def translate(self, word: str, k: int = 10, *, method: str = "csls") -> Neighbours:
        """The target's words that best match a word of the source, by "csls" or "cosine".

        CSLS (Conneau et al. 2018) marks down the hubs that are near everything.
        """
        return self.translate_batch([word], k, method=method)[0]

    def translate_batch(
        self, words: Iterable[str], k: int = 10, *, method: str = "csls"
    ) -> list[Neighbours]:
        """`translate` for each word."""
        check_integer("k", k, 1)
        check_choice("method", method, ("csls", "cosine"))
        with limited_threads(self.threads):
            queries, results = self.rotation.of_source(self.source.directions(words)), []
            for cosines in _cosines(queries, self._targets):
                scores = self._hubs.csls(cosines, k) if method == "csls" else cosines
                for row, ids in zip(scores, top_columns(scores, k), strict=True):
                    ranked = ids[np.argsort(-row[ids], kind="stable")].tolist()
                    results.append([(self.target.words[i], float(row[i])) for i in ranked])
        return results

    def precision(
        self, dictionary: DictionaryLike, k: int = 1, *, header: bool | None = None
    ) -> Precision:
        """How often a right translation is among the best k. Use pairs that `align` never saw."""
        pairs = _source_first(self.source, self.target, as_pairs(dictionary, header))
        right: dict[str, set[str]] = {}
        for source, target in _known_ids(self.source, self.target, pairs).tolist():
            right.setdefault(self.source.words[source], set()).add(self.target.words[target])

        def share(method: str) -> float | None:
            found = zip(right.values(), self.translate_batch(right, k, method=method), strict=True)
            hits = sum(any(word in wanted for word, _ in near) for wanted, near in found)
            return hits / len(right) if right else None

        return Precision(
            len({word for word, _ in pairs}), len(right), share("csls"), share("cosine")
        )

    @cached_property
    def _targets(self) -> Array:
        return self.rotation.of_target(self.target.matrix)

    @cached_property
    def _hubs(self) -> "_Hubs":
        return _Hubs(self._targets, self.rotation.of_source(self.source.rows(slice(CROWD_WORDS))))


def align(
    source: Vectors,
    target: Vectors,
    dictionary: DictionaryLike | None = None,
    *,
    header: bool | None = None,
    refine: int = 5,
    threads: int | None = None,
) -> Alignment:
    """Map `source` onto `target`, from pairs of translations or else from the words they share.

    Each of at most `refine` rounds adds the frequent words that are each other's best translation
    to the pairs, and fits again (Artetxe et al. 2017). The result keeps to `threads` too.
    `header` says whether a file's first row names the columns, where it does not show it.
    """
    check_integer("refine", refine, 0, 1000)
    for vectors in (source, target):
        check_vectors(vectors)
    if dictionary is None:
        seeds = _known_ids(source, target, [(word, word) for word in source.words])
        seeds = seeds[:SELF_LEARNING_WORDS]  # Rare words are noise, or false friends.
    else:
        pairs = _source_first(source, target, as_pairs(dictionary, header))
        seeds = _known_ids(source, target, pairs)
    if len(seeds) < 2:
        raise InputError(
            f"the two models share {len(seeds)} words: give a dictionary"
            if dictionary is None
            else f"the models cover {len(seeds)} pairs of the dictionary: is the source word first?"
        )

    def fit(pairs: Array) -> Rotation:
        return procrustes(source.rows(pairs[:, 0]), target.rows(pairs[:, 1]))

    frequent = slice(SELF_LEARNING_WORDS)
    with limited_threads(threads):
        rotation, induced = fit(seeds), seeds[:0]
        for _ in range(refine):
            sources, targets = source.rows(frequent), target.rows(frequent)
            before, induced = (
                induced,
                _mutual(rotation.of_source(sources), rotation.of_target(targets)),
            )
            if np.array_equal(before, induced):
                break
            rotation = fit(np.unique(np.vstack([seeds, induced]), axis=0))
    return Alignment(source, target, rotation, len(seeds), threads)


def _source_first(source: Vectors, target: Vectors, pairs: list[Pair]) -> list[Pair]:
    """The pairs, unless the models know far more of them, or as commoner words, the other way.

    Large models know many words of each other's language, but as rare ones.
    """

    def rarity(first: str, second: str) -> float:
        one, other = source.find(first), target.find(second)
        return np.inf if one is None or other is None else (one + 1) * (other + 1)

    given = np.array([rarity(first, second) for first, second in pairs])
    turned = np.array([rarity(second, first) for first, second in pairs])
    better, worse = (turned < given).sum(), (turned > given).sum()
    is_beyond_chance = better - worse > 3 * (better + worse) ** 0.5
    knows_more = np.isfinite(turned).sum() > 2 * np.isfinite(given).sum()
    if knows_more or (is_beyond_chance and better > 2 * worse):
        raise InputError(
            f"{better:,} of the dictionary's {len(pairs):,} pairs fit the models better the other "
            "way round: is the source word first? Swap the models, or name the columns target "
            "and source"
        )
    return pairs


def _known_ids(source: Vectors, target: Vectors, pairs: Iterable[tuple[str, str]]) -> Array:
    ids = ((source.find(first), target.find(second)) for first, second in pairs)
    known = [pair for pair in dict.fromkeys(ids) if None not in pair]
    return np.array(known, np.int64).reshape(-1, 2)


def _mutual(sources: Array, targets: Array) -> Array:
    """The pairs of rows that are each other's best match under CSLS."""
    crowding = _crowding_among(targets, sources)
    choices, best_scores, column_best = [], [], np.full(len(targets), -np.inf, np.float32)
    for scores in _cosines(sources, targets):
        scores -= _crowding(scores)[:, None] / 2
        scores -= crowding / 2
        choices.append(scores.argmax(1))
        best_scores.append(scores[np.arange(len(scores)), choices[-1]])
        np.maximum(column_best, scores.max(0), out=column_best)
    chosen = np.concatenate(choices)
    mutual = np.flatnonzero(np.concatenate(best_scores) == column_best[chosen])
    return np.column_stack([mutual, chosen[mutual]])


def _cosines(queries: Array, candidates: Array) -> Iterator[Array]:
    step = max(64, _VALUES_A_BLOCK // len(candidates))
    return (queries[start : start + step] @ candidates.T for start in range(0, len(queries), step))


def _crowding(cosines: Array) -> Array:
    means: Array = highest(cosines, NEIGHBOURHOOD).mean(1)
    return means


def _crowding_among(rows: Array, others: Array) -> Array:
    return np.concatenate(list(map(_crowding, _cosines(rows, others))))


class _Hubs:
    """Discounts targets by their crowding, which is measured in full only where it can matter."""

    def __init__(self, targets: Array, sources: Array) -> None:
        self._targets, self._sources = targets, sources
        # Among fewer sources, crowding can only be lower.
        self._floors = _crowding_among(targets, sources[:: len(sources) // _FLOOR_WORDS + 1])
        self._is_exact = np.zeros(len(targets), bool)

    def csls(self, cosines: Array, k: int) -> Array:
        """CSLS scores, exact for each row's k best. Others are upper bounds, lower than those."""
        scores: Array = 2 * cosines - _crowding(cosines)[:, None]
        hopeful = scores - self._floors
        likely = top_columns(hopeful, k)
        self._measure(np.unique(likely))
        reached = (np.take_along_axis(scores, likely, 1) - self._floors[likely]).min(1)
        self._measure(np.flatnonzero((hopeful >= reached[:, None]).any(0)))
        scores -= self._floors
        return scores

    def _measure(self, ids: Array) -> None:
        if len(ids := ids[~self._is_exact[ids]]):
            self._floors[ids] = _crowding_among(self._targets[ids], self._sources)
            self._is_exact[ids] = True
