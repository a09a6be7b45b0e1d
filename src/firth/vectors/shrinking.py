"""Making vectors smaller, and measuring what that costs."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.errors import check_integer
from firth.vectors.measures import lengths, unit
from firth.vectors.ngrams import NGrams
from firth.vectors.precision import matrix_blocks, selected, with_precision
from firth.vectors.table import VectorTable

_WORDS_A_BLOCK = 1 << 16
_SAMPLE = 10_000


def check_limits(max_words: int | None, max_ngrams: int | None) -> None:
    if max_words is not None:
        check_integer("max_words", max_words, 1)
    if max_ngrams is not None:
        check_integer("max_ngrams", max_ngrams, 0)


def best_rows(worth: Array, most: int | None) -> Array:
    """The indices of the `most` highest values, in rising order."""
    return np.sort(np.argsort(-worth, kind="stable")[:most])


def shrunk(
    table: VectorTable, max_words: int | None, max_ngrams: int | None, precision: str | None
) -> dict[str, Any]:
    """The arguments of `Vectors` for a smaller copy."""
    check_limits(max_words, max_ngrams)
    table.check_finite()
    ngrams = None if max_ngrams == 0 else table.ngrams
    if ngrams is not None:
        if max_ngrams is not None:
            ngrams = _only(ngrams, _most_useful(ngrams, table.words, max_ngrams))
        elif not ngrams.skip_missing:  # A row of zeros says no more than a missing one.
            ngrams = _only(ngrams, np.flatnonzero(_sizes(ngrams)))
        ngrams = replace(ngrams, matrix=with_precision(ngrams.matrix, precision))
    return {
        "words": table.words[:max_words],
        "matrix": with_precision(selected(table.stored_matrix, slice(max_words)), precision),
        "counts": None if table.counts is None else table.counts[:max_words],
        "rule": table.rule,
        "info": table.info,
        "ngrams": ngrams,
    }


def _only(ngrams: NGrams, rows: Array) -> NGrams:
    if len(rows) == len(ngrams):
        return ngrams
    return replace(ngrams, used=ngrams.used[rows], matrix=selected(ngrams.matrix, rows))


def _sizes(ngrams: NGrams) -> Array:
    blocks = (ngrams.matrix[block].astype(np.float64) for block in matrix_blocks(ngrams.matrix))
    return np.concatenate(list(map(lengths, blocks)))


def _most_useful(ngrams: NGrams, words: list[str], most: int) -> Array:
    """The rows whose loss would add the most squared error over all the words.

    A row that no word uses was never trained, so it goes in any case.
    """
    uses = np.zeros(len(ngrams))
    for start in range(0, len(words), _WORDS_A_BLOCK):
        rows, _ = ngrams.rows_of(words[start : start + _WORDS_A_BLOCK])
        uses += np.bincount(rows.values, minlength=len(ngrams))
    worth = uses * _sizes(ngrams) ** 2
    return best_rows(worth, min(most, int(np.count_nonzero(worth))))


class Change(NamedTuple):
    """The cosines between some vectors before and after."""

    what: str
    mean: float
    lowest: float


def changes(before: VectorTable, after: VectorTable) -> list[Change]:
    """How far `shrunk` moved the vectors, on an even sample of each kind of word."""
    found = []

    def compare(what: str, old: Array, new: Array) -> None:
        old, new = unit(old.astype(np.float64)), unit(new.astype(np.float64))
        if len(cosines := np.einsum("wd,wd->w", old, new)[old.any(1)].clip(-1, 1)):
            found.append(Change(what, float(cosines.mean()), float(cosines.min())))

    kept = _sample(before.words[: len(after)])
    compare("kept words", before.lookup(kept), after.lookup(kept))
    if before.ngrams is not None and after.ngrams is not None:
        dropped = _sample(before.words[len(after) :])
        compare("dropped words", before.lookup(dropped), after.ngrams.vectors(dropped))
        # Known words with a letter left out stand for the unseen ones.
        typos = [word[: len(word) // 2] + word[len(word) // 2 + 1 :] for word in kept]
        compare("unseen words", before.ngrams.vectors(typos), after.ngrams.vectors(typos))
    return found


def _sample(words: list[str]) -> list[str]:
    return words[:: len(words) // _SAMPLE + 1]
