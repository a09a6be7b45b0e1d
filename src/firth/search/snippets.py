"""The passage of a document that shows why it matched."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from firth.analysis.analyzer import STOP_MARK, Analyzer

WORDS = 24
_BEFORE = 4
_MOST_CHARACTERS = 400
_FURTHEST = 10_000


class Snippet(str):
    """A passage on one line. `matches` has the start and end of each of the query's words in it."""

    locate: Callable[[str], list[tuple[int, int]]]

    @cached_property
    def matches(self) -> list[tuple[int, int]]:
        return self.locate(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snippet, (str(self),), {"matches": self.matches}


class Snippets:
    """For the hits of one query, which share many of their words."""

    def __init__(self, query: str, analyzer: Analyzer, words: Callable[[str], list[str]]) -> None:
        self._analyzer, self._words = analyzer, words
        wanted = set(analyzer.terms(words(query))) - {""}
        self._wanted = {term for term in wanted if not term.startswith(STOP_MARK)} or wanted
        self._terms: dict[str, str] = {}

    def of(self, text: str, follows_more: bool = False, precedes_more: bool = False) -> Snippet:
        """The first run of WORDS words that has the most of the query's terms."""
        words, first = self._words(text), 0
        if len(words) > WORDS:
            first = max(0, min(self._best(words) - _BEFORE, len(words) - WORDS))
        is_cut, start, end = first + WORDS < len(words), 0, 0
        if len(words) > WORDS:
            spans = list(islice(_spans(text, words), first, first + WORDS))
            start, end = spans[0][0] if first else 0, spans[-1][1]
        passage = " ".join(text[start : end if is_cut and end > start else None].split())
        is_cut |= precedes_more or len(passage) > _MOST_CHARACTERS
        snippet = Snippet(
            "…" * (follows_more or first > 0) + passage[:_MOST_CHARACTERS] + "…" * is_cut
        )
        snippet.locate = self._matches
        return snippet

    def _matches(self, passage: str) -> list[tuple[int, int]]:
        """Words that touch, as in Chinese, are one match."""
        words = self._words(passage)
        matches: list[tuple[int, int]] = []
        for term, (start, end) in zip(self._terms_of(words), _spans(passage, words), strict=True):
            if term in self._wanted and start < end:
                touches = matches and matches[-1][1] == start
                matches.append((matches.pop()[0] if touches else start, end))
        return matches

    def _best(self, words: list[str]) -> int:
        terms, wanted = self._terms_of(words), self._wanted
        hits = [at for at, term in enumerate(terms) if term in wanted]
        return max(
            hits, key=lambda at: len(wanted & {*terms[at : at + WORDS - _BEFORE]}), default=0
        )

    def _terms_of(self, words: list[str]) -> list[str]:
        """The query's term that each word is or has as a part, or else an empty string."""
        new = list(set(words).difference(self._terms))
        for word, terms in zip(new, self._analyzer.all_terms(new), strict=True):
            self._terms[word] = next(filter(self._wanted.__contains__, terms), "")
        return list(map(self._terms.__getitem__, words))


def _spans(text: str, words: list[str]) -> Iterator[tuple[int, int]]:
    """A phrase, or a tokenizer's piece, may be spelt otherwise in the text. Its span is empty."""
    end = 0
    for word in words:
        if (start := text.find(word, end, end + _FURTHEST)) < 0:
            yield end, end
        else:
            yield start, (end := start + len(word))
