"""Stemming, by the Snowball algorithms."""

from collections.abc import Iterable
from typing import overload

import Stemmer

from firth.core.errors import InputError
from firth.text.rules import as_unicode, rewrite_words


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
    stemmer = stemmer_for(language)

    def stem_all(tokens: list[str]) -> list[str]:
        stems: list[str] = stemmer.stemWords([token.lower().replace("’", "'") for token in tokens])
        return stems

    if isinstance(words, str):
        return rewrite_words(words, stem_all)
    return stem_all(as_unicode(words))


def stemmer_for(language: str) -> Stemmer.Stemmer:
    """A new one each time: they are cheap, and two threads must not share one."""
    try:
        return Stemmer.Stemmer(language.lower(), 0)  # Its cache is slower than stemming.
    except (KeyError, UnicodeError, AttributeError):
        known = ", ".join(Stemmer.algorithms())
        raise InputError(f"there is no stemmer for {language!r}; choose from {known}") from None
