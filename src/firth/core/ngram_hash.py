"""fastText's hash of words and of their character n-grams (Bojanowski et al. 2017)."""

import numpy as np
from numba import int8, int32, uint32, uint64

from firth.arrays import Bytes, Ids, Offsets
from firth.core.hashing import load_prefix
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.native.jit import inline, kernel

END_OF_LINE = "</s>"
"""fastText's word for a line feed. It has no n-grams."""

_FNV_START = np.uint32(2166136261)
_FNV_PRIME = np.uint32(16777619)
_OPEN, _CLOSE = b"<>"
_END_BYTES = np.uint64(int.from_bytes(END_OF_LINE.encode(), "little"))


def character_ngrams(words: Strings, min_n: int, max_n: int, buckets: int) -> Ragged:
    """For each word, the bucket of every run of `min_n` to `max_n` characters in `<word>`.

    They come by start and then by length. Repeats count, and a lone `<` or `>` does not.
    """
    offsets = np.zeros(len(words) + 1, np.int64)
    starts = words.offsets.item(-1) + len(words)
    found = np.empty(starts * max(0, max_n - min_n + 1), np.int32)
    _hash_words(int(min_n), int(max_n), int(buckets), words.data, words.offsets, found, offsets)
    return Ragged.trusted(found[: offsets.item(-1)], offsets)


def stored_ngrams(found: Ragged, used: Ids) -> Ragged:
    """Of each word's buckets, those among the rising ones in `used`, as indices into them."""
    rows, offsets = np.empty(len(found.values), np.int32), np.zeros(len(found.offsets), np.int64)
    if len(used):
        _find_rows(used, found.values, found.offsets, rows, offsets)
    return Ragged.trusted(rows[: offsets.item(-1)], offsets)


@kernel
def _find_rows(used: Ids, buckets: Ids, offsets: Offsets, rows: Ids, ends: Offsets) -> None:
    count = 0
    for word in range(len(offsets) - 1):
        first, end, size = uint64(offsets[word]), uint64(offsets[word + 1]), len(used)
        rows[first:end] = 0
        while size > 1:  # A word's binary searches go in step, so that their waits overlap.
            half = size >> 1
            for at in range(first, end):
                rows[at] += half * (used[uint64(rows[at] + half)] <= buckets[at])
            size -= half
        for at in range(first, end):
            rows[uint64(count)] = row = rows[at]
            count += used[uint64(row)] == buckets[at]
        ends[word + 1] = count


@inline
def _fnv_step(state: int, byte: int) -> int:
    """A step of FNV-1a. fastText's bytes are signed."""
    following: int = uint32((state ^ uint32(int32(int8(byte)))) * _FNV_PRIME)
    return following


@inline
def word_hash(data: Bytes, start: int, end: int) -> int:
    """fastText's hash of a whole word."""
    state: int = uint32(_FNV_START)
    for at in range(start, end):
        state = _fnv_step(state, data[uint64(at)])
    return state


@inline
def list_character_ngrams(
    min_n: int, max_n: int, buckets: int, data: Bytes, first: int, end: int, found: Ids, count: int
) -> int:
    """Append the buckets of the word `data[first:end]` to `found`, and return the new count."""
    if end == first + 4 and load_prefix(data, first, 4) == _END_BYTES:
        return count
    start = first - 1  # Stands for the opening mark, as `end` does for the closing one.
    while start < end:
        at, state, following = start, uint32(_FNV_START), end
        for n in range(1, max_n + 1):
            byte = _OPEN if at < first else _CLOSE if at == end else data[uint64(at)]
            state, at = _fnv_step(state, byte), at + 1
            while at < end and data[uint64(at)] & 0xC0 == 0x80:
                state, at = _fnv_step(state, data[uint64(at)]), at + 1
            if n >= min_n and (n > 1 or start >= first):
                found[uint64(count)] = state % uint32(buckets)
                count += 1
            if n == 1:
                following = at
            if at > end:
                break
        start = following
    return count


@kernel
def _hash_words(
    min_n: int, max_n: int, buckets: int, data: Bytes, offsets: Offsets, found: Ids, ends: Offsets
) -> None:
    for word in range(len(offsets) - 1):
        start, end, count = offsets[word], offsets[word + 1], ends[word]
        count = list_character_ngrams(min_n, max_n, buckets, data, start, end, found, count)
        ends[word + 1] = count
