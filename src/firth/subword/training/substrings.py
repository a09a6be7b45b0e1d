"""The frequent substrings of counted words, from which Unigram training starts."""

import numpy as np

from firth.arrays import Array, Ids, Offsets
from firth.core.intern import InternTable
from firth.core.strings import Strings
from firth.core.unicode import CODE_POINTS
from firth.subword.training.counts import WordCounts
from firth.subword.training.units import code_points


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
    weights = np.repeat(counted.counts.astype(np.float64), np.diff(firsts))
    inside = np.ones(len(bounds), bool)
    inside[firsts] = False
    in_alphabet = np.zeros(CODE_POINTS, bool)
    in_alphabet[[ord(character) for character in alphabet]] = True
    is_known = in_alphabet[code_points(words)]
    starts = np.flatnonzero(is_known[:-1] & is_known[1:] & inside[1:-1])

    found: list[tuple[Strings, Offsets, Offsets]] = []
    shorter: tuple[Ids, Ids, Array, Array] | None = None
    for length in range(2, longest + 1):
        if not len(starts):
            break
        table = InternTable(len(starts) // 4)
        ids = table.add(words.data, bounds[starts], bounds[length:][starts])
        counts = np.bincount(ids, weights[starts]).astype(np.int64)
        if shorter:
            heads, tails, their_counts, their_worth = shorter
            samples = np.empty(len(counts), np.intp)
            samples[ids] = np.arange(len(ids))
            for part in heads[samples], tails[samples]:
                their_worth[part[their_counts[part] == counts]] = 0
        worth = np.where(counts >= min_count, counts * length, 0)
        found.append((table.strings, counts, worth))

        is_frequent = (counts >= min_count)[ids]
        goes_on = np.flatnonzero(is_frequent[:-1] & is_frequent[1:] & (np.diff(starts) == 1))
        starts, shorter = starts[goes_on], (ids[goes_on], ids[1:][goes_on], counts, worth)
    return _worthiest(found, most)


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
