"""The frequent substrings of counted words, from which Unigram training starts."""

import numpy as np

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.intern import InternTable
from firth.core.strings import Strings
from firth.core.unicode import CODE_POINTS
from firth.subword.training.counts import WordCounts
from firth.subword.training.units import code_points

_BLOCK = 1 << 16


def frequent_substrings(
    counted: WordCounts, alphabet: list[str], most: int, longest: int, min_count: int
) -> dict[bytes, int]:
    """The counts of the `most` substrings of 2 to `longest` characters that cover the most text.

    A substring is left out if it occurs only inside one longer substring, which then stands for it.
    Substrings grow a character at a time, and only where both of their ends are frequent.
    """
    words = counted.words
    bounds = np.flatnonzero(words.data[: words.offsets[-1]] & 0xC0 != 0x80)
    bounds = np.append(bounds, words.offsets[-1])
    firsts = np.searchsorted(bounds, words.offsets)
    # A text without spaces is nearly all distinct words, so these arrays are as long as the corpus.
    bounds, weights = _narrowed(bounds), np.repeat(_narrowed(counted.counts), np.diff(firsts))
    inside = np.ones(len(bounds), bool)
    inside[firsts] = False
    in_alphabet = np.zeros(CODE_POINTS, bool)
    in_alphabet[[ord(character) for character in alphabet]] = True
    is_known = in_alphabet[code_points(words)]
    starts = _narrowed(np.flatnonzero(is_known[:-1] & is_known[1:] & inside[1:-1]))

    found: list[tuple[Strings, Offsets, Offsets]] = []
    shorter: tuple[Ids, Ids, Array, Array] | None = None
    for length in range(2, longest + 1):
        if not len(starts):
            break
        strings, counts, ids = _count_frequent(
            words.data, bounds, starts, length, weights, min_count
        )
        is_frequent = ids >= 0
        if shorter:
            heads, tails, their_counts, their_worth = shorter
            samples = np.empty(len(counts), np.intp)
            samples[ids[is_frequent]] = np.flatnonzero(is_frequent)
            for part in heads[samples], tails[samples]:
                their_worth[part[their_counts[part] == counts]] = 0
        worth = counts * length
        found.append((strings, counts, worth))

        goes_on = is_frequent[:-1] & is_frequent[1:] & (np.diff(starts) == 1)
        starts, shorter = starts[:-1][goes_on], (ids[:-1][goes_on], ids[1:][goes_on], counts, worth)
    return _worthiest(found, most)


def _narrowed(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _count_frequent(
    data: Bytes, bounds: Array, starts: Array, length: int, weights: Array, min_count: int
) -> tuple[Strings, Offsets, Ids]:
    """The frequent substrings of one length, their counts, and for each start its id or -1."""
    table, ids = InternTable(len(starts) // 4), np.empty(len(starts), np.int32)
    blocks = [slice(at, at + _BLOCK) for at in range(0, len(starts), _BLOCK)]
    for block in blocks:
        spans = (side[starts[block]].astype(np.int64) for side in (bounds, bounds[length:]))
        ids[block] = table.add(data, *spans)
    strings = table.strings
    del table
    counts = np.zeros(len(strings), np.int64)
    for block in blocks:
        np.add.at(counts, ids[block], weights[starts[block]].astype(np.int64))
    kept, renumbered = np.flatnonzero(counts >= min_count), np.full(len(counts), -1, np.int32)
    renumbered[kept] = np.arange(len(kept))
    return strings.take(kept), counts[kept], renumbered[ids]


def _worthiest(found: list[tuple[Strings, Offsets, Offsets]], most: int) -> dict[bytes, int]:
    """Choose the substrings that cover the most text.

    Of equals, those first in byte order are kept, so the order of the words does not matter.
    """
    worths = np.concatenate([[0], *(worth[worth > 0] for _, _, worth in found)])
    least = max(1, np.sort(worths)[::-1][min(most, len(worths) - 1)])
    above: dict[bytes, int] = {}
    tied: dict[bytes, int] = {}
    for strings, counts, worth in found:
        for group, chosen in (above, worth > least), (tied, worth == least):
            pieces = strings.take(np.flatnonzero(chosen)).to_bytes()
            group.update(zip(pieces, counts[chosen].tolist(), strict=True))
    return above | {piece: tied[piece] for piece in sorted(tied)[: most - len(above)]}
