"""Kernels that search the word lattice. Every unit is spelt in three bytes, its symbol's."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.core.arrays import Array, Bytes, Ids, Offsets
from firth.core.jit import implements, inline, kernel
from firth.core.lattice import (
    BOUNDARY,
    UNKNOWN,
    Lattice,
    Lexicon,
    Ranking,
    Trellis,
    best_path,
    find_edges,
    rank_paths,
    ranked_path,
    transition,
)
from firth.core.strings import PADDING
from firth.segment.units import FIRST, KEPT

WIDTH = 3
KNOWN_BEGINS, UNKNOWN_BEGINS = 1, 2


def spelled(symbols: Array) -> Bytes:
    """To the lattice, each unit is then one character of UTF-8's three-byte kind."""
    data = np.zeros(WIDTH * len(symbols) + PADDING, np.uint8)
    _spell(symbols, data)
    return data


@kernel
def _spell(symbols: Array, data: Bytes) -> None:
    for unit in range(len(symbols)):
        symbol, at = symbols[unit], uint64(WIDTH * unit)
        data[at] = 0xE0 | symbol >> 16
        data[at + uint64(1)], data[at + uint64(2)] = symbol >> 8 & 0xFF, symbol & 0xFF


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
def _mark(path: Path, count: int, start: int, begins: Bytes) -> None:
    for word in range(uint64(count)):
        begins[uint64(start) // uint64(WIDTH)] = KNOWN_BEGINS + (path.ids[word] == UNKNOWN)
        start = path.ends[word]


@kernel
def mark_best(
    lexicon: Lexicon, data: Bytes, edges: Offsets, trellis: Trellis, path: Path, begins: Bytes
) -> None:
    """Mark where the words of the unigram model begin, in each stretch between two `edges`."""
    for stretch in range(len(edges) - 1):
        start, end = WIDTH * edges[stretch], WIDTH * edges[stretch + 1]
        count = best_path(lexicon, data, start, end, trellis, path.ids, path.ends, 0)
        _mark(path, count, start, begins)


class Ranked(NamedTuple):
    """The best paths of each text: `begins[rank, unit]`, and the rest by `[text, rank]`."""

    begins: Bytes
    log_probabilities: Array
    lengths: Offsets


@kernel
def mark_ranked(
    lexicon: Lexicon,
    bigrams: Bigrams,
    rewards: Array,
    data: Bytes,
    offsets: Offsets,
    places: Bytes,
    scratch: tuple[Lattice, Ranking, Path],
    ranked: Ranked,
) -> None:
    lattice, ranking, path = scratch
    for text in range(len(offsets) - 1):
        start, end = WIDTH * offsets[text], WIDTH * offsets[text + 1]
        edges = find_edges(lexicon, data, start, end, lattice)
        _forbid_crossings(lattice, places, offsets[text], offsets[text + 1])
        model = Bigrams(bigrams[0], bigrams[1], bigrams[2], bigrams[3], rewards[text])
        for rank in range(rank_paths(model, lattice, end - start, ranking)):
            count = ranked_path(lattice, start, end, ranking, rank, path.ids, path.ends, 0)
            _mark(path, count, start, ranked.begins[rank])
            total = ranking.totals[edges, rank] - count * rewards[text]
            ranked.log_probabilities[text, rank], ranked.lengths[text, rank] = total, count


@inline
def _forbid_crossings(lattice: Lattice, places: Bytes, first: int, stop: int) -> None:
    """No word spans whitespace, and a user's word has one path, so that no rank repeats it."""
    limit = stop
    for unit in range(stop - 1, first - 1, -1):
        position = WIDTH * (unit - first)
        for edge in range(lattice.firsts[position], lattice.firsts[position + 1]):
            if lattice.ends[edge] > WIDTH * (limit - first):
                lattice.scores[edge] = -np.inf
        if places[unit] == FIRST or places[unit] == KEPT:
            limit = unit
