"""Languages by code and by name, and finding the language of a text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from firth.core.unicode import compile_pattern
from firth.errors import InputError
from firth.text.patterns import word_pairs

MIXED = "mul"
UNDETERMINED = "und"
DICTIONARY_LANGUAGES = ("zh", "ja", "th", "lo", "km", "my")
"""These put no spaces between words, so it takes a dictionary to find them."""

NAMES = word_pairs(
    """af:Afrikaans am:Amharic ar:Arabic az:Azerbaijani be:Belarusian bg:Bulgarian bn:Bengali
    bo:Tibetan br:Breton bs:Bosnian ca:Catalan cs:Czech cy:Welsh da:Danish de:German el:Greek
    en:English eo:Esperanto es:Spanish et:Estonian eu:Basque fa:Persian fi:Finnish fr:French
    ga:Irish gl:Galician gu:Gujarati ha:Hausa he:Hebrew hi:Hindi hr:Croatian hu:Hungarian
    hy:Armenian id:Indonesian is:Icelandic it:Italian ja:Japanese ka:Georgian kk:Kazakh km:Khmer
    kn:Kannada ko:Korean ku:Kurdish la:Latin lo:Lao lt:Lithuanian lv:Latvian mk:Macedonian
    ml:Malayalam mn:Mongolian mr:Marathi ms:Malay my:Burmese ne:Nepali nl:Dutch no:Norwegian
    or:Odia pa:Punjabi pl:Polish pt:Portuguese ro:Romanian ru:Russian si:Sinhala sk:Slovak
    sl:Slovenian so:Somali sq:Albanian sr:Serbian st:Sesotho sv:Swedish sw:Swahili ta:Tamil
    te:Telugu th:Thai tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu uz:Uzbek vi:Vietnamese yi:Yiddish
    yo:Yoruba zh:Chinese zu:Zulu mul:mixed und:unknown"""
)
"""The English name for each ISO 639 code."""
_CODES = {name.lower(): code for code, name in NAMES.items()} | word_pairs(
    "nb:no nn:no fil:tl farsi:fa mandarin:zh"
)
_REGION = re.compile(r"[-_](?:[a-z]{2}|[0-9]{3}|latn|cyrl|arab|han[st])\b.*")

# Scripts that name their language. In the others, function words tell.
_LANGUAGE_OF_SCRIPT = word_pairs(
    """Han:zh Hiragana:ja Katakana:ja Hangul:ko Thai:th Lao:lo Khmer:km Myanmar:my Greek:el
    Hebrew:he Armenian:hy Georgian:ka Bengali:bn Gujarati:gu Gurmukhi:pa Oriya:or Tamil:ta Telugu:te
    Kannada:kn Malayalam:ml Sinhala:si Tibetan:bo Ethiopic:am"""
)
_SCRIPTS = ("Latin", "Cyrillic", "Arabic", "Devanagari", *_LANGUAGE_OF_SCRIPT)
# About how many letters of an alphabet say as much as one character.
_WEIGHTS = {"Han": 3, "Hangul": 2, "Hiragana": 2, "Katakana": 2}
_LEAST_SHARE_OF_SCRIPT = 0.8
_LEAST_SHARE_OF_TEXTS = 0.025
_LEAST_FUNCTION_WORDS = 3
_LEAST_SHARE_OF_FUNCTION_WORDS = 0.08
_LEAST_SHARE_OF_LONGER = 0.4
_LEAST_SHARE_OF_SHORT_WORDS = 0.55
_MOST_SHARE_OF_SECOND_LANGUAGE = 0.25
_PUNCTUATION = "\"'()*,.:;?![]«»“”„‘’¿¡،؟।"


def is_language(name: str) -> bool:
    """Whether this is a code, a tag such as `pt-BR`, or an English name."""
    return isinstance(name, str) and _primary(name) in NAMES


def language_code(language: str) -> str:
    """The code for a code, a tag such as `pt-BR`, or an English name."""
    if is_language(language):
        return _primary(language)
    raise InputError(
        f"language must be a code such as de or a name such as German, not {language!r:.40}; "
        "for one that firth does not know, say unknown"
    )


def _primary(name: str) -> str:
    key = _REGION.sub("", name.lower())
    return _CODES.get(key, key)


@cache
def function_words() -> dict[str, frozenset[str]]:
    """The function words of each language that has a list."""
    text = files(__package__).joinpath("function_words.txt").read_text("utf-8")
    _, *entries = re.split(r"(?m)^(\w+):", text)
    codes, lists = entries[::2], entries[1::2]
    return {code: frozenset(words.split()) for code, words in zip(codes, lists, strict=True)}


def detect_language(text: str) -> str:
    """The code of the text's language, MIXED, or UNDETERMINED if too little shows it."""
    scripts = script_shares(text)
    if scripts["Hiragana"] + scripts["Katakana"] > scripts["Han"] / 4:
        scripts["Hiragana"] += scripts.pop("Han", 0) + scripts.pop("Katakana", 0)
    if scripts["Latin"] < 40:  # Text in any script has names, addresses and code in this one.
        del scripts["Latin"]
    if not scripts.total():
        return UNDETERMINED
    ((script, share),) = scripts.most_common(1)
    if share < _LEAST_SHARE_OF_SCRIPT * scripts.total():
        return MIXED
    return _LANGUAGE_OF_SCRIPT.get(script) or _by_function_words(text, script)


