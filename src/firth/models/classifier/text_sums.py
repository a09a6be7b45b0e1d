"""Texts as the sums of their rows."""

from typing import NamedTuple

import numpy as np
from numba import float32, int64, uint64

from firth.analysis.analyzer import Analyzer
from firth.analysis.steps import UNKNOWN, bind_ids, bind_terms
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats, Ids, aligned_zeros
from firth.core.ngram_hash import END_OF_LINE, list_character_ngrams, word_hash
from firth.core.strings import Strings
from firth.core.word_types import Tokens, Types
from firth.errors import InputError
from firth.models.classifier.features import counts_again, is_new
from firth.models.classifier.hashing import (
    END_HASH,
    START_HASH,
    Hashing,
    list_word_ngrams,
    word_hashes,
)
from firth.models.classifier.labels import bind_label_cutting
from firth.models.classifier.model import Model
from firth.models.sgd.rows import clear_row, prefetch_row, stride_for
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel, subroutine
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
    words: int
    """Any higher id is a label, and is skipped."""
    unseen: Floats
    """Squared weights, as in `Model`. With none, every repeat of a feature counts."""
    stop: int
    """The same if, as in fastText, a text is read only up to a written one."""


class _Buffers(NamedTuple):
    found: Ids
    """Buckets, and the complements of words' ids, until there are enough to add."""
    runs: Array
    marks: Array
    """A bit for each bucket, then a tally for each known word and each type of unknown word."""
    marked: Ids
    """The bytes of `marks` to clear after the text."""


class TextSums:
    """A model's rows, laid out for speed, and the steps that add up those of each text.

    A row's weight, or its square, is its last number, so that one sum also gives the divisor. With
    `projection`, rows are multiplied by it beforehand: a few scores take less memory than a vector.
    """

    def __init__(self, model: Model, projection: Floats | None) -> None:
        words, count = model.words, len(model.words)
        self._vocabulary = Vocabulary(words)
        if len(self._vocabulary.table) < count:
            raise InputError("the classifier is damaged: a word occurs twice")
        if model.label_words:
            self._vocabulary.merge(Vocabulary(list(model.label_words)))
        power, unseen = 1 + bool(model.unseen), np.array(model.unseen, np.float32) ** 2
        self.stride = stride_for((model.outputs if projection is None else projection).shape[1] + 1)
        table = aligned_zeros((count + len(model.used), self.stride), np.float32)
        _lay_out(model.word_rows, model.word_weights, power, projection, table[:count])
        _lay_out(model.bucket_rows, model.bucket_weights, power, projection, table[count:])
        bucket_rows = np.full(model.hashing.buckets, -1, np.int32)
        bucket_rows[model.used] = np.arange(count, len(table))
        shared = table.ravel(), self.stride, bucket_rows, word_hashes(words)
        if model.hashing.max_n:
            spelling, of_ngrams = model.hashing._replace(word_ngrams=1, skips=False), unseen.copy()
            of_ngrams[:1] = 0
            rows = _RowTable(*shared, spelling, -1, count, of_ngrams, _NO_STOP)
            spans = Types(words.data, words.offsets[:-1], words.offsets[1:], np.array([count]))
            alone = Tokens(
                np.arange(count, dtype=np.int32), np.arange(count + 1), spans, spans.size
            )
            unknown = np.full(count, UNKNOWN, np.int32)
            _add_texts(call_pinned, rows, alone, unknown, table.ravel(), afresh=False)
        end = int(self._vocabulary.find(Strings.encode([END_OF_LINE]))[0])
        stop = end if model.rule == FASTTEXT_WORDS and end >= 0 else _NO_STOP
        self._rows = _RowTable(*shared, model.hashing, end, count, unseen, stop)

    def word_scores(self, directions: Floats) -> Floats:
        """Each direction times each word's own vector, which includes its n-grams."""
        table = self._rows.table.reshape(-1, self.stride)[: self._rows.words]
        divisors = np.sqrt(table[:, -1]) if len(self._rows.unseen) else table[:, -1]
        return np.asarray(directions @ table[:, : directions.shape[1]].T / divisors.clip(1e-30))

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


def _lay_out(
    matrix: Matrix, weights: Floats, power: int, projection: Floats | None, table: Floats
) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(matrix), _ROWS_A_PRODUCT):
            block = slice(start, start + _ROWS_A_PRODUCT)
            rows = matrix[block] if projection is None else matrix[block] @ projection
            table[block, : rows.shape[1]], table[block, -1] = rows, weights[block] ** power
            if not np.isfinite(table[block].sum()):
                raise InputError("the classifier is damaged: it holds NaN or infinity")


