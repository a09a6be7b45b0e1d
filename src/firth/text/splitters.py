"""Splitters, the part of an analyzer that finds the words of a text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.core.blocks import WordBlock
from firth.errors import InputError

if TYPE_CHECKING:
    from firth.native.runner import Scratch
    from firth.native.texts import TextBuffer


class Span(NamedTuple):
    """A word or a sentence, which is `whole_text[start:end]`."""

    text: str
    start: int
    end: int


class Splitter(ABC):
    """Looking a word up needs no splitting, so a splitter loads Numba only in `bind`."""

    @abstractmethod
    def bind(self, scratch: "Scratch", texts: "TextBuffer") -> WordBlock:
        """Add the steps that split the texts, and return the scratch that will hold the words."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """JSON that names the splitter's `kind`. With `arrays`, it is all that a model stores."""

    def arrays(self) -> dict[str, Array]:
        return {}

    def spelled(self, words: list[str]) -> list[str]:
        """Words that a user typed, as this splitter would have given them."""
        return words

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Splitter) or self.settings() != other.settings():
            return False
        own, others = self.arrays(), other.arrays()
        return own.keys() == others.keys() and all(np.array_equal(own[n], others[n]) for n in own)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class PatternSplitter(Splitter):
    """Words are the matches of a regular expression.

    `cuts` has the matches that are two words, such as `cannot`, each with the length of its first.
    """

    def __init__(self, pattern: str, cuts: Mapping[str, int] = {}) -> None:
        self.pattern, self.cuts = pattern, dict(cuts)
        if not isinstance(pattern, str):
            raise InputError(f"a word rule's pattern must be a string, not {pattern!r:.40}")
        for word, cut in self.cuts.items():
            if not isinstance(cut, int) or not 0 < cut < len(word):
                raise InputError(f"a word rule cannot cut {word!r} at {cut!r}")

    def bind(self, scratch: "Scratch", texts: "TextBuffer") -> WordBlock:
        from firth.core.scanner import scanner_for
        from firth.text.word_steps import bind_cuts

        words = scanner_for(self.pattern).bind(scratch, texts)
        return bind_cuts(scratch, words, self.cuts) if self.cuts else words

    def settings(self) -> dict[str, Any]:
        return {"kind": "pattern", "pattern": self.pattern, "cuts": self.cuts}


class TokenListSplitter(Splitter):
    """Finds again the tokens of a corpus of token lists, which are never split further."""

    def bind(self, scratch: "Scratch", texts: "TextBuffer") -> WordBlock:
        from firth.text.word_steps import bind_token_lists

        return bind_token_lists(scratch, texts)

    def settings(self) -> dict[str, Any]:
        return {"kind": "token lists"}
