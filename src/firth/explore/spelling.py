"""From what a user types to the words of a model."""

from collections.abc import Iterable
from typing import Any

from firth.analysis.analyzer import JOINER
from firth.vectors import UnknownWordError, Vectors

_MOST_CORRECTED = 5
"""Each search for close spellings reads the vocabulary."""


def spelled(vectors: Vectors, typed: str) -> str:
    """`new york` is `new_york`, in a model that has only that."""
    joined = JOINER.join(typed.split())
    return joined if typed not in vectors and joined in vectors else typed


def listed(vectors: Vectors, entries: Iterable[str]) -> list[str]:
    """An entry with spaces is a phrase if the model has it, and otherwise several words."""
    words = []
    for entry in entries:
        phrase = spelled(vectors, entry)
        words += [phrase] if phrase in vectors else entry.split()
    return words


def divided(vectors: Vectors, entries: list[str]) -> list[str]:
    """The entries of a list that look like phrases, and that `listed` takes apart."""
    return [entry for entry in entries if entries[1:] and listed(vectors, [entry])[1:]]


def unseen(vectors: Vectors, words: Iterable[str]) -> list[dict[str, Any]]:
    """Those that are not in the vocabulary, the first few with `suggestions` that are."""
    absent = [word for word in dict.fromkeys(words) if word not in vectors]
    return [
        {"word": word, "suggestions": _suggestions(vectors, word) if n < _MOST_CORRECTED else []}
        for n, word in enumerate(absent)
    ]


def _suggestions(vectors: Vectors, word: str) -> list[str]:
    try:
        return [vectors.words[vectors.id(word)]]
    except UnknownWordError as error:
        return list(error.suggestions)
