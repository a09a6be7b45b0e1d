"""Kernel steps that find, cut and pair the spans of words."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from numba import uint64

from firth.arrays import Array
from firth.core.blocks import TOKEN_END, WordBlock
from firth.core.intern import InternTable, find_id
from firth.core.strings import Strings
from firth.core.text_runner import word_buffer
from firth.core.unicode import character_classes
from firth.core.utf8 import read_character
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer
from firth.text.patterns import UNSPACED

_TOKEN_END = ord(TOKEN_END)


def bind_token_lists(scratch: Scratch, texts: TextBuffer) -> WordBlock:
    words = word_buffer(scratch, texts.data)
    scratch.add(_find_tokens, texts.offsets, words)
    return words


def bind_cuts(scratch: Scratch, words: WordBlock, cuts: Mapping[str, int]) -> WordBlock:
    """Cut each word that is a key of `cuts` in two, after that many characters."""
    table = InternTable(16 * len(cuts))  # Sparse, as nearly every look-up misses.
    table.add_strings(Strings.encode(list(cuts)))
    sizes = np.array([len(word[:cut].encode()) for word, cut in cuts.items()])
    result = word_buffer(scratch, words.data)
    scratch.add(_cut, table.store, sizes, words, result)
    return result


def bind_character_pairs(scratch: Scratch, words: WordBlock) -> WordBlock:
    """Add a word for each two that touch in a script without spaces: 图 书 gives 图 图书 书."""
    result = word_buffer(scratch, words.data, 2)
    scratch.add(_add_pairs, _is_unspaced(), words, result)
    return result


@cache
def _is_unspaced() -> Array:
    classes, members = character_classes([f"[{UNSPACED}]"])
    table: Array = members[0][classes]
    return table


@inline
def add_word(words: WordBlock, count: int, start: int, end: int) -> int:
    words.starts[uint64(count)], words.ends[uint64(count)] = start, end
    return count + 1


@kernel
def _find_tokens(arguments: Pinned) -> int:
    offsets, words = unpin(arguments)
    count = words.starts[0] = 0
    for text in range(len(offsets) - 1):
        for at in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            # Every byte is written as an end, and only a true one is kept, with no branch.
            words.ends[uint64(count)], words.starts[uint64(count + 1)] = at, at + uint64(1)
            count += words.data[at] == _TOKEN_END
        words.offsets[text + 1] = count
    return count


@kernel
def _cut(arguments: Pinned) -> int:
    table, sizes, (data, starts, ends, offsets), result = unpin(arguments)
    count = 0
    for text in range(len(offsets) - 1):
        for word in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            start, found = starts[word], find_id(table, data, starts[word], ends[word])
            if found >= 0:
                count, start = (
                    add_word(result, count, start, start + sizes[found]),
                    start + sizes[found],
                )
            count = add_word(result, count, start, ends[word])
        result.offsets[text + 1] = count
    return count


@kernel
def _add_pairs(arguments: Pinned) -> int:
    is_unspaced, (data, starts, ends, offsets), result = unpin(arguments)
    count = 0
    for text in range(len(offsets) - 1):
        first = end = -1
        for word in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            if (
                starts[word] == end
                and is_unspaced[read_character(data, first)[0]]
                and is_unspaced[read_character(data, end)[0]]
            ):
                count = add_word(result, count, first, ends[word])
            first, end = starts[word], ends[word]
            count = add_word(result, count, first, end)
        result.offsets[text + 1] = count
    return count
