"""Normalization, as steps that compose."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial
from itertools import compress
from operator import methodcaller, not_
from typing import Any

import regex

from firth.errors import InputError, check_choice
from firth.text import folding
from firth.text.languages import language_code
from firth.text.patterns import rewrite_words

Step = str | Mapping[str, str]
_Rewrite = Callable[[list[str]], list[str]]

# In other scripts a combining mark is a vowel or a voicing sign, and the word needs it.
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Hebrew}\p{Arabic}])\p{Mn}+")
_STROKES = str.maketrans("øØłŁđĐħĦ", "oOlLdDhH")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛′‹›", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"…": "..."}
)


def _strip_accents(text: str) -> str:
    if text.isascii():
        return text
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", text)).translate(_STROKES)
    return unicodedata.normalize("NFC", plain)


def _compose(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.replace("\u00ad", "").replace("\u2060", ""))


# Saved models hold these names, so a step's meaning must never change.
_CHARACTER_STEPS: dict[str, Callable[[str], str]] = {
    "nfc": partial(unicodedata.normalize, "NFC"),
    "nfd": partial(unicodedata.normalize, "NFD"),
    "nfkc": partial(unicodedata.normalize, "NFKC"),
    "nfkd": partial(unicodedata.normalize, "NFKD"),
    "compose": _compose,
    "lowercase": str.lower,
    "lower": folding.lower,
    "lower:turkish": folding.lower_turkish,
    "canonical": folding.canonical,
    **{
        f"letters:{code}": methodcaller("translate", letters)
        for code, letters in folding.LETTER_VARIANTS.items()
    },
    "fold": folding.fold,
    "casefold": str.casefold,
    "strip-accents": _strip_accents,
    "zero-digits": partial(regex.compile(r"\d").sub, "0"),
    "strip-digits": partial(regex.compile(r"\d+").sub, ""),
    "plain-punctuation": lambda text: text.translate(_TYPOGRAPHY),
    "strip-punctuation": partial(regex.compile(r"\p{P}+").sub, ""),
}
# What these steps amount to on ASCII text.
_LOWER_ON_ASCII = ("lowercase", "lower", "casefold", "fold")
_IDLE_ON_ASCII = ("nfc", "nfd", "nfkc", "nfkd", "compose", "canonical", "strip-accents")


def _stems(language: str = "english") -> _Rewrite:
    from firth.text.stems import Stemming

    stemming = Stemming(language)

    def rewrite(words: list[str]) -> list[str]:
        stems = stemming.of_all(words)
        # Porter's algorithm leaves nothing of "s", and a rule would take that for "drop it".
        return stems if all(stems) else [s or word for s, word in zip(stems, words, strict=True)]

    return rewrite


def _lemmas(language: str = "english") -> _Rewrite:
    from firth.text.lemmas import lemmatizer_for

    look_up = lemmatizer_for(language)
    # Dictionaries restore the capitals of names, which an earlier step may have removed.
    return lambda words: [
        lemma.lower() if word.islower() else lemma
        for lemma, word in zip(look_up(words), words, strict=True)
    ]


def _without_clitics(language: str = "en") -> _Rewrite:
    code = language_code(language)
    check_choice("the language of strip-clitics", code, folding.LANGUAGES_WITH_CLITICS)
    strip = folding.clitic_stripper(code)
    return lambda words: [strip(word) if "'" in word else word for word in words]


def _lower_ascii(words: list[str]) -> list[str]:
    joined = "".join(words)
    return words if joined == joined.lower() else list(map(str.lower, words))


def _drop_symbols(words: list[str]) -> list[str]:
    return [word if any(map(str.isalnum, word)) else "" for word in words]


_WORD_STEPS: dict[str, Callable[..., _Rewrite]] = {
    "stem": _stems,
    "lemma": _lemmas,
    "strip-clitics": _without_clitics,
}
STEPS = (*_CHARACTER_STEPS, *_WORD_STEPS, "drop-symbols")


class Normalizer:
    """Steps that run in order, on a text or on each of a list of words.

    >>> Normalizer("nfkc", "lowercase", "strip-accents", {"colour": "color"})("Café Colour")
    'cafe color'

    A step is a name from `STEPS`, with `:language` after `stem`, `lemma` or `strip-clitics`, or a
    mapping that respells whole words.
    """

    def __init__(self, *steps: Step) -> None:
        self._rewrites = [_rewrite_for(step) for step in steps]
        self.steps = tuple(step if isinstance(step, str) else dict(step) for step in steps)

    def __call__(self, text: str) -> str:
        for step, rewrite in zip(self.steps, self._rewrites, strict=True):
            by_character = isinstance(step, str) and step in _CHARACTER_STEPS
            text = rewrite([text])[0] if by_character else rewrite_words(text, rewrite)
        return text

    @property
    def contextual_ascii(self) -> str | None:
        """The ASCII characters whose fate depends on their neighbours, or None if any one's may."""
        by_word = [str(step) for step in self.steps if str(step) not in _CHARACTER_STEPS]
        if all(step.startswith("strip-clitics") for step in by_word):
            return "'" if by_word else ""
        return None

    def words(self, words: list[str]) -> list[str]:
        """The normal form of each word, which is empty if a step drops it."""
        of_ascii, of_any = self._by_kind
        if "".join(words).isascii():
            return of_ascii(words)
        return rewritten_by(list(map(str.isascii, words)), words, of_ascii, of_any)

    @cached_property
    def _by_kind(self) -> tuple[_Rewrite, _Rewrite]:
        return partial(_in_turn, self._ascii_rewrites()), partial(_in_turn, self._rewrites)

    def _ascii_rewrites(self) -> list[_Rewrite]:
        """The steps without the work that cannot change words of ASCII, which most words are."""
        rewrites: list[_Rewrite] = []
        is_ascii, is_lower = True, False
        for step, rewrite in zip(self.steps, self._rewrites, strict=True):
            if is_ascii and step in _LOWER_ON_ASCII:
                rewrites += [_lower_ascii] * (not is_lower)
                is_lower = True
            elif not (is_ascii and step in _IDLE_ON_ASCII):
                rewrites.append(rewrite)
                is_ascii &= step in ("stem", "stem:english", "strip-clitics:en")
        return rewrites

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Normalizer) and self.steps == other.steps

    def __hash__(self) -> int:
        return len(self.steps)

    def __reduce__(self) -> tuple[Any, ...]:
        return Normalizer, self.steps

    def __repr__(self) -> str:
        return f"Normalizer({', '.join(map(repr, self.steps))})"


