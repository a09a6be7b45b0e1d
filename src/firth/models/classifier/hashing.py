"""Word and character n-grams as bucket numbers, which are fastText's.

`firth.vectors.ngrams` hashes characters too, without Numba, for queries that cannot wait for it.
Here every new word of every text is hashed, which takes a kernel.
"""

from typing import NamedTuple

import numpy as np
from numba import int8, int32, int64, uint32, uint64

from firth.core.arrays import Array, Bytes, Ids, Offsets
from firth.core.errors import check_integer
from firth.core.hashing import load_prefix
from firth.core.jit import inline, kernel
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.vectors.ngrams import END_OF_LINE, FNV_PRIME, FNV_START, MAX_N

MAX_BUCKETS = 1 << 28

_OPEN, _CLOSE = b"<>"
_END_BYTES = np.uint64(int.from_bytes(END_OF_LINE.encode(), "little"))
_END_HASH = 0xD79C9359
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
        check_integer("buckets", self.buckets, 1, MAX_BUCKETS)

    def of_characters(self, words: Strings) -> Ragged:
        """The buckets of each word's character n-grams. `</s>` and the empty word have none."""
        lengths = max(0, self.max_n - self.min_n + 1)
        found = _empty((words.offsets[-1] + 2 * len(words)) * lengths, len(words))
        if lengths:
            sizes = int(self.min_n), int(self.max_n), int(self.buckets)
            _hash_characters(words.data, words.offsets, *sizes, found.values, found.offsets)
        return Ragged(found.values[: found.offsets[-1]], found.offsets)

    def of_words(self, texts: Ragged) -> Ragged:
        """The buckets of each text's word n-grams, `</s>` included, from its `word_hashes`."""
        found = _empty(len(texts.values) * (self.word_ngrams - 1), len(texts))
        if self.word_ngrams > 1:
            sizes = int(self.word_ngrams), int(self.buckets)
            _hash_runs(texts.values, texts.offsets, *sizes, found.values, found.offsets)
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


@kernel
def _hash_words(data: Bytes, offsets: Offsets, hashes: Array) -> None:
    for word in range(len(hashes)):
        state = uint32(FNV_START)
        for at in range(offsets[word], offsets[word + 1]):
            state = _extended(state, data[uint64(at)])
        hashes[word] = state


@kernel
def _hash_characters(
    data: Bytes, offsets: Offsets, min_n: int, max_n: int, buckets: int, found: Ids, ends: Offsets
) -> None:
    count, modulus = uint64(0), uint32(buckets)
    for word in range(len(offsets) - 1):
        first, end = offsets[word], offsets[word + 1]
        start = first - 1  # Stands for the opening mark, as `end` does for the closing one.
        if end == first or (
            load_prefix(data, first, end - first) == _END_BYTES and end == first + 4
        ):
            start = end
        while start < end:
            at, state = start, uint32(FNV_START)
            for n in range(1, max_n + 1):
                byte = _OPEN if at < first else _CLOSE if at == end else data[uint64(at)]
                state, at = _extended(state, byte), at + 1
                while at < end and data[uint64(at)] & 0xC0 == 0x80:
                    state, at = _extended(state, data[uint64(at)]), at + 1
                if n >= min_n and (n > 1 or start >= first):
                    found[count] = state % modulus
                    count += uint64(1)
                if n == 1:
                    following = at
                if at > end:
                    break
            start = following
        ends[word + 1] = count


@kernel
def _hash_runs(
    hashes: Array, offsets: Offsets, most: int, buckets: int, found: Ids, ends: Offsets
) -> None:
    count, mark = uint64(0), _widened(_END_HASH)
    for text in range(len(offsets) - 1):
        first, end = offsets[text], offsets[text + 1]
        for start in range(first, end):
            state = _widened(hashes[uint64(start)])
            for at in range(start + 1, min(start + most, end + 1)):
                state = state * uint64(_WORD_FACTOR) + (
                    mark if at == end else _widened(hashes[uint64(at)])
                )
                found[count] = state % uint64(buckets)
                count += uint64(1)
        ends[text + 1] = count


@inline
def _widened(word_hash: int) -> int:
    wide: int = uint64(int64(int32(word_hash)))
    return wide
