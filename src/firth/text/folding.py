"""Spellings that stand for one word: letter case, apostrophes, clitics, and the folding of search.

Stored models name these steps, so what one does must never change.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

import regex

from firth.text.patterns import any_of, word_set

# Ligatures and Arabic's joined shapes, as text from a PDF has them, and full-width letters.
_SHAPES = [
    *range(0xFB00, 0xFB07),
    *range(0xFB50, 0xFC00),
    *range(0xFE80, 0xFEFD),
    *range(0xFF10, 0xFF1A),
    *range(0xFF21, 0xFF3B),
    *range(0xFF41, 0xFF5B),
]
_VARIANTS = (
    str.maketrans("’‘ʼʻ׳״", "'''''\"")
    | dict.fromkeys(map(ord, "\u00ad\u0640\u2060\ufe0e\ufe0f"), "")
    | {point: unicodedata.normalize("NFKC", chr(point)) for point in _SHAPES}
)
_ANY_VARIANT = re.compile(f"[{''.join(map(chr, _VARIANTS))}]").search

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
LETTER_VARIANTS = {
    "fa": str.maketrans("يىك", "ییک"),
    "ro": str.maketrans("şţŞŢ", "șțȘȚ"),
    "ur": str.maketrans("يىكه", "ییکہ"),
}
"""By language, the look-alikes that another language's keyboard gives for its own letters."""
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
    """NFC, with one kind of apostrophe, and without what only a typesetter adds to a word."""
    if _ANY_VARIANT(text):
        text = text.translate(_VARIANTS)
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
