"""Character n-grams, hashed into buckets as fastText does it (Bojanowski et al. 2017).

Everything here is NumPy, so that a query for an unseen word does not wait for Numba.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from firth.arrays import Array, Floats, Ids, offsets_from
from firth.core.ragged import Ragged
from firth.core.workers import available_cores, map_shards
from firth.errors import InputError, check_integer
from firth.vectors.precision import Matrix, Narrow, row_blocks

FNV_START = np.uint32(2166136261)
FNV_PRIME = np.uint32(16777619)
END_OF_LINE = "</s>"
"""fastText's word for a line feed. It has no n-grams."""
MAX_N = 64
MAX_BUCKETS = 2**31 - 1

_PLAIN = re.compile(r"[\0-;=-\x7f]{1,40}")  # Without "<", and so never END_OF_LINE.
_WORDS_A_BLOCK = 1 << 12
_NUMBERS_A_SUM = 1 << 17


def check_ngram_settings(min_n: int, max_n: int, buckets: int) -> None:
    check_integer("min_n", min_n, 1, MAX_N)
    check_integer("max_n", max_n, min_n, MAX_N)
    check_integer("buckets", buckets, 1, MAX_BUCKETS)


def ngram_buckets(words: Sequence[str], min_n: int, max_n: int, buckets: int) -> Ragged:
    """For each word, the bucket of every run of `min_n` to `max_n` characters in `<word>`.

    They come by start and then by length. Repeats count, and a lone `<` or `>` does not.
    """
    check_ngram_settings(min_n, max_n, buckets)
    starts = range(0, max(len(words), 1), _WORDS_A_BLOCK)
    hashes = (_hashes(words[at : at + _WORDS_A_BLOCK], min_n, max_n) for at in starts)
    return Ragged.concatenate(
        [Ragged((part.values % np.uint32(buckets)).view(np.int32), part.offsets) for part in hashes]
    )


def _hashes(words: Sequence[str], min_n: int, max_n: int) -> Ragged:
    """FNV-1a of all n-grams at once: each round extends every one of them by a character."""
    marked = [b"" if word == END_OF_LINE else b"<%b>" % _bytes_of(word) for word in words]
    data = np.frombuffer(b"".join(marked), np.int8)
    signed = data.astype(np.uint32)  # fastText hashes signed characters.
    starts = np.flatnonzero(data >= -0x40)  # All but UTF-8's continuation bytes.
    sizes, count = np.diff(starts, append=len(data)), len(starts)
    firsts = np.searchsorted(starts, offsets_from(np.fromiter(map(len, marked), int, len(marked))))
    remaining = np.repeat(firsts[1:], np.diff(firsts)) - np.arange(count)
    lengths = np.arange(min_n, min(max_n, remaining.max(initial=0)) + 1)

    state = np.full(count, FNV_START)
    hashes = np.empty((count, len(lengths)), np.uint32)
    leads, wide = signed[starts], np.flatnonzero(sizes > 1)
    for shift in range(lengths.max(initial=0)):
        state[: count - shift] ^= leads[shift:]
        state *= FNV_PRIME
        unfinished, byte = wide[wide >= shift], 1
        while len(unfinished):
            following = signed[starts[unfinished] + byte]
            state[unfinished - shift] = (state[unfinished - shift] ^ following) * FNV_PRIME
            byte += 1
            unfinished = unfinished[sizes[unfinished] > byte]
        if shift + 1 >= min_n:
            hashes[:, shift + 1 - min_n] = state

    fits = lengths <= remaining[:, None]
    if min_n == 1 and count:
        fits[firsts[firsts < count], 0] = fits[remaining == 1, 0] = False
    return Ragged(hashes[fits], offsets_from(np.count_nonzero(fits, axis=1))[firsts])


def _hashes_of_one(word: str, min_n: int, max_n: int) -> list[int]:
    """As `_hashes`, whose calls of NumPy take longer than this loop over a short ASCII word."""
    data, hashes, prime = b"<%b>" % word.encode(), [], int(FNV_PRIME)
    for start in range(len(data)):
        state, states = int(FNV_START), []
        for byte in data[start : start + max_n]:
            state = (state ^ byte) * prime & 0xFFFFFFFF
            states.append(state)
        hashes += states[min_n - 1 :]
    return hashes


def _bytes_of(word: str) -> bytes:
    try:
        return word.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise InputError(
            f"the word {word!r} has a lone surrogate: it was cut or wrongly decoded"
        ) from None


