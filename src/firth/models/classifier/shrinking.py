"""Making a classifier smaller, and measuring what that costs."""

import math
from dataclasses import replace

import numpy as np

from firth.arrays import Array, Floats
from firth.core.intern import InternTable
from firth.core.ngram_hash import END_OF_LINE
from firth.corpus.corpus import Corpus
from firth.errors import InputError
from firth.models.classifier.model import Model
from firth.models.classifier.predictor import Predictor, ranking
from firth.vectors.measures import lengths
from firth.vectors.precision import Matrix, matrix_blocks, selected, with_precision
from firth.vectors.shrinking import best_rows, check_limits


def shrunk(
    model: Model, max_words: int | None, max_ngrams: int | None, precision: str | None
) -> Model:
    """Keep the rows that move the scores the most."""
    check_limits(max_words, max_ngrams)
    scoring = np.linalg.qr(model.outputs).R.T  # As the outputs, in at most `dim` columns.

    def worth(rows: Matrix, weights: Floats) -> Array:
        sizes = np.concatenate([lengths(rows[block] @ scoring) for block in matrix_blocks(rows)])
        return np.asarray(sizes / weights**2)  # A large weight marks a row that is seldom used.

    word_worth = worth(model.word_rows, model.word_weights)
    word_worth[[word == END_OF_LINE.encode() for word in model.words.to_bytes()]] = np.inf
    words = best_rows(word_worth, max_words)
    buckets = best_rows(worth(model.bucket_rows, model.bucket_weights), max_ngrams)
    return replace(
        model,
        words=model.words.take(words),
        used=model.used[buckets],
        word_rows=with_precision(selected(model.word_rows, words), precision),
        bucket_rows=with_precision(selected(model.bucket_rows, buckets), precision),
        word_weights=model.word_weights[words],
        bucket_weights=model.bucket_weights[buckets],
    )


def row_error(before: Model, after: Model) -> float:
    """The length of all that `shrunk` changed or dropped, over that of all rows."""
    table = InternTable(len(after.words))
    table.add_strings(after.words)
    kept_buckets = np.isin(before.used, after.used)
    error = whole = 0.0
    for old, new, places in (
        (before.word_rows, after.word_rows, table.find_strings(before.words)),
        (
            before.bucket_rows,
            after.bucket_rows,
            np.where(kept_buckets, kept_buckets.cumsum() - 1, -1),
        ),
    ):
        for block in matrix_blocks(old):
            rows, kept = old[block].astype(np.float64), places[block] >= 0
            whole += np.vdot(rows, rows)
            rows[kept] -= new[places[block][kept]]
            error += np.vdot(rows, rows)
    return math.sqrt(error / whole) if whole else 0.0


def agreement(before: Model, after: Model, corpus: Corpus) -> float:
    """The share of texts to which both give the same best label."""
    rankers = [Predictor(model).ranker(1, 0) for model in (before, after)]
    same = texts = 0
    for block in corpus.blocks():
        old, new = (ranking(ranker, block.texts)[0].values for ranker in rankers)
        same, texts = same + int(np.count_nonzero(old == new)), texts + len(old)
    if not texts:
        raise InputError("there are no texts to compare on")
    return same / texts
