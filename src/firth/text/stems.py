"""Stemming, by the Snowball algorithms."""

import threading
from collections.abc import Iterable
from functools import cache
from typing import overload

from firth.errors import InputError, import_extra
from firth.text.languages import NAMES
from firth.text.memo import Memo
from firth.text.patterns import rewrite_words


@overload
def stem(words: str, language: str = "english") -> str: ...  # type: ignore[overload-overlap]
@overload
def stem(words: Iterable[str], language: str = "english") -> list[str]: ...
def stem(words: str | Iterable[str], language: str = "english") -> str | list[str]:
    """Strip suffixes, in lower case. A string gives a string, and a list of words a list.

    >>> stem("removal"), stem(["Solutions", "best"]), stem("gatos negros", "spanish")
    ('remov', ['solut', 'best'], 'gat negr')

    `language` is a name or an ISO 639 code. `porter` is Porter's original of 1980.
    """
    stems = _stems(language)
    if not isinstance(words, str):
        return stems.of_all(words)
    return stems[words] if words.isalpha() else rewrite_words(words, stems.of_all)


@cache
def has_stemmer(language: str) -> bool:
    """Whether Snowball has an algorithm for the language with this code."""
    return NAMES[language].lower() in import_extra("Stemmer", "stem").algorithms()


class Stemming(threading.local):
    """Two threads must not share a stemmer."""

    def __init__(self, language: str) -> None:
        snowball = import_extra("Stemmer", "stem")
        try:
            self._stemmer = snowball.Stemmer(language.lower(), 0)  # Its own cache is slow.
        except (KeyError, UnicodeError, AttributeError):
            known = ", ".join(snowball.algorithms())
            raise InputError(f"there is no stemmer for {language!r}; choose from {known}") from None

    def of(self, word: str) -> str:
        stemmed: str = self._stemmer.stemWord(word.lower().replace("’", "'"))
        return stemmed

    def of_all(self, words: list[str]) -> list[str]:
        """For distinct words, which are not worth remembering."""
        joined = "".join(words)
        if not joined.islower() or not joined.isascii():
            words = [word.lower().replace("’", "'") for word in words]
        stems: list[str] = self._stemmer.stemWords(words)
        return stems


@cache
def _stems(language: str) -> Memo[str]:
    return Memo(Stemming(language).of)
