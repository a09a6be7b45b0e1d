"""The variants that a kernel can give ordinary words, such as `fox`, `Haustür` and `КОШКА`.

`text/variants.py` defines them for every word. Words with parts, and numbers where other words
have pieces, are left to it.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.analysis.analyzer import STOP_BYTE, TERM_END_BYTE, Analyzer
from firth.analysis.tabled_forms import (
    ASK_PYTHON,
    LONGEST_WORD,
    UNTABLED,
    FormTables,
    character_table,
    respell,
    write_form,
)
from firth.arrays import PADDING, Array, Bytes
from firth.core.hashing import same_bytes
from firth.core.utf8 import read_character
from firth.native.jit import inline
from firth.native.simd_int import copy_bytes
from firth.text.normalization import Normalizer
from firth.text.variants import GRAM_LENGTH, LONGEST_IN_PIECES, PREFIX_LENGTHS, pieces_of

MOST_TERM_BYTES = 20 * LONGEST_WORD
"""For each byte of a word, its stem may take 4, its surface form 2, and its 4-grams 10."""

_NO_PIECES, _PREFIXES, _GRAMS, _IN_PYTHON = range(4)
_SMALL, _CAPITAL, _DIGIT, _NON_ASCII = 1, 2, 4, 8
_OTHER = _SMALL | _CAPITAL | _DIGIT | _NON_ASCII
"""The kind of any other character, which so fails every test."""
_SPACE, _STAR = b" *"


class VariantTables(NamedTuple):
    """What gives a word its further terms, for one thread at a time."""

    has_variants: bool
    has_exact: bool
    kinds: Bytes
    pieces: Bytes
    """The pieces that a word has, by its first character."""
    surface: Array
    folded: Array
    spare: Bytes

    @classmethod
    def of(cls, analyzer: Analyzer) -> "VariantTables":
        names, spare = analyzer.variants, np.empty(2 * LONGEST_WORD + PADDING, np.uint8)
        if not names:  # Only search should wait for the tables to be made.
            unused = np.empty(0, np.uint16)
            return cls(False, False, spare, spare, unused, unused, spare)
        surface = character_table(analyzer.surface)
        folded = character_table(Normalizer("fold"))[surface]
        return cls(True, "exact" in names, _kinds(), _pieces(names), surface, folded, spare)


@cache
def _kinds() -> Bytes:
    kinds = np.full(UNTABLED + 1, _OTHER, np.uint8)
    for point, character in enumerate(map(chr, range(UNTABLED))):
        if character.isalpha():
            case = _CAPITAL if unicodedata.category(character) == "Lu" else _SMALL
            kinds[point] = case if character.isascii() else case | _NON_ASCII
    kinds[list(b"0123456789")] = _DIGIT
    return kinds


@cache
def _pieces(names: tuple[str, ...]) -> Bytes:
    codes = {None: _NO_PIECES, "prefixes": _PREFIXES, "4-grams": _GRAMS}
    found = (pieces_of(names, first) for first in map(chr, range(UNTABLED)))
    return np.array([codes.get(pieces, _IN_PYTHON) for pieces in found], np.uint8)


@inline
def write_terms(
    tables: FormTables,
    variants: VariantTables,
    data: Bytes,
    start: int,
    end: int,
    forms: Bytes,
    to: int,
) -> int:
    """As `write_form`, with all the word's terms, and TERM_END_BYTE between them."""
    if variants.has_variants and not _is_one_part(variants.kinds, data, start, end):
        return ASK_PYTHON
    stop = write_form(tables, data, start, end, forms, to)
    if not variants.has_variants or stop <= to or forms[to] == STOP_BYTE:
        return stop
    pieces, spare = variants.pieces[read_character(data, start)[0]], variants.spare
    if pieces == _NO_PIECES and not _kinds_in(variants.kinds, data, start, end) & _NON_ASCII:
        return stop
    surface_end = respell(variants.surface, data, start, end, forms, stop + 1)
    folded_end = respell(variants.folded, data, start, end, spare, 1)
    if pieces == _IN_PYTHON or surface_end == ASK_PYTHON or folded_end == ASK_PYTHON:
        return ASK_PYTHON
    exact_end = _add_if_new(forms, to, stop, surface_end) if variants.has_exact else stop
    if pieces == _NO_PIECES:
        is_ascii = not _kinds_in(variants.kinds, forms, stop + 1, surface_end) & _NON_ASCII
        if is_ascii or _are_equal(forms, stop + 1, surface_end, spare, 1, folded_end):
            return stop
        other_end = write_form(tables, spare, 1, folded_end, forms, exact_end + 1)
        return (
            ASK_PYTHON if other_end == ASK_PYTHON else _add_if_new(forms, to, exact_end, other_end)
        )
    is_alphabetic = not _kinds_in(variants.kinds, forms, to, stop) & _DIGIT
    if not is_alphabetic or _skip(forms, to, stop, LONGEST_IN_PIECES) < stop:
        return ASK_PYTHON
    if pieces == _PREFIXES:
        return _add_prefixes(forms, to, stop, exact_end)
    spare[0] = spare[folded_end] = _SPACE
    return _add_grams(spare, folded_end + 1, forms, exact_end)


