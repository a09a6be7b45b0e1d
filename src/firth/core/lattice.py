"""The ways to split a text into the pieces of a dictionary, and the choice among them.

An edge is a match of a piece, from one character boundary to another. A character that is not a
piece has an edge with the id UNKNOWN, so every text has a path. A path scores the sum of its edges.

With the pieces "a" (-1), "b" (-2) and "ab" (-2.5), and -9 for UNKNOWN, "abc" has four edges:

    0 --a--> 1 --b--> 2 --UNKNOWN--> 3
    0 -------ab-----> 2

Its two paths score -12 and -11.5, so the best has the ids of "ab" and UNKNOWN, and the ends 2, 3.

`best_path` follows the edges as it finds them. For anything else, `find_edges` lists them in a
`Lattice`, where their scores may be changed before a search. These are all helpers for kernels,
which own the scratch memory. Each appends a path to `ids` and `ends` (positions in the data) from
`count` on, and returns the new count; the arrays must hold a piece for each byte.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.sampling import random_bits
from firth.core.trie import ROOT, Trie, child, id_at
from firth.core.utf8 import read_character
from firth.errors import InputError
from firth.native.jit import inline, polymorphic, subroutine

UNKNOWN = -1
BOUNDARY = -2
"""The id that `transition` sees before the first piece and after the last."""

MAX_BYTES = 2**31 - 2

_LARGEST_SCORE = 1e30
# Where SentencePiece takes its running total back to zero, since float32 would lose its digits.
_FLOAT32_RANGE = 1e5


class PieceLexicon(NamedTuple):
    """A dictionary of pieces, and the score of each."""

    trie: Trie
    scores: Array
    """By id, so the last is that of UNKNOWN."""
    rebase_beyond: float
    """The size of a running total at which `best_path` takes it back to zero."""


def make_lexicon(trie: Trie, scores: Array, unknown_score: float) -> PieceLexicon:
    """Give scores to the pieces of a trie.

    `best_path` adds in the type of `scores`: float32 as SentencePiece, float64 as tokenizers.
    """
    scores = np.append(scores, scores.dtype.type(unknown_score))
    if np.isnan(scores).any():
        raise InputError(f"the score of piece {np.isnan(scores).argmax()} is not a number")
    rebase_beyond = _FLOAT32_RANGE if scores.dtype == np.float32 else math.inf
    return PieceLexicon(trie, scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE), rebase_beyond)


class Trellis(NamedTuple):
    """For each position, the best path that ends there."""

    totals: Array
    links: Offsets
    """The id of its last piece in the high half, and where that starts in the low half."""


def make_trellis(lexicon: PieceLexicon, size: int) -> Trellis:
    """Scratch memory for the best paths of texts of up to `size` bytes."""
    _check_size(size)
    return Trellis(np.empty(size + 1, lexicon.scores.dtype), np.empty(size + 1, np.int64))


@subroutine
def best_path(
    lexicon: PieceLexicon,
    data: Bytes,
    start: int,
    end: int,
    trellis: Trellis,
    ids: Array,
    ends: Array,
    count: int,
) -> int:
    """The best split of `data[start:end]`. Of equals, the one whose last piece is longest wins."""
    totals, scores, size = trellis.totals, lexicon.scores, end - start
    totals[0] = 0
    for position in range(size):
        totals[uint64(position + 1)] = -np.inf
    position = 0
    while position < size:
        if abs(totals[uint64(position)]) > lexicon.rebase_beyond:
            _rebase(totals, position, min(position + lexicon.trie.longest, size))
        total = totals[uint64(position)]
        node, following = _first_character(lexicon.trie, data, start + position, end)
        piece, reach = id_at(node), following - start
        _relax(trellis, position, reach, piece, total + scores[piece])
        while reach < size:
            node = child(lexicon.trie, node, data[uint64(start + reach)])
            if not node:
                break
            piece, reach = id_at(node), reach + 1
            if piece >= 0:
                _relax(trellis, position, reach, piece, total + scores[uint64(piece)])
        position = following - start

    first = count
    while position:
        link = trellis.links[uint64(position)]
        ids[uint64(count)], ends[uint64(count)] = link >> 32, start + position
        position, count = link & 0xFFFFFFFF, count + 1
    for step in range((count - first) >> 1):
        left, right = uint64(first + step), uint64(count - 1 - step)
        ids[left], ids[right] = ids[right], ids[left]
        ends[left], ends[right] = ends[right], ends[left]
    return count


@inline
def _first_character(trie: Trie, data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The node of the character at `at`, or 0, and where the character ends."""
    following = min(at + read_character(data, at)[1], end)
    node = child(trie, ROOT, data[uint64(at)])
    for inside in range(at + 1, following):
        node = child(trie, node, data[uint64(inside)])
    return node, following


