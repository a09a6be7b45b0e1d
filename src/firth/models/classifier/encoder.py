"""Texts as the sums of their rows."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Floats, Ids, aligned_zeros
from firth.core.blocks import WordBlock
from firth.core.intern import InternTable, find_id, prefetch_id
from firth.core.ngram_hash import END_OF_LINE, list_character_ngrams, word_hash
from firth.core.strings import Strings
from firth.errors import InputError
from firth.models.classifier.hashing import (
    END_HASH,
    Hashing,
    list_word_ngrams,
    word_hashes,
)
from firth.models.classifier.labels import PREFIX, cut_labels
from firth.models.classifier.model import WORDS_AND_SYMBOLS, Model
from firth.models.sgd.rows import clear_row, prefetch_row, stride_for
from firth.native.intrinsics import prefetch
from firth.native.jit import kernel, subroutine
from firth.native.pinning import Pinned, unpin
from firth.native.simd import LANES, load, store
from firth.native.steps import AT_ONCE, ROOM, Desk, Steps
from firth.text.forms import normal_forms
from firth.text.rules import DEFAULT_WORDS
from firth.text.short import scan, scans_by_table, word_finder
from firth.vectors.formats.fasttext_file import FASTTEXT_WORDS
from firth.vectors.precision import Matrix

Result = TypeVar("Result")

_ROWS_A_PRODUCT = 2048  # Too few for BLAS to wake its threads, which would cost more than it gains.
_ROWS_A_SUM = 256
_WORDS_A_BLOCK = 1 << 16
_AHEAD = 16
_NO_STOP = -2


class _Rows(NamedTuple):
    """A known word has one row, which includes its character n-grams."""

    table: Floats
    """The words' rows, and then those of the buckets in use."""
    stride: int
    places: Ids
    """The row of each bucket, or -1."""
    hashes: Array
    hashing: Hashing
    end: int
    """The id of `</s>`, or -1."""
    stop: int
    """The same if, as in fastText, a text is read only up to a written one."""


class Encoder:
    """A model's rows, laid out for speed. Any thread may use it.

    A row's weight is its last number, so that one sum gives both parts of a mean. With
    `projection`, rows are multiplied by it beforehand: a few scores take less room than a vector.
    """

    def __init__(self, model: Model, projection: Floats | None) -> None:
        self.rule, words, count = model.rule, model.words, len(model.words)
        self._table = InternTable(count)
        self._table.add_strings(words)
        if len(self._table) < count:
            raise InputError("the classifier is damaged: a word occurs twice")
        try:
            forms = normal_forms(self.rule, words)
        except UnicodeDecodeError:
            raise InputError("the classifier is damaged: its words are not UTF-8") from None
        self.normalizes = forms is not words
        # A stem of a stem may be shorter still, so a token that looks known may not be.
        self._trusts_spelling = (self._table.find_strings(forms) == np.arange(count)).all()

        self.stride = stride_for((model.outputs if projection is None else projection).shape[1] + 1)
        table = aligned_zeros((count + len(model.used), self.stride), np.float32)
        _lay_out(model.word_rows, model.word_weights, projection, table[:count])
        _lay_out(model.bucket_rows, model.bucket_weights, projection, table[count:])
        places = np.full(model.hashing.buckets, -1, np.int32)
        places[model.used] = np.arange(count, len(table))
        shared = table.ravel(), self.stride, places, word_hashes(words)
        if model.hashing.max_n:
            rows = _Rows(*shared, model.hashing._replace(word_ngrams=1), -1, _NO_STOP)
            alone = WordBlock(
                words.data, words.offsets[:-1], words.offsets[1:], np.arange(count + 1)
            )
            _add_texts(rows, alone, np.full(count, -1, np.int32), table[:count], False, AT_ONCE)
        end = int(self._table.find_strings(Strings.encode([END_OF_LINE]))[0])
        stop = end if self.rule == FASTTEXT_WORDS and end >= 0 else _NO_STOP
        self._rows = _Rows(*shared, model.hashing, end, stop)

    def encode(self, texts: Strings) -> Floats:
        """A row for each text."""
        data, starts, ends, offsets = self.rule.split(cut_labels(texts)[0])
        if self._trusts_spelling:
            ids = self._table.find(data, starts, ends)
        else:
            ids = np.full(len(starts), -1, np.int32)
        if self.normalizes:
            missed = np.flatnonzero(ids < 0)
            distinct = InternTable(min(len(missed), _WORDS_A_BLOCK))
            places = distinct.add(data, starts[missed], ends[missed])
            forms = normal_forms(self.rule, distinct.strings)
            ids[missed] = self._table.find_strings(forms)[places]
            # Only the words that are still unknown will be read.
            data, (starts, ends) = forms.data, np.zeros((2, len(ids)), np.int64)
            starts[missed], ends[missed] = forms.offsets[places], forms.offsets[places + 1]
        return self._sums(WordBlock(data, starts, ends, offsets), ids, AT_ONCE)

    def encode_forms(self, words: WordBlock, steps: Steps) -> Floats:
        """As `encode`, from words that need no normalizing."""
        ids = np.empty(steps.room(words.offsets), np.int32)
        steps.add(_find, self._table.store, words, ids)
        return self._sums(words, ids, steps)

    def _sums(self, words: WordBlock, ids: Ids, steps: Steps) -> Floats:
        sums = aligned_zeros((len(words.offsets) - 1, self.stride), np.float32)
        _add_texts(self._rows, words, ids, sums, True, steps)
        return sums


