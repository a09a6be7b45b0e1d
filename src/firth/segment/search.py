"""Kernels that search the word lattice."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets
from firth.core.lattice import (
    BOUNDARY,
    UNKNOWN,
    Lattice,
    PieceLexicon,
    Ranking,
    best_path,
    find_edges,
    rank_paths,
    ranked_path,
    transition,
)
from firth.native.jit import implements, inline, kernel
from firth.native.pinning import Pinned, call_pinned, unpin
from firth.native.runner import AddKernel
from firth.segment.units import DIGIT, FIRST, KEPT, LETTER, SIGN, Units

KNOWN_BEGINS, UNKNOWN_BEGINS = 1, 2

# As in UTF-8, whose characters the lattice steps over, the first byte tells a code's size.
_SHORT_CODES = 0xC0
_MIDDLE_CODES = 0x20 << 8


class Spelling(NamedTuple):
    """Units in the bytes that the lattice reads. Unit `u` starts at `positions[u]`."""

    data: Bytes
    positions: Offsets


class Alphabet:
    """Gives the commonest symbols one byte each, which halves the steps through the trie."""

    def __init__(self, symbols: Array, weights: Array) -> None:
        uses = np.bincount(symbols, weights)
        known = np.flatnonzero(uses)
        ranks = np.arange(len(known) + 1)  # The last is for every other symbol.
        middle, long = ranks - _SHORT_CODES, ranks - _SHORT_CODES - _MIDDLE_CODES
        # A code has its bytes from the lowest up, and its size in the highest.
        codes = np.select(
            [middle < 0, long < 0],
            [ranks | 1 << 24, 0xC0 | middle >> 8 | (middle & 0xFF) << 8 | 2 << 24],
            0xE0 | long >> 16 | (long & 0xFFFF) << 8 | 3 << 24,
        )
        self._codes = np.full(len(uses) + 1, codes[-1], np.uint32)
        self._codes[known[np.argsort(-uses[known], kind="stable")]] = codes[:-1]

    def spell(self, units: Units, add: AddKernel = call_pinned) -> Spelling:
        size = len(units.symbols)
        spelling = Spelling(np.zeros(3 * size + PADDING, np.uint8), np.empty(size + 1, np.int64))
        add(_spell, self._codes, units, spelling)
        return spelling


@kernel
def _spell(arguments: Pinned) -> int:
    codes, units, spelling = unpin(arguments)
    at = 0
    for unit in range(uint64(units.offsets[-1])):
        code = codes[min(uint64(units.symbols[unit]), uint64(len(codes) - 1))]
        for byte in range(3):
            spelling.data[uint64(at + byte)] = code >> 8 * byte & 0xFF
        spelling.positions[unit] = at
        at += code >> 24
    spelling.positions[units.offsets[-1]] = at
    return 0


class Bigrams(NamedTuple):
    """log P(word | previous) - log P(word). The edge of the text is the last word."""

    offsets: Offsets
    followers: Ids
    """For each word, in order, those seen after it."""
    gains: Array
    backoffs: Array
    """The gain for every other follower."""
    reward: float


@implements(transition, Bigrams)
def _(model: Bigrams, previous: int, piece: int) -> float:
    reward, edge = model.reward if piece != BOUNDARY else 0.0, len(model.backoffs) - 1
    if previous == UNKNOWN:
        return reward
    previous = edge if previous == BOUNDARY else previous
    piece = edge if piece == BOUNDARY else piece
    low, high = model.offsets[previous], model.offsets[previous + 1]
    while low < high:
        middle = (low + high) >> 1
        if model.followers[middle] == piece:
            return float(reward + model.gains[middle])
        if model.followers[middle] < piece:
            low = middle + 1
        else:
            high = middle
    return float(reward + model.backoffs[previous])


class Path(NamedTuple):
    ids: Ids
    ends: Offsets


@inline
def _mark(path: Path, count: int, positions: Offsets, unit: int, marks: Bytes) -> None:
    """Mark the units, from this one on, at which the path's words begin. The others get 0."""
    word, begins = 0, True
    while word < count:
        marks[uint64(unit)] = begins * (KNOWN_BEGINS + (path.ids[uint64(word)] == UNKNOWN))
        unit += 1
        begins = positions[uint64(unit)] >= path.ends[uint64(word)]
        word += begins


@kernel
def mark_best(arguments: Pinned) -> int:
    """Mark the unigram model's words, in each stretch between two units that must begin one."""
    lexicon, (data, positions), units, trellis, path, marks = unpin(arguments)
    first, size = 0, units.offsets[-1]
    for unit in range(1, size + 1):
        if unit == size or units.roles[uint64(unit)] == FIRST:
            start, end = positions[first], positions[unit]
            count = best_path(lexicon, data, start, end, trellis, path.ids, path.ends, 0)
            _mark(path, count, positions, first, marks)
            first = unit
    return 0


@kernel
def join_unknown(arguments: Pinned) -> int:
    """Make one word of each run of unknown characters of one script."""
    units, marks = unpin(arguments)
    for unit in range(units.offsets[-1] - 1, 0, -1):
        kind = units.kinds[unit]
        is_run = marks[unit] == marks[unit - 1] == UNKNOWN_BEGINS and kind == units.kinds[unit - 1]
        if is_run and kind != DIGIT and kind != LETTER and kind != SIGN:
            marks[unit] = 0
    return 0


class Ranked(NamedTuple):
    """The best paths of each text: `begins[rank, unit]`, and the rest by `[text, rank]`."""

    begins: Bytes
    log_probabilities: Array
    lengths: Offsets


@kernel
def mark_ranked(
    lexicon: PieceLexicon,
    bigrams: Bigrams,
    rewards: Array,
    spelling: Spelling,
    offsets: Offsets,
    places: Bytes,
    scratch: tuple[Lattice, Ranking, Path],
    ranked: Ranked,
) -> None:
    lattice, ranking, path = scratch
    data, positions = spelling
    for text in range(len(offsets) - 1):
        start, end = positions[offsets[text]], positions[offsets[text + 1]]
        edges = find_edges(lexicon, data, start, end, lattice)
        _forbid_crossings(lattice, positions, places, offsets[text], offsets[text + 1])
        model = Bigrams(bigrams[0], bigrams[1], bigrams[2], bigrams[3], rewards[text])
        for rank in range(rank_paths(model, lattice, end - start, ranking)):
            count = ranked_path(lattice, start, end, ranking, rank, path.ids, path.ends, 0)
            _mark(path, count, positions, offsets[text], ranked.begins[rank])
            total = ranking.totals[edges, rank] - count * rewards[text]
            ranked.log_probabilities[text, rank], ranked.lengths[text, rank] = total, count


@inline
def _forbid_crossings(
    lattice: Lattice, positions: Offsets, places: Bytes, first: int, stop: int
) -> None:
    """No word spans whitespace, and a user's word has one path, so that no rank repeats it."""
    limit = positions[stop] - positions[first]
    for unit in range(stop - 1, first - 1, -1):
        position = positions[unit] - positions[first]
        for edge in range(lattice.firsts[position], lattice.firsts[position + 1]):
            if lattice.ends[edge] > limit:
                lattice.scores[edge] = -np.inf
        if places[unit] == FIRST or places[unit] == KEPT:
            limit = position