@inline
def _relax(trellis: Trellis, source: int, target: int, piece: int, total: float) -> None:
    """Take an edge if it gives a better path to `target`."""
    # Two selections, because a branch here could not be predicted.
    at = uint64(target)
    old_total, old_link = trellis.totals[at], trellis.links[at]
    trellis.links[at] = piece << 32 | source if total > old_total else old_link
    trellis.totals[at] = max(total, old_total)


@inline
def _rebase(totals: Array, first: int, last: int) -> None:
    offset = totals[first]
    for position in range(first, max(first, last) + 1):
        totals[position] -= offset


class Lattice(NamedTuple):
    """The edges of one text. Positions count bytes from its start."""

    firsts: Offsets
    """The edges that leave position `p` are `firsts[p]` up to `firsts[p + 1]`, shortest first."""
    ids: Ids
    ends: Ids
    scores: Array
    totals: Array
    """Scratch, with an entry for each position."""


def make_lattice(lexicon: PieceLexicon, size: int) -> Lattice:
    """Scratch memory for the edges of any text of up to `size` bytes."""
    _check_size(size)
    edges = size * (lexicon.trie.nesting + 1)
    ids, ends = np.empty((2, edges), np.int32)
    return Lattice(np.empty(size + 2, np.int64), ids, ends, np.empty(edges), np.empty(size + 1))


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"cannot split an unbroken text of more than {MAX_BYTES:,} bytes")


@subroutine
def find_edges(lexicon: PieceLexicon, data: Bytes, start: int, end: int, lattice: Lattice) -> int:
    """Fill the lattice with the edges of `data[start:end]`, and return their number."""
    count, at = 0, start
    while at < end:
        node, following = _first_character(lexicon.trie, data, at, end)
        lattice.firsts[uint64(at - start)] = count
        lattice.ids[uint64(count)], lattice.ends[uint64(count)] = id_at(node), following - start
        count += 1
        for reach in range(following, end):
            node = child(lexicon.trie, node, data[uint64(reach)])
            if not node:
                break
            if id_at(node) >= 0:
                lattice.ids[uint64(count)] = id_at(node)
                lattice.ends[uint64(count)] = reach + 1 - start
                count += 1
        for inside in range(at + 1, following):
            lattice.firsts[uint64(inside - start)] = count
        at = following
    lattice.firsts[end - start] = lattice.firsts[end - start + 1] = count
    for edge in range(count):
        lattice.scores[edge] = lexicon.scores[lattice.ids[edge]]
    return count


@subroutine
def normalize_edges(lattice: Lattice, size: int, sharpness: float) -> float:
    """Give each path the weight exp(sharpness * score), and return the log of the weights' sum.

    This is the backward pass. It turns each edge's score into the probability that a path at the
    edge's start takes it, so that the forward pass and sampling need no logarithms.
    """
    scores, totals = lattice.scores, lattice.totals
    totals[size] = 0
    for position in range(size - 1, -1, -1):
        first, last = uint64(lattice.firsts[position]), uint64(lattice.firsts[position + 1])
        top = -np.inf
        for edge in range(first, last):
            scores[edge] = sharpness * scores[edge] + totals[uint64(lattice.ends[edge])]
            top = max(top, scores[edge])
        if last - first == 1:
            scores[first] = 1
        elif top > -np.inf:
            mass = 0.0
            for edge in range(first, last):
                scores[edge] = math.exp(scores[edge] - top)
                mass += scores[edge]
            for edge in range(first, last):
                scores[edge] *= 1 / mass
            top += math.log(mass)
        totals[position] = top
    return float(totals[0])


