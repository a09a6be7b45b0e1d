"""Kernel steps that find, cut, join and pair the spans of words."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from numba import uint64

from firth.arrays import Array
from firth.core.blocks import TOKEN_END, WordBlock
from firth.core.intern import InternTable, find_id
from firth.core.lattice import UNKNOWN, PieceLexicon, best_path, make_trellis
from firth.core.strings import Strings
from firth.core.text_runner import word_buffer
from firth.core.unicode import character_classes
from firth.core.utf8 import read_character
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer
from firth.text.patterns import UNSPACED

_SPACE, _TOKEN_END = b" " + TOKEN_END
# A run of these that no dictionary has is a name or a loan word. A Han character may be a word.
_SPELLED_BY_SOUND = r"[\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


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
    return _bind_pairs(scratch, words, f"[{UNSPACED}]", 0)


def bind_syllable_pairs(scratch: Scratch, words: WordBlock) -> WordBlock:
    """Add a word for each two with a space between, since Vietnamese spaces its syllables."""
    return _bind_pairs(scratch, words, r"\p{Latin}", 1)


def _bind_pairs(scratch: Scratch, words: WordBlock, first_letters: str, gap: int) -> WordBlock:
    result = word_buffer(scratch, words.data, 2)
    scratch.add(_add_pairs, character_table(first_letters), gap, words, result)
    return result


def bind_dictionary_words(scratch: Scratch, words: WordBlock, lexicon: PieceLexicon) -> WordBlock:
    """Join the characters of scripts without spaces into the lexicon's likeliest words."""
    path = scratch.array(np.int32), scratch.array(np.int64)
    trellis, result = make_trellis(lexicon, len(path[0])), word_buffer(scratch, words.data)
    tables = character_table(f"[{UNSPACED}]"), character_table(_SPELLED_BY_SOUND)
    scratch.add(_join_characters, lexicon, *tables, words, trellis, *path, result)
    return result


@cache
def character_table(expression: str) -> Array:
    """Whether the expression matches each code point."""
    classes, members = character_classes([expression])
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
                count = add_word(result, count, start, start + sizes[found])
                start += sizes[found]
            count = add_word(result, count, start, ends[word])
        result.offsets[text + 1] = count
    return count


@kernel
def _add_pairs(arguments: Pinned) -> int:
    is_paired, gap, (data, starts, ends, offsets), result = unpin(arguments)
    count = 0
    for text in range(len(offsets) - 1):
        first = end = -1
        for word in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            if (
                starts[word] == end + gap
                and first >= 0
                and (not gap or data[end] == _SPACE)
                and is_paired[read_character(data, first)[0]]
                and is_paired[read_character(data, end + gap)[0]]
            ):
                count = add_word(result, count, first, ends[word])
            first, end = starts[word], ends[word]
            count = add_word(result, count, first, end)
        result.offsets[text + 1] = count
    return count


@kernel
def _join_characters(arguments: Pinned) -> int:
    lexicon, is_unspaced, is_by_sound, words, trellis, ids, path_ends, result = unpin(arguments)
    data, starts, ends, offsets = words
    count = 0
    for text in range(len(offsets) - 1):
        word, stop = offsets[text], offsets[text + 1]
        while word < stop:
            after = word
            while (
                after < stop
                and (after == word or starts[after] == ends[after - 1])
                and is_unspaced[read_character(data, starts[after])[0]]
            ):
                after += 1
            if after <= word + 1:
                count, word = add_word(result, count, starts[word], ends[word]), word + 1
                continue
            best_path(lexicon, data, starts[word], ends[after - 1], trellis, ids, path_ends, 0)
            piece, boundary, was_unknown = 0, starts[word], False
            for at in range(word, after):
                # A character has its marks, so the path may have boundaries that no word can have.
                while path_ends[piece] <= starts[at]:
                    piece, boundary = piece + 1, path_ends[piece]
                point = read_character(data, starts[at])[0]
                is_unknown = ids[piece] == UNKNOWN and is_by_sound[point]
                if boundary == starts[at] and not (is_unknown and was_unknown):
                    count = add_word(result, count, starts[at], ends[at])
                result.ends[count - 1], was_unknown = ends[at], is_unknown
            word = after
        result.offsets[text + 1] = count
    return count
