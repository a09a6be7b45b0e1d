"""How BPE spells a word in symbols, before any merge."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import PADDING, Array, Bytes, Ids
from firth.core.strings import padded
from firth.core.utf8 import read_character
from firth.native.jit import inline
from firth.subword.models.pairs import MergeTable, tabulate_merges
from firth.subword.pipeline.block import TokenSpans, add_token

CONTINUES, ENDS_WORD = 1, 2
FORMS = 4
"""A character has a form for each mix of the two marks."""


class Symbols(NamedTuple):
    ids: Ids
    """Four for each byte or character, by CONTINUES and ENDS_WORD, each plus one."""
    bytewise: bool
    byte_ids: Ids
    prefix: Bytes
    suffix: Bytes
    unknown: int
    fuse_unknown: bool
    final: int
    """A symbol that follows each word, or -1."""
    byte_merges: Ids = np.empty(0, np.int32)
    """If each byte is a symbol: the merge of every two, by their little-endian value."""

    @classmethod
    def of_bytes(cls, ids: Array) -> "Symbols":
        table = np.repeat(ids + 1, 4).astype(np.int32)
        return cls(table, True, np.full(256, -1, np.int32), padded(), padded(), -1, False, -1)

    def with_byte_merges(self, pairs: MergeTable) -> "Symbols":
        ids = self.ids[::4] - 1
        return self._replace(byte_merges=tabulate_merges(pairs, ids)) if ids.min() >= 0 else self


@inline
def spell(
    symbols: Symbols, data: Bytes, start: int, end: int, tokens: TokenSpans, first: int
) -> int:
    """Append a word's symbols, and return the new count, or -1 if they do not fit.

    As in tokenizers, a character that is dropped shifts the offsets after it.
    """
    count, at, origin = first, start, start
    while at < end:
        if count + len(symbols.prefix) + len(symbols.suffix) - PADDING > len(tokens.ids):
            return -1
        point, size = uint64(data[uint64(at)]), 1
        if not symbols.bytewise:
            point, size = read_character(data, at)
        form = CONTINUES * (at > start) + ENDS_WORD * (at + size >= end)
        index = 4 * int64(point) + form
        symbol = symbols.ids[uint64(index)] - 1 if index < len(symbols.ids) else -1
        if symbol >= 0:
            count, origin, at = (
                add_token(tokens, count, symbol, origin, origin + size),
                origin + size,
                at + size,
            )
            continue
        spelled = _fall_back(symbols, form, data, at, size, tokens, count, origin)
        if spelled:
            count, origin = count + spelled, origin + size
        elif symbols.unknown >= 0:
            origin += size
            if symbols.fuse_unknown and count > first and tokens.ids[count - 1] == symbols.unknown:
                tokens.ends[count - 1] = origin
            else:
                count = add_token(tokens, count, symbols.unknown, origin - size, origin)
        at += size
    if symbols.final >= 0:
        count = add_token(tokens, count, symbols.final, end - 1, end)
    return count


@inline
def _fall_back(
    symbols: Symbols,
    form: int,
    data: Bytes,
    at: int,
    size: int,
    tokens: TokenSpans,
    count: int,
    origin: int,
) -> int:
    """Spell a character and its marks in bytes, if all have tokens. Return how many, or 0."""
    before = len(symbols.prefix) - PADDING if form & CONTINUES else 0
    after = len(symbols.suffix) - PADDING if form & ENDS_WORD else 0
    for index in range(-before, size + after):
        if index < 0:
            byte = symbols.prefix[before + index]
        else:
            byte = data[at + index] if index < size else symbols.suffix[index - size]
        if symbols.byte_ids[byte] < 0:
            return 0
        within = origin + max(0, min(index, size - 1))
        add_token(tokens, count + before + index, symbols.byte_ids[byte], within, within + 1)
    return before + size + after
