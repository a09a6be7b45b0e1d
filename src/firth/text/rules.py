"""Word rules: how text becomes words."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby, repeat
from operator import itemgetter
from os.path import commonprefix
from typing import Any, NamedTuple, Protocol, runtime_checkable

import regex

from firth.core.blocks import WordBlock
from firth.core.strings import Strings
from firth.core.unicode import compile_pattern
from firth.errors import InputError

# Scripts that put no spaces between words. With no segmenter, a character is the safest unit.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}\p{Yi}\p{Javanese}\p{Balinese}"
)
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{UNSPACED}]]"
LETTER_OR_MARK = rf"[\p{{M}}{_LETTER}]"
# The soft hyphen, the joiners and the word joiner are invisible, and occur inside words.
INVISIBLE = r"[\u00ad\u200c\u200d\u2060]"
_WORD = compile_pattern(r"(\w+(?:['’]\w+)*)")


class Span(NamedTuple):
    """A word or a sentence, which is `whole_text[start:end]`."""

    text: str
    start: int
    end: int


def as_spans(texts: list[str], starts: list[int], ends: list[int]) -> list[Span]:
    """Three times as fast as calling `Span` for each."""
    return list(map(tuple.__new__, repeat(Span), zip(texts, starts, ends, strict=True)))


def located(words: Iterable[str], text: str) -> list[Span]:
    """Where in a text its words are, if they come in order and have only whitespace between."""
    spans, end = [], 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        spans.append(Span(word, start, end))
    return spans


@runtime_checkable
class WordRule(Protocol):
    """Splitting runs once a token, in a kernel. Normalizing runs once a distinct word."""

    def split(self, texts: Strings) -> WordBlock: ...

    def normalize(self, words: list[str]) -> list[str]:
        """The form under which each word is counted and looked up; "" drops the word.

        Queries call this, so it should not need Numba.
        """

    def describe(self) -> dict[str, Any]:
        """JSON from which `firth.rules.word_rule` rebuilds this rule whole."""


@dataclass(frozen=True)
class PatternWords:
    """Words are the matches of a regular expression."""

    pattern: str
    lowercase: bool = False
    compose: bool = False
    """Whether to drop soft hyphens and apply NFC, so that words which look equal are equal."""

    def __post_init__(self) -> None:
        check_pattern(self.pattern)

    def split(self, texts: Strings) -> WordBlock:
        from firth.core.scanner import scanner_for

        return WordBlock(texts.data, *scanner_for(self.pattern).spans(texts))

    def normalize(self, words: list[str]) -> list[str]:
        if self.lowercase:
            words = list(map(str.lower, words))
        if self.compose:
            words = [word if word.isascii() else _compose(word) for word in words]
        return words

    def describe(self) -> dict[str, Any]:
        return {"kind": "pattern", **vars(self)}


def check_pattern(pattern: object) -> None:
    """A stored rule may hold anything."""
    if not isinstance(pattern, str):
        raise InputError(f"a word rule's pattern must be a string, not {pattern!r:.40}")


def _compose(word: str) -> str:
    return unicodedata.normalize("NFC", word.replace("\u00ad", "").replace("\u2060", ""))


CASED_WORDS = PatternWords(
    rf"{_LETTER}(?:{INVISIBLE}?{LETTER_OR_MARK})*|[[\p{{L}}\p{{N}}]&&[{UNSPACED}]]\p{{M}}*",
    compose=True,
)
DEFAULT_WORDS = PatternWords(CASED_WORDS.pattern, lowercase=True, compose=True)
# Only ASCII whitespace separates, as in word2vec and fastText: a no-break space stays in its word.
WHITESPACE_WORDS = PatternWords(r"[^ \t\n\r\x0b\x0c]+")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def word_pairs(text: str) -> dict[str, str]:
    """A mapping that is written as `went:go mice:mouse`."""
    return dict(pair.split(":") for pair in text.split())


def any_of(strings: Iterable[str], ending: Callable[[str], str] = lambda last: "") -> str:
    """A pattern for the longest of these strings, which tests each shared beginning only once.

    `ending` gives what must follow a string with a certain last character.
    """

    def branch(tails: list[str], last: str) -> str:
        options = []
        for _, group in groupby(filter(None, tails), itemgetter(0)):
            members = list(group)
            shared = commonprefix(members)  # noqa: RUF071
            rest = branch([tail[len(shared) :] for tail in members], shared[-1])
            options.append(regex.escape(shared) + rest)
        if not tails[0]:
            options.append(ending(last))
        return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"

    return branch(sorted(set(strings)), "")


def as_strings(words: Iterable[str]) -> list[str]:
    """A caller's strings as a list, or a TypeError that says what was found in their place."""
    listed = list(words)
    for word in listed:
        if not isinstance(word, str):
            raise TypeError(f"expected strings, not a {type(word).__name__} such as {word!r:.40}")
    return listed


def as_tuple(strings: Iterable[str]) -> tuple[str, ...]:
    """A setting that is one string or several."""
    if type(strings) is tuple and not strings:  # The default, which every short call passes.
        return ()
    return (strings,) if isinstance(strings, str) else tuple(as_strings(strings))


def as_unicode(words: Iterable[str]) -> list[str]:
    """`as_strings`, which also refuses lone surrogates, as `Strings.encode` does."""
    listed = as_strings(words)
    try:
        "".join(listed).encode()
    except UnicodeEncodeError:
        Strings.encode(listed)
    return listed


def rewrite_words(text: str, rewrite: Callable[[list[str]], list[str]]) -> str:
    """The text with its words rewritten, and all that lies between them kept."""
    parts = _WORD.split(text)
    parts[1::2] = rewrite(parts[1::2])
    return "".join(parts)
