"""Sentence similarity, as in the STS Benchmark: how well cosines follow people's ratings."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from firth.arrays import Array
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial
from firth.evaluate.sheets import Sheet
from firth.evaluate.statistics import correlation
from firth.io.numerals import number
from firth.io.tables import TableRow

_RATING_NAMES = {"score", "similarity", "similarityscore", "relatednessscore", "rating", "label"}
_COLUMNS = [
    {f"{name}{mark}" for name in ("sentence", "sent", "text", "s") for mark in marks}
    for marks in ("1a", "2b")
]
# Sentence, sentence and rating: the rating last, first, or as in the STS Benchmark's own files.
_LAYOUTS = [(0, 1, 2), (1, 2, 0), (5, 6, 4)]
_LEAST_BYTES = 40
"""Pairs of words and short phrases are shorter than this."""


@dataclass(frozen=True)
class SentencePairs(Benchmark):
    kind = "sentence similarity"
    figures = ("spearman", "pearson")
    takes_encoders = True

    pairs: list[tuple[str, str]]
    ratings: list[float]

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """Two sentences and a rating. A few whole numbers may be classes, and so need a header."""
        headed = sheet.under_header(*_COLUMNS, _RATING_NAMES)
        body = headed[1] if headed else sheet
        layouts = [body.columns(*_COLUMNS, _RATING_NAMES)] if headed else _LAYOUTS
        for columns in layouts:

            def parse(row: TableRow, columns: Any = columns) -> tuple[str, str, float] | None:
                first, second, rating = map(row.field, columns)
                value = number(rating) if first and second else None
                return None if value is None else (first, second, value)

            found = [item for row in body.rows if (item := parse(row))]
            sizes = [min(len(first.encode()), len(second.encode())) for first, second, _ in found]
            ratings = {rating for _, _, rating in found}
            is_rated = not all(map(float.is_integer, ratings))
            is_long = 2 * len(found) > len(body.rows) and 2 * np.median(sizes) >= _LEAST_BYTES
            if found and (headed or (is_long and is_rated)):
                items = body.items(parse, "two sentences and a rating")
                return cls([item[:2] for item in items], [item[2] for item in items])
        return None

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        """Every pair counts. One with no known word has a cosine of 0."""
        return np.ones(len(self.pairs), bool)

    def measure(self, trial: Trial) -> Statistics:
        cosines, ratings = trial.lexicon.text_cosines(self.pairs), np.array(self.ratings)
        return [correlation(trial.items, ratings, cosines, ranked=r) for r in (True, False)]
