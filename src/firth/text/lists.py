"""Texts as Python's lists of words or sentences, with or without their offsets."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Bytes, Offsets
from firth.core.blocks import WordBlock
from firth.core.hashing import load_prefix
from firth.core.joined_spans import join_spans
from firth.core.strings import Strings
from firth.core.text_runner import TextRunner
from firth.core.word_types import Tokens, bind_types
from firth.corpus.texts import as_texts
from firth.native.jit import inline, kernel
from firth.native.lists import bind_lists, bind_shared_lists, tracked
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch, untouched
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
        self._unlisted = [TextRunner(partial(_bind_found, find, both)) for both in (False, True)]

    @classmethod
    def of_words(cls, split: Split) -> "Lister":
        return cls(partial(_with_types, split))

    def of(
        self, text: str | Iterable[str] | Strings, offsets: bool = False, threads: int | None = 1
    ) -> list[Any]:
        """The list of one text, or a list for each of many. With `offsets`, items are `Span`s."""
        texts = (text,) if (is_one := isinstance(text, str)) else as_texts(text)
        if offsets:
            blocks = self._located.map(texts, _read_spans, threads)
        else:
            blocks = self._plain.map(texts, _read_strings, threads)
        rows = tracked(blocks[0] if len(blocks) == 1 else list(chain.from_iterable(blocks)))
        return rows[0] if is_one else rows

    def arrays(self, texts: Strings, offsets: bool = False) -> list["WordArrays"]:
        """The same with no Python object for a word, for one or more runs of the texts."""
        return self._unlisted[offsets].map(texts, _read_arrays)

    def joined(self, texts: Strings, separator: str) -> list[Strings]:
        """Each text's words with the separator between them, for one or more runs of the texts."""
        return self._unlisted[False].map(texts, partial(_read_joined, Strings.encode([separator])))


class WordArrays(NamedTuple):
    """Text `t` has the words from `offsets[t]` up to `offsets[t + 1]`."""

    words: Strings
    offsets: Offsets
    starts: Offsets
    ends: Offsets
    """Where each word lies in its text, in characters. Both are empty unless asked for."""


class _Found(NamedTuple):
    words: WordBlock
    tokens: Tokens | None
    starts: Offsets
    ends: Offsets


class _Listed(NamedTuple):
    take_lists: Callable[[], list[list[Any]]]
    found: _Found


def _with_types(split: Split, scratch: Scratch, texts: TextBuffer) -> tuple[WordBlock, Tokens]:
    words = split(scratch, texts)
    return words, bind_types(scratch, words)


def _bind_found(find: Find, offsets: bool, scratch: Scratch, texts: TextBuffer) -> _Found:
    words, tokens = find(scratch, texts)
    starts, ends = (untouched(len(words.starts) * offsets, np.int64) for _ in range(2))
    if offsets:
        scratch.add(_count_characters, texts, words, starts, ends)
    return _Found(words, tokens, starts, ends)


def _bind(find: Find, offsets: bool, scratch: Scratch, texts: TextBuffer) -> _Listed:
    words, tokens, *_ = found = _bind_found(find, offsets, scratch, texts)
    take_lists = bind_shared_lists(scratch, tokens) if tokens else bind_lists(scratch, words)
    return _Listed(take_lists, found)


def _read_arrays(found: _Found, count: int) -> WordArrays:
    words, tokens, starts, ends = found
    offsets = (tokens or words).offsets[: count + 1].copy()
    size = offsets[-1]
    spans = tokens.types.take(tokens.ids[:size]) if tokens else words
    strings = Strings.gather(spans.data, spans.starts[:size], spans.ends[:size])
    return WordArrays(strings, offsets, starts[:size].copy(), ends[:size].copy())


def _read_joined(separator: Strings, found: _Found, count: int) -> Strings:
    words, tokens, *_ = found
    offsets = (tokens or words).offsets[: count + 1]
    ids = tokens.ids[: offsets[-1]] if tokens else np.arange(offsets[-1], dtype=np.int32)
    data, starts, ends, _ = tokens.types if tokens else words
    return join_spans(WordBlock(data, starts, ends, offsets), ids, separator)


def _read_strings(listed: _Listed, count: int) -> list[list[Any]]:
    return listed.take_lists()


def _read_spans(listed: _Listed, count: int) -> list[list[Any]]:
    (*_, offsets), _, starts, ends = listed.found
    edges = offsets[: count + 1].tolist()
    columns = starts[: edges[-1]].tolist(), ends[: edges[-1]].tolist()
    fields = zip(chain.from_iterable(listed.take_lists()), *columns, strict=True)
    spans = list(map(tuple.__new__, repeat(Span), fields))  # A third of the time of `Span(...)`.
    return [spans[start:end] for start, end in pairwise(edges)]


@kernel
def _count_characters(arguments: Pinned) -> int:
    """Turn the words' offsets from bytes of the block into characters of their text."""
    texts, (_, first_bytes, end_bytes, offsets), starts, ends = unpin(arguments)
    for text in range(len(offsets) - 1):
        byte, character, limit = texts.offsets[text], 0, texts.offsets[text + 1]
        for word in range(offsets[text], offsets[text + 1]):
            start = min(max(first_bytes[word], byte), limit)
            end = min(max(end_bytes[word], start), limit)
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
