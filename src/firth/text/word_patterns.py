"""The patterns of the default word rule, for text as people write it.

None looks back, or ahead by more than a character, so they run as tables.
"""

from firth.text.patterns import INVISIBLE, LETTER, LETTER_OR_MARK, UNSPACED, any_of, word_set

WORD_ENDS = rf"(?!{LETTER_OR_MARK})"
_ALPHABETIC = rf"[\p{{L}}--[{UNSPACED}]]"
_UNSPACED_LETTER = rf"[[\p{{L}}\p{{N}}]&&[{UNSPACED}]]"
_UNSPACED_RUN = rf"{_UNSPACED_LETTER}[\p{{M}}{_UNSPACED_LETTER}]*"
WORD_REST = rf"(?:{INVISIBLE}?{LETTER_OR_MARK})*"

# An address ends at a bracket that it did not open. In Chinese no space follows one, so a script
# without spaces is part of it only after a folder, as in /wiki/北京.
_IN_URL = rf"[^\s<>\"“”«»()\[\]{UNSPACED}，。、；：！？（）]"
_URL_PART = rf"\({_IN_URL}*\)|/[a-z]+/{_UNSPACED_RUN}"
_URL_REST = rf"(?:{_URL_PART}|{_IN_URL})*(?:{_URL_PART}|[{LETTER_OR_MARK}/=#~%&+\-])"
URL = rf"(?:[Hh]ttps?://|HTTPS?://|ftp://|www\.){_URL_REST}"
_RUN = "[A-Za-z0-9_]++"
_ENDINGS = word_set("com org net edu gov info io ai uk de fr ru cn jp br eu pdf doc txt html")
# An e-mail address, or the name of a site or a file. With no bound on its parts, the regex library
# would take quadratic time on "a-a-a-a"; with two such bounds, the scanner's tables would be huge.
ADDRESS = (
    rf"{_RUN}(?:[.+\-]{_RUN}){{0,3}}"
    rf"(?:@{_RUN}(?:[.\-]{_RUN})*|\.{any_of(_ENDINGS)}(?:/{_URL_REST}|{WORD_ENDS}))"
)
_TAG = rf"[@#]{_ALPHABETIC}{WORD_REST}"
# In Chinese a second sign closes the tag, and the text goes on with no space.
HASHTAG = rf"#(?:{_ALPHABETIC}{WORD_REST})?{_UNSPACED_RUN}{WORD_REST}#?|{_TAG}"

_MODIFIERS = r"[\p{M}\p{Emoji_Modifier}\U000E0020-\U000E007F]*"
EMOJI = (
    r"\p{Regional_Indicator}{2}|"
    rf"\p{{Extended_Pictographic}}{_MODIFIERS}(?:\u200d\p{{Extended_Pictographic}}{_MODIFIERS})*"
)

# A link is a character and a mark that joins it to the next.
_LINKS = (
    rf"[\p{{M}}{_ALPHABETIC}](?:['’](?={_ALPHABETIC})|-(?=\d))",  # don't, м'ясо, covid-19
    r"\d[.,٫٬](?=\d)",
    r"[oOgG]‘(?=\p{Ll})",  # Uzbek's letters o‘ and g‘.
    r"[א-ת](?:[\"״](?=[א-ת])|׳)",
    r"[lL]·(?=[lL])",
)
WORD = rf"(?={LETTER})(?:{'|'.join(_LINKS)}|{INVISIBLE}?{LETTER_OR_MARK})+"
_SPACED = (
    URL,
    ADDRESS,
    rf"\p{{LC}}(?:\.\p{{LC}})+{WORD_ENDS}\.?",  # U.S.
    rf"[A-Za-z]+\+\+\d*{WORD_ENDS}|[A-Za-z]#{WORD_ENDS}|[A-Z]{{1,2}}&[A-Z]{WORD_ENDS}",
    WORD,
    rf"(?![©®™])(?:{EMOJI})",
)
_CHARACTER = rf"{_UNSPACED_LETTER}[\p{{M}}ﾞﾟ]*"
# Thai and Lao write some vowels as letters, before or after the consonant that they belong to.
_CLUSTER = r"[เ-ไເ-ໄ]?[ก-ฮກ-ຮ][\p{M}ะาำๅະາຳ]*"

WORDS = "|".join([*_SPACED, HASHTAG, _CHARACTER])
"""In scripts without spaces, each character is a word until a dictionary joins them."""
WORDS_AND_SYMBOLS = rf"{WORDS}|[[\p{{P}}\p{{S}}]--_]"
SEARCH_WORDS = "|".join([*_SPACED, _TAG, _CLUSTER, _CHARACTER])
LETTERS_AND_DIGITS = rf"{LETTER}{WORD_REST}|{_UNSPACED_LETTER}\p{{M}}*"
