"""How a text becomes terms: a word rule, stop words, pairs of characters and n-grams."""

from dataclasses import dataclass
from functools import cache
from itertools import compress, count
from typing import Any, Self

import numpy as np

from firth.arrays import Array, Bytes, Offsets
from firth.core.blocks import WordBlock
from firth.core.unicode import character_classes
from firth.core.utf8 import read_character
from firth.errors import InputError, check_integer
from firth.io import storage
from firth.native.jit import kernel
from firth.rules import word_rule
from firth.text.rules import UNSPACED, WordRule
from firth.text.stop_words import stop_set

MAX_NGRAM = 10
STOP_BYTE = 0xFF
"""Starts the term of a stop word that is kept. UTF-8 never has this byte."""
STOP_MARK = bytes([STOP_BYTE]).decode(errors="surrogateescape")


@dataclass(frozen=True)
class Analyzer:
    rule: WordRule
    stop_words: frozenset[str] = frozenset()
    ngrams: tuple[int, int] = (1, 1)
    bigrams: bool = False
    """Whether touching words of scripts without spaces also count as a pair."""
    keeps_stop_words: bool = False

    def terms(self, words: list[str]) -> list[str]:
        """The term of each word, or an empty string.

        Stop words are found before stemming, so that `willing` is not taken for `will`.
        """
        terms = list(self.rule.normalize(words))
        if self.stop_words:
            is_stop = map(self.stop_words.__contains__, map(str.lower, words))
            for at in compress(count(), is_stop):
                terms[at] = STOP_MARK + words[at].lower() if self.keeps_stop_words else ""
        return terms

    def with_pairs(self, block: WordBlock) -> WordBlock:
        """The block, with a word for each pair of characters if the settings ask for them."""
        if not self.bigrams:
            return block
        data, starts, ends, offsets = block
        seconds = np.flatnonzero(ends[:-1] == starts[1:]) + 1
        if len(seconds):
            seconds = seconds[offsets[np.searchsorted(offsets, seconds)] != seconds]
        if not len(seconds):
            return block
        seconds = seconds[: _keep_unspaced(data, starts, seconds, _unspaced())]
        return WordBlock(
            data,
            np.insert(starts, seconds, starts[seconds - 1]),
            np.insert(ends, seconds, ends[seconds]),
            offsets + np.searchsorted(seconds, offsets),
        )

    def describe(self) -> dict[str, Any]:
        return vars(self) | {"rule": self.rule.describe(), "stop_words": sorted(self.stop_words)}

    @classmethod
    def restore(cls, stored: storage.Stored) -> Self:
        described = stored.field("analyzer", dict)
        try:
            return cls(
                word_rule(described["rule"]),
                stop_set(described["stop_words"]),
                ngram_range(described["ngrams"]),
                bool(described["bigrams"]),
                bool(described["keeps_stop_words"]),
            )
        except KeyError as error:
            raise stored.damaged(f"its analyzer has no {error}") from None


def ngram_range(ngrams: Any) -> tuple[int, int]:
    """Validate an `ngrams` setting: the most words in a term, or the fewest and the most."""
    bounds = tuple(ngrams) if isinstance(ngrams, tuple | list) else (1, ngrams)
    for bound in bounds:
        check_integer("ngrams", bound, 1, MAX_NGRAM)
    if len(bounds) != 2 or bounds[0] > bounds[1]:
        raise InputError(f"ngrams must be a number or a rising pair such as (1, 2), not {ngrams!r}")
    return int(bounds[0]), int(bounds[1])


@cache
def _unspaced() -> Array:
    classes, members = character_classes([f"[{UNSPACED}]"])
    table: Array = members[0][classes]
    return table


@kernel
def _keep_unspaced(data: Bytes, starts: Offsets, seconds: Offsets, unspaced: Array) -> int:
    kept = 0
    for second in seconds:
        seconds[kept] = second
        before, after = starts[second - 1], starts[second]
        kept += unspaced[read_character(data, before)[0]] & unspaced[read_character(data, after)[0]]
    return kept
