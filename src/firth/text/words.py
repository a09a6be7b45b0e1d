"""Splitting text into words and punctuation."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

import regex

from firth.core.arguments import as_strings, as_tuple
from firth.core.patterns import checked_pattern
from firth.core.unicode import compile_pattern
from firth.errors import check_choice
from firth.text import boundaries, english
from firth.text.dictionary import DictionarySplitter
from firth.text.languages import DICTIONARY_LANGUAGES, language_code
from firth.text.patterns import LETTER_OR_MARK, any_of
from firth.text.splitters import PatternSplitter, Span

if TYPE_CHECKING:
    from firth.text.lists import Lister


def splitter(
    rule: str = "english",
    *,
    keep: Iterable[str] = (),
    patterns: Iterable[str] = (),
    spaces: bool = False,
    language: str | None = None,
) -> PatternSplitter:
    """The word rule by which `words` splits with these settings, for a `Corpus`."""
    return _splitter(rule, as_tuple(keep), as_tuple(patterns), spaces, _code(language))


def _code(language: str | None) -> str | None:
    return None if language is None else language_code(language)


@lru_cache(maxsize=8)
def _lister(*settings: Any) -> "Lister":
    from firth.text.lists import Lister

    return Lister.of_words(_splitter(*settings).bind)


def _by_dictionary(
    characters: PatternSplitter, text: str | Iterable[str], offsets: bool, threads: int | None
) -> list[Any]:
    from firth.corpus.texts import as_texts
    from firth.text.lists import Lister

    text = text if isinstance(text, str) else as_strings(as_texts(text))  # It is read twice.
    learned = DictionarySplitter.learned(characters, as_tuple(text))
    return Lister.of_words(learned.bind).of(text, offsets, threads)


@lru_cache(maxsize=8)
def _splitter(
    rule: str, keep: tuple[str, ...], patterns: tuple[str, ...], spaces: bool, language: str | None
) -> PatternSplitter:
    check_choice("rule", rule, ("english", "unicode"))
    grouped = [pattern for pattern in patterns if checked_pattern(pattern).groups]
    protected = [f"(?:{pattern})" for pattern in patterns]
    if any(regex.search(r"\\[1-9g]", pattern) for pattern in grouped[1:]):
        # A branch reset, so that each pattern's back-references count its own groups.
        protected = [f"(?|{'|'.join(protected)})"]
    if phrases := {phrase.strip() for phrase in keep} - {""}:
        protected.append(any_of(phrases, _phrase_end))
    cuts: dict[str, int] = {}
    if rule == "english":
        pattern = english.pattern(language) + (r"|\s+" if spaces else "")
        cuts = english.cuts(language)
    else:
        pattern = boundaries.SEGMENT if spaces else rf"(?!\s)(?:{boundaries.SEGMENT})"
    if protected:
        is_protected = checked_pattern("|".join(protected)).fullmatch
        cuts = {word: cut for word, cut in cuts.items() if not is_protected(word)}
    return PatternSplitter("|".join([*protected, pattern]), cuts)


def _phrase_end(last: str) -> str:
    """A phrase must not end inside a word, as New York would in New Yorker."""
    return f"(?!{LETTER_OR_MARK})" if compile_pattern(LETTER_OR_MARK).match(last) else ""


class WordSettings(TypedDict, total=False):
    keep: Iterable[str]
    patterns: Iterable[str]
    spaces: bool
    language: str | None
    threads: int | None


@overload
def words(  # type: ignore[overload-overlap]
    text: str, rule: str = ..., *, offsets: Literal[False] = ..., **settings: Unpack[WordSettings]
) -> list[str]: ...
@overload
def words(  # type: ignore[overload-overlap]
    text: str, rule: str = ..., *, offsets: Literal[True], **settings: Unpack[WordSettings]
) -> list[Span]: ...
@overload
def words(
    text: Iterable[str],
    rule: str = ...,
    *,
    offsets: Literal[False] = ...,
    **settings: Unpack[WordSettings],
) -> list[list[str]]: ...
@overload
def words(
    text: Iterable[str],
    rule: str = ...,
    *,
    offsets: Literal[True],
    **settings: Unpack[WordSettings],
) -> list[list[Span]]: ...
@overload
def words(
    text: str | Iterable[str], rule: str = ..., *, offsets: bool, **settings: Unpack[WordSettings]
) -> list[Any]: ...
def words(
    text: str | Iterable[str],
    rule: str = "english",
    *,
    offsets: bool = False,
    keep: Iterable[str] = (),
    patterns: Iterable[str] = (),
    spaces: bool = False,
    language: str | None = None,
    threads: int | None = None,
) -> list[Any]:
    """The words and punctuation of a text, or a list of them for each of many texts.

    >>> words("Birds aren't real.")
    ['Birds', 'are', "n't", 'real', '.']

    Parameters
    ----------
    rule
        `english`, or `unicode` for the word boundaries of UAX #29 with no tailoring.
    offsets
        Give each word as a `Span`, with its start and end in the text.
    keep
        Words and phrases that stay whole, in the letter case given.
    patterns
        Regular expressions whose matches stay whole. They are tried wherever a word may start.
    spaces
        Whether whitespace is returned too.
    language
        A code or an English name, for the rule `english` to follow. In Chinese, Japanese or Thai
        it gives words in place of characters, by a dictionary that is made from all the texts.
    """
    code = _code(language)
    settings = rule, as_tuple(keep), as_tuple(patterns), spaces, code
    if code in DICTIONARY_LANGUAGES and rule == "english":
        return _by_dictionary(_splitter(*settings), text, offsets, threads)
    return _lister(*settings).of(text, offsets, threads)
