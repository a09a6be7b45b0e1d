"""Word similarity: how well cosines follow people's ratings of word pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial
from firth.evaluate.sheets import Sheet, word_column
from firth.evaluate.statistics import correlation
from firth.io.dialects import column
from firth.io.numerals import number
from firth.io.tables import TableRow

_RATING_NAMES = {"similarity", "sim", "score", "rating", "relatedness", "mean", "humanmean", "gold"}


@dataclass(frozen=True)
class WordPairs(Benchmark):
    kind = "similarity"
    figures = ("spearman", "pearson")
    takes_encoders = True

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

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return (
            lexicon.knows_all(self.pairs) if lexicon.has_words else np.ones(len(self.pairs), bool)
        )

    def measure(self, trial: Trial) -> Statistics:
        lexicon, pairs = trial.lexicon, [self.pairs[item] for item in trial.items]
        if lexicon.has_words:
            first, second = lexicon.rows_of_ids(pairs).values.reshape(-1, 2).T
            nearness = lexicon.nearness(first, second, trial.settings.metric)
        else:
            nearness = lexicon.text_cosines(pairs)
        ratings = np.array(self.ratings)[trial.items]
        return [correlation(trial.items, ratings, nearness, ranked=r) for r in (True, False)]


def _pair(row: TableRow, columns: tuple[int, int, int]) -> tuple[tuple[str, str], float] | None:
    first, second, field = map(row.field, columns)
    rating = number(field)
    return ((first, second), rating) if first and second and rating is not None else None
