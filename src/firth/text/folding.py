"""Spellings that stand for one word: letter case, apostrophes, clitics, and the folding of search.

Stored models name these steps, so what one does must never change.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

import regex

from firth.text.patterns import any_of, word_set

_UNSEEN = str.maketrans("", "", "\u00ad\u2060\ufe0e\ufe0f")
_APOSTROPHES = str.maketrans("’ʼ׳״", "'''\"")
_ANY_VARIANT = re.compile("[\u00ad\u2060\ufe0e\ufe0f’ʼ׳״]").search

# A mark makes another letter of Cyrillic и, but е is what most people type for ё.
_FOLDED_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}е])\p{Mn}+"
    r"|[\u0300\u0301\u0640\u200c\u200d\p{Emoji_Modifier}]"
).sub
_FOLDED_LETTERS = str.maketrans(
    dict(zip("øłđðħıٱةىیکېۀ", "olddhiاهييكيه", strict=True))
    | {"æ": "ae", "œ": "oe"}
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0x966) for digit in range(10)}
)
ELIDED: dict[str, frozenset[str]] = {
    "fr": word_set("c d j l m n s t qu jusqu lorsqu puisqu quoiqu"),
    "it": word_set("c d l m s t v un quest all coll dall dell nell quell sull"),
    "ca": word_set("d l m n s t"),
}
"""The articles, pronouns and prepositions that an apostrophe joins to the next word."""
_CLITICS = {
    # After these, 's stands for "is", "has" or "us".
    "en": r"(?<=\w)(?<!\b(?:it|s?he|that|t?here|what|who|where|how|let))'s$",
    **{code: rf"^{any_of(words)}'(?=\w)" for code, words in ELIDED.items()},
    "tr": r"(?<=\w)'\w+$",
}
LANGUAGES_WITH_CLITICS = tuple(_CLITICS)


def lower(text: str) -> str:
    """As `str.lower`, which would leave a combining dot on the i of İ."""
    return text.replace("İ", "i").replace("I\u0307", "i").lower()


def lower_turkish(text: str) -> str:
    return lower(text.replace("I\u0307", "i").replace("I", "ı"))


def canonical(text: str) -> str:
    """NFC, with one kind of apostrophe, and without soft hyphens and variation selectors."""
    if _ANY_VARIANT(text):
        text = text.translate(_UNSEEN).translate(_APOSTROPHES)
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """The text without what people leave out of a query: case, accents, points and widths."""
    letters = _FOLDED_MARKS("", unicodedata.normalize("NFKD", text).casefold())
    if letters.isascii():
        return letters
    return unicodedata.normalize("NFC", letters.translate(_FOLDED_LETTERS))


def clitic_stripper(language: str) -> Callable[[str], str]:
    """Removes what an apostrophe joins to a word: Obama's, l'homme, Ankara'da."""
    return partial(regex.compile(_CLITICS[language], regex.IGNORECASE).sub, "")
