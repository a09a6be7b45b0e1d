"""Character n-grams, hashed into buckets as fastText does it (Bojanowski et al. 2017).

The kernels are imported where they are called, so that a query for a stored word loads no Numba.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from firth.arrays import Array, Floats, Ids, offsets_from
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.thread_limits import allowed_threads
from firth.core.workers import map_shards
from firth.errors import InputError, check_integer
from firth.vectors.precision import Matrix, Narrow, matrix_blocks

MAX_N = 64
MAX_BUCKETS = 2**31 - 1

_WORDS_A_BLOCK = 1 << 12
_NUMBERS_A_BLOCK = 1 << 18


def check_ngram_settings(min_n: int, max_n: int, buckets: int) -> None:
    check_integer("min_n", min_n, 1, MAX_N)
    check_integer("max_n", max_n, min_n, MAX_N)
    check_integer("buckets", buckets, 1, MAX_BUCKETS)


def ngram_buckets(words: Sequence[str], min_n: int, max_n: int, buckets: int) -> Ragged:
    """The buckets of each word's character n-grams."""
    from firth.core.ngram_hash import character_ngrams

    return character_ngrams(Strings.encode(words, "surrogateescape"), min_n, max_n, buckets)


def common_buckets(
    words: Sequence[str], min_n: int, max_n: int, buckets: int, min_count: int
) -> tuple[Ids, Ragged, Array]:
    """The buckets in common use, each word's as indices into them, and its number of n-grams."""
    found = ngram_buckets(words, min_n, max_n, buckets)
    kept = np.bincount(found.values)[found.values] >= min_count
    used, indices = np.unique(found.values[kept], return_inverse=True)
    return used, Ragged(indices.astype(np.int32), offsets_from(kept)[found.offsets]), found.lengths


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
        object.__setattr__(self, "used", np.require(used, np.int32, ["C", "A"]))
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
        from firth.core.ngram_hash import stored_ngrams

        found = ngram_buckets(words, self.min_n, self.max_n, self.buckets)
        stored = found if len(self.used) == self.buckets else stored_ngrams(found, self.used)
        return stored, (stored if self.skip_missing else found).lengths

    def sums(self, words: Sequence[str]) -> tuple[Floats, Floats]:
        """The sum of each word's n-gram vectors, and a column of the numbers that count."""
        rows, counts = self.rows_of(words)
        return _summed_rows(self.matrix, rows), counts.astype(np.float32)[:, None]

    def vectors(self, words: Sequence[str]) -> Floats:
        """The mean of each word's n-gram vectors, which is the vector of an unseen word."""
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
                result[block] = own[block]  # Arithmetic is slow on a file's unaligned rows.
                result[block] += sums
                result[block] /= counts + 1

        list(map_shards(compose, range(0, len(words), _WORDS_A_BLOCK), allowed_threads()))
        return result

    def own_rows(self, words: Sequence[str], composed: Floats) -> Floats:
        """The inverse of `composed`."""
        sums, counts = self.sums(words)
        return composed * (counts + 1) - sums

    def mapped(self, function: Callable[[Floats], Array]) -> "NGrams":
        """With an affine function applied to the rows, and so to their means."""
        matrix = np.empty((len(self), function(self.matrix[:0]).shape[1]), np.float32)
        for block in matrix_blocks(self.matrix):
            matrix[block] = function(self.matrix[block])
        return replace(self, matrix=matrix)


def _summed_rows(matrix: Matrix, bags: Ragged) -> Floats:
    """The sum of each bag of rows. A narrow matrix is decoded a block of those rows at a time."""
    from firth.core.embedding_bag import weighted_sums

    ones = np.ones(len(bags), np.float32)
    if not isinstance(matrix, Narrow):
        return weighted_sums(matrix, bags, None, ones, threads=1)
    sums = np.zeros((len(bags), matrix.shape[1]), np.float32)
    step = max(1, _NUMBERS_A_BLOCK // matrix.shape[1])
    for start in range(0, len(bags.values), step):
        rows = matrix[bags.values[start : start + step]]
        first, last = bags.offsets.searchsorted((start + 1, start + len(rows))).tolist()
        offsets = bags.offsets[first - 1 : last + 1] - start
        offsets[0], offsets[-1] = 0, len(rows)  # A block may begin and end inside a bag.
        decoded = Ragged.trusted(np.arange(len(rows), dtype=np.int32), offsets)
        sums[first - 1 : last] += weighted_sums(rows, decoded, None, ones, threads=1)
    return sums
