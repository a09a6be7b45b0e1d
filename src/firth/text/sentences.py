"""Splitting text into sentences."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from firth.core.garbage import collector_paused
from firth.core.strings import Strings
from firth.native.steps import AT_ONCE
from firth.text.rules import Span, as_strings, as_tuple, located
from firth.text.sentence_ends import SentenceRules
from firth.text.short import WordDesk


def sentences(
    text: str | Iterable[str],
    *,
    offsets: bool = False,
    abbreviations: Iterable[str] = (),
    lines: bool = False,
) -> list[Any]:
    """The sentences of a text, or a list of them for each of many texts.

    >>> sentences("Dr. Lee left the U.S. in May. Did she return?")
    ['Dr. Lee left the U.S. in May.', 'Did she return?']

    Parameters
    ----------
    offsets
        Give each sentence as a `Span`, with its start and end in the text.
    abbreviations
        More words whose full stop never ends a sentence.
    lines
        Whether every line break ends a sentence. A blank line always does.
    """
    splitter = _splitter(as_tuple(abbreviations), lines)
    split = splitter.spans if offsets else splitter.sentences
    if isinstance(text, str):
        return split(text)
    with collector_paused():
        return list(map(split, as_strings(text)))


class _Splitter:
    def __init__(self, abbreviations: tuple[str, ...], lines: bool) -> None:
        self._split = SentenceRules.of(abbreviations, bool(lines)).split
        self._desk = WordDesk(self._split)

    def sentences(self, text: str) -> list[str]:
        if (found := self._desk.words(text)) is not None:
            return found
        return self._split(Strings.encode([text], "surrogatepass"), AT_ONCE).decode("surrogatepass")

    def spans(self, text: str) -> list[Span]:
        return self._desk.spans(text) or located(self.sentences(text), text)


_splitter = lru_cache(maxsize=8)(_Splitter)
