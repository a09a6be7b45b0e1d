"""The steps that make one term of several words: phrases and n-grams."""

from typing import NamedTuple, Self

import numpy as np
from numba import uint64

from firth.analysis.analyzer import STOP_BYTE
from firth.arrays import PADDING, Array, Bytes, Ids
from firth.core.blocks import TOKEN_END, WordBlock
from firth.core.intern import InternTable, Store, find_id
from firth.core.strings import Strings, padded
from firth.core.text_runner import word_buffer
from firth.core.utf8 import read_character
from firth.core.word_types import Tokens
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, Scratch
from firth.native.simd_int import copy_bytes
from firth.text.word_steps import add_word, character_table

_SPACE, _HYPHEN, _TOKEN_END = b" -" + TOKEN_END
_JOINED_BYTES = 4


class PairTable(NamedTuple):
    """Pairs of ids. Two neighbouring ids are a string of 8 bytes, which the word table can hold."""

    pairs: Store
    key: Ids
    key_bytes: Bytes
    """The same memory as `key`, so each thread needs its own."""

    @classmethod
    def of(cls, pairs: Array) -> Self:
        """From distinct rows of two ids."""
        data = padded(np.ascontiguousarray(pairs, np.int32).tobytes())
        table, key = InternTable(len(pairs)), np.zeros(PADDING, np.int32)
        table.add_strings(Strings(data, 8 * np.arange(len(pairs) + 1)))
        return cls(table.store, key, key.view(np.uint8))


@inline
def find_pair(table: PairTable, first: int, second: int) -> int:
    """The row of a pair, or -1."""
    table.key[0], table.key[1] = first, second
    return find_id(table.pairs, table.key_bytes, 0, 8)


def bind_breaks(scratch: Scratch, words: WordBlock) -> Bytes:
    """At the start of each word, whether more than whitespace or a hyphen comes before it."""
    breaks = scratch.array(np.uint8, _JOINED_BYTES)
    scratch.add(_find_breaks, character_table(r"\s"), words, breaks)
    return breaks


def bind_phrases(
    scratch: Scratch,
    words: WordBlock,
    ids: Ids,
    pairs: PairTable,
    breaks: Bytes,
    spans_breaks: bool,
) -> WordBlock:
    """Join the words whose `ids` are one of the pairs, with a space. The leftmost pair wins."""
    joined = word_buffer(scratch, scratch.array(np.uint8, _JOINED_BYTES))
    scratch.add(_join_pairs, pairs, words, ids, breaks, spans_breaks, joined)
    return joined


def bind_marked_breaks(
    scratch: Scratch, words: WordBlock, tokens: Tokens, breaks: Bytes
) -> WordBlock:
    """Spell the tokens, with BREAK as a word of its own at each break."""
    marked = word_buffer(scratch, scratch.array(np.uint8, _JOINED_BYTES), 2)
    scratch.add(_mark_breaks, words, tokens, breaks, marked)
    return marked


def bind_ngrams(scratch: Scratch, tokens: Tokens, fewest: int, most: int) -> WordBlock:
    """Spell the tokens with single spaces, so that an n-gram is a span like any word."""
    spelled = word_buffer(scratch, scratch.array(np.uint8, 4), 2)
    ngrams = word_buffer(scratch, spelled.data, 2 * (most - fewest + 1))
    scratch.add(_span_ngrams, tokens, fewest, most, spelled.starts, ngrams)
    return ngrams


@kernel
def _find_breaks(arguments: Pinned) -> int:
    is_space, (data, starts, ends, offsets), breaks = unpin(arguments)
    for text in range(len(offsets) - 1):
        for word in range(offsets[text], offsets[text + 1]):
            start = starts[word]
            if start >= len(breaks):
                return FULL
            at = ends[word - 1] if word > offsets[text] else start
            if at + 1 == start and (data[at] == _HYPHEN or data[at] == _TOKEN_END):
                at = start
            while at < start and is_space[read_character(data, at)[0]]:
                at += read_character(data, at)[1]
            breaks[start] = at < start
    return 0


@kernel
def _mark_breaks(arguments: Pinned) -> int:
    words, (ids, offsets, forms, _), breaks, marked = unpin(arguments)
    size = count = 0
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            start, end = forms.starts[ids[token]], forms.ends[ids[token]]
            if size + end - start + 1 + PADDING >= len(marked.data):
                return FULL
            if breaks[words.starts[token]]:
                marked.data[size] = STOP_BYTE
                count, size = add_word(marked, count, size, size + 1), size + 1
            count = add_word(marked, count, size, size + end - start)
            size = _append(marked.data, size, forms.data, start, end)
        marked.offsets[text + 1] = count
    return count


@kernel
def _join_pairs(arguments: Pinned) -> int:
    """Other words stay where they were, so those that touched still do. Phrases go after them."""
    table, (data, starts, ends, offsets), ids, breaks, spans_breaks, joined = unpin(arguments)
    size = count = 0
    for word in range(offsets[-1]):
        size = max(size, ends[uint64(word)])
    if 2 * size + offsets[-1] + PADDING > len(joined.data):
        return FULL
    copy_bytes(joined.data, 0, data, 0, size)
    for text in range(len(offsets) - 1):
        word, last = offsets[text], offsets[text + 1] - 1
        while word <= last:
            start, end = starts[word], ends[word]
            may_join = word < last and ids[word] >= 0 and ids[word + 1] >= 0
            may_join = may_join and (spans_breaks or not breaks[starts[word + 1]])
            if may_join and find_pair(table, ids[word], ids[word + 1]) >= 0:
                breaks[size + 1] = breaks[start]
                start, word = size + 1, word + 1
                middle = _append(joined.data, start, data, starts[word - 1], end)
                end = size = _append(joined.data, middle, data, starts[word], ends[word]) - 1
            count, word = add_word(joined, count, start, end), word + 1
        joined.offsets[text + 1] = count
    return count


@kernel
def _span_ngrams(arguments: Pinned) -> int:
    (ids, offsets, forms, _), fewest, most, starts, ngrams = unpin(arguments)
    size = starts[0] = count = 0
    for token in range(uint64(offsets[-1])):
        start, end = forms.starts[ids[token]], forms.ends[ids[token]]
        if size + end - start + PADDING >= len(ngrams.data):
            return FULL
        size = starts[token + uint64(1)] = _append(ngrams.data, size, forms.data, start, end)
    for text in range(len(offsets) - 1):
        for n in range(fewest, most + 1):
            for first in range(offsets[text], offsets[text + 1] - n + 1):
                count = add_word(ngrams, count, starts[first], starts[first + n] - 1)
        ngrams.offsets[text + 1] = count
    return count


@inline
def _append(target: Bytes, size: int, data: Bytes, start: int, end: int) -> int:
    """Write a word and a space, and return the new size."""
    copy_bytes(target, size, data, start, end - start)
    target[uint64(size + end - start)] = _SPACE
    return size + end - start + 1
