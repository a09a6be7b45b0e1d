"""Texts as Python's lists of words or sentences, with or without their offsets."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Bytes
from firth.core.blocks import WordBlock
from firth.core.hashing import load_prefix
from firth.core.strings import Strings
from firth.core.text_runner import TextRunner
from firth.core.word_types import Tokens, bind_types
from firth.native.jit import inline, kernel
from firth.native.lists import bind_lists, bind_shared_lists, tracked
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.simd_int import count_bits
from firth.native.texts import TextBuffer
from firth.text.splitters import Span

Split = Callable[[Scratch, TextBuffer], WordBlock]
Find = Callable[[Scratch, TextBuffer], tuple[WordBlock, Tokens | None]]
"""Words, and their types if equal ones are to share a string."""

_HIGH_BITS = np.uint64(0x8080808080808080)


class Lister:
    """Gives the words that `find` finds as lists. Any thread may use it."""

    def __init__(self, find: Find, surrogates: bool = False) -> None:
        self._plain = TextRunner(partial(_bind, find, False), surrogates=surrogates)
        self._located = TextRunner(partial(_bind, find, True), surrogates=surrogates)

    @classmethod
    def of_words(cls, split: Split) -> "Lister":
        return cls(partial(_with_types, split))

    def of(
        self, text: str | Iterable[str] | Strings, offsets: bool = False, threads: int | None = 1
    ) -> list[Any]:
        """The list of one text, or a list for each of many. With `offsets`, items are `Span`s."""
        texts = (text,) if isinstance(text, str) else text
        if offsets:
            blocks = self._located.map(texts, _read_spans, threads)
        else:
            blocks = self._plain.map(texts, _read_strings, threads)
        rows = tracked(blocks[0] if len(blocks) == 1 else list(chain.from_iterable(blocks)))
        return rows if texts is text else rows[0]


class _Listed(NamedTuple):
    take_lists: Callable[[], list[list[Any]]]
    words: WordBlock


def _with_types(split: Split, scratch: Scratch, texts: TextBuffer) -> tuple[WordBlock, Tokens]:
    words = split(scratch, texts)
    return words, bind_types(scratch, words)


def _bind(find: Find, offsets: bool, scratch: Scratch, texts: TextBuffer) -> _Listed:
    words, tokens = find(scratch, texts)
    take_lists = bind_shared_lists(scratch, tokens) if tokens else bind_lists(scratch, words)
    if offsets:
        scratch.add(_count_characters, texts, words)
    return _Listed(take_lists, words)


def _read_strings(listed: _Listed, count: int) -> list[list[Any]]:
    return listed.take_lists()


def _read_spans(listed: _Listed, count: int) -> list[list[Any]]:
    _, starts, ends, offsets = listed.words
    edges = offsets[: count + 1].tolist()
    columns = starts[: edges[-1]].tolist(), ends[: edges[-1]].tolist()
    fields = zip(chain.from_iterable(listed.take_lists()), *columns, strict=True)
    spans = list(map(tuple.__new__, repeat(Span), fields))  # A third of the time of `Span(...)`.
    return [spans[start:end] for start, end in pairwise(edges)]


@kernel
def _count_characters(arguments: Pinned) -> int:
    """Turn the words' offsets from bytes of the block into characters of their text."""
    texts, (_, starts, ends, offsets) = unpin(arguments)
    for text in range(len(offsets) - 1):
        byte, character, limit = texts.offsets[text], 0, texts.offsets[text + 1]
        for word in range(offsets[text], offsets[text + 1]):
            start = min(max(starts[word], byte), limit)
            end = min(max(ends[word], start), limit)
            starts[word] = character + _characters(texts.data, byte, start)
            ends[word] = character = starts[word] + _characters(texts.data, start, end)
            byte = end
    return 0


@inline
def _characters(data: Bytes, start: int, end: int) -> int:
    count = 0
    for at in range(start, end, 8):
        eight = load_prefix(data, at, end - at)
        count += count_bits(eight & ~(eight << uint64(1)) & _HIGH_BITS)  # Later bytes are 10xxxxxx.
    return end - start - count
