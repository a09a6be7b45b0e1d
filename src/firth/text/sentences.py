"""Splitting text into sentences."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, TypedDict, Unpack, overload

from firth.core.arguments import as_tuple
from firth.text.languages import language_code
from firth.text.lists import Lister
from firth.text.sentence_ends import SentenceRules
from firth.text.splitters import Span


class SentenceSettings(TypedDict, total=False):
    abbreviations: Iterable[str]
    lines: bool
    language: str | None


@overload
def sentences(  # type: ignore[overload-overlap]
    text: str, *, offsets: Literal[False] = ..., **settings: Unpack[SentenceSettings]
) -> list[str]: ...
@overload
def sentences(  # type: ignore[overload-overlap]
    text: str, *, offsets: Literal[True], **settings: Unpack[SentenceSettings]
) -> list[Span]: ...
@overload
def sentences(
    text: Iterable[str], *, offsets: Literal[False] = ..., **settings: Unpack[SentenceSettings]
) -> list[list[str]]: ...
@overload
def sentences(
    text: Iterable[str], *, offsets: Literal[True], **settings: Unpack[SentenceSettings]
) -> list[list[Span]]: ...
@overload
def sentences(
    text: str | Iterable[str], *, offsets: bool, **settings: Unpack[SentenceSettings]
) -> list[Any]: ...
def sentences(
    text: str | Iterable[str],
    *,
    offsets: bool = False,
    abbreviations: Iterable[str] = (),
    lines: bool = False,
    language: str | None = None,
) -> list[Any]:
    """The sentences of a text, or a list of them for each of many texts.

    >>> sentences("Dr. Lee left the U.S. in May. Did she return?")
    ['Dr. Lee left the U.S. in May.', 'Did she return?']

    Parameters
    ----------
    offsets
        Give each sentence as a `Span`, with its start and end in the text.
    abbreviations
        More words whose full stop never ends a sentence.
    lines
        Whether every line break ends a sentence. A blank line always does.
    language
        A code or an English name, which chooses abbreviations and ordinals. Without one, they are
        those of English, and those of other languages that cannot be mistaken.
    """
    return sentence_lister(as_tuple(abbreviations), lines, language).of(text, offsets)


@lru_cache(maxsize=8)
def sentence_lister(abbreviations: tuple[str, ...], lines: bool, language: str | None) -> Lister:
    code = None if language is None else language_code(language)
    rules = SentenceRules.of(abbreviations, bool(lines), code)
    return Lister(lambda scratch, texts: (rules.bind(scratch, texts), None), surrogates=True)
