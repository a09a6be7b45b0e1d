"""The characters of counted words, and the ones that a vocabulary keeps."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Bytes, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.utf8 import read_character
from firth.native.jit import inline, kernel
from firth.subword.models.spelling import CONTINUES, ENDS_WORD, FORMS
from firth.subword.training.counts import WordCounts


class WordUnits(NamedTuple):
    """What a word is spelled in. A unit is a byte or a code point, times FORMS, plus its marks."""

    in_bytes: bool = False
    marks: int = 0
    """CONTINUES if units after the first are marked, plus ENDS_WORD if the last one is."""


def count_units(counted: WordCounts, spelling: WordUnits) -> dict[int, int]:
    """The uses of each unit, in order of units."""
    words = counted.words
    top = int(words.data[: words.offsets[-1]].max(initial=0))
    points = 256 if spelling.in_bytes or top < 0x80 else 0x10000 if top < 0xF0 else 0x110000
    counts = np.zeros(points * FORMS, np.int64)
    _count_units(words.data, words.offsets, counted.counts, spelling, counts)
    units = np.flatnonzero(counts)
    return dict(zip(units.tolist(), counts[units].tolist(), strict=True))


def covering(counts: dict[str, int], coverage: float) -> list[str]:
    """The fewest characters that make up this share of the text, in order of code points."""
    ranked = sorted(counts, key=lambda character: (-counts[character], character))
    spare = int((1 - coverage) * sum(counts.values()))
    while len(ranked) > 1 and (spare := spare - counts[ranked[-1]]) >= 0:
        ranked.pop()
    return sorted(ranked)


def spell(words: Strings, spelling: WordUnits, symbols: dict[int, int]) -> Ragged:
    """The words as symbols, given the symbol of each unit that they have."""
    table = np.empty(max(symbols, default=0) + 1, np.int32)
    table[list(symbols)] = list(symbols.values())
    values, offsets = np.empty(words.offsets[-1], np.int32), np.zeros_like(words.offsets)
    _spell(words.data, words.offsets, spelling, table, values, offsets)
    return Ragged(values[: offsets[-1]], offsets)


@inline
def _read_unit(data: Bytes, at: int, start: int, end: int, spelling: WordUnits) -> tuple[int, int]:
    point, size = (uint64(data[uint64(at)]), 1) if spelling.in_bytes else read_character(data, at)
    marks = CONTINUES * (at > start) + ENDS_WORD * (at + size == end)
    return int64(point) * FORMS + (marks & spelling.marks), at + size


@kernel
def _count_units(
    data: Bytes, offsets: Offsets, weights: Offsets, spelling: WordUnits, counts: Offsets
) -> None:
    for word in range(len(weights)):
        at, end = offsets[word], offsets[word + 1]
        while at < end:
            unit, at = _read_unit(data, at, offsets[word], end, spelling)
            counts[uint64(unit)] += weights[word]


@kernel
def _spell(
    data: Bytes, offsets: Offsets, spelling: WordUnits, table: Ids, values: Ids, bounds: Offsets
) -> None:
    count = 0
    for word in range(len(offsets) - 1):
        at, end = offsets[word], offsets[word + 1]
        while at < end:
            unit, at = _read_unit(data, at, offsets[word], end, spelling)
            values[uint64(count)] = table[uint64(unit)]
            count += 1
        bounds[word + 1] = count
