"""The words that decide whether a full stop beside them ends a sentence."""

from firth.text.abbreviations import (
    AFTER_ORDINALS,
    BEFORE_ORDINALS,
    abbreviations,
    is_unspecific,
)
from firth.text.english import ABBREVIATIONS, TITLES
from firth.text.languages import function_words
from firth.text.patterns import word_set

# The roles of a word, as bits. The first three go by its letter case, and the others do not.
TITLE, STARTER, AFTER_ORDINAL, BEFORE_ORDINAL = (1 << n for n in range(4))
NEVER_LAST, BEFORE_NUMBERS, MAY_BE_LAST, OFTEN_LAST = (1 << n for n in range(4, 8))

# After an abbreviation, a capital is likelier to start a name than a sentence, but for these.
_ENGLISH_STARTERS = word_set(
    """A After All Also Although An And Any As At But By Do For He Her Here His How However I If In
    It Its Many Most My No Not Now On One Our Please She Since So Some Thank Thanks That The Their
    Then There These They This Those To We What When Where While Who Why With You Your"""
)
_ENGLISH = frozenset(word.lower() for word in ABBREVIATIONS) - {"mar", "wed"} | {"al"}


def words_by_role(language: str | None) -> dict[int, frozenset[str]]:
    """With no certain language, those of English and all others that do English no harm."""
    leading, trailing = abbreviations(language)
    if is_unspecific(language):
        # De and Van start a sentence in one language, and a name in others.
        others = (word for words in function_words().values() for word in words if word > "\u036f")
    else:
        others = (word for word in function_words().get(language or "", ()) if language != "en")
    has_english = language == "en" or is_unspecific(language)
    has_german = language == "de" or is_unspecific(language)
    return {
        TITLE: TITLES,
        STARTER: _ENGLISH_STARTERS | {word.capitalize() for word in others},
        AFTER_ORDINAL: AFTER_ORDINALS if has_german else frozenset(),
        BEFORE_ORDINAL: BEFORE_ORDINALS if has_german else frozenset(),
        NEVER_LAST: word_set("e.g i.e p.s"),
        BEFORE_NUMBERS: word_set("no nos p pp ch sec art fig vol op ca c ext tel"),
        MAY_BE_LAST: _with_capitals(leading) | (_ENGLISH if has_english else {"al"}),
        OFTEN_LAST: _with_capitals(trailing) | (set() if has_english else {"etc"}),
    }


def _with_capitals(words: frozenset[str]) -> frozenset[str]:
    """The kernel puts only ASCII letters in lower case."""
    return words | {word.capitalize() for word in words if not word[0].isascii()}