@dataclass(frozen=True, eq=False, repr=False)
class NGrams:
    """The vectors of the buckets in use: `matrix[i]` belongs to bucket `used[i]`.

    A bucket that is not stored counts in a mean as a row of zeros, which is what a `.bin` file has
    in its place. With `skip_missing` it does not count at all, as in a pruned `.ftz` file.
    """

    min_n: int
    max_n: int
    buckets: int
    used: Ids
    matrix: Matrix
    skip_missing: bool = False

    def __post_init__(self) -> None:
        check_ngram_settings(self.min_n, self.max_n, self.buckets)
        used = np.asarray(self.used)
        in_range = used.ndim == 1 and (not len(used) or 0 <= used[0] <= used[-1] < self.buckets)
        if not in_range or (used[1:] <= used[:-1]).any():
            raise InputError(f"the buckets in use must be rising numbers under {self.buckets:,}")
        object.__setattr__(self, "used", used.astype(np.int32, copy=False))
        if not isinstance(self.matrix, Narrow):
            object.__setattr__(self, "matrix", np.asarray(self.matrix, np.float32, order="C"))
        if len(self.matrix.shape) != 2 or len(self.matrix) != len(used):
            raise InputError(
                f"{len(used):,} buckets need a matrix of shape ({len(used)}, dim), "
                f"not {self.matrix.shape}"
            )

    def __len__(self) -> int:
        return len(self.used)

    def __repr__(self) -> str:
        return f"NGrams({self.min_n} to {self.max_n}, {len(self):,} of {self.buckets:,} buckets)"

    def rows_of(self, words: Sequence[str]) -> tuple[Ragged, Array]:
        """The rows of each word's stored n-grams, and how many n-grams count in its mean."""
        found = ngram_buckets(words, self.min_n, self.max_n, self.buckets)
        if len(self) == self.buckets:
            return found, found.lengths
        rows = np.searchsorted(self.used, found.values)
        stored = rows < len(self)
        stored[stored] = self.used[rows[stored]] == found.values[stored]
        kept = Ragged(rows[stored], offsets_from(stored)[found.offsets])
        return kept, (kept if self.skip_missing else found).lengths

    def sums(self, words: Sequence[str]) -> tuple[Floats, Floats]:
        """The sum of each word's n-gram vectors, and a column of the numbers that count."""
        rows, counts = self.rows_of(words)
        return summed_rows(self.matrix, rows), counts.astype(np.float32)[:, None]

    def vectors(self, words: Sequence[str]) -> Floats:
        """The mean of each word's n-gram vectors, which is the vector of an unseen word."""
        if len(words) == 1 and self.min_n > 1 and len(self) and _PLAIN.fullmatch(words[0]):
            hashes = _hashes_of_one(words[0], self.min_n, self.max_n)
            found = np.array([value % self.buckets for value in hashes], np.int32)
            rows = self.used.searchsorted(found)
            rows = rows[self.used.take(rows, mode="clip") == found]
            count = max(len(rows if self.skip_missing else found), 1)
            mean: Floats = self.matrix[rows].sum(0, keepdims=True) / np.float32(count)
            return mean
        sums, counts = self.sums(words)
        sums /= np.maximum(counts, 1)
        return sums

    def composed(self, words: Sequence[str], own: Matrix) -> Floats:
        """The vectors of known words: the mean of a word's `own` row and its n-grams' rows."""
        result = np.empty(own.shape, np.float32)

        def compose(start: int) -> None:
            block = slice(start, start + _WORDS_A_BLOCK)
            with np.errstate(over="ignore", invalid="ignore"):  # The first search names the word.
                sums, counts = self.sums(words[block])
                result[block] = (sums + own[block]) / (counts + 1)

        list(map_shards(compose, range(0, len(words), _WORDS_A_BLOCK), available_cores()))
        return result

    def own_rows(self, words: Sequence[str], composed: Floats) -> Floats:
        """The inverse of `composed`."""
        sums, counts = self.sums(words)
        return composed * (counts + 1) - sums

    def mapped(self, function: Callable[[Floats], Array]) -> "NGrams":
        """With an affine function applied to the rows, and so to their means."""
        matrix = np.empty((len(self), function(self.matrix[:0]).shape[1]), np.float32)
        for block in row_blocks(self.matrix):
            matrix[block] = function(self.matrix[block])
        return replace(self, matrix=matrix)


def summed_rows(matrix: Matrix, rows: Ragged) -> Floats:
    """The sum of each list of rows. Lists of one length are summed together, within the cache."""
    dim, lengths = matrix.shape[1], rows.lengths
    sums = np.zeros((len(rows), dim), np.float32)
    most = max(1, _NUMBERS_A_SUM // dim)
    for length in set(lengths.tolist()) - {0}:
        lists = np.flatnonzero(lengths == length)
        step = max(1, most // length)
        for start in range(0, len(lists), step):
            some = lists[start : start + step]
            for first in range(0, length, most):
                places = rows.offsets[some, None] + np.arange(first, min(first + most, length))
                sums[some] += matrix[rows.values[places]].sum(1)
    return sums
