"""The words of one short text, with one call of kernels."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeGuard, cast

import numpy as np

from firth.core.bulk import copy_bytes
from firth.core.chain import Pinned, unpin
from firth.core.jit import kernel
from firth.core.scanner import TableScanner, scanner_for
from firth.core.steps import ROOM, Desk, Steps
from firth.core.strings import PADDING, Strings
from firth.text.blocks import WordBlock
from firth.text.normalization import NormalizedWords
from firth.text.rules import PatternWords, Span, WordRule

_FEW_TEXTS = 32


class WordDesk(Desk[memoryview]):
    def __init__(self, split: Callable[[Strings, Steps], WordBlock]) -> None:
        def work(text: Strings, steps: Steps) -> memoryview:
            joined = np.empty(2 * ROOM + PADDING, np.uint8)
            steps.add(_join, split(text, steps), joined)
            return joined.data

        super().__init__(work)

    def words(self, text: str) -> list[str] | None:
        """None as for `run`, and if the text has a NUL."""
        enter, address, joined = self._ready
        if "\0" in text or (size := enter(address, 0, id(text))) < 0:
            return None
        return str(joined[: size - 1], "utf-8").split("\0") if size else []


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


def located(words: list[str], text: str) -> list[Span]:
    """The spans of words between which the text has nothing but whitespace."""
    spans, end = [], 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        spans.append(Span(word, start, end))
    return spans


@lru_cache(maxsize=32)
def _pattern_desk(pattern: str) -> WordDesk:
    return WordDesk(partial(scan, pattern))


@kernel
def _join(arguments: Pinned) -> int:
    """Write each word and a NUL."""
    (data, starts, ends, offsets), joined = unpin(arguments)
    size = 0
    for word in range(offsets[1]):
        length = ends[word] - starts[word]
        copy_bytes(joined, size, data, starts[word], length)
        joined[size + length] = 0
        size += length + 1
    return size
