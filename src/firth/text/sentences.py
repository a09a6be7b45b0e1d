"""Splitting text into sentences."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import regex

from firth.core.unicode import compile_pattern
from firth.text.english import ABBREVIATIONS, TITLES
from firth.text.rules import UNSPACED, Span, as_strings, word_set

_EMOTICON = r"(?:[:;=]-?[()DP]+|\p{Extended_Pictographic}[\p{M}\p{Emoji_Modifier}\u200d]*)++"
_CLOSING = r"[\"'\p{Pe}\p{Pf}]"
_STOP = r"[\p{Sentence_Terminal}…]"
# Each may end a sentence: stops and closing marks, or a line break.
_CANDIDATE = compile_pattern(
    rf"(?=[\p{{Sentence_Terminal}}…\r\n\u2029])(?:"
    rf"(?P<stops>{_STOP}++)(?P<closing>{_CLOSING}*+)(?:[ ]{_EMOTICON}(?!\S))?"
    r"|(?:\r\n?+|\n)(?P<blank>[^\S\r\n]*+[\r\n])?|(?P<blank>\u2029))"
)
_LAST_WORD = compile_pattern(r"(?r)[\w.]{0,12}")
_NEXT_WORD = compile_pattern(r"\s*+[\"'\p{Ps}\p{Pi}¿¡]{0,3}+(\w{1,12}|.?)")
_INITIALS = compile_pattern(r"(?:\p{L}\.)+\p{L}").fullmatch
_ENDS_UNSPACED = compile_pattern(rf"(?r)[{UNSPACED}）」』]").match  # Unlike ３．５ and Ｕ．Ｓ．
_WIDE_STOPS = frozenset("。！？｡")
_BEFORE_NUMBERS = word_set("no nos p pp ch sec art fig vol op ca c ext tel")
_NEVER_LAST = word_set("e.g i.e p.s")
_MAY_BE_LAST = frozenset(word.lower() for word in ABBREVIATIONS) - {"mar", "wed"} | {"al"}
# After an abbreviation, a capital is likelier to start a name than a sentence, but for these.
_STARTERS = word_set(
    """A After All Also Although An And Any As At But By Do For He Her Here His How However I If
    In It Its Many Most My No Not Now On One Our Please She Since So Some Thank Thanks That
    The Their Then There These They This Those To We What When Where While Who Why With You
    Your"""
)


def sentences(
    text: str | Iterable[str],
    *,
    offsets: bool = False,
    abbreviations: Iterable[str] = (),
    lines: bool = False,
) -> list[Any]:
    """The sentences of a text, or a list of them for each of many texts.

    >>> sentences("Dr. Lee left the U.S. in May. Did she return?")
    ['Dr. Lee left the U.S. in May.', 'Did she return?']

    Parameters
    ----------
    offsets
        Give each sentence as a `Span`, with its start and end in the text.
    abbreviations
        More words whose full stop never ends a sentence.
    lines
        Whether every line break ends a sentence. A blank line always does.
    """
    given = [abbreviations] if isinstance(abbreviations, str) else as_strings(abbreviations)
    titles = TITLES.union(word.removesuffix(".") for word in given)

    def split(one: str) -> list[Any]:
        spans = _trimmed(one, _ends(one, titles, lines))
        return list(spans) if offsets else [span.text for span in spans]

    return split(text) if isinstance(text, str) else list(map(split, as_strings(text)))


def _trimmed(text: str, ends: Iterable[int]) -> Iterator[Span]:
    start = 0
    for end in ends:
        piece = text[start:end].lstrip()
        if sentence := piece.rstrip():
            yield Span(sentence, end - len(piece), end - len(piece) + len(sentence))
        start = end


def _ends(text: str, titles: Collection[str], lines: bool) -> Iterator[int]:
    start = 0
    for found in _CANDIDATE.finditer(text):
        if (
            _ends_sentence(text, start, found, titles)
            if found["stops"]
            else lines or found["blank"]
        ):
            start = found.end()
            yield start
    yield len(text)


def _ends_sentence(text: str, start: int, found: regex.Match[str], titles: Collection[str]) -> bool:
    stops, closing = found.group("stops", "closing")
    at, end = found.span()
    if stops[-1] in _WIDE_STOPS or (stops == "．" and _ENDS_UNSPACED(text, 0, at)):
        return not (closing and text.startswith(("と", "って"), end))  # Japanese quotes speech so.
    if not text[end : end + 1].isspace():
        return False
    following = _NEXT_WORD.match(text, end)[1]  # type: ignore[index]
    if stops != ".":
        trails_off = stops.endswith(("..", "…"))
        return not ((closing or trails_off) and following[:1].islower())
    word = _LAST_WORD.match(text, 0, at)[0]  # type: ignore[index]
    if word in titles or word.lower() in _NEVER_LAST:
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