def languages_of(texts: Iterable[str]) -> set[str]:
    """The languages that more than a stray few of the texts are in."""
    lengths = Counter[str]()
    for text in texts:
        if (language := detect_language(text)) not in (MIXED, UNDETERMINED):
            lengths[language] += len(text)
    least = _LEAST_SHARE_OF_TEXTS * lengths.total()
    return {language for language, length in lengths.items() if length >= least}


def script_shares(text: str) -> Counter[str]:
    """The percentage of a text that is in each script. Those not in _SCRIPTS count as ""."""
    if text.isascii():
        return Counter(Latin=100)
    weights = Counter[str]()
    for character, count in Counter(text).items():
        if character.isalpha():
            weights[_script(character)] += count * _WEIGHTS.get(_script(character), 1)
    return Counter({script: 100 * weight // weights.total() for script, weight in weights.items()})


@cache
def _script(letter: str) -> str:
    return next((name for name in _SCRIPTS if compile_pattern(rf"\p{{{name}}}").match(letter)), "")


@cache
def _languages_of_words() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for code, words in function_words().items():
        for word in words:
            languages.setdefault(word, []).append(code)
    return languages


def _by_function_words(text: str, script: str) -> str:
    words = Counter[str]()
    for written, count in Counter(unicodedata.normalize("NFC", text).lower().split()).items():
        words[written.strip(_PUNCTUATION)] += count
    listed = _languages_of_words()
    counts = Counter({w: n for w, n in words.items() if w in listed and _script(w[-1]) == script})
    first, found = _best_covering(counts)
    if (
        len(found) < _LEAST_FUNCTION_WORDS
        or found.total() < _LEAST_SHARE_OF_FUNCTION_WORDS * words.total()
        # One or two short words are frequent in some language that has no list.
        or sum(count for _, count in found.most_common(2)) > 0.8 * found.total()
    ):
        return UNDETERMINED
    _, others = _best_covering(counts - found)
    is_mixed = others.total() > _MOST_SHARE_OF_SECOND_LANGUAGE * found.total()
    if is_mixed := is_mixed and len(others) >= _LEAST_FUNCTION_WORDS:
        found += others
    if script == "Latin" and _are_accidents(found, words):
        return UNDETERMINED
    return MIXED if is_mixed else first


def _are_accidents(found: Counter[str], words: Counter[str]) -> bool:
    """A language with no list has some words of one or two letters from any other's.

    It lacks the longer ones, and the list lacks many of its own short words.
    """
    if sum(len(word) > 2 for word in found) >= _LEAST_SHARE_OF_LONGER * len(found):
        return False
    short = Counter(
        {word: n for word, n in words.items() if len(word) in (2, 3) and word.isalpha()}
    )
    return (short & found).total() < _LEAST_SHARE_OF_SHORT_WORDS * short.total()


def _best_covering(counts: Counter[str]) -> tuple[str, Counter[str]]:
    """The language whose list has the most of these words, and the counts of those that it has."""
    scores = {"en": 0.0}  # The first wins a tie.
    for word, count in counts.items():
        for code in _languages_of_words()[word]:
            scores[code] = scores.get(code, 0) + count**0.5
    best = max(scores, key=scores.__getitem__)
    return best, Counter({word: n for word, n in counts.items() if word in function_words()[best]})
