"""Text as units: the characters, numbers and Latin words between which a word may end.

Stored models hold the symbols of units, so a change here needs a new version of their format.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Bytes, Offsets
from firth.core.blocks import WordBlock
from firth.core.scanner import scanner_for
from firth.core.strings import Strings
from firth.core.text_runner import run_once
from firth.core.trie import ROOT, Trie, id_at, walk
from firth.core.unicode import character_classes
from firth.core.utf8 import read_character
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import AddKernel, Scratch
from firth.native.texts import TextBuffer
from firth.text.patterns import UNSPACED
from firth.text.word_patterns import EMOJI

# Whitespace as Python has it, which counts four control characters that Unicode does not.
_VISIBLE = r"[^\s\x1c-\x1f]"
_LETTER = rf"[\p{{L}}--[{UNSPACED}\p{{Tibetan}}\p{{Grapheme_Extend}}〆]]"
_WHOLE = (
    r"(?:https?://|www\.)[A-Za-z0-9./:?=&%#_~+\-]*[A-Za-z0-9/]|"
    rf"(?:\d++(?:,\d{{3}}(?!\d))*(?:[.．](?=\d))?|{_LETTER}\p{{M}}*(?:['’](?={_LETTER}))?)+"
)

# The role of a unit: where it may stand in a word.
FREE, FIRST, ATTACHED, KEPT = range(4)
"""KEPT is after the first unit of a user's word, and ATTACHED is a combining mark."""

# Kinds of character. Han and the letters of other unspaced scripts are OTHER.
OTHER, DIGIT, LETTER, MARK, HIRAGANA, KATAKANA, NUMERAL, DATE, SIGN = range(9)
_KINDS = {
    DIGIT: r"\d",
    LETTER: _LETTER,
    MARK: r"[\p{M}\p{Grapheme_Extend}]",
    HIRAGANA: r"\p{Hiragana}",
    KATAKANA: r"[\p{Katakana}ーｰ]",
    NUMERAL: "[〇○零一二两三四五六七八九十百千万萬亿億]",
    DATE: "[年月日时時分秒]",
    SIGN: r"[[\p{P}\p{S}]--○]",
}

# Symbols are code points, but for these, which take the place of surrogates.
EDGE, _LATIN_WORD, _NUMBER = 0xD800, 0xD801, 0xD802
_MAX_DIGITS = 5
_MAX_SYMBOL = 0xFFFFF


class Units(NamedTuple):
    """Unit `u` is the bytes from `starts[u]` to `ends[u]`. Text `t` has those from `offsets[t]`."""

    starts: Offsets
    ends: Offsets
    offsets: Offsets
    symbols: Array
    """What a model sees. Widths are folded, and all numbers of one length are alike."""
    kinds: Bytes
    roles: Bytes

    def head(self, texts: int) -> "Units":
        """The units of the first texts, as views with nothing to spare."""
        size = self.offsets[texts]
        cut = Units._make(array[:size] for array in self)
        return cut._replace(offsets=self.offsets[: texts + 1])


def find_units(texts: Strings, whole_latin: bool, user_words: Trie | None = None) -> Units:
    return run_once(partial(bind_units, whole_latin, user_words), texts).head(len(texts))


def bind_units(
    whole_latin: bool, user_words: Trie | None, scratch: Scratch, texts: TextBuffer
) -> Units:
    pattern = f"{_WHOLE}|{EMOJI}|{_VISIBLE}" if whole_latin else f"{EMOJI}|{_VISIBLE}"
    spans = scanner_for(pattern).bind(scratch, texts)[1:]
    units = Units(*spans, *map(scratch.array, (np.uint32, np.uint8, np.uint8)))
    scratch.add(_describe, texts.data, _kind_table(), units)
    if user_words is not None:
        scratch.add(_keep, texts.data, user_words, units)
    return units


def join_units(units: Units, begins: Bytes, words: WordBlock, add: AddKernel) -> WordBlock:
    """Fill `words` with those that begin where `begins` is not 0, as far as the roles allow."""
    add(_join, units, begins, words)
    return words._replace(ends=words.ends[1:])


@cache
def _kind_table() -> Bytes:
    classes, members = character_classes(list(_KINDS.values()))
    kinds = np.where(members.any(axis=0), np.array(list(_KINDS))[members.argmax(axis=0)], OTHER)
    return kinds.astype(np.uint8).take(classes)


@kernel
def _describe(arguments: Pinned) -> int:
    data, kind_table, units = unpin(arguments)
    for text in range(len(units.offsets) - 1):
        previous_end = -1
        for unit in range(uint64(units.offsets[text]), uint64(units.offsets[text + 1])):
            start, end = units.starts[unit], units.ends[unit]
            point, size = read_character(data, start)
            symbol, kind = min(int64(point), _MAX_SYMBOL), kind_table[point]
            if 0xFF01 <= symbol <= 0xFF5E:
                symbol -= 0xFEE0
            if kind == DIGIT:
                symbol = _NUMBER + min((end - start) // size, _MAX_DIGITS)
            elif kind == LETTER and end - start > size:
                symbol = _LATIN_WORD
            units.symbols[unit], units.kinds[unit] = symbol, kind
            units.roles[unit] = FIRST if start != previous_end else ATTACHED * (kind == MARK)
            previous_end = end
    return 0


@kernel
def _keep(arguments: Pinned) -> int:
    """Mark the leftmost, longest user words that start and end where units do."""
    data, user_words, units = unpin(arguments)
    for text in range(len(units.offsets) - 1):
        unit, stop = units.offsets[text], units.offsets[text + 1]
        while unit < stop:
            node, at, after = uint64(ROOT), units.starts[unit], unit
            for last in range(unit, stop if units.roles[unit] != ATTACHED else unit):
                node, at = walk(user_words, node, data, at, units.ends[last]), units.ends[last]
                if not node:
                    break
                if id_at(node) >= 0 and (last + 1 == stop or units.roles[last + 1] != ATTACHED):
                    after = last + 1
            for inside in range(unit, after):
                units.roles[inside] = KEPT if inside > unit else FIRST
            if unit < after < stop:
                units.roles[after] = FIRST
            unit = max(after, unit + 1)
    return 0


@kernel
def _join(arguments: Pinned) -> int:
    """The end of word `w` goes to `words.ends[w + 1]`, which saves an unpredictable branch."""
    units, begins, words = unpin(arguments)
    count = words.offsets[0] = 0
    for text in range(len(units.offsets) - 1):
        for unit in range(uint64(units.offsets[text]), uint64(units.offsets[text + 1])):
            role = units.roles[unit]
            words.starts[uint64(count)] = units.starts[unit]
            count += (role == FIRST) | (role == FREE) & (begins[unit] != 0)
            words.ends[uint64(count)] = units.ends[unit]
        words.offsets[text + 1] = count
    return count
