"""A classifier's word and character n-grams as bucket numbers, which are fastText's."""

from typing import NamedTuple

import numpy as np
from numba import int32, int64, uint64

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.ngram_hash import character_ngrams, word_hash
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.errors import InputError, check_integer
from firth.native.jit import inline, kernel
from firth.vectors.ngrams import MAX_N

MAX_FEATURE_BUCKETS = 1 << 28
END_HASH = 0xD79C9359
"""The hash of `</s>`."""

START_HASH = 0x9E3779B9
"""Stands before the first word, in a model that `marks_start`."""

_WORD_FACTOR, _SKIP_FACTOR = 116049371, 2654435761


class Hashing(NamedTuple):
    """Which n-grams a model has. Both kinds share the buckets."""

    word_ngrams: int
    min_n: int
    max_n: int
    """0 for no character n-grams."""
    buckets: int
    marks_start: bool = False
    skips: bool = False
    """Whether two words with one between them are a pair too."""

    def check(self) -> None:
        check_integer("word_ngrams", self.word_ngrams, 1, MAX_N)
        check_integer("min_n", self.min_n, 1, MAX_N)
        check_integer("max_n", self.max_n, self.min_n if self.max_n else 0, MAX_N)
        if not isinstance(self.marks_start, bool) or not isinstance(self.skips, bool):
            raise InputError("marks_start and skips must be true or false")
        check_integer("buckets", self.buckets, 1, MAX_FEATURE_BUCKETS)

    @property
    def lengths(self) -> int:
        """How many lengths of character n-grams there are."""
        return max(0, self.max_n - self.min_n + 1)

    @property
    def phrases(self) -> int:
        """How many word n-grams may end in one word."""
        return self.word_ngrams - 1 + self.skips

    def of_characters(self, words: Strings) -> Ragged:
        """The buckets of each word's character n-grams."""
        return character_ngrams(words, self.min_n, self.max_n, self.buckets)

    def of_words(self, texts: Ragged) -> Ragged:
        """The buckets of each text's word n-grams, `</s>` included, from its `word_hashes`."""
        found = np.empty((len(texts.values) + len(texts)) * self.phrases, np.int32)
        offsets = np.zeros(len(texts) + 1, np.int64)
        if self.phrases:
            runs = np.empty(self.word_ngrams + 1, np.uint64)
            _hash_runs(self, texts.values, texts.offsets, runs, found, offsets)
        return Ragged.trusted(found[: offsets[-1]], offsets)


def word_hashes(words: Strings) -> Array:
    hashes = np.empty(len(words), np.uint32)
    _hash_words(words.data, words.offsets, hashes)
    return hashes


@inline
def list_word_ngrams(
    hashing: Hashing, runs: Array, before: int, hashed: int, found: Ids, count: int
) -> int:
    """Append the buckets of the n-grams that end in a word, which has `before` others before it.

    `runs[n]` keeps the hash of the last n + 1 words. Its last entry is for the word before last.
    """
    wide = uint64(int64(int32(hashed)))
    if hashing.skips:
        earlier = uint64(hashing.word_ngrams)
        found[uint64(count)] = (runs[earlier] * uint64(_SKIP_FACTOR) + wide) % uint64(
            hashing.buckets
        )
        runs[earlier], count = runs[0], count + (before > 1)
    for n in range(min(before, hashing.word_ngrams - 1), 0, -1):
        runs[uint64(n)] = state = runs[uint64(n - 1)] * uint64(_WORD_FACTOR) + wide
        found[uint64(count)] = state % uint64(hashing.buckets)
        count += 1
    runs[0] = wide
    return count


@kernel
def _hash_words(data: Bytes, offsets: Offsets, hashes: Array) -> None:
    for word in range(len(hashes)):
        hashes[word] = word_hash(data, offsets[word], offsets[word + 1])


@kernel
def _hash_runs(
    hashing: Hashing, hashes: Array, offsets: Offsets, runs: Array, found: Ids, ends: Offsets
) -> None:
    for text in range(len(offsets) - 1):
        first, end, count = offsets[text], offsets[text + 1], ends[text]
        runs[0], before = uint64(START_HASH), int64(hashing.marks_start)
        for at in range(first, end):
            count = list_word_ngrams(hashing, runs, before, hashes[uint64(at)], found, count)
            before += 1
        ends[text + 1] = list_word_ngrams(hashing, runs, before, END_HASH, found, count)
