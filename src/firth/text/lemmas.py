"""Dictionary forms of words."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import overload

from firth.core.errors import InputError
from firth.text.english_lemmas import EnglishLemmas
from firth.text.memo import Memo
from firth.text.rules import as_unicode, rewrite_words, word_pairs
from firth.text.words import splitter

_ENGLISH_WORDS = splitter()
# The languages that have both a stemmer and a dictionary go by the same names in each.
_CODES = word_pairs(
    """arabic:ar armenian:hy catalan:ca czech:cs danish:da dutch:nl english:en esperanto:eo
    estonian:et finnish:fi french:fr german:de greek:el hindi:hi hungarian:hu indonesian:id
    irish:ga italian:it lithuanian:lt norwegian:nb no:nb persian:fa polish:pl portuguese:pt
    romanian:ro russian:ru serbian:hbs spanish:es swedish:sv turkish:tr"""
)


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
    code = _code(language)
    if code != "en":
        look_up = _dictionary(code).of_all
        return rewrite_words(words, look_up) if isinstance(words, str) else look_up(words)
    if not isinstance(words, str):
        return _english().in_context(list(words))
    if words.isascii() and words.isalpha() and words not in _ENGLISH_WORDS.cuts:
        return _english().alone(words)
    spans = _ENGLISH_WORDS.spans(*as_unicode([words]))
    parts, end = [], 0
    for span, lemma in zip(spans, _english().in_context([s.text for s in spans]), strict=True):
        was_clitic = span.start == end > 0 and words[end - 1].isalpha() and lemma != span.text
        parts += [" " if was_clitic and lemma.isalpha() else words[end : span.start], lemma]
        end = span.end
    return "".join([*parts, words[end:]])


def lemmatizer_for(language: str) -> Callable[[Iterable[str]], list[str]]:
    """A function that gives each word its likeliest lemma, whatever its neighbours are."""
    code = _code(language)
    return (Memo(_english().alone) if code == "en" else _dictionary(code)).of_all


@cache
def _code(language: str) -> str:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code: str = _CODES.get(name := str(language).lower(), name)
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
