"""What the patterns and the built-in lists of words are written with."""

from collections.abc import Callable, Iterable
from itertools import groupby
from operator import itemgetter

import regex

from firth.core.unicode import compile_pattern

# Scripts that put no spaces between words. With no segmenter, a character is the safest unit.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}\p{Yi}\p{Javanese}\p{Balinese}"
)
LETTER = rf"[[\p{{L}}\p{{N}}_]--[{UNSPACED}]]"
LETTER_OR_MARK = rf"[\p{{M}}{LETTER}]"
# The soft hyphen, the joiners and the word joiner are invisible, and occur inside words.
INVISIBLE = r"[\u00ad\u200c\u200d\u2060]"
_WORD = compile_pattern(r"(\w+(?:['’]\w+)*)")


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
            shared = _common_prefix(members[0], members[-1])
            rest = branch([tail[len(shared) :] for tail in members], shared[-1])
            options.append(regex.escape(shared) + rest)
        if not tails[0]:
            options.append(ending(last))
        return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"

    return branch(sorted(set(strings)), "")


def _common_prefix(first: str, last: str) -> str:
    differences = (at for at, letter in enumerate(first) if last[at : at + 1] != letter)
    return first[: next(differences, len(first))]


def rewrite_words(text: str, rewrite: Callable[[list[str]], list[str]]) -> str:
    """The text with its words rewritten, and all that lies between them kept."""
    parts = _WORD.split(text)
    parts[1::2] = rewrite(parts[1::2])
    return "".join(parts)