@subroutine
def add_expected_counts(lattice: Lattice, size: int, weight: float, counts: Array) -> None:
    """After `normalize_edges`, add `weight` times each piece's expected uses to `counts[id]`.

    Whole-number counts round each term down, and so have the same sum in any order.
    """
    arriving = lattice.totals
    arriving[0] = weight
    for position in range(size):
        arriving[position + 1] = 0
    for position in range(size):
        for edge in range(uint64(lattice.firsts[position]), uint64(lattice.firsts[position + 1])):
            share = arriving[position] * lattice.scores[edge]
            arriving[uint64(lattice.ends[edge])] += share
            counts[lattice.ids[edge]] += counts.dtype.type(share)


@subroutine
def sample_path(
    lattice: Lattice, start: int, end: int, seed: int, ids: Array, ends: Array, count: int
) -> int:
    """After `normalize_edges`, draw a path in proportion to its weight."""
    position = 0
    while position < end - start:
        edge = lattice.firsts[position]
        left = int64(random_bits(seed, position) >> uint64(11)) * 2.0**-53 - lattice.scores[edge]
        while left >= 0 and edge + 1 < lattice.firsts[position + 1]:
            edge += 1
            left -= lattice.scores[edge]
        position = lattice.ends[edge]
        ids[count], ends[count] = lattice.ids[edge], start + position
        count += 1
    return count


class Independent(NamedTuple):
    """The model in which a piece's score does not depend on the piece before it."""

    reward: float = 0.0
    """Added for each piece."""


@polymorphic
def transition(model: Any, previous: int, piece: int) -> float:
    """What a path gains, beyond its edges' scores, where `piece` follows `previous`."""
    return float(model.reward if piece != BOUNDARY else 0.0)


class Ranking(NamedTuple):
    """For each edge, and then for the start of the text, the best ways on to its end."""

    totals: Array
    links: Offsets
    """The next edge times the number of ranks, plus the rank of the way on from there."""


def make_ranking(edges: int, paths: int) -> Ranking:
    """Scratch memory for the best `paths` paths through a lattice of up to `edges` edges."""
    return Ranking(np.empty((edges + 1, paths)), np.empty((edges + 1, paths), np.int64))


@subroutine
def rank_paths(model: Any, lattice: Lattice, size: int, ranking: Ranking) -> int:
    """Find the best paths under a `transition` model, and return how many there are.

    Their scores are `ranking.totals[edges]`, best first, where `edges` is the number of edges.
    """
    totals, links = ranking
    edges, ranks = lattice.firsts[size], totals.shape[1]
    for step in range(edges + 1):
        edge = edges - 1 - step if step < edges else edges
        piece, position, score = BOUNDARY, 0, 0.0
        if edge < edges:
            piece, position, score = lattice.ids[edge], lattice.ends[edge], lattice.scores[edge]
        for rank in range(ranks):
            totals[edge, rank] = -np.inf
        if position == size:
            totals[edge, 0] = score + transition(model, piece, BOUNDARY)
        for after in range(lattice.firsts[position + 1] - 1, lattice.firsts[position] - 1, -1):
            gain = score + transition(model, piece, int64(lattice.ids[after]))
            for rank in range(ranks):
                total, slot = gain + totals[after, rank], ranks - 1
                if not total > totals[edge, slot]:
                    break
                while slot and total > totals[edge, slot - 1]:
                    totals[edge, slot] = totals[edge, slot - 1]
                    links[edge, slot] = links[edge, slot - 1]
                    slot -= 1
                totals[edge, slot], links[edge, slot] = total, after * ranks + rank
    found = 0
    while found < ranks and totals[edges, found] > -np.inf:
        found += 1
    return found


@subroutine
def ranked_path(
    lattice: Lattice,
    start: int,
    end: int,
    ranking: Ranking,
    rank: int,
    ids: Array,
    ends: Array,
    count: int,
) -> int:
    """After `rank_paths`, the path of a rank below the number that it found."""
    edge, position = lattice.firsts[end - start], start
    while position < end:
        edge, rank = divmod(ranking.links[edge, rank], ranking.links.shape[1])
        position = start + lattice.ends[edge]
        ids[count], ends[count] = lattice.ids[edge], position
        count += 1
    return count
