"""The rules for sentences as regular expressions: the slow twin of their kernel."""

from functools import cache

from firth.core.unicode import compile_pattern
from firth.text.abbreviations import ORDINALS_WITH_DOTS, is_unspecific
from firth.text.patterns import UNSPACED
from firth.text.sentence_words import words_by_role

_EMOTICON = r"(?:[:;=]-?[()DP]+|\p{Extended_Pictographic}[\p{M}\p{Emoji_Modifier}\u200d]*)++"
_CANDIDATE = compile_pattern(
    r"(?P<stops>[[\p{Sentence_Terminal}…\u037e།༎]--၊]++)"
    r"|(?:\r\n?+|\n)(?P<sure>[^\S\r\n]*+(?:[\r\n]|(?=[\-*•‣◦▪] )))?|(?P<sure>\u2029)"
    r"|(?P<borrowed>(?<=\p{Greek} ?);|(?<=\p{Armenian} ?):|(?<=\p{Devanagari} ?)\|)"
    r"(?=\s++(?!\p{Lowercase}))"
)
_MARK = compile_pattern(r"[\"'\p{Pe}\p{Pf}†‡⁰¹²³⁴-⁹]|[^\S\r\n]»(?!\w)").match
_NARROW_MARK = compile_pattern(r"[\p{Pi}*_~`]").match
_FOOTNOTE = compile_pattern(r"\[(\d?)[^\]]*\]").match
_STARS = compile_pattern(r"\*+")
_FACES = compile_pattern(rf"(?:[ ]{_EMOTICON}(?!\S))?").match
_LAST_WORD = compile_pattern(r"(?r)[\w.]*").match
_OPENING = r"\s\"'\p{Ps}\p{Pi}\p{Pf}¿¡*_~`"
_INITIALS = compile_pattern(r"(?:\p{L}\.)+\p{L}").fullmatch
_ENDS_UNSPACED = compile_pattern(rf"(?r)[{UNSPACED}）」』]").match  # Unlike ３．５ and Ｕ．Ｓ．
_CASELESS = compile_pattern(r"[\p{L}--\p{Cased}]").match
_SPACED_WORD = compile_pattern(r"(\w+) ").match
_CAPITAL = compile_pattern(r"[\"'\p{Ps}\p{Pi}\p{Pf}¿¡*_~`]*+\p{Uppercase}").match
_WIDE_STOPS = frozenset("。！？｡")
_roles = cache(words_by_role)


def sentences(text, lines, language=None):
    start = end = len(text) - len(text.lstrip())
    while found := _CANDIDATE.search(text, end):
        end, is_last = found.end(), found["sure"] is not None or (lines and not found["borrowed"])
        is_last |= bool(found["borrowed"]) and found.start() > start
        if found["stops"]:
            while mark := _closing(text, start, end, found["stops"][-1] in _WIDE_STOPS):
                end = mark.end()
            is_closed, end = end > found.end(), _FACES(text, end).end()
            is_last = _ends_sentence(text, start, found, is_closed, end, language)
        if is_last:
            yield text[start:end].strip()
            start = end = len(text) - len(text[end:].lstrip())
    yield text[start:].strip()


def _closing(text, start, at, is_wide):
    note = _FOOTNOTE(text, at)
    if note and len(note[0].encode()) <= 24 and (note[1] or not is_wide):
        return note
    if not is_wide:
        return _MARK(text, at) or _NARROW_MARK(text, at)
    return _MARK(text, at) or (len(_STARS.findall(text, start, at)) % 2 and _STARS.match(text, at))


def _ends_sentence(text, start, found, is_closed, end, language):
    titles, starters, after_ordinals, before_ordinals, *more = _roles(language).values()
    never_last, before_numbers, may_be_last, often_last = more
    stops, at = found["stops"], found.start()
    if (
        stops[-1] in _WIDE_STOPS
        or (stops == "．" and _ENDS_UNSPACED(text, start, at))
        or (_CASELESS(text, end) and at > start and stops[-1] not in ".․﹒．…")
    ):
        return not (is_closed and text.startswith(("と", "って"), end))
    touching = text[start:at][-1:].islower() and _SPACED_WORD(text, end)
    if not (text[end : end + 1].isspace() or (touching and touching[1] in starters)):
        return False
    is_closed |= stops[-1] != "." and text[end:].lstrip().startswith(("–", "—"))
    ahead = compile_pattern(rf"[{_OPENING}{'–—' * is_closed}]*+(\w+|.?)(\.?)").match(text, end)
    following, goes_on = ahead[1], ahead[1][:1].islower()
    if stops != ".":
        return not ((is_closed or stops.endswith(("..", "…"))) and goes_on)
    word, starts = _LAST_WORD(text, start, at)[0], following in starters
    key, is_letter = word.encode().lower().decode(), len(word) == 1 and word.isalpha()
    if word in titles or key in never_last:
        return is_closed and starts
    if key in before_numbers and following[:1].isdecimal():
        return False
    if is_letter and len(following) == 1 and following.isalpha() and ahead[2]:
        return False
    is_initial = is_letter and word.isupper()
    is_spaced = is_letter and text[start:at].encode()[: -len(word.encode()) - 1].endswith(b".")
    guesses = language != "en" and not is_unspecific(language)
    is_guessed = guesses and is_letter and word.islower()
    if is_initial or is_spaced or is_guessed or key in may_be_last or _INITIALS(word):
        return starts and not (is_initial and len(following) == 1)
    if key in often_last:
        return not (goes_on or following[:1].isdecimal())
    before = text[start : at - len(word)]
    if (word.isdecimal() or (word and not word.strip("IVX"))) and not (is_closed or starts):
        is_dotted = language in ORDINALS_WITH_DOTS
        article = before.endswith(" ") and _LAST_WORD(before[:-1])[0].lower() in before_ordinals
        if word.isdecimal() and len(word) > 3:
            if goes_on and is_dotted:
                return False
        elif goes_on or is_dotted or following in after_ordinals or article:
            return False
    if word.isdecimal() and len(word) <= 2:  # The number of an item in a list.
        return bool(before) and before.rstrip(" \t\u2029")[-1] not in "\r\n:"
    if goes_on and guesses and word.isalpha() and len(word) <= 4 and _CAPITAL(text, start):
        return False
    return not (following == "." or (is_closed and goes_on))
