"""Tokens and merges, in the detail that people want to look at."""

import html
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from firth.core.escapes import printable
from firth.core.html import PLAIN_TEXT

COLOURS = ["#cde8ff", "#ffe2b8", "#d2f2cf", "#f6d5f0", "#fff3ad"]


class Stretch(NamedTuple):
    """Text and its tokens: several if they share a character, and none if it was dropped."""

    text: str
    tokens: range


class Merge(NamedTuple):
    """Two pieces that training joined into a new one, and how often they stood side by side."""

    left: str
    right: str
    piece: str
    uses: int


class MergeStep(NamedTuple):
    """A word's pieces after a merge. The first step, before any, has no pair."""

    pieces: list[str]
    pair: tuple[str, str] | None = None
    rank: int | None = None


class Alternative(NamedTuple):
    """One way to split a text into a Unigram model's pieces."""

    pieces: list[str]
    ids: list[int]
    score: float
    """The log of its probability."""


@dataclass(frozen=True)
class Tokenization:
    """The tokens of one text. A slice of it gives some of them."""

    text: str
    ids: list[int]
    pieces: list[str]
    """As the vocabulary spells them."""
    offsets: list[tuple[int, int]]
    """The characters of `text` that each token covers; (0, 0) for the template's."""
    words: list[int | None]
    """The pre-tokenized word that each token is part of; None for the template's."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, span: slice) -> "Tokenization":
        """Some of the tokens, with their offsets in the whole text."""
        return Tokenization(
            self.text, self.ids[span], self.pieces[span], self.offsets[span], self.words[span]
        )

    def stretches(self) -> Iterator[Stretch]:
        """All of the text and all the tokens, in order. A template token has no text."""
        done = first = 0
        while first < len(self):
            start, end = self.offsets[first]
            stop = first + 1
            while stop < len(self) and None not in (self.words[first], self.words[stop]):
                if self.offsets[stop][0] >= end > start:
                    break
                end, stop = max(end, self.offsets[stop][1]), stop + 1
            if start > done:
                yield Stretch(self.text[done:start], range(0))
            yield Stretch(self.text[max(start, done) : end], range(first, stop))
            done, first = max(done, end), stop
        if done < len(self.text):
            yield Stretch(self.text[done:], range(0))

    def marked(self, separator: str = "@@") -> str:
        """The text with a mark and a space at each cut inside a word, as subword-nmt writes it."""
        parts, word = [], None
        for text, tokens in self.stretches():
            if tokens and word is not None and word == self.words[tokens[0]]:
                parts.append(f"{separator} ")
            word = self.words[tokens[-1]] if tokens else word
            parts.append(text)
        return "".join(parts)

    def _repr_html_(self) -> str:
        parts, shown = [], 0
        for text, tokens in self.stretches():
            if not tokens:
                parts.append(html.escape(text))
                continue
            title = ", ".join(f"{printable(self.pieces[n])} ({self.ids[n]})" for n in tokens)
            style = f"background:{COLOURS[shown % len(COLOURS)]};color:#111;border-radius:3px"
            content = html.escape(text or self.pieces[tokens[0]])
            parts.append(f'<span title="{html.escape(title)}" style="{style}">{content}</span>')
            shown += 1
        style = "white-space:pre-wrap;font-family:monospace"
        return f'<div {PLAIN_TEXT} style="{style}">{"".join(parts)}</div>'
