"""Which texts share most of their shingles with a test document, or it with them."""

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.core.ragged import Ragged

_LEAST_SHINGLES = 5
"""A shorter text is found inside a longer one by chance, so it is taken to be this long."""
_FILTER_BITS = 4
"""The filter has 2 to the power of this many entries for each test shingle, or more."""
_PAIRS_A_BLOCK = 1 << 22


class OverlapTest:
    def __init__(self, shingles: Ragged, threshold: float) -> None:
        sets = _as_sets(shingles)
        self._threshold, self._sizes = threshold, np.diff(sets.indptr)
        self._known, columns = np.unique(sets.indices, return_inverse=True)
        shape = len(shingles), len(self._known)
        self._owners = csr_array((sets.data, columns, sets.indptr), shape).T.tocsr()
        self._filter = np.zeros(1 << len(self._known).bit_length() + _FILTER_BITS, bool)
        self._filter[self._known & len(self._filter) - 1] = True

    def __call__(self, shingles: Ragged) -> Array:
        """A mask of the texts that overlap."""
        owners = np.repeat(np.arange(len(shingles)), shingles.lengths)
        suspects = np.unique(owners[self._look_up(_keys(shingles))[0]])
        overlaps = np.zeros(len(shingles), bool)
        step = max(1, _PAIRS_A_BLOCK // max(len(self._sizes), 1))
        for start in range(0, len(suspects), step):
            texts = suspects[start : start + step]
            overlaps[texts[self._overlapping(_as_sets(shingles.take(texts)))]] = True
        return overlaps

    def _overlapping(self, sets: csr_array) -> Array:
        found, columns = self._look_up(sets.indices)
        shape = sets.shape[0], len(self._known)
        known = csr_array((sets.data[found], columns, found.searchsorted(sets.indptr)), shape)
        shared = (known @ self._owners).tocoo()
        sizes = np.diff(sets.indptr)[shared.row], self._sizes[shared.col]
        shorter = np.clip(_LEAST_SHINGLES, np.minimum(*sizes), np.maximum(*sizes))
        texts: Array = shared.row[shared.data / shorter >= self._threshold]
        return texts

    def _look_up(self, keys: Array) -> tuple[Array, Array]:
        """Which keys the test set has, and their places among its own."""
        likely = np.flatnonzero(self._filter[keys & len(self._filter) - 1])
        places = self._known.searchsorted(keys[likely])
        is_known = self._known.take(places, mode="clip") == keys[likely]
        return likely[is_known], places[is_known]


def _keys(shingles: Ragged) -> Array:
    keys: Array = (shingles.values >> np.uint64(2)).view(np.int64)
    return keys


def _as_sets(shingles: Ragged) -> csr_array:
    """A row for each text, with a 1 in the column of each of its shingles."""
    ones, shape = np.ones(len(shingles.values), np.int32), (len(shingles), 2**62)
    sets = csr_array((ones, _keys(shingles), shingles.offsets.copy()), shape)
    sets.sum_duplicates()
    sets.data[:] = 1
    return sets
