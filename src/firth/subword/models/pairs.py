"""A table from pairs of ids to the number of their merge.

The hash is perfect (Pibiri and Trani 2021): a pair's bucket has a pilot, which leads to the only
slot where the pair can be. So the table is dense, and a look-up takes one line and no branch.
"""

import random
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.hashing import GOLDEN
from firth.native.branches import branchless_select
from firth.native.jit import inline, kernel

NO_MERGE = (1 << 22) - 1

# An entry is two ids of 21 bits, then the merge's number.
_PAIR_SHIFT = np.uint64(22)
_EMPTY = np.uint64(2**64 - 1)
_HALF = np.uint64(32)


class MergeTable(NamedTuple):
    pilots: Array
    slots: Array
    factor: int
    """The hash's multiplier: odd, so that each pair has a product of its own."""
    absent: int = NO_MERGE
    """The result for a pair with no merge. As a constant, LLVM would choose it with a branch."""


def build_pairs(lefts: Ids, rights: Ids) -> MergeTable:
    """The table of these merges. Of equal pairs, the last wins."""
    keys = lefts.astype(np.uint64) << np.uint64(21) | rights.astype(np.uint64)
    entries = keys << _PAIR_SHIFT | np.arange(len(keys), dtype=np.uint64)
    chance = random.Random(0)
    while True:
        pilots, slots = (
            np.zeros(len(keys) // 3 + 1, np.uint16),
            np.full(len(keys) * 5 // 4 + 8, _EMPTY),
        )
        pairs = MergeTable(pilots, slots, chance.getrandbits(63) | 1)
        buckets = (keys * np.uint64(pairs.factor) >> _HALF) * np.uint64(len(pilots)) >> _HALF
        sizes = np.bincount(buckets.view(np.int64), minlength=len(pilots))
        largest_first = np.argsort(~sizes.astype(np.uint16), kind="stable")
        if _fill(pairs, entries, offsets_from(sizes), largest_first, np.empty_like(entries)):
            return pairs


def tabulate_merges(pairs: MergeTable, ids: Ids) -> Ids:
    """The merge of every two of these ids. The left one varies fastest."""
    table = np.empty(len(ids) ** 2, np.int32)
    _tabulate(pairs, ids, table)
    return table


@inline
def find_merge(pairs: MergeTable, left: int, right: int) -> int:
    pair, slot = locate(pairs, left, right)
    return merge_in(pairs, pair, slot)


@inline
def locate(pairs: MergeTable, left: int, right: int) -> tuple[int, int]:
    """The first half of `find_merge`: the pair as one number, and its slot."""
    pair = uint64(left) << uint64(21) | uint64(right)
    return pair, _slot(pairs, pair, pairs.pilots[_bucket(pairs, pair)])


@inline
def merge_in(pairs: MergeTable, pair: int, slot: int) -> int:
    merge = pairs.slots[slot] ^ pair << _PAIR_SHIFT
    return branchless_select(merge <= uint64(NO_MERGE), int64(merge), pairs.absent)  # type: ignore[no-any-return]


@inline
def _bucket(pairs: MergeTable, pair: int) -> int:
    return (pair * uint64(pairs.factor) >> _HALF) * uint64(len(pairs.pilots)) >> _HALF  # type: ignore[no-any-return]


@inline
def _slot(pairs: MergeTable, pair: int, pilot: int) -> int:
    bits = (pair * uint64(pairs.factor) ^ uint64(pilot) << uint64(24)) * GOLDEN
    return (bits >> _HALF) * uint64(len(pairs.slots)) >> _HALF  # type: ignore[no-any-return]


@kernel
def _tabulate(pairs: MergeTable, ids: Ids, table: Ids) -> None:
    for right in range(len(ids)):
        for left in range(len(ids)):
            table[right * len(ids) + left] = find_merge(pairs, ids[left], ids[right])


@kernel
def _fill(
    pairs: MergeTable, entries: Array, bounds: Offsets, order: Offsets, grouped: Array
) -> bool:
    """Find each bucket's pilot. `bounds` has its start in `grouped`, and then its end."""
    for entry in entries:
        bucket = _bucket(pairs, entry >> _PAIR_SHIFT)
        grouped[bounds[bucket]] = entry
        bounds[bucket] += 1
    for bucket in order:
        first, pilot = bounds[bucket - 1] if bucket else 0, 0
        while not _insert(pairs, grouped, first, bounds[bucket], pilot):
            pilot += 1
            if pilot == 1 << 16:
                return False
        pairs.pilots[bucket] = pilot
    return True


@inline
def _insert(pairs: MergeTable, entries: Array, first: int, stop: int, pilot: int) -> bool:
    """Put all these entries in their slots, or none."""
    for index in range(first, stop):
        pair = entries[index] >> _PAIR_SHIFT
        slot = _slot(pairs, pair, pilot)
        if pairs.slots[slot] != _EMPTY and pairs.slots[slot] >> _PAIR_SHIFT != pair:
            for placed in range(first, index):
                pairs.slots[_slot(pairs, entries[placed] >> _PAIR_SHIFT, pilot)] = _EMPTY
            return False
        pairs.slots[slot] = entries[index]
    return True
