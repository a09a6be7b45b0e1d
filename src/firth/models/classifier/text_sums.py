"""Texts as the sums of their rows."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.analysis.analyzer import Analyzer
from firth.analysis.steps import UNKNOWN, bind_ids, bind_terms
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats, Ids, aligned_zeros
from firth.core.ngram_hash import END_OF_LINE, list_character_ngrams, word_hash
from firth.core.strings import Strings
from firth.core.word_types import Tokens, Types
from firth.errors import InputError
from firth.models.classifier.hashing import (
    END_HASH,
    Hashing,
    list_word_ngrams,
    word_hashes,
)
from firth.models.classifier.labels import bind_label_cutting
from firth.models.classifier.model import Model
from firth.models.sgd.rows import clear_row, prefetch_row, stride_for
from firth.native.intrinsics import prefetch
from firth.native.jit import kernel, subroutine
from firth.native.pinning import Pinned, call_pinned, unpin
from firth.native.runner import AddKernel, Scratch, untouched
from firth.native.simd import LANES, load, store
from firth.native.texts import TextBuffer
from firth.vectors.formats.fasttext_file import FASTTEXT_WORDS
from firth.vectors.precision import Matrix

_ROWS_A_PRODUCT = 2048  # Too few for BLAS to wake its threads, which would cost more than it gains.
_ROWS_A_SUM = 256
_AHEAD = 16
_NO_STOP = -2


class _RowTable(NamedTuple):
    """A known word has one row, which includes its character n-grams."""

    table: Floats
    """The words' rows, and then those of the buckets in use."""
    stride: int
    bucket_rows: Ids
    """The row of each bucket, or -1."""
    hashes: Array
    hashing: Hashing
    end: int
    """The id of `</s>`, or -1."""
    stop: int
    """The same if, as in fastText, a text is read only up to a written one."""


class TextSums:
    """A model's rows, laid out for speed, and the steps that add up those of each text.

    A row's weight is its last number, so that one sum gives both parts of a mean. With
    `projection`, rows are multiplied by it beforehand: a few scores take less memory than a vector.
    """

    def __init__(self, model: Model, projection: Floats | None) -> None:
        words, count = model.words, len(model.words)
        self._vocabulary = Vocabulary(words)
        if len(self._vocabulary.table) < count:
            raise InputError("the classifier is damaged: a word occurs twice")
        self.stride = stride_for((model.outputs if projection is None else projection).shape[1] + 1)
        table = aligned_zeros((count + len(model.used), self.stride), np.float32)
        _lay_out(model.word_rows, model.word_weights, projection, table[:count])
        _lay_out(model.bucket_rows, model.bucket_weights, projection, table[count:])
        bucket_rows = np.full(model.hashing.buckets, -1, np.int32)
        bucket_rows[model.used] = np.arange(count, len(table))
        shared = table.ravel(), self.stride, bucket_rows, word_hashes(words)
        if model.hashing.max_n:
            rows = _RowTable(*shared, model.hashing._replace(word_ngrams=1), -1, _NO_STOP)
            spans = Types(words.data, words.offsets[:-1], words.offsets[1:], np.array([count]))
            alone = Tokens(
                np.arange(count, dtype=np.int32), np.arange(count + 1), spans, spans.size
            )
            unknown = np.full(count, UNKNOWN, np.int32)
            _add_texts(call_pinned, rows, alone, unknown, table.ravel(), afresh=False)
        end = int(self._vocabulary.find(Strings.encode([END_OF_LINE]))[0])
        stop = end if model.rule == FASTTEXT_WORDS and end >= 0 else _NO_STOP
        self._rows = _RowTable(*shared, model.hashing, end, stop)

    def bind(self, analyzer: Analyzer, scratch: Scratch, texts: TextBuffer) -> Floats:
        """The scratch that will have `stride` numbers for each text."""
        bind_label_cutting(scratch, texts)
        terms, sums = (
            bind_terms(analyzer, scratch, texts),
            scratch.per_text(np.float32, self.stride),
        )
        ids = bind_ids(scratch, terms, self._vocabulary)
        _add_texts(scratch.add, self._rows, terms.tokens, ids, sums, afresh=True)
        return sums


def _lay_out(matrix: Matrix, weights: Floats, projection: Floats | None, table: Floats) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(matrix), _ROWS_A_PRODUCT):
            block = slice(start, start + _ROWS_A_PRODUCT)
            rows = matrix[block] if projection is None else matrix[block] @ projection
            table[block, : rows.shape[1]], table[block, -1] = rows, weights[block]
            if not np.isfinite(table[block].sum()):
                raise InputError("the classifier is damaged: it holds NaN or infinity")


def _add_texts(
    add: AddKernel, rows: _RowTable, tokens: Tokens, ids: Ids, sums: Floats, afresh: bool
) -> None:
    hashing, longest = rows.hashing, len(tokens.types.data)
    size = _ROWS_A_SUM + (longest + 2) * hashing.lengths + 2 * hashing.word_ngrams
    buffers = untouched(size, np.int32), np.empty(hashing.word_ngrams, np.uint64)
    add(_sum_texts, rows, tokens, ids, *buffers, sums, afresh)


@kernel
def _sum_texts(arguments: Pinned) -> int:
    """`found` lists buckets, and the complements of words' ids, until there are enough to add."""
    rows, (types, offsets, forms, _), ids, found, runs, sums, afresh = unpin(arguments)
    hashing, stride, last = rows.hashing, rows.stride, offsets[-1] - 1
    for text in range(len(offsets) - 1):
        if afresh:
            clear_row(sums, text * stride, stride)
        found[0], count, before = ~rows.end, int(rows.end >= 0), 0
        for token in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            word, soon = ids[token], ids[uint64(min(int64(token) + _AHEAD, last))]
            prefetch(rows.hashes, soon)
            prefetch(rows.table, soon * stride)
            if word == rows.stop:
                break
            start = end = 0
            if word == UNKNOWN:
                start, end = forms.starts[types[token]], forms.ends[types[token]]
            if word >= 0:
                found[uint64(count)], count = ~word, count + 1
            elif hashing.max_n:
                count = list_character_ngrams(
                    hashing.min_n,
                    hashing.max_n,
                    hashing.buckets,
                    forms.data,
                    start,
                    end,
                    found,
                    count,
                )
            if hashing.word_ngrams > 1:
                hashed = rows.hashes[word] if word >= 0 else word_hash(forms.data, start, end)
                count = list_word_ngrams(hashing, runs, before, hashed, found, count)
                prefetch(rows.bucket_rows, found[uint64(max(count - 1, 0))])
                before += 1
            if count >= _ROWS_A_SUM:
                _add_rows(rows, found, count, sums, text * stride)
                count = 0
        count = list_word_ngrams(hashing, runs, before, END_HASH, found, count)
        _add_rows(rows, found, count, sums, text * stride)
    return 0


@subroutine
def _add_rows(rows: _RowTable, found: Ids, count: int, sums: Floats, target: int) -> None:
    """All rows are on their way from memory before the first is needed."""
    kept, stride = 0, rows.stride
    for at in range(uint64(count)):
        entry = found[at]
        bucket_row = rows.bucket_rows[uint64(max(entry, 0))]
        found[uint64(kept)] = row = bucket_row if entry >= 0 else ~entry
        prefetch_row(rows.table, max(row, 0) * stride, stride)
        kept += row >= 0
    for d in range(0, stride, LANES):
        summed = load(sums, target + d)
        for at in range(uint64(kept)):
            summed += load(rows.table, found[at] * stride + d)
        store(sums, target + d, summed)