def _add_texts(
    add: AddKernel, rows: _RowTable, tokens: Tokens, ids: Ids, sums: Floats, afresh: bool
) -> None:
    hashing, longest = rows.hashing, len(tokens.types.data)
    size = _ROWS_A_SUM + (longest + 2) * hashing.lengths + 2 * (hashing.phrases + 1)
    buffers = _Buffers(
        untouched(size, np.int32),
        np.empty(hashing.word_ngrams + 1, np.uint64),
        np.zeros(hashing.buckets // 8 + 1 + rows.words + len(tokens.types.starts), np.uint8),
        untouched((len(tokens.ids) + 2) * (hashing.phrases + 1) + 1, np.int32),
    )
    add(_sum_texts, rows, tokens, ids, buffers, sums, afresh)


@kernel
def _sum_texts(arguments: Pinned) -> int:
    rows, (types, offsets, forms, _), ids, buffers, sums, afresh = unpin(arguments)
    hashing, stride, last = rows.hashing, rows.stride, offsets[-1] - 1
    found, runs, damps = buffers.found, buffers.runs, len(rows.unseen) > 0
    tallies = hashing.buckets // 8 + 1
    for text in range(len(offsets) - 1):
        target = text * stride
        if afresh:
            clear_row(sums, target, stride)
        found[0], count, marked, missing = ~rows.end, int(rows.end >= 0), 0, float32(0)
        runs[0], before = uint64(START_HASH), int64(hashing.marks_start)
        for token in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            word, soon = ids[token], ids[uint64(min(int64(token) + _AHEAD, last))]
            prefetch(rows.hashes, soon)
            prefetch(rows.table, soon * stride)
            if word == rows.stop:
                break
            if word >= rows.words:
                continue
            start, end, counts = 0, 0, True
            if word == UNKNOWN:
                start, end = forms.starts[types[token]], forms.ends[types[token]]
            if damps:
                item = tallies + (word if word >= 0 else rows.words + types[token])
                counts = counts_again(buffers.marks, item) and (word < 0 or word != rows.end)
                buffers.marked[uint64(marked)], marked = item, marked + 1
            if word >= 0:
                found[uint64(count)], count = ~word, count + counts
            elif counts:
                missing += rows.unseen[0] if damps else float32(0)
                if hashing.max_n:
                    first = count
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
                    for at in range(first, count if damps else first):
                        if rows.bucket_rows[uint64(found[uint64(at)])] < 0:
                            missing += rows.unseen[2] - rows.unseen[1]
            if hashing.word_ngrams > 1:
                hashed = rows.hashes[word] if word >= 0 else word_hash(forms.data, start, end)
                count, marked = _list_phrases(rows, buffers, before, hashed, count, marked)
                before += 1
            if count >= _ROWS_A_SUM:
                _add_rows(rows, found, count, sums, target)
                count = 0
        count, marked = _list_phrases(rows, buffers, before, END_HASH, count, marked)
        _add_rows(rows, found, count, sums, target)
        sums[uint64(target + stride - 1)] += missing
        for at in range(uint64(marked)):
            buffers.marks[uint64(buffers.marked[at])] = 0
    return 0


@inline
def _list_phrases(
    rows: _RowTable, buffers: _Buffers, before: int, hashed: int, count: int, marked: int
) -> tuple[int, int]:
    """List the word n-grams that end in a word. Return the new sizes of `found` and `marked`."""
    found = buffers.found
    end = list_word_ngrams(rows.hashing, buffers.runs, before, hashed, found, count)
    prefetch(rows.bucket_rows, found[uint64(max(end - 1, 0))])
    if not len(rows.unseen):
        return end, marked
    for at in range(count, end):
        found[uint64(count)] = bucket = found[uint64(at)]
        buffers.marked[uint64(marked)] = bucket >> 3
        count, marked = count + is_new(buffers.marks, bucket), marked + 1
    return count, marked


@subroutine
def _add_rows(rows: _RowTable, found: Ids, count: int, sums: Floats, target: int) -> None:
    """All rows are on their way from memory before the first is needed.

    A bucket without a row weighs as a word n-gram here. The caller corrects that for characters.
    """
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
    if len(rows.unseen):
        sums[uint64(target + stride - 1)] += float32(count - kept) * rows.unseen[1]
