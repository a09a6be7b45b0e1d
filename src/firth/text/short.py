"""The words of one short text, with one call of kernels."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeGuard, cast

import numpy as np
from numba import uint64

from firth.arrays import Bytes
from firth.core.blocks import WordBlock
from firth.core.hashing import load_prefix
from firth.core.scanner import TableScanner, scanner_for
from firth.core.strings import Strings
from firth.native.cpython import list_slices, string_layout
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.simd_int import count_bits
from firth.native.steps import ROOM, Desk, Steps
from firth.text.normalization import NormalizedWords
from firth.text.rules import PatternWords, Span, WordRule, as_spans

_FEW_TEXTS = 32
_HIGH_BITS = np.uint64(0x8080808080808080)


class WordDesk(Desk[Any]):
    """For words that are parts of the text, in order."""

    def __init__(self, split: Callable[[Strings, Steps], WordBlock]) -> None:
        def work(text: Strings, steps: Steps) -> Any:
            holder, (starts, ends) = [None], np.empty((2, ROOM), np.int64)
            places = self._inbox, id(holder), text.offsets, starts, ends
            steps.add(_list_words, split(text, steps), *places)
            return holder, starts.data, ends.data

        super().__init__(work)

    def words(self, text: str) -> list[str] | None:
        """None as for `run`."""
        enter, address, (holder, _, _) = self._ready
        return holder[0] if enter(address, 0, id(text)) >= 0 else None

    def spans(self, text: str) -> list[Span] | None:
        if (found := self.run(text)) is None:
            return None
        (words,), starts, ends = found
        return as_spans(words, starts[: len(words)].tolist(), ends[: len(words)].tolist())


def are_few(texts: object) -> TypeGuard[list[str]]:
    """Whether a call for each text is quicker than setting up a block."""
    return type(texts) is list and 0 < len(texts) <= _FEW_TEXTS and set(map(type, texts)) == {str}


def word_finder(rule: WordRule) -> Callable[[str], list[str]]:
    """A function that gives the words of one text, as `rule.split` would."""
    if isinstance(rule, NormalizedWords):
        return word_finder(rule.rule)

    def in_a_block(text: str) -> list[str]:
        return rule.split(Strings.encode([text])).decode()

    if not scans_by_table(rule):
        return getattr(rule, "words", in_a_block)
    at_a_desk = _pattern_desk(rule.pattern).words  # type: ignore[attr-defined]
    return lambda text: in_a_block(text) if (words := at_a_desk(text)) is None else words


def scan(pattern: str, texts: Strings, steps: Steps) -> WordBlock:
    """The matches of a pattern that runs as tables."""
    scanner = cast(TableScanner, scanner_for(pattern))
    return WordBlock(texts.data, *scanner.spans(texts, steps))


def scans_by_table(rule: WordRule) -> bool:
    """Whether a desk can find this rule's words by `scan`."""
    return type(rule) is PatternWords and isinstance(scanner_for(rule.pattern), TableScanner)


@lru_cache(maxsize=32)
def _pattern_desk(pattern: str) -> WordDesk:
    return WordDesk(partial(scan, pattern))


@kernel
def _list_words(arguments: Pinned) -> int:
    words, inbox, holder, offsets, starts, ends = unpin(arguments)
    count, is_ascii = words.offsets[1], string_layout(inbox[0])[1] == offsets[1]
    byte = character = 0
    for word in range(count):
        start, end = words.starts[word], words.ends[word]
        if is_ascii:
            starts[word], ends[word] = start, end
        else:
            starts[word] = character + _characters(words.data, byte, start)
            ends[word] = character = starts[word] + _characters(words.data, start, end)
            byte = end
    return 0 if list_slices(holder, inbox[0], starts[:count], ends[:count]) else -1


@inline
def _characters(data: Bytes, start: int, end: int) -> int:
    count = 0
    for at in range(start, end, 8):
        eight = load_prefix(data, at, end - at)
        count += count_bits(eight & ~(eight << uint64(1)) & _HIGH_BITS)  # Later bytes are 10xxxxxx.
    return end - start - count
