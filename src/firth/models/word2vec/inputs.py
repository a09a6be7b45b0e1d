"""The input table of a model, and how words' vectors are made from its rows."""

from typing import Any

import numpy as np

from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats, offsets_from
from firth.core.ragged import Ragged
from firth.models.settings.vectors import Word2VecSettings
from firth.models.sgd.subwords import Subwords, share_rows
from firth.models.sgd.table import HogwildTable
from firth.models.word2vec.lexicon import Morphemes
from firth.models.word2vec.start import WarmStart
from firth.vectors.ngrams import NGrams, common_buckets

OWN_SHARE = 0.5
ENDING_SHARE = 0.3
"""Of the weight that a word's own row leaves to its morphemes."""


class WordInputs:
    """A row for each word."""

    def __init__(
        self, model: Word2VecSettings, vocabulary: Vocabulary, start: WarmStart | None, threads: int
    ) -> None:
        self.table = _random_table(model, len(vocabulary), threads)
        self.by_thread: list[Any] = list(self.table.views)
        self._start = start
        if start:
            self.table.matrix[start.is_old] = start.rows
            self.table.matrix[~start.is_old] += start.guesses

    def matrix(self) -> Floats:
        return self.table.matrix.copy()

    def ngrams(self) -> NGrams | None:
        return self._start.vectors.ngrams if self._start else None


class ComposedInputs:
    """Each word is a weighted sum of pieces, of which the first is its own, numbered as it is."""

    def __init__(
        self, model: Word2VecSettings, pieces: Ragged, weights: Array, counts: Array, threads: int
    ) -> None:
        self._size = len(pieces)
        self._rows, self._weights, self._piece_rows = share_rows(pieces, weights, counts)
        self.table = _random_table(model, int(self._piece_rows.max()) + 1, threads)
        self.by_thread: list[Any] = [
            Subwords(view, self._rows.values, self._weights, self._rows.offsets)
            for view in self.table.views
        ]

    def matrix(self) -> Floats:
        from scipy.sparse import csr_array

        shape = (self._size, len(self.table.matrix))
        mixing = csr_array((self._weights, self._rows.values, self._rows.offsets), shape)
        product: Floats = mixing @ self.table.padded
        return product[:, : self.table.matrix.shape[1]].copy()

    def ngrams(self) -> NGrams | None:
        return None


class MorphemeInputs(ComposedInputs):
    """Rows for words, lemmas and endings. Words with no ending share a row for that."""

    def __init__(
        self, model: Word2VecSettings, vocabulary: Vocabulary, morphemes: Morphemes, threads: int
    ) -> None:
        size, own = len(vocabulary), model.word_share or OWN_SHARE
        lemmas = size + morphemes.lemmas
        pieces = np.column_stack([np.arange(size), lemmas, lemmas.max() + 1 + morphemes.endings])
        weights = np.tile([own, (1 - own) * (1 - ENDING_SHARE), (1 - own) * ENDING_SHARE], size)
        by_word = Ragged(pieces.ravel(), 3 * np.arange(size + 1))
        super().__init__(model, by_word, weights, vocabulary.counts, threads)


class SubwordInputs(ComposedInputs):
    """Rows for words and for the buckets of their character n-grams, which follow as pieces."""

    def __init__(
        self, model: Word2VecSettings, vocabulary: Vocabulary, start: WarmStart | None, threads: int
    ) -> None:
        assert model.ngrams is not None
        self._shape = (int(model.ngrams[0]), int(model.ngrams[1]), int(model.buckets))
        used, grams, _ = common_buckets(vocabulary.words, *self._shape, model.ngram_min_count)
        # A frozen word keeps no n-grams, as other words would move them.
        kept = ~np.repeat(start.is_frozen, grams.lengths) if start else grams.values >= 0
        indices, numbers = np.unique(grams.values[kept], return_inverse=True)
        self._used = used[indices]
        grams = Ragged(len(vocabulary) + numbers, offsets_from(kept)[grams.offsets])
        pieces, weights = _weighted_pieces(grams, model.word_share)
        super().__init__(model, pieces, weights, vocabulary.counts, threads)
        self._old_ngrams: NGrams | None = None
        if start:
            self._start_from(start)

    def ngrams(self) -> NGrams:
        rows = self.table.matrix[self._piece_rows[self._size :]]
        if (old := self._old_ngrams) is None:
            return NGrams(*self._shape, self._used, rows)
        used = np.union1d(old.used, self._used)
        matrix = np.zeros((len(used), rows.shape[1]), np.float32)
        matrix[np.searchsorted(used, old.used)] = old.matrix[:]
        matrix[np.searchsorted(used, self._used)] += (rows - self._inherited) * self._shares
        return NGrams(*self._shape, used, matrix)

    def _start_from(self, start: WarmStart) -> None:
        """Take over the old n-grams. An old word's own row then makes up the rest of its vector."""
        matrix, bucket_rows, old = (
            self.table.matrix,
            self._piece_rows[self._size :],
            start.vectors.ngrams,
        )
        inherits = np.zeros(len(self._used), bool)
        if old is not None:
            self._old_ngrams, inherits = old, np.isin(self._used, old.used)
            matrix[bucket_rows[inherits]] = old.matrix[
                np.searchsorted(old.used, self._used[inherits])
            ]
        words = np.flatnonzero(start.is_old)
        own_rows, own_weights = self._piece_rows[words], self._weights[self._rows.offsets[words]]
        matrix[own_rows] += (start.rows - self.matrix()[words]) / own_weights[:, None]
        self._inherited = matrix[bucket_rows] * inherits[:, None]
        self._shares = np.where(inherits, start.overall_share, 1).astype(np.float32)[:, None]


def _weighted_pieces(grams: Ragged, word_share: float | None) -> tuple[Ragged, Array]:
    """Put each word before its n-grams, and divide a weight of 1 among them."""
    sizes, starts = grams.lengths, grams.offsets[:-1]
    own = 1 / (1 + sizes) if word_share is None else np.where(sizes > 0, word_share, 1.0)
    weights = np.insert(np.repeat((1 - own) / np.maximum(sizes, 1), sizes), starts, own)
    pieces = np.insert(grams.values, starts, np.arange(len(grams)))
    return Ragged(pieces, offsets_from(sizes + 1)), weights


def _random_table(model: Word2VecSettings, rows: int, threads: int) -> HogwildTable:
    table = HogwildTable(rows, int(model.dim), threads, model.learning_rate)
    table.randomize(1 / model.dim, model.seed)
    return table