def normalize(text: str, *steps: Step) -> str:
    """Apply the steps of a `Normalizer` to a text; with none, `nfkc` and `lowercase`."""
    is_named = set(map(type, steps)) <= {str}
    return (_named if is_named else Normalizer)(*(steps or ("nfkc", "lowercase")))(text)


_named = lru_cache(maxsize=32)(Normalizer)


def rewritten_by(
    is_plain: list[bool], words: list[str], plain: _Rewrite, other: _Rewrite
) -> list[str]:
    """Each word rewritten by one of two functions, which are each called at most once."""
    if all(is_plain) or not any(is_plain):
        return plain(words) if all(is_plain) else other(words)
    others = other(list(compress(words, map(not_, is_plain))))
    results = iter(others), iter(plain(list(compress(words, is_plain))))
    return list(map(next, map(results.__getitem__, is_plain)))


def _in_turn(rewrites: list[_Rewrite], words: list[str]) -> list[str]:
    for rewrite in rewrites:
        words = rewrite(words)
    return words


def _rewrite_for(step: Step) -> _Rewrite:
    if isinstance(step, Mapping):
        spellings = dict(step)
        if not all(isinstance(word, str) for pair in spellings.items() for word in pair):
            raise InputError("a spelling map must take strings to strings")
        return lambda words: [spellings.get(word, word) for word in words]
    if isinstance(step, str):
        if step in _CHARACTER_STEPS:
            return lambda words: list(map(_CHARACTER_STEPS[step], words))
        if step == "drop-symbols":
            return _drop_symbols
        name, *language = step.split(":", 1)
        if name in _WORD_STEPS:
            return _WORD_STEPS[name](*language)
    raise InputError(f"a step is one of {', '.join(STEPS)}, or a spelling map; not {step!r}")
