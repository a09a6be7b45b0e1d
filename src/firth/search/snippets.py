"""The passage of a document that shows why it matched."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress, count, islice, pairwise
from typing import Any

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import word_lister
from firth.search.evidence import ENOUGH, PIECE_MARK, QueryTerms

WORDS = 24
_LEAST_CHARACTERS, _MOST_CHARACTERS = 80, 400
"""In scripts without spaces each character is a word, and WORDS would be too few."""
_SHARE_BEFORE = 6
"""One in so many of a snippet's words come before its first match."""
_FURTHEST = 10_000
_REMEMBERED_WORDS = 1 << 15

Terms = frozenset[str]


class Snippet(str):
    """A passage on one line."""

    _locate: Callable[[str], list[tuple[int, int]]]

    @cached_property
    def matches(self) -> list[tuple[int, int]]:
        """The start and end of each of the query's words in it."""
        return self._locate(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snippet, (str(self),), {"matches": self.matches}


class SnippetReader:
    """Reads the queries and the texts of one index. Any thread may use it."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.words, self.query_terms = word_lister(analyzer).of, QueryTerms(analyzer).of
        self._analyzer, self._terms = analyzer, dict[str, list[str]]()

    def terms(self, words: set[str]) -> dict[str, list[str]]:
        """The terms of these words, and of others that were asked for lately."""
        if len(known := self._terms) > _REMEMBERED_WORDS:
            known = self._terms = {}
        if new := list(words.difference(known)):
            known.update(zip(new, self._analyzer.all_terms(new), strict=True))
        return known


class Snippets:
    """For the hits of one query."""

    def __init__(self, query: str, reader: SnippetReader) -> None:
        self.query, self._reader = query, reader

    def of(self, text: str, follows_more: bool = False, precedes_more: bool = False) -> Snippet:
        """The first run of words that has the most of the query's terms and pairs of words."""
        words = self._reader.words(text)
        size = max(WORDS, _LEAST_CHARACTERS * len(words) // max(len(text), 1))
        first, start, end = 0, 0, 0
        if len(words) > size:
            before = size // _SHARE_BEFORE
            first = max(0, min(self._best(words, size - before) - before, len(words) - size))
            spans = list(islice(_spans(text, words), first, first + size))
            start, end = spans[0][0] if first else 0, spans[-1][1]
        is_cut = first + size < len(words)
        passage = " ".join(text[start : end if is_cut and end > start else None].split())
        is_cut |= precedes_more or len(passage) > _MOST_CHARACTERS
        snippet = Snippet(
            "…" * (follows_more or first > 0) + passage[:_MOST_CHARACTERS] + "…" * is_cut
        )
        snippet._locate = self._matches
        return snippet

    @cached_property
    def _evidence(self) -> dict[str, float]:
        return self._reader.query_terms(self.query)

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(map(str.lower, self._reader.words(self.query))))

    def _matches(self, passage: str) -> list[tuple[int, int]]:
        """Words that touch, as in Chinese, are one match.

        A lone character or piece is none if the passage also has it in a fuller match.
        """
        words, fuller = self._reader.words(passage), set[str]()
        shared, matches = self._shared_terms(words), list[tuple[int, int, Terms]]()
        for word, (start, end) in zip(words, _spans(passage, words), strict=True):
            if (terms := shared.get(word)) and start < end:
                if matches and matches[-1][1] == start:
                    start, _, earlier = matches.pop()
                    fuller |= (terms := terms | earlier)
                elif len(terms) > 1:
                    fuller.update(term for term in terms if PIECE_MARK in term)
                matches.append((start, end, terms))
        return [(start, end) for start, end, terms in matches if len(terms) > 1 or terms - fuller]

    def _best(self, words: list[str], size: int) -> int:
        """Where the best run of this many words starts."""
        shared = self._shared_terms(words)
        places = list(compress(count(), map(shared.__contains__, words)))
        gains = [
            shared[words[at]] | self._pairs & {tuple(map(str.lower, words[at : at + 2]))}
            for at in places
        ]
        totals = [
            len(set().union(*gains[first : bisect_left(places, at + size)]))
            for first, at in enumerate(places)
        ]
        return places[totals.index(max(totals))] if places else 0

    def _shared_terms(self, words: list[str]) -> dict[str, Terms]:
        """The words that match the query, each with the terms that they share."""
        evidence, distinct = self._evidence, set(words)
        terms, wanted = self._reader.terms(distinct), frozenset(evidence)
        return {
            word: shared
            for word in distinct
            if (shared := wanted.intersection(terms[word]))
            and sum(map(evidence.__getitem__, shared)) >= ENOUGH
        }


def _spans(text: str, words: list[str]) -> Iterator[tuple[int, int]]:
    """A phrase, or a tokenizer's piece, may be spelt otherwise in the text. Its span is empty."""
    end = 0
    for word in words:
        if (start := text.find(word, end, end + _FURTHEST)) < 0:
            yield end, end
        else:
            yield start, (end := start + len(word))
