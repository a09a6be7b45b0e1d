"""Seeded random choices in kernels.

A stream is a counter that is scrambled (SplitMix64), so its numbers do not wait for each other.
"""

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Ids
from firth.core.hashing import GOLDEN, mix
from firth.native.jit import inline, kernel

_LOW = np.uint64(0xFFFFFFFF)


def stream_seed(*path: int) -> int:
    """A well-mixed 63-bit seed for the stream that these non-negative numbers name."""
    return int(np.random.SeedSequence(path).generate_state(1, np.uint64)[0] >> np.uint64(1))


def thresholds(probabilities: Array) -> Array:
    """Probabilities in the form that `happens` takes."""
    return np.minimum(probabilities * 2.0**32, _LOW).astype(np.uint32)


@inline
def random_bits(seed: int, position: int) -> int:
    """The 64 bits at one position of a stream."""
    return mix(uint64(seed) + uint64(position) * GOLDEN)


@inline
def below(bits: int, bound: int) -> int:
    """A whole number under `bound`, which is at most 2**32, from the high half of `bits`."""
    number: int = int64((bits >> uint64(32)) * uint64(bound) >> uint64(32))
    return number


@inline
def happens(bits: int, threshold: int) -> bool:
    """A biased coin, from the low half of `bits`."""
    return bool(bits & _LOW <= threshold)


@inline
def draw(table: Array, bits: int) -> int:
    """An index, with the probabilities that `alias_table` was given."""
    slot = uint64(below(bits, len(table)))
    threshold, alias = table[slot, 0], table[slot, 1]
    index: int = int64(slot) if happens(bits, threshold) else int64(alias)
    return index


def alias_table(weights: Array) -> Array:
    """A table for drawing in proportion to `weights` in constant time (Walker 1977; Vose 1991)."""
    shares = weights * (len(weights) / weights.sum(dtype=np.float64))
    aliases = np.arange(len(weights), dtype=np.int32)
    _fill_aliases(shares, np.argsort(shares >= 1, kind="stable"), aliases)
    return np.stack([thresholds(shares), aliases.astype(np.uint32)], axis=1)


@kernel
def _fill_aliases(shares: Array, order: Array, aliases: Ids) -> None:
    """Top up each share that is under 1 from a large one. `order` has the small shares first."""
    small, large = 0, len(order) - 1
    while small < large:
        giver = order[large]
        if shares[giver] < 1:
            large -= 1
            taker, giver = giver, order[large]
        else:
            taker = order[small]
            small += 1
        aliases[taker] = giver
        shares[giver] -= max(0.0, 1 - shares[taker])


@inline
def shuffled(position: int, size: int, seed: int) -> int:
    """The item at `position` in a random order of `range(size)`, which takes no memory."""
    half = uint64(1)
    while uint64(1) << (half + half) < uint64(size):
        half += uint64(1)
    mask = (uint64(1) << half) - uint64(1)
    item = uint64(position)
    while True:  # A Feistel network permutes a power of four; repeat it until the item is in range.
        left, right = item >> half, item & mask
        for stage in range(4):
            left, right = right, left ^ random_bits(seed, right << uint64(2) | uint64(stage)) & mask
        item = left << half | right
        if item < uint64(size):
            index: int = int64(item)
            return index
