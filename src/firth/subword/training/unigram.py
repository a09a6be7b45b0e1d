"""Choosing the pieces of a Unigram model (Kudo 2018): a step of EM, a pruning, and so on.

A second step of EM between prunings was measured to gain nothing.
"""

import math
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.hashing import hash_bytes
from firth.core.lattice import (
    Lattice,
    PieceLexicon,
    add_expected_counts,
    find_edges,
    make_lattice,
    make_lexicon,
    normalize_edges,
    sample_path,
)
from firth.core.progress import Advance
from firth.core.sampling import random_bits, stream_seed
from firth.core.strings import Strings
from firth.core.trie import build_trie
from firth.core.workers import map_shards
from firth.native.jit import kernel
from firth.subword.training.counts import WordCounts

LEAST_USES = 0.5
"""Given to a piece that has fewer, so that no character becomes impossible."""

_SHARD_BYTES = 1 << 19
_LONGEST_WORD = 1 << 16


@dataclass(frozen=True)
class CandidatePieces:
    """Pieces in a fixed order, which settles ties: the earlier one is kept."""

    pieces: Strings
    uses: Array
    required: Array
    fixed_scores: Array
    """The scores that an existing model has given, and NaN for the rest."""

    def take(self, rows: Array) -> "CandidatePieces":
        columns = self.uses, self.required, self.fixed_scores
        return CandidatePieces(self.pieces.take(rows), *(column[rows] for column in columns))

    @property
    def scores(self) -> Array:
        uses = np.maximum(self.uses, LEAST_USES)
        return np.where(np.isnan(self.fixed_scores), np.log(uses / uses.sum()), self.fixed_scores)


class Pruner:
    """Drops the least useful candidates, round by round.

    Sums are kept in whole numbers, so they are the same for any order of words or threads.
    """

    def __init__(
        self, counted: WordCounts, by_likelihood: bool, samples: int, seed: int, threads: int
    ) -> None:
        self._by_likelihood = by_likelihood
        self._counted = _cut_long_words(counted)
        self._samples, self._seed, self._threads = samples, seed, threads
        self._unit = 2.0 ** min(30, 61 - int(counted.size).bit_length())

    def prune(self, kept: CandidatePieces, size: int, advance: Advance) -> CandidatePieces:
        """Go on until `size` pieces are left."""
        rounds = 3 + math.log2(max(1, len(kept.pieces) / size))
        while True:
            trie = build_trie(kept.pieces)
            kept = replace(kept, uses=self._expected_uses(make_lexicon(trie, kept.scores, 0.0)))
            advance(1 / rounds)
            if len(kept.pieces) <= size:
                return kept
            losses = kept.uses  # Each use of a lost piece takes another token, or more.
            if self._by_likelihood:
                losses = losses * self._margins(make_lexicon(trie, kept.scores, 0.0), kept.pieces)
            ranked = np.argsort(-np.where(kept.required, np.inf, losses), kind="stable")
            kept = kept.take(np.sort(ranked[: next_size(len(ranked), size)]))

    def _expected_uses(self, lexicon: PieceLexicon) -> Array:
        words, counts = self._counted
        seed = stream_seed(self._seed, len(lexicon.scores))

        def count(shard: tuple[int, int]) -> Offsets:
            offsets, weights = words.offsets[shard[0] : shard[1] + 1], counts[slice(*shard)]
            size = int(np.diff(offsets).max())
            uses = np.zeros(len(lexicon.scores), np.int64)
            arguments = lexicon, make_lattice(lexicon, size), words.data, offsets, uses
            if self._samples:
                path = np.empty((2, size), np.int32)
                _count_sampled(*arguments, weights * self._unit, self._samples, seed, *path)
            else:
                _count_expected(*arguments, weights * self._unit)
            return uses

        uses = reduce(np.add, map_shards(count, self._shards(words), self._threads))
        return uses[:-1] / self._unit

    def _margins(self, lexicon: PieceLexicon, pieces: Strings) -> Array:
        """What each use of a piece would lose in log probability, if it had to be split."""
        margins = np.empty(len(pieces))

        def measure(shard: tuple[int, int]) -> None:
            lattice = make_lattice(lexicon, lexicon.trie.longest)
            _measure_margins(lexicon, lattice, pieces.data, pieces.offsets, *shard, margins)

        list(map_shards(measure, self._shards(pieces), self._threads))
        return margins

    def _shards(self, strings: Strings) -> list[tuple[int, int]]:
        size = int(strings.offsets[-1])
        count = self._threads * (1 + size // (_SHARD_BYTES * self._threads))
        cuts = np.searchsorted(strings.offsets, np.linspace(0, size, count + 1))
        return list(pairwise(np.unique(cuts).tolist()))


def next_size(pieces: int, wanted: int) -> int:
    """Half of the surplus goes in each round, and the last of it at once."""
    surplus = pieces - wanted
    return wanted + surplus // 2 if surplus > 0.4 * wanted else wanted


def _cut_long_words(counted: WordCounts) -> WordCounts:
    """Cut long words into shorter ones. A lattice needs a hundred times the memory of its text."""
    words = counted.words
    long = np.flatnonzero(np.diff(words.offsets) > _LONGEST_WORD)
    if not len(long):
        return counted
    bounds = words.offsets
    cuts = np.concatenate([np.arange(bounds[w], bounds[w + 1], _LONGEST_WORD) for w in long])
    while (is_inside := words.data[cuts] & 0xC0 == 0x80).any():
        cuts -= is_inside
    offsets = np.union1d(bounds, cuts)
    owners = np.searchsorted(bounds, offsets[:-1], "right") - 1
    return WordCounts(Strings(words.data, offsets), counted.counts[owners])


@kernel
def _count_expected(
    lexicon: PieceLexicon,
    lattice: Lattice,
    data: Bytes,
    offsets: Offsets,
    uses: Offsets,
    weights: Array,
) -> None:
    for word in range(len(weights)):
        start, end = offsets[word], offsets[word + 1]
        find_edges(lexicon, data, start, end, lattice)
        normalize_edges(lattice, end - start, 1.0)
        add_expected_counts(lattice, end - start, weights[word], uses)


@kernel
def _count_sampled(
    lexicon: PieceLexicon,
    lattice: Lattice,
    data: Bytes,
    offsets: Offsets,
    uses: Offsets,
    weights: Array,
    samples: int,
    seed: int,
    ids: Ids,
    ends: Ids,
) -> None:
    for word in range(len(weights)):
        start, end = offsets[word], offsets[word + 1]
        find_edges(lexicon, data, start, end, lattice)
        normalize_edges(lattice, end - start, 1.0)
        stream = random_bits(seed, hash_bytes(data, start, end))
        for sample in range(samples):
            count = sample_path(lattice, 0, end - start, random_bits(stream, sample), ids, ends, 0)
            for piece in ids[:count]:
                uses[piece] += int(weights[word] / samples)


@kernel
def _measure_margins(
    lexicon: PieceLexicon,
    lattice: Lattice,
    data: Bytes,
    offsets: Offsets,
    first: int,
    last: int,
    margins: Array,
) -> None:
    for piece in range(first, last):
        start, end = offsets[piece], offsets[piece + 1]
        find_edges(lexicon, data, start, end, lattice)
        whole = lattice.firsts[1] - 1
        if whole:
            lattice.scores[whole] = -np.inf
        margins[piece] = lexicon.scores[piece] - normalize_edges(lattice, end - start, 1.0)
