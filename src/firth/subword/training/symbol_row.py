"""The distinct words of a corpus as one row of symbols, with their counts."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Ids, Offsets
from firth.core.ragged import Ragged
from firth.errors import InputError
from firth.native.jit import inline, kernel

BARRIER = -1
"""A symbol that no piece holds. One stands before and after each word."""

MAX_SLOTS = 2**31 - 1

# Words with the same count are kept together, so that each 64 slots have one count.
_RUN_BITS = 6


class SymbolRow(NamedTuple):
    slots: Ids
    weights: Offsets
    """The count of the words in each run of slots."""
    total: int
    """The symbols of the corpus."""
    commonest: int
    """The most slots that any one symbol has."""


def lay_out(words: Ragged, counts: Offsets) -> SymbolRow:
    """Put words of symbols in a row, with barriers between them."""
    order = np.argsort(counts)
    size = len(words.values) + len(words) + ((len(np.unique(counts)) + 2) << _RUN_BITS)
    if size > MAX_SLOTS:
        raise InputError(
            f"the distinct words have more than {MAX_SLOTS:,} characters: train on a sample"
        )
    slots, weights = np.full(size, BARRIER, np.int32), np.zeros((size >> _RUN_BITS) + 1, np.int64)
    sizes = np.zeros(words.values.max(initial=0) + 2, np.int64)
    _fill_row(words.values, words.offsets, counts, order, slots, weights, sizes)
    return SymbolRow(slots, weights, int(words.lengths @ counts), int(sizes.max()))


@inline
def weight_at(weights: Offsets, slot: int) -> int:
    """The count of the word that has this slot."""
    weight: int = weights[uint64(slot) >> uint64(_RUN_BITS)]
    return weight


@kernel
def _fill_row(
    values: Ids,
    offsets: Offsets,
    counts: Offsets,
    order: Offsets,
    slots: Ids,
    weights: Offsets,
    sizes: Offsets,
) -> None:
    at = previous = 0
    for word in order:
        if counts[word] != previous:
            at, previous = ((at >> _RUN_BITS) + 1) << _RUN_BITS, counts[word]
        for index in range(offsets[word], offsets[word + 1]):
            slots[at], weights[at >> _RUN_BITS] = values[index], previous
            sizes[values[index]] += 1
            at += 1
        at += 1
