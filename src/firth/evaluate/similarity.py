"""Word similarity: how well cosines follow people's ratings of word pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from firth.core.arrays import Array
from firth.evaluate.benchmark import Lexicon, Score, Settings
from firth.evaluate.sheets import Row, Sheet, column, number, word_column
from firth.vectors.measures import unit

_RATING_NAMES = {"similarity", "sim", "score", "rating", "relatedness", "mean", "humanmean", "gold"}
_PAIRS_A_BLOCK = 1024


@dataclass(frozen=True)
class WordPairs:
    pairs: list[tuple[str, ...]]
    ratings: list[float]

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """Two words and a rating: in named columns, or the words first."""
        ratings: Sequence[int]
        if headed := sheet.under_header(word_column(1), word_column(2)):
            names, body = headed
            first, second = (column(names, word_column(n)) or 0 for n in (1, 2))
            named = column(names, _RATING_NAMES)
            ratings = range(second + 1, len(names)) if named is None else [named]
        else:
            rated = sheet.under_header(_RATING_NAMES)
            body = rated[1] if rated else sheet
            # Rare Words and SimVerb have further columns; under an unknown header, so may anything.
            is_wide = body.mostly(lambda row: row.fields[3:] or None)
            has_one_word = body.mostly(lambda row: number("".join(row.fields[1:2])))
            if has_one_word or (is_wide and not sheet.rows[0].has_number()):
                return None
            first, second, ratings = 0, 1, [2, 3]
        parsers = [partial(_pair, columns=(first, second, rating)) for rating in ratings]
        parse = next(filter(body.mostly, parsers), None)
        if parse is None:
            return None
        items = body.items(parse, "two words and a rating")
        return cls([words for words, _ in items], [rating for _, rating in items])

    def score(self, lexicon: Lexicon, settings: Settings) -> Score:
        ids = lexicon.ids(self.pairs, 2)
        covered = (ids >= 0).all(1)
        ids, ratings = ids[covered], np.array(self.ratings)[covered]
        cosines = np.empty(len(ids), np.float32)
        for start in range(0, len(ids), _PAIRS_A_BLOCK):
            block = slice(start, start + _PAIRS_A_BLOCK)
            pairs = unit(lexicon.vectors.rows(ids[block]).astype(np.float64))
            cosines[block] = np.einsum("pd,pd->p", pairs[:, 0], pairs[:, 1])
        figures = {
            "spearman": _correlation(_ranks(ratings), _ranks(cosines)),
            "pearson": _correlation(ratings, cosines),
        }
        return Score("similarity", len(self.pairs), len(ids), figures)


def _pair(row: Row, columns: tuple[int, int, int]) -> tuple[tuple[str, str], float] | None:
    if len(row.fields) <= max(columns):
        return None
    first, second, field = (row.fields[position] for position in columns)
    rating = number(field)
    return ((first, second), rating) if first and second and rating is not None else None


def _ranks(values: Array) -> Array:
    """Ranks, with ties at their mean. Importing SciPy's would take longer than the whole task."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = (np.cumsum(sizes) - (sizes - 1) / 2)[groups]
    return ranks


def _correlation(first: Array, second: Array) -> float | None:
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return None
    return float(np.corrcoef(first, second)[0, 1])
