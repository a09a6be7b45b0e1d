"""The rules for sentences as regular expressions: the slow twin of their kernel."""

from firth.core.unicode import compile_pattern
from firth.text.patterns import UNSPACED
from firth.text.sentence_ends import _ROLES

TITLES, _STARTERS, _NEVER_LAST, _BEFORE_NUMBERS, _MAY_BE_LAST = _ROLES.values()
_EMOTICON = r"(?:[:;=]-?[()DP]+|\p{Extended_Pictographic}[\p{M}\p{Emoji_Modifier}\u200d]*)++"
_CLOSING = r"[\"'\p{Pe}\p{Pf}]"
_STOP = r"[\p{Sentence_Terminal}…]"
# Each may end a sentence: stops and closing marks, or a line break.
_CANDIDATE = compile_pattern(
    rf"(?=[\p{{Sentence_Terminal}}…\r\n\u2029])(?:"
    rf"(?P<stops>{_STOP}++)(?P<closing>{_CLOSING}*+)(?:[ ]{_EMOTICON}(?!\S))?"
    r"|(?:\r\n?+|\n)(?P<blank>[^\S\r\n]*+[\r\n])?|(?P<blank>\u2029))"
)
_LAST_WORD = compile_pattern(r"(?r)[\w.]*")
_NEXT_WORD = compile_pattern(r"\s*+[\"'\p{Ps}\p{Pi}¿¡]*+(\w+|.?)")
_INITIALS = compile_pattern(r"(?:\p{L}\.)+\p{L}").fullmatch
_ENDS_UNSPACED = compile_pattern(rf"(?r)[{UNSPACED}）」』]").match  # Unlike ３．５ and Ｕ．Ｓ．
_WIDE_STOPS = frozenset("。！？｡")


def sentences(text, lines):
    start = 0
    for found in _CANDIDATE.finditer(text):
        if _ends_sentence(text, start, found) if found["stops"] else lines or found["blank"]:
            yield text[start : found.end()].strip()
            start = found.end()
    yield text[start:].strip()


def _ends_sentence(text, start, found):
    stops, closing = found.group("stops", "closing")
    at, end = found.span()
    if stops[-1] in _WIDE_STOPS or (stops == "．" and _ENDS_UNSPACED(text, start, at)):
        return not (closing and text.startswith(("と", "って"), end))  # Japanese quotes speech so.
    if not text[end : end + 1].isspace():
        return False
    following = _NEXT_WORD.match(text, end)[1]
    if stops != ".":
        trails_off = stops.endswith(("..", "…"))
        return not ((closing or trails_off) and following[:1].islower())
    word = _LAST_WORD.match(text, start, at)[0]
    if word in TITLES or word.lower() in _NEVER_LAST:
        return bool(closing) and following in _STARTERS
    if word.lower() in _BEFORE_NUMBERS and following[:1].isdigit():
        return False
    is_initial = len(word) == 1 and word.isupper()
    if is_initial or word.lower() in _MAY_BE_LAST or _INITIALS(word):
        return following in _STARTERS and not (is_initial and len(following) == 1)
    if word.isdigit() and len(word) <= 2:  # The number of an item in a list.
        before = text[max(start, at - 80) : at - len(word)].rstrip(" \t")
        return bool(before) and before[-1] not in "\r\n:"
    return not (following == "." or (closing and following[:1].islower()))
