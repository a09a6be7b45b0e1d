"""Many texts as lists of words. Equal words share one string, which saves most of the time."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from firth.arrays import Array, grown, offsets_from
from firth.core.blocks import WordBlock
from firth.core.garbage import collector_paused
from firth.core.intern import InternTable
from firth.core.strings import Strings
from firth.core.workers import map_shards, thread_count
from firth.text.rules import as_spans

# Small enough that a block and its spans stay in the cache.
_BLOCK_CHARACTERS = 1 << 17


class WordStrings:
    """Turns blocks of words into lists. Each distinct word is decoded and rewritten only once."""

    def __init__(self, rewrite: Callable[[list[str]], list[str]] = list) -> None:
        self._rewrite = rewrite
        self._table = InternTable()
        self._strings = np.empty(0, object)

    def rows(self, block: WordBlock, texts: Strings | None = None) -> list[list[Any]]:
        """A list for each text: of strings, or of spans if the `texts` are given."""
        known, ids = len(self._table), self._table.add(block.data, block.starts, block.ends)
        size = len(self._table)
        self._strings = grown(self._strings, size)
        seen = self._table.strings
        new = Strings(seen.data, seen.offsets[known:]).decode("surrogateescape")
        self._strings[known:size] = self._rewrite(new)
        words = self._strings.take(ids).tolist()
        if texts is not None:
            words = as_spans(words, *_character_offsets(texts, block))
        return [words[start:end] for start, end in pairwise(block.offsets.tolist())]


def word_lists(
    split: Callable[[Strings], WordBlock],
    texts: Sequence[str],
    offsets: bool = False,
    threads: int | None = None,
) -> list[list[Any]]:
    """The words of each text, as strings or with `offsets` as spans."""
    cuts = _block_starts(texts)
    blocks = (Strings.encode(texts[start:end]) for start, end in pairwise(cuts))
    threads = min(thread_count(threads), len(cuts) - 1)
    strings, rows = WordStrings(), []
    with collector_paused():
        for block, words in map_shards(lambda block: (block, split(block)), blocks, threads):
            rows += strings.rows(words, block if offsets else None)
    return rows


def _block_starts(texts: Sequence[str]) -> list[int]:
    positions = offsets_from(np.fromiter(map(len, texts), np.int64, len(texts)))[:-1]
    return [0, *(np.flatnonzero(np.diff(positions // _BLOCK_CHARACTERS)) + 1).tolist(), len(texts)]


def _character_offsets(texts: Strings, words: WordBlock) -> tuple[list[int], list[int]]:
    before: Array = offsets_from(texts.data & 0xC0 != 0x80)
    origins = np.repeat(before[texts.offsets[:-1]], np.diff(words.offsets))
    return (before[words.starts] - origins).tolist(), (before[words.ends] - origins).tolist()
