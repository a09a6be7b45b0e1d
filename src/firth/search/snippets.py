"""The passage of a document that shows why it matched."""

from collections.abc import Callable

from firth.analysis.analyzer import STOP_MARK, Analyzer

WORDS = 24
_BEFORE = 4
_MOST_CHARACTERS = 400
_FURTHEST = 10_000


class Snippets:
    """For the hits of one query, which share many of their words."""

    def __init__(self, query: str, analyzer: Analyzer, words: Callable[[str], list[str]]) -> None:
        self._analyzer, self._words = analyzer, words
        wanted = set(analyzer.terms(words(query))) - {""}
        self._wanted = {term for term in wanted if not term.startswith(STOP_MARK)} or wanted
        self._terms: dict[str, str] = {}

    def of(self, text: str) -> str:
        """The first run of WORDS words that has the most of the query's terms, on one line."""
        words, first = self._words(text), 0
        if len(words) > WORDS:
            first = max(0, min(self._best(words) - _BEFORE, len(words) - WORDS))
        is_cut = first + WORDS < len(words)
        start = end = 0
        for at, word in enumerate(words[: first + WORDS]):
            # A phrase, or a tokenizer's piece, may be spelt otherwise in the text.
            if (found := text.find(word, end, end + _FURTHEST)) >= 0:
                end = found + len(word)
            start = max(found, end - len(word), 0) if at == first > 0 else start
        passage = " ".join(text[start : end if is_cut and end > start else None].split())
        is_cut |= len(passage) > _MOST_CHARACTERS
        return "…" * (first > 0) + passage[:_MOST_CHARACTERS] + "…" * is_cut

    def _best(self, words: list[str]) -> int:
        new, wanted = list(set(words).difference(self._terms)), self._wanted
        self._terms.update(zip(new, self._analyzer.terms(new), strict=True))
        terms = list(map(self._terms.__getitem__, words))
        hits = [at for at, term in enumerate(terms) if term in wanted]
        return max(
            hits, key=lambda at: len(wanted & {*terms[at : at + WORDS - _BEFORE]}), default=0
        )
