"""Stemming, by the Snowball algorithms."""

import threading
from collections.abc import Iterable
from functools import cache
from typing import overload

from firth.core.arguments import as_unicode
from firth.errors import InputError
from firth.text import folding
from firth.text.languages import NAMES, is_language, language_code
from firth.text.memo import Memo
from firth.text.patterns import rewrite_words

_RELATIVES = {"bs": "sr", "hr": "sr", "ms": "id"}
"""Languages that the stemmer of another suits."""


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
    import snowballstemmer

    return algorithm_for(language) in snowballstemmer.algorithms()


def algorithm_for(language: str) -> str:
    """Snowball's name for a language. Any other name, such as `porter`, stands for itself."""
    if not is_language(language):
        return language.lower()
    code = language_code(language)
    return NAMES[_RELATIVES.get(code, code)].lower()


class Stemming(threading.local):
    """Two threads must not share a stemmer."""

    def __init__(self, language: str) -> None:
        import snowballstemmer  # It runs PyStemmer's compiled code where that is installed.

        try:
            self._stemmer = snowballstemmer.stemmer(name := algorithm_for(language))
        except (KeyError, UnicodeError, AttributeError):
            known = ", ".join(snowballstemmer.algorithms())
            raise InputError(f"there is no stemmer for {language!r}; choose from {known}") from None
        self._stemmer.maxCacheSize = 0  # PyStemmer's cache is slower than stemming.
        self._lower = folding.lower_turkish if name == "turkish" else folding.lower

    def of(self, word: str) -> str:
        stemmed: str = self._stemmer.stemWord(folding.canonical(self._lower(word)))
        return stemmed

    def of_all(self, words: list[str]) -> list[str]:
        """For the distinct words of a word rule, whose earlier steps have respelt them."""
        joined = "".join(words)
        if not joined.isascii() or joined != joined.lower():
            words = [word.lower().replace("’", "'") for word in as_unicode(words)]
        stems: list[str] = self._stemmer.stemWords(words)
        return stems


@cache
def _stems(language: str) -> Memo[str]:
    return Memo(Stemming(language).of)
