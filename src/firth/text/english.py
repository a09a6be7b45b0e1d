"""English tokens, much as the Penn Treebank and Universal Dependencies have them."""

from firth.text.patterns import INVISIBLE, LETTER_OR_MARK, UNSPACED, any_of, word_set
from firth.text.word_patterns import ADDRESS, EMOJI, HASHTAG, URL, WORD_ENDS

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
_REST = rf"(?:{INVISIBLE}?{LETTER_OR_MARK})*"
_APOSTROPHE = "['’]"


def _word() -> str:
    prefixes = _PREFIXES.split()
    prefix = any_of([*prefixes, *map(str.capitalize, prefixes)])
    # O'Brien, and n't, which CONTRACTIONS cuts off along with its n.
    inner = rf"{_APOSTROPHE}(?:[tT]{WORD_ENDS}|{_ALPHANUMERIC}{{3}}{_REST})"
    return rf"(?:{prefix}-)?{_ALPHANUMERIC}{_REST}(?:{inner})?"


# The first that matches wins. None looks ahead by more than a character, so they run as tables.
_OPTIONS = "|".join(
    [
        r"""[A-Za-z]++(?=[ ,)])|[,(")]""",  # Only a short cut for the commonest cases.
        URL,
        ADDRESS,
        rf"{any_of(ABBREVIATIONS)}\.(?!\.)",
        rf"[A-Za-z](?:\.[A-Za-z])+{WORD_ENDS}(?:\.(?!\.))?|[A-HJ-Z]\.(?= )",  # U.S., J. Smith
        rf"[A-Z]{{1,2}}&[A-Z]{WORD_ENDS}",  # AT&T
        r"\d{3}-(?:\d{3}-)?\d{4}(?!\d)|\d{4}-\d\d-\d\d(?!\d)|\d\d?/\d\d?(?:/\d{2,4})?(?!\d)",
        r"\d+(?:[.:]\d+|,\d{3}(?!\d))+(?:st|nd|rd|th)?",
        HASHTAG,
        _word(),
        rf"{_APOSTROPHE}(?:[sSmMdD]|re|RE|ve|VE|ll|LL|em|\d0s){WORD_ENDS}",
        rf"[:;=]-?[()DP]{WORD_ENDS}",
        EMOJI,
        r"[.!?]+|-+|\*+|=+|_+|<+|>+|''",
        r"[^\s\u200b\ufeff]\p{M}*",
    ]
)
PATTERN = rf"(?!\s)(?:{_OPTIONS})"
