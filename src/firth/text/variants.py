"""Further terms by which search finds a word. A document and a query both get them all.

    exact           Café            cafe, café
    parts           read_config     read_config, readconfig, read, config
                    학교에          학교에, 학교, 교에
    prefixes        кошками         кошк, кошками, кош*, кошк*
    4-grams         Haustür         haustur, haustür, * hau, *haus, *aust, *ustu, *stur, *tur
    syllable-pairs  Hà Nội          ha, *hà, ha noi, noi, *nội

The more alike two words are, the more terms they share, so the exact form ranks first. Stored
indexes name these variants, so what one gives must never change. A kernel in
`analysis/tabled_variants.py` gives ordinary words the same terms.
"""

import re
from itertools import pairwise

import regex

from firth.text.folding import fold
from firth.text.patterns import UNSPACED

VARIANTS = ("exact", "parts", "prefixes", "4-grams", "non-latin-4-grams", "syllable-pairs")
PREFIX_LENGTHS, GRAM_LENGTH = (3, 5), 4
LONGEST_IN_PIECES = 40

_IS_PLAIN = re.compile(r"(?:[A-Z]?[a-z0-9]*+|[A-Z0-9]++|[0-9]+\.[0-9]+)(?:'s)?").fullmatch
_IS_ONE_PART = re.compile(r"[A-ZÀ-ÖØ-Þ]?[a-zß-öø-ÿ]+").fullmatch
_AFTER_LATIN = "\u02b0"
_LONGEST_JOINED = 40
_SMALL = r"[[\p{L}\p{M}\p{N}]--[\p{Lu}\p{Hangul}]]"
_PARTS = regex.compile(
    rf"(?V1)\p{{Hangul}}+|\p{{Lu}}+(?=\p{{Lu}}\p{{Ll}}{{2}})|\p{{Lu}}+{_SMALL}*|{_SMALL}+"
).findall
_NUMBER = re.compile(r"[\d.,]+").fullmatch
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+|\d{1,3}(?:\.\d{3}){2,}").fullmatch
_DECIMAL = re.compile(r"[\d.]+(?:,\d{1,3})?|\d{1,3}(?:,\d{3})+\.\d+").fullmatch
_IS_UNSPACED = regex.compile(f"[{UNSPACED}]").match
_IS_NON_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]").match
_IS_HANGUL = regex.compile(r"\p{Hangul}+").fullmatch
_IS_ALPHABETIC = regex.compile(r"[\p{L}\p{M}']+").fullmatch
_PARTICLE = regex.compile(
    r"(?<=.)(?:(?:에서|에게|으로|부터|까지|[에로와과])[는도의만]?|[은는이가을를의도만])$"
).sub


def pieces_of(names: tuple[str, ...], word: str) -> str | None:
    """The kind of pieces that a word has, if any. Only its first character matters."""
    if "syllable-pairs" in names:
        return "syllable-pairs"
    if "4-grams" in names or (
        "non-latin-4-grams" in names and word >= _AFTER_LATIN and _IS_NON_LATIN(word)
    ):
        return "4-grams"
    return "prefixes" if "prefixes" in names else None


def are_plain(names: tuple[str, ...], words: list[str]) -> list[bool]:
    """Whether each word surely has one term, as most English words do."""
    if pieces_of(names, "plain") is None:
        return list(map(bool, map(_IS_PLAIN, words)))
    return [False] * len(words)


def variants(
    names: tuple[str, ...], word: str, surface: str, term: str, stop_words: frozenset[str]
) -> tuple[list[str], list[str]]:
    """A word's terms from its main one on, and other words whose main terms it also has."""
    exact = [term, surface] if "exact" in names else [term]
    is_latin = word < _AFTER_LATIN  # This spares most words three slow patterns.
    if not is_latin and _IS_UNSPACED(word):
        return exact, []
    if not is_latin and _IS_HANGUL(surface):
        return exact + _korean_parts(surface) * ("parts" in names), []
    pieces = pieces_of(names, word)
    if pieces == "syllable-pairs" and " " in word:
        return [] if stop_words.issuperset(surface.split(" ")) else [term], []
    parts = _parts(word) if "parts" in names and not _IS_PLAIN(word) else []
    if pieces == "syllable-pairs":  # Marked, so that a syllable with no accent counts as much.
        return [term, "*" + surface], parts
    if pieces:
        if not _IS_ALPHABETIC(term) or len(term) > LONGEST_IN_PIECES:
            # A number has no meaningful pieces, and with one term it would count for too little.
            return [*exact, term + "*", term + "**"], parts
        return exact + (_grams(fold(surface)) if pieces == "4-grams" else _prefixes(term)), parts
    if surface.isascii() or (folded := fold(surface)) == surface:
        return [term], parts
    return exact, [folded, *parts]  # A stemmer may treat the two spellings unalike.


def _prefixes(stem: str) -> list[str]:
    return [stem[:length] + "*" for length in PREFIX_LENGTHS]


def _grams(word: str) -> list[str]:
    spaced = f" {word} "
    starts = range(max(len(spaced) - GRAM_LENGTH, 0) + 1)
    return ["*" + spaced[at : at + GRAM_LENGTH] for at in starts]


def _parts(word: str) -> list[str]:
    """What an identifier, an address or a hashtag is made of, and the whole without its signs."""
    if _IS_ONE_PART(word):
        return []
    if _THOUSANDS(word):
        return [word.replace(",", "").replace(".", "")]
    if _NUMBER(word):
        return [] if _DECIMAL(word) else word.split(",")
    parts = _PARTS(word)
    if len(parts) < 2:
        return parts if word[0] in "#@_" or word[-1] == "_" else []
    joined = "".join(parts)
    return [joined] * (len(joined) <= _LONGEST_JOINED) + [part for part in parts if len(part) > 1]


def _korean_parts(word: str) -> list[str]:
    """A noun without its particle, and pairs of syllables, which find the parts of a compound."""
    return [_PARTICLE("", word), *map("".join, pairwise(word))]
