"""The forms that a kernel can give words by tables, so that threads need not queue for Python.

The tables are made by running the analyzer's own steps on single characters. They cover the
alphabets whose letters take one or two bytes. A word with any other character is left to Python.
"""

import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.analysis.analyzer import JOINER, STOP_BYTE, Analyzer
from firth.arrays import Array, Bytes
from firth.core.intern import InternTable, Store, find_id
from firth.core.strings import Strings
from firth.core.utf8 import read_character
from firth.native.jit import inline
from firth.native.libstemmer import OwnedStemmer, Stemmer, stem_of
from firth.native.pinning import array_at
from firth.native.simd_int import copy_bytes
from firth.text.normalization import Normalizer
from firth.text.stems import algorithm_for

ASK_PYTHON = -1
LONGEST_WORD = 256
UNTABLED = 0x800
"""The first character that no table has, and what a table has for one that needs Python."""


class FormTables(NamedTuple):
    """A word is respelled by `before`. Unless it is a stop word, its stem then is by `after`."""

    is_verbatim: bool
    """Whether every word is its own form. It then need not be UTF-8."""
    before: Array
    stop_words: Store
    keeps_stop_words: bool
    stemmer: Stemmer
    after: Array


class TabledForms:
    """An analyzer's `tables`, for one thread at a time, and what keeps them alive."""

    def __init__(self, analyzer: Analyzer) -> None:
        *earlier, last = analyzer.normalizer, *(each.normalizer for each in analyzer.phrases)
        steps, stemmer = last.steps, Stemmer()
        at = next((at for at, step in enumerate(steps) if str(step).split(":")[0] == "stem"), None)
        before = after = character_table(last)
        if at is not None:
            self._owned = OwnedStemmer(algorithm_for(str(steps[at]).partition(":")[2] or "english"))
            if (stemmer := self._owned.stemmer).handle:
                before = character_table(
                    Normalizer(*steps[:at], "lowercase")
                )  # As `Stemming` does.
                after = character_table(Normalizer(*steps[at + 1 :]))
        joiner, before = before[ord(JOINER)], before.copy()
        for normalizer in reversed(earlier):
            before = before[character_table(normalizer)]
        if earlier:
            before[ord(" ")] = joiner
        if analyzer.stop_words:
            before[before != character_table(analyzer.surface)] = UNTABLED
        stop_words = InternTable(4 * len(analyzer.stop_words))  # Sparse, as most look-ups miss.
        stop_words.add_strings(Strings.encode(list(analyzer.stop_words), "surrogatepass"))
        has_steps = steps or earlier or analyzer.stop_words or analyzer.variants
        self.tables = FormTables(
            not has_steps,
            before,
            stop_words.store,
            bool(analyzer.keeps_stop_words),
            stemmer,
            after,
        )


@lru_cache(maxsize=32)
def character_table(normalizer: Normalizer) -> Array:
    """What each character becomes whatever its neighbours are, or UNTABLED if that is not so."""
    table = np.full(UNTABLED + 1, UNTABLED, np.uint16)
    if (contextual := normalizer.contextual_ascii) is not None:
        characters = [each for each in _independent() if each not in contextual]
        for character, form in zip(characters, normalizer.words(characters), strict=True):
            if form in _independent() and (character.isascii() or form.isalnum()):
                table[ord(character)] = ord(form)
    return table


@cache
def _independent() -> frozenset[str]:
    """ASCII, letters and digits. None composes with another, and only Σ has two lower cases."""
    characters = map(chr, range(UNTABLED))
    return frozenset(
        each
        for each in characters
        if each.isascii() or (each.isalnum() and "Σ" not in unicodedata.normalize("NFKD", each))
    )


@inline
def write_form(tables: FormTables, data: Bytes, start: int, end: int, forms: Bytes, to: int) -> int:
    """Write a word's form from `forms[to]` on, and return where it ends, or ASK_PYTHON."""
    if tables.is_verbatim:
        copy_bytes(forms, to, data, start, end - start)
        return to + end - start
    if not 0 < end - start <= LONGEST_WORD:
        return ASK_PYTHON
    stop = respell(tables.before, data, start, end, forms, to)
    if stop == ASK_PYTHON:
        return ASK_PYTHON
    if find_id(tables.stop_words, forms, to, stop) >= 0:
        if not tables.keeps_stop_words:
            return to
        forms[to] = STOP_BYTE
        return respell(tables.before, data, start, end, forms, to + 1)
    if not tables.stemmer.handle:
        return stop
    address, size = stem_of(tables.stemmer, forms[to:stop])
    if not address or not 0 < size <= 2 * (end - start):
        return ASK_PYTHON
    return respell(tables.after, array_at(address, size, np.uint8), 0, size, forms, to)


@inline
def respell(table: Array, data: Bytes, at: int, end: int, target: Bytes, to: int) -> int:
    """As `write_form`, by one `character_table`."""
    while at < end:
        point, size = read_character(data, at)
        form = int64(table[min(uint64(point), uint64(UNTABLED))])
        if form < 0x80:
            target[uint64(to)] = form
        elif form < UNTABLED:
            target[uint64(to)], target[uint64(to + 1)] = 0xC0 | form >> 6, 0x80 | form & 0x3F
        else:
            return ASK_PYTHON
        at, to = at + size, to + 1 + (form >= 0x80)
    return to
