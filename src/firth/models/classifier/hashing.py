"""Word and character n-grams as bucket numbers, which are fastText's.

`firth.vectors.ngrams` hashes characters too, without Numba, for queries that cannot wait for it.
Here every new word of every text is hashed, which takes a kernel.
"""

from typing import NamedTuple

import numpy as np
from numba import int8, int32, int64, uint32, uint64

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.hashing import load_prefix
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.errors import check_integer
from firth.native.jit import inline, kernel
from firth.vectors.ngrams import END_OF_LINE, FNV_PRIME, FNV_START, MAX_N

MAX_FEATURE_BUCKETS = 1 << 28
END_HASH = 0xD79C9359
"""The hash of `</s>`."""

_OPEN, _CLOSE = b"<>"
_END_BYTES = np.uint64(int.from_bytes(END_OF_LINE.encode(), "little"))
_WORD_FACTOR = 116049371


class Hashing(NamedTuple):
    """Which n-grams a model has. Both kinds share the buckets."""

    word_ngrams: int
    min_n: int
    max_n: int
    """0 for no character n-grams."""
    buckets: int

    def check(self) -> None:
        check_integer("word_ngrams", self.word_ngrams, 1, MAX_N)
        check_integer("min_n", self.min_n, 1, MAX_N)
        check_integer("max_n", self.max_n, self.min_n if self.max_n else 0, MAX_N)
        check_integer("buckets", self.buckets, 1, MAX_FEATURE_BUCKETS)

    @property
    def lengths(self) -> int:
        """How many lengths of character n-grams there are."""
        return max(0, self.max_n - self.min_n + 1)

    def of_characters(self, words: Strings) -> Ragged:
        """The buckets of each word's character n-grams."""
        found = _empty((words.offsets[-1] + 2 * len(words)) * self.lengths, len(words))
        if self.lengths:
            _hash_characters(self, words.data, words.offsets, found.values, found.offsets)
        return Ragged(found.values[: found.offsets[-1]], found.offsets)

    def of_words(self, texts: Ragged) -> Ragged:
        """The buckets of each text's word n-grams, `</s>` included, from its `word_hashes`."""
        found = _empty(len(texts.values) * (self.word_ngrams - 1), len(texts))
        if self.word_ngrams > 1:
            runs = np.empty(self.word_ngrams, np.uint64)
            _hash_runs(self, texts.values, texts.offsets, runs, found.values, found.offsets)
        return Ragged(found.values[: found.offsets[-1]], found.offsets)


def word_hashes(words: Strings) -> Array:
    hashes = np.empty(len(words), np.uint32)
    _hash_words(words.data, words.offsets, hashes)
    return hashes


def _empty(room: int, rows: int) -> Ragged:
    return Ragged(np.empty(room, np.int32), np.zeros(rows + 1, np.int64))


@inline
def _extended(state: int, byte: int) -> int:
    """A step of FNV-1a. fastText's bytes are signed."""
    following: int = uint32((state ^ uint32(int32(int8(byte)))) * FNV_PRIME)
    return following


@inline
def word_hash(data: Bytes, start: int, end: int) -> int:
    state: int = uint32(FNV_START)
    for at in range(start, end):
        state = _extended(state, data[uint64(at)])
    return state


@inline
def list_character_ngrams(
    hashing: Hashing, data: Bytes, first: int, end: int, found: Ids, count: int
) -> int:
    """Append a word's buckets, and return the new count. `</s>` and the empty word have none."""
    if end == first or (end == first + 4 and load_prefix(data, first, 4) == _END_BYTES):
        return count
    start = first - 1  # Stands for the opening mark, as `end` does for the closing one.
    while start < end:
        at, state, following = start, uint32(FNV_START), end
        for n in range(1, hashing.max_n + 1):
            byte = _OPEN if at < first else _CLOSE if at == end else data[uint64(at)]
            state, at = _extended(state, byte), at + 1
            while at < end and data[uint64(at)] & 0xC0 == 0x80:
                state, at = _extended(state, data[uint64(at)]), at + 1
            if n >= hashing.min_n and (n > 1 or start >= first):
                found[uint64(count)] = state % uint32(hashing.buckets)
                count += 1
            if n == 1:
                following = at
            if at > end:
                break
        start = following
    return count


@inline
def list_word_ngrams(
    hashing: Hashing, runs: Array, before: int, hashed: int, found: Ids, count: int
) -> int:
    """Append the buckets of the n-grams that end in a word, which has `before` others before it.

    `runs[n]` keeps the hash of the last n + 1 words.
    """
    wide = uint64(int64(int32(hashed)))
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
def _hash_characters(
    hashing: Hashing, data: Bytes, offsets: Offsets, found: Ids, ends: Offsets
) -> None:
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        ends[word + 1] = list_character_ngrams(hashing, data, start, end, found, ends[word])


@kernel
def _hash_runs(
    hashing: Hashing, hashes: Array, offsets: Offsets, runs: Array, found: Ids, ends: Offsets
) -> None:
    for text in range(len(offsets) - 1):
        first, end, count = offsets[text], offsets[text + 1], ends[text]
        for at in range(first, end):
            count = list_word_ngrams(hashing, runs, at - first, hashes[uint64(at)], found, count)
        ends[text + 1] = list_word_ngrams(hashing, runs, end - first, END_HASH, found, count)
