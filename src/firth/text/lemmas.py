"""Dictionary forms of words."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import overload

from firth.core.arguments import as_list
from firth.errors import InputError
from firth.text.english_lemmas import EnglishLemmas
from firth.text.languages import is_language, language_code
from firth.text.memo import Memo
from firth.text.patterns import rewrite_words
from firth.text.words import words as english_words

_DICTIONARIES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
"""simplemma's codes, where they are not those of `language_code`."""


@overload
def lemmatize(words: str, language: str = "english") -> str: ...  # type: ignore[overload-overlap]
@overload
def lemmatize(words: Iterable[str], language: str = "english") -> list[str]: ...
def lemmatize(words: str | Iterable[str], language: str = "english") -> str | list[str]:
    """Replace words by their dictionary forms. A string gives a string, and a list a list.

    >>> lemmatize("She saw the saw."), lemmatize(["They", "left", "on", "the", "left"])
    ('she see the saw.', ['they', 'leave', 'on', 'the', 'left'])

    English words are read in their context. `language` is a name or an ISO 639 code.
    """
    if isinstance(words, str):
        return _of_texts(language)[words]
    code = _code(language)
    listed = as_list(words)
    return _english().in_context(listed) if code == "en" else _dictionary(code).of_all(listed)


def lemmatizer_for(language: str) -> Callable[[Iterable[str]], list[str]]:
    """A function that gives each word its likeliest lemma, whatever its neighbours are."""
    code = _code(language)
    return (Memo(_english().alone) if code == "en" else _dictionary(code)).of_all


@cache
def _of_texts(language: str) -> Memo[str]:
    """Most short texts are single words, which come again."""
    if (code := _code(language)) == "en":
        return Memo(_of_english_text)
    return Memo(partial(rewrite_words, rewrite=_dictionary(code).of_all))


def _of_english_text(text: str) -> str:
    parts: list[str] = []
    words, copied, end = english_words(text), 0, 0
    for word, lemma in zip(words, _english().in_context(words), strict=True):
        start = text.index(word, end)
        if lemma != word:
            was_clitic = start == end > 0 and text[end - 1].isalpha() and lemma.isalpha()
            parts += text[copied:start], " " * was_clitic, lemma
            copied = start + len(word)
        end = start + len(word)
    return "".join([*parts, text[copied:]])


@cache
def _code(language: str) -> str:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = str(language).lower()
    if code not in SUPPORTED_LANGUAGES and is_language(code):
        code = _DICTIONARIES.get(language_code(code), language_code(code))
    if code not in SUPPORTED_LANGUAGES:
        known = ", ".join(sorted(SUPPORTED_LANGUAGES))
        raise InputError(f"there is no dictionary for {language!r}; the codes are {known}")
    return code


@cache
def _dictionary(code: str) -> Memo[str]:
    from simplemma import Lemmatizer

    lemmatizer = Lemmatizer(cache_max_size=0)
    return Memo(lambda word: lemmatizer.lemmatize(word, code) if word else word)


@cache
def _english() -> EnglishLemmas:
    from simplemma.strategies import DefaultDictionaryFactory

    return EnglishLemmas(DefaultDictionaryFactory().get_dictionary("en"))
