"""Groups of sets that are alike by Jaccard's measure (Broder 1997; Li and König 2010).

A signature has a byte from each of 256 minimum hashes, and two agree in about the share of places
that their sets have in common. Only those that agree in a whole band of places are compared.
"""

import math

import numpy as np
from numba import int32, uint32, uint64

from firth.arrays import Array, Bytes, Offsets
from firth.core.hashing import load_prefix, mix
from firth.core.ragged import Ragged
from firth.core.splitmix import GOLDEN, scramble
from firth.core.workers import map_shards
from firth.native.jit import inline, kernel

HASHES = 256
LEAST_THRESHOLD = 0.5
"""Below this, bands would be so short that unrelated signatures fill them."""

_MULTIPLIERS = scramble(GOLDEN * np.arange(1, HASHES + 1, dtype=np.uint64)).astype(np.uint32) | 1
_MISSED = 0.01
"""The share of the pairs exactly at the threshold that agree in no band."""
_BAND_CHANCE = 0.25
_MOST_COMPARED = 32
"""In one band. Texts from one template crowd some bands, but copies meet in the others too."""
_ROWS_A_SHARD = 1 << 16
_NONE = -1


def signatures(shingles: Ragged) -> Bytes:
    """A row for each set. That of an empty set is zeros, and matches nothing."""
    rows = np.zeros((len(shingles), HASHES), np.uint8)
    _sign(shingles.values, shingles.offsets, _MULTIPLIERS, np.empty(HASHES, np.uint32), rows)
    return rows


def group_signatures(rows: Bytes, threshold: float, threads: int) -> Offsets:
    """For each row, the first earlier one that is like it and starts a group, or else itself."""
    bands, width = _bands(threshold)
    links = np.empty((bands, len(rows)), np.int32)
    shards = [slice(at, at + _ROWS_A_SHARD) for at in range(0, len(rows), _ROWS_A_SHARD)]

    def hash_bands(shard: slice) -> None:
        _hash_bands(rows[shard].ravel(), width, shard.start, links)

    def link(band: Array) -> None:
        order = np.empty(len(band), np.uint64)
        order = order[: _list_keys(band, order)]
        order.sort()
        _link(order, band)

    list(map_shards(hash_bands, shards, threads))
    list(map_shards(link, links, min(threads, len(shards) or 1, 4)))  # Each takes 8 bytes a row.
    # Bytes of different hashes also agree, by chance.
    least = math.ceil(HASHES * threshold + HASHES * (1 - threshold) / 256 - 0.5)
    firsts = np.arange(len(rows))
    for shard in shards:
        _group(rows, links, least, shard.start, min(shard.stop, len(rows)), firsts)
    return firsts


def _bands(threshold: float) -> tuple[int, int]:
    """Their number and their width in bytes.

    >>> _bands(0.8)
    (16, 6)
    """
    width = next((n for n in range(8, 3, -1) if threshold**n >= _BAND_CHANCE), 3)
    chance = min(threshold**width, 1 - _MISSED)
    return math.ceil(math.log(_MISSED) / math.log(1 - chance)), width


@kernel
def _sign(shingles: Array, offsets: Offsets, multipliers: Array, least: Array, rows: Bytes) -> None:
    for row in range(len(rows)):
        start, last = offsets[row], offsets[row + 1] - 1
        if start > last:
            continue
        for at in range(HASHES):
            least[at] = 0xFFFFFFFF
        for first in range(start, last + 1, 4):  # Four at a time save on loads and stores.
            a, b = uint32(shingles[first]), uint32(shingles[min(first + 1, last)])
            c, d = uint32(shingles[min(first + 2, last)]), uint32(shingles[min(first + 3, last)])
            for at in range(HASHES):
                m = multipliers[at]
                found = min(min(uint32(m * a), uint32(m * b)), min(uint32(m * c), uint32(m * d)))
                least[at] = min(least[at], found)
        for at in range(HASHES):
            rows[row, at] = uint32(least[at] * multipliers[at]) >> 24


@kernel
def _hash_bands(data: Bytes, width: int, first: int, keys: Array) -> None:
    """The key of an empty set is _NONE, and no other is negative."""
    for row in range(len(data) // HASHES):
        start = row * HASHES
        is_empty = not load_prefix(data, start, 8) | load_prefix(data, start + 8, 8)
        for band in range(len(keys)):
            key = int32(mix(load_prefix(data, start + band * width, width)) >> uint64(33))
            keys[band, first + row] = _NONE if is_empty else key


@kernel
def _list_keys(keys: Array, order: Array) -> int:
    count = 0
    for row in range(len(keys)):
        order[uint64(count)] = uint64(keys[row]) << uint64(32) | uint64(row)
        count += keys[row] != _NONE
        keys[row] = _NONE
    return count


@kernel
def _link(order: Array, links: Array) -> None:
    """Point each row at the one before it with the same key."""
    for at in range(1, len(order)):
        if order[at] >> uint64(32) == order[at - 1] >> uint64(32):
            links[uint32(order[at])] = int32(order[at - 1])


@kernel
def _group(rows: Bytes, links: Array, least: int, start: int, stop: int, firsts: Offsets) -> None:
    """Links are made to skip the rows that start no group, so many copies cost no more than two."""
    for row in range(start, stop):
        for band in range(len(links)):
            other = links[band, row]
            if other != _NONE and firsts[other] != other:
                links[band, row] = other = links[band, other]
            for _ in range(_MOST_COMPARED):
                if other == _NONE:
                    break
                if other < firsts[row] and _agreements(rows, row, other) >= least:
                    firsts[row] = other
                other = links[band, other]


@inline
def _agreements(rows: Bytes, one: int, other: int) -> int:
    count = int32(0)
    for at in range(HASHES):
        count = int32(count + (rows[uint64(one), at] == rows[uint64(other), at]))
    agreements: int = count
    return agreements