class ShortEncoder(Generic[Result]):
    """Takes one short text to its sum, and `finish` takes that to a result, in one call."""

    def __init__(self, encoder: Encoder, finish: Callable[[Floats, Steps], Result]) -> None:
        self._encoder, self._finish, rule = encoder, finish, encoder.rule
        self._is_written = not encoder.normalizes and scans_by_table(rule)
        # These split ASCII alike in either case, and then only lower it.
        self._lowers = rule in (DEFAULT_WORDS, WORDS_AND_SYMBOLS)
        self._words = word_finder(rule)

    def run(self, text: str) -> Result | None:
        """None if the text needs `Encoder.encode`."""
        if PREFIX in text:
            return None
        if self._is_written:
            return self._for_texts.run(text)
        if self._lowers and text.isascii():
            return self._for_texts.run(text.lower())
        if "\0" in text or len(text) > ROOM:
            return None
        return self._for_forms.run("\0".join(self._encoder.rule.normalize(self._words(text))))

    @cached_property
    def _for_texts(self) -> Desk[Result]:
        return self._desk(self._encoder.rule.pattern)  # type: ignore[attr-defined]

    @cached_property
    def _for_forms(self) -> Desk[Result]:
        return self._desk(r"[^\x00]+")

    def _desk(self, pattern: str) -> Desk[Result]:
        encode, finish = self._encoder.encode_forms, self._finish
        return Desk(lambda text, steps: finish(encode(scan(pattern, text, steps), steps), steps))


def _lay_out(matrix: Matrix, weights: Floats, projection: Floats | None, table: Floats) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(matrix), _ROWS_A_PRODUCT):
            block = slice(start, start + _ROWS_A_PRODUCT)
            rows = matrix[block] if projection is None else matrix[block] @ projection
            table[block, : rows.shape[1]], table[block, -1] = rows, weights[block]
            if not np.isfinite(table[block].sum()):
                raise InputError("the classifier is damaged: it holds NaN or infinity")


def _add_texts(
    rows: _Rows, words: WordBlock, ids: Ids, sums: Floats, afresh: bool, steps: Steps
) -> None:
    hashing = rows.hashing
    longest = steps.longest(words.starts, words.ends) if hashing.lengths else 0
    room = _ROWS_A_SUM + (longest + 2) * hashing.lengths + 2 * hashing.word_ngrams
    scratch = np.empty(room, np.int32), np.empty(hashing.word_ngrams, np.uint64)
    steps.add(_sum_texts, rows, words, ids, *scratch, sums.ravel(), afresh)


@kernel
def _find(arguments: Pinned) -> int:
    table, (data, starts, ends, offsets), ids = unpin(arguments)
    for word in range(offsets[-1]):
        prefetch_id(table, data, starts[word], ends[word])
    for word in range(offsets[-1]):
        ids[word] = find_id(table, data, starts[word], ends[word])
    return 0


@kernel
def _sum_texts(arguments: Pinned) -> int:
    """`found` lists buckets, and the complements of words' ids, until there are enough to add."""
    rows, (data, starts, ends, offsets), ids, found, runs, sums, afresh = unpin(arguments)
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
            if word >= 0:
                found[uint64(count)], count = ~word, count + 1
            elif starts[token] == ends[token]:  # The rule dropped it.
                continue
            elif hashing.max_n:
                count = list_character_ngrams(
                    hashing.min_n,
                    hashing.max_n,
                    hashing.buckets,
                    data,
                    starts[token],
                    ends[token],
                    found,
                    count,
                )
            if hashing.word_ngrams > 1:
                hashed = (
                    rows.hashes[word] if word >= 0 else word_hash(data, starts[token], ends[token])
                )
                count = list_word_ngrams(hashing, runs, before, hashed, found, count)
                prefetch(rows.places, found[uint64(max(count - 1, 0))])
                before += 1
            if count >= _ROWS_A_SUM:
                _add_rows(rows, found, count, sums, text * stride)
                count = 0
        count = list_word_ngrams(hashing, runs, before, END_HASH, found, count)
        _add_rows(rows, found, count, sums, text * stride)
    return 0


@subroutine
def _add_rows(rows: _Rows, found: Ids, count: int, sums: Floats, target: int) -> None:
    """All rows are on their way from memory before the first is needed."""
    kept, stride = 0, rows.stride
    for at in range(uint64(count)):
        entry = found[at]
        placed = rows.places[uint64(max(entry, 0))]
        found[uint64(kept)] = row = placed if entry >= 0 else ~entry
        prefetch_row(rows.table, max(row, 0) * stride, stride)
        kept += row >= 0
    for d in range(0, stride, LANES):
        summed = load(sums, target + d)
        for at in range(uint64(kept)):
            summed += load(rows.table, found[at] * stride + d)
        store(sums, target + d, summed)
