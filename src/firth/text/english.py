"""English tokens, much as the Penn Treebank and Universal Dependencies have them."""

from functools import cache

from firth.text.abbreviations import abbreviations
from firth.text.folding import ELIDED
from firth.text.languages import DICTIONARY_LANGUAGES, MIXED, UNDETERMINED
from firth.text.patterns import UNSPACED, any_of, word_set
from firth.text.word_patterns import ADDRESS, EMOJI, HASHTAG, URL, WORD, WORD_ENDS, WORD_REST

# These never end a sentence, as a name or a number follows them.
TITLES = word_set(
    """Mr Mrs Ms Dr Drs Prof Messrs Rev Fr Hon Gen Col Lt Maj Capt Sgt Adm Gov Sen Rep Pres Mt Ft
    St vs v cf viz approx pp Fig Figs Vol vol Eq"""
)
# These may end one.
ABBREVIATIONS = TITLES | word_set(
    """etc Jr Sr Esq Inc Ltd Co Corp Bros Dept Univ Ave Blvd Rd Ph.D ft lb lbs oz ext est Jan Feb
    Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Tues Wed Thu Thurs Fri"""
)

_PREFIXES = "anti co counter cross e ex mid multi neo non over post pre pro re semi sub un vice x"
_NEGATED = """ai are ca could dare did do does had has have is might must need ought sha should was
    were wo would"""
# Without their apostrophes, "cant" and "wont" are still far likelier than the nouns.
_FUSED = """can|not gon|na got|ta wan|na out|ta i|m i|ve that|s what|s you|re they|re"""

CONTRACTIONS = (
    *(f"{verb}|n{mark}t" for verb in _NEGATED.split() for mark in ("'", "’", "")),
    *_FUSED.split(),
)
"""Words that are two tokens, in lower case."""

_ALPHANUMERIC = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_APOSTROPHE = "['’]"
_ENGLISH_NUMBER = r"\d+(?:[.:]\d+|,\d{3}(?!\d))+(?:st|nd|rd|th)?"


def _prefix() -> str:
    prefixes = _PREFIXES.split()
    return f"(?:{any_of([*prefixes, *map(str.capitalize, prefixes)])}-)"


def _word() -> str:
    # O'Brien, and n't, which `cuts` takes off along with its n.
    inner = rf"{_APOSTROPHE}(?:[tT]{WORD_ENDS}|{_ALPHANUMERIC}{{3}}{WORD_REST})"
    return rf"{_prefix()}?{_ALPHANUMERIC}{WORD_REST}(?:{inner})?"


def _is_english(language: str | None) -> bool:
    return language in (None, "en", UNDETERMINED)


@cache
def pattern(language: str | None = None) -> str:
    """Another language has its own abbreviations, numbers and marks inside words.

    Its articles such as l' are words.
    """
    abbreviated, numbers, word = ABBREVIATIONS, _ENGLISH_NUMBER, _word()
    if not _is_english(language) and language != MIXED:
        if language not in DICTIONARY_LANGUAGES:  # Their words in Latin letters are English.
            numbers, word = r"\d+(?:[.,:٫٬]\d+)+", rf"{_prefix()}?{WORD}"
        listed = [word for words in abbreviations(language) for word in words]
        abbreviated = TITLES | {"etc", *listed, *(word.capitalize() for word in listed)}
    articles = [
        case(word) for word in ELIDED.get(language or "", ()) for case in (str, str.capitalize)
    ]
    elided = [rf"{any_of(articles)}{_APOSTROPHE}(?={_ALPHANUMERIC})"] if articles else []
    # The first that matches wins. None looks ahead by more than a character, so they run as tables.
    options = [
        r"""[A-Za-z]++(?=[ ,)])|[,(")]""",  # Only a short cut for the commonest cases.
        URL,
        ADDRESS,
        rf"\p{{LC}}(?:\.\p{{LC}})+{WORD_ENDS}(?:\.(?!\.))?|[A-HJ-Z]\.(?= )",  # U.S., J. Smith
        rf"{any_of(abbreviated)}\.(?!\.)",
        rf"[A-Z]{{1,2}}&[A-Z]{WORD_ENDS}",  # AT&T
        r"\d{3}-(?:\d{3}-)?\d{4}(?!\d)|\d{4}-\d\d-\d\d(?!\d)|\d\d?/\d\d?(?:/\d{2,4})?(?!\d)",
        numbers,
        HASHTAG,
        *elided,
        word,
        rf"{_APOSTROPHE}(?:[sSmMdD]|re|RE|ve|VE|ll|LL|em|\d0s){WORD_ENDS}",
        rf"[:;=]-?[()DP]{WORD_ENDS}",
        EMOJI,
        r"[.!?]+|-+|\*+|=+|_+|<+|>+|''",
        r"[^\s\u200b\ufeff]\p{M}*",
    ]
    return r"(?!\s)(?:" + "|".join(options) + ")"


def cuts(language: str | None = None) -> dict[str, int]:
    """The words that are two, each with the length of its first.

    Those with no apostrophe may be words of another language, as are "im" and "dont".
    """
    found: dict[str, int] = {}
    for contraction in CONTRACTIONS:
        word = contraction.replace("|", "")
        if _is_english(language) or not word.isalpha():
            found |= dict.fromkeys([word, word.capitalize(), word.upper()], contraction.index("|"))
    found.pop("IM", None)
    return found
