"""The words of a model: their ids, and what to say about a word that is not among them."""

import difflib
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from firth.analysis.analyzer import Analyzer
from firth.analysis.vocabulary import Vocabulary
from firth.errors import InputError

if TYPE_CHECKING:
    from firth.text.lists import Lister

# Suggestions come from the first words only, which are the frequent ones, to stay instant.
_SUGGESTED_AMONG = 200_000


class UnknownWordError(InputError, KeyError):
    """A word has no vector."""

    __str__ = InputError.__str__  # KeyError would quote the message.

    word: str | None = None
    suggestions: tuple[str, ...] = ()
    """Close spellings that do have one."""


class Keys:
    """Distinct words in the order of their ids, and the rule under which they were counted."""

    def __init__(self, words: Iterable[str], rule: Analyzer | None) -> None:
        if isinstance(words, str):
            raise TypeError("words must be a list of strings, not one string")
        self.words = list(words)
        if set(map(type, self.words)) - {str}:
            self.words = list(map(_plain_string, self.words))
        self.rule = rule
        self.vocabulary = Vocabulary(self.words)
        self._ids = self.vocabulary.ids
        if len(self._ids) < len(self.words):
            repeated = next(word for i, word in enumerate(self.words) if self._ids[word] != i)
            raise InputError(f"the word {repeated!r} is given twice; each word has one vector")

    def find(self, word: str) -> int | None:
        """The id of the word as it is written, or else as the rule would have counted it."""
        found = self._ids.get(word)
        if found is None and self.rule is not None and (form := self.rule.normalize([word])[0]):
            return self._ids.get(form)
        return found

    def exact(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word, -1) for word in words]

    def forms(self, words: list[str]) -> list[str]:
        """The words as the rule would have counted them."""
        return words if self.rule is None else self.rule.normalize(words)

    def split(self, queries: list[str]) -> list[list[str]]:
        """For each text, its words as the rule splits them, or none if no rule does."""
        if self._lister is None:
            return [[] for _ in queries]
        return self._lister.of([query if query.isprintable() else "" for query in queries])

    @cached_property
    def _lister(self) -> "Lister | None":
        from firth.analysis.encoder import word_lister

        # A query is far likelier to mean a word than the pieces into which a tokenizer cuts it.
        has_words = self.rule is not None and self.rule.splitter.settings()["kind"] != "tokenizer"
        return word_lister(self.rule) if self.rule and has_words else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lister"}

    def unknown(self, word: str, advice: str = "") -> UnknownWordError:
        if len(words := self.split([word])[0]) > 1:
            advice = f"the model reads it as {len(words)} words: {', '.join(words[:9])}"
        spellings = tuple(self._close_spellings(word))
        close = ", ".join(map(repr, spellings))
        parts = [f"{word!r} is not in the vocabulary", advice, close and f"did you mean {close}?"]
        error = UnknownWordError("; ".join(filter(None, parts)))
        error.word, error.suggestions = word, spellings
        return error

    def _close_spellings(self, word: str) -> list[str]:
        typed = word.lower()
        letters = set(typed)
        forms: dict[str, str] = {}
        for known in self.words[:_SUGGESTED_AMONG]:
            if abs(len(known) - len(word)) <= 2 and len(letters ^ set(form := known.lower())) <= 3:
                forms.setdefault(form, known)
        matcher = difflib.SequenceMatcher(b=typed)

        def distance(form: str) -> float:
            matcher.set_seq1(form)
            # Swapped letters leave quick_ratio, which ignores order, at 1.
            return -(matcher.ratio() + matcher.quick_ratio())

        close = set(difflib.get_close_matches(typed, forms, n=100, cutoff=0.65))
        ranked = sorted((form for form in forms if form in close), key=distance)
        return [forms[form] for form in ranked[:3]]


def _plain_string(word: object) -> str:
    if not isinstance(word, str):
        raise InputError(f"words must be strings, not {type(word).__name__} such as {word!r}")
    return str(word)