@inline
def _is_one_part(kinds: Bytes, data: Bytes, start: int, end: int) -> bool:
    """Whether a word is of letters, or of ASCII letters and digits, and case does not divide it."""
    if start == end:
        return False
    point, size = read_character(data, start)
    first = kinds[min(uint64(point), uint64(UNTABLED))]
    rest = _kinds_in(kinds, data, start + size, end)
    has_both_cases = (first | rest) & _SMALL and rest & _CAPITAL
    return not has_both_cases and (first | rest) & (_DIGIT | _NON_ASCII) != _DIGIT | _NON_ASCII


@inline
def _kinds_in(kinds: Bytes, data: Bytes, at: int, end: int) -> int:
    seen = 0
    while at < end:
        point, size = read_character(data, at)
        seen, at = seen | kinds[min(uint64(point), uint64(UNTABLED))], at + size
    return seen


@inline
def _add_prefixes(forms: Bytes, start: int, end: int, to: int) -> int:
    last = start
    for length in PREFIX_LENGTHS:
        cut = _skip(forms, start, end, length)
        if cut > last:
            copy_bytes(forms, to + 1, forms, start, cut - start)
            forms[to], forms[to + 1 + cut - start] = TERM_END_BYTE, _STAR
            last, to = cut, to + 2 + cut - start
    return to


@inline
def _add_grams(spaced: Bytes, end: int, forms: Bytes, to: int) -> int:
    at, cut = 0, 0
    while cut < end:
        cut = _skip(spaced, at, end, GRAM_LENGTH)
        earlier, size = 0, cut - at
        while not same_bytes(spaced, earlier, spaced, at, size):
            earlier += 1
        if earlier == at:
            forms[to], forms[to + 1] = TERM_END_BYTE, _STAR
            copy_bytes(forms, to + 2, spaced, at, size)
            to += 2 + size
        at = _skip(spaced, at, end, 1)
    return to


@inline
def _add_if_new(forms: Bytes, start: int, stop: int, end: int) -> int:
    """The terms from `start` to `stop` gain `forms[stop + 1:end]`. Returns where they then end."""
    forms[stop] = TERM_END_BYTE
    for at in range(start, stop + 1):
        if forms[uint64(at)] == TERM_END_BYTE:
            if _are_equal(forms, start, at, forms, stop + 1, end):
                return stop
            start = at + 1
    return end if end > stop + 1 else stop


@inline
def _are_equal(data: Bytes, start: int, end: int, other: Bytes, at: int, stop: int) -> bool:
    return end - start == stop - at and same_bytes(data, start, other, at, end - start)


@inline
def _skip(data: Bytes, at: int, end: int, characters: int) -> int:
    while characters and at < end:
        at, characters = at + read_character(data, at)[1], characters - 1
    return at
