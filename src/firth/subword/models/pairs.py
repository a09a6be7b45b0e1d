"""A table from pairs of ids to the number of their merge.

Each pair has two possible slots (cuckoo hashing), so a look-up is two loads and no branch.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.core.arrays import Array, Ids
from firth.core.hashing import mix
from firth.core.jit import inline, kernel

NO_MERGE = (1 << 22) - 1

# An entry is two ids of 21 bits, then the merge's number.
_PAIR_SHIFT = np.uint64(22)
_EMPTY = np.uint64(2**64 - 1)
_MAX_MOVES = 500


class Pairs(NamedTuple):
    slots: Array
    salt: int


def build_pairs(lefts: Ids, rights: Ids) -> Pairs:
    """Of equal pairs, the last wins."""
    salt = 0
    while True:
        pairs = Pairs(np.full((5 + salt) * len(lefts) // 2 + 16, _EMPTY), salt)
        if _fill(pairs, lefts, rights):
            return pairs
        salt += 1


def tabulate_merges(pairs: Pairs, ids: Ids) -> Ids:
    """The merge of every two of these ids. The left one varies fastest."""
    table = np.empty(len(ids) ** 2, np.int32)
    _tabulate(pairs, ids, table)
    return table


@inline
def find_merge(pairs: Pairs, left: int, right: int) -> int:
    pair = uint64(left) << uint64(21) | uint64(right)
    first, second = _homes(pairs, pair)
    key = pair << _PAIR_SHIFT
    return int(int64(min(pairs.slots[first] ^ key, pairs.slots[second] ^ key, uint64(NO_MERGE))))


@inline
def _homes(pairs: Pairs, pair: int) -> tuple[int, int]:
    bits, size, half = mix(pair + uint64(pairs.salt)), uint64(len(pairs.slots)), uint64(32)
    return (bits >> half) * size >> half, (bits & uint64(0xFFFFFFFF)) * size >> half


@kernel
def _tabulate(pairs: Pairs, ids: Ids, table: Ids) -> None:
    for right in range(len(ids)):
        for left in range(len(ids)):
            table[right * len(ids) + left] = find_merge(pairs, ids[left], ids[right])


@kernel
def _fill(pairs: Pairs, lefts: Ids, rights: Ids) -> bool:
    slots = pairs.slots
    for merge in range(len(lefts) - 1, -1, -1):
        if find_merge(pairs, lefts[merge], rights[merge]) != NO_MERGE:
            continue
        pair = uint64(lefts[merge]) << uint64(21) | uint64(rights[merge])
        entry, slot = pair << _PAIR_SHIFT | uint64(merge), _homes(pairs, pair)[0]
        for _ in range(_MAX_MOVES):
            slots[slot], entry = entry, slots[slot]
            if entry == _EMPTY:
                break
            first, second = _homes(pairs, entry >> _PAIR_SHIFT)
            slot = first ^ second ^ slot
        if entry != _EMPTY:
            return False
    return True
