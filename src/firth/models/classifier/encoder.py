"""Texts as the weighted means of their rows."""

import numpy as np
from numba import uint64

from firth.core.arrays import Array, Floats, Ids, Offsets, aligned_zeros, offsets_from
from firth.core.errors import InputError
from firth.core.intern import InternTable
from firth.core.jit import kernel
from firth.core.memory import prefetch
from firth.core.ragged import Ragged
from firth.core.simd import LANES, load, store
from firth.core.strings import Strings
from firth.corpus.encoded import renumber
from firth.models.classifier.hashing import word_hashes
from firth.models.classifier.labels import cut_labels
from firth.models.classifier.model import Model
from firth.models.sgd.rows import stride_for
from firth.text.forms import normal_forms
from firth.vectors.formats.fasttext_file import FASTTEXT_WORDS
from firth.vectors.ngrams import END_OF_LINE
from firth.vectors.precision import Matrix

_AHEAD = 24
_ROWS_A_PRODUCT = 2048  # Too few for BLAS to wake its threads, which would cost more than it gains.
_WORDS_A_BLOCK = 1 << 16


class Encoder:
    """A model's rows, laid out for speed. Any thread may use it.

    A known word has one row, which includes its character n-grams. A row's weight is its last
    number, so that one sum gives both parts of a mean. With `projection`, rows are multiplied by it
    beforehand: a few scores take less memory than a vector.
    """

    def __init__(self, model: Model, projection: Floats | None) -> None:
        self.dim = model.outputs.shape[1] if projection is None else projection.shape[1]
        self._rule, self._hashing = rule, hashing = model.rule, model.hashing
        self._table = InternTable(len(model.words))
        self._table.add_strings(model.words)
        if len(self._table) < len(model.words):
            raise InputError("the classifier is damaged: a word occurs twice")
        self._end = int(self._table.find_strings(Strings.encode([END_OF_LINE]))[0])
        self._hashes = word_hashes(model.words)
        # A stem of a stem may be shorter still, so a token that looks known may not be.
        forms = normal_forms(rule, model.words)
        self._normalizes = forms is not model.words
        self._trusts_spelling = (self._table.find_strings(forms) == np.arange(len(forms))).all()

        self._places = np.full(hashing.buckets, -1, np.int32)
        self._places[model.used] = np.arange(len(model.used))
        self._buckets = self._laid_out(model.bucket_rows, model.bucket_weights, projection)
        self._words = self._laid_out(model.word_rows, model.word_weights, projection)
        for start in range(0, len(model.words) if hashing.max_n else 0, _WORDS_A_BLOCK):
            some = Strings(
                model.words.data, model.words.offsets[start : start + _WORDS_A_BLOCK + 1]
            )
            self._add_buckets(self._words[start : start + len(some)], hashing.of_characters(some))

    def encode(self, texts: Strings) -> Floats:
        """A row for each text: its `dim` numbers, and then zeros."""
        data, starts, ends, offsets = self._rule.split(cut_labels(texts)[0])
        if self._trusts_spelling:
            ids = self._table.find(data, starts, ends)
        else:
            ids = np.full(len(starts), -1, np.int32)
        if self._rule == FASTTEXT_WORDS and self._end >= 0 and (ids == self._end).any():
            kept, offsets = _before_mark(ids == self._end, offsets)
            ids, starts, ends = ids[kept], starts[kept], ends[kept]

        sums = self._zeros(len(texts))
        if self._end >= 0:
            sums[:] = self._words[self._end]
        _add_rows(sums, self._words, ids, offsets)
        hashing = self._hashing
        if self._normalizes or hashing.max_n or hashing.word_ngrams > 1:
            missed = np.flatnonzero(ids < 0)
            distinct = InternTable(min(len(missed), _WORDS_A_BLOCK))
            places = distinct.add(data, starts[missed], ends[missed])
            forms, rows = self._new_words(distinct.strings)
            _add_rows(sums, rows, places, np.searchsorted(missed, offsets))
            if hashing.word_ngrams > 1:
                hashes = self._hashes.take(ids, mode="clip")
                hashes[missed] = word_hashes(forms)[places]
                if (is_dropped := np.diff(forms.offsets) == 0).any():
                    kept = np.ones(len(ids), bool)
                    kept[missed] = ~is_dropped[places]
                    hashes, offsets = hashes[kept], offsets_from(kept)[offsets]
                self._add_buckets(sums, hashing.of_words(Ragged(hashes, offsets)))
        sums /= np.maximum(sums[:, -1:], np.finfo(np.float32).tiny)
        sums[:, -1] = 0
        return sums

    def _new_words(self, words: Strings) -> tuple[Strings, Floats]:
        """The normal forms of words that are not known as they are spelt, and their rows."""
        rows = self._zeros(len(words))
        if not self._normalizes:
            self._add_buckets(rows, self._hashing.of_characters(words))
            return words, rows
        forms = normal_forms(self._rule, words)
        ids = self._table.find_strings(forms)
        known, unseen = np.flatnonzero(ids >= 0), ids < 0
        rows[known] = self._words[ids[known]]
        if self._hashing.max_n:
            buckets = self._hashing.of_characters(forms.take(np.flatnonzero(unseen)))
            offsets = buckets.offsets[offsets_from(unseen)]
            self._add_buckets(rows, Ragged(buckets.values, offsets))
        return forms, rows

    def _add_buckets(self, sums: Floats, buckets: Ragged) -> None:
        rows = renumber(buckets, self._places)
        _add_rows(sums, self._buckets, rows.values, rows.offsets)

    def _zeros(self, rows: int) -> Floats:
        return aligned_zeros((rows, stride_for(self.dim + 1)), np.float32)

    def _laid_out(self, matrix: Matrix, weights: Floats, projection: Floats | None) -> Floats:
        table = self._zeros(len(matrix))
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(matrix), _ROWS_A_PRODUCT):
                block = slice(start, start + _ROWS_A_PRODUCT)
                rows = matrix[block] if projection is None else matrix[block] @ projection
                table[block, : self.dim], table[block, -1] = rows, weights[block]
                if not np.isfinite(table[block].sum()):
                    raise InputError("the classifier is damaged: it holds NaN or infinity")
        return table


def _before_mark(is_mark: Array, offsets: Offsets) -> tuple[Array, Offsets]:
    """Which tokens fastText reads, as it stops at a written `</s>`, and their offsets."""
    marks = offsets_from(is_mark)
    kept = marks[1:] == np.repeat(marks[offsets[:-1]], np.diff(offsets))
    return kept, offsets_from(kept)[offsets]


@kernel
def _add_rows(sums: Floats, table: Floats, rows: Ids, offsets: Offsets) -> None:
    """Add each list of a table's rows to its sum. Row -1 is left out."""
    stride, last = table.shape[1], len(rows) - 1
    for text in range(len(sums)):
        for d in range(0, stride, LANES):
            summed = load(sums, text * stride + d)
            for at in range(offsets[text], offsets[text + 1]):
                prefetch(table, rows[uint64(min(at + _AHEAD, last))] * stride + d)
                row = rows[uint64(at)]
                if row >= 0:
                    summed += load(table, row * stride + d)
            store(sums, text * stride + d, summed)
