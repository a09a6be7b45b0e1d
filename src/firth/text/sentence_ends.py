"""Where sentences end: at a blank line, or at a stop unless the words around it say otherwise."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numba import uint64

from firth.arrays import Array, Bytes
from firth.core.blocks import WordBlock
from firth.core.strings import Strings
from firth.core.text_runner import word_buffer
from firth.core.trie import ROOT, Trie, build_trie, child, id_at
from firth.core.unicode import character_classes
from firth.core.utf8 import read_character
from firth.native.jit import inline, kernel, subroutine
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer
from firth.text.english import ABBREVIATIONS, TITLES
from firth.text.patterns import UNSPACED, word_set

# The kinds of a character, as bits.
_STOP, _WIDE_STOP, _CLOSING, _OPENING, _SPACE, _LINE_END = (1 << n for n in range(6))
_WORD, _LETTER, _UPPER, _LOWER, _DIGIT, _UNSPACED = (1 << n for n in range(6, 12))
_PICTOGRAPH, _MODIFIER, _EYES, _MOUTH = (1 << n for n in range(12, 16))
_KINDS = {
    _STOP: r"[\p{Sentence_Terminal}…]",
    _WIDE_STOP: "[。！？｡]",
    _CLOSING: r"[\"'\p{Pe}\p{Pf}]",
    _OPENING: r"[\"'\p{Ps}\p{Pi}¿¡]",
    _SPACE: r"[\s\x1c-\x1f]",
    _LINE_END: r"[\r\n]",
    _WORD: r"\w",
    _LETTER: r"\p{L}",
    _UPPER: r"\p{Uppercase}",
    _LOWER: r"\p{Lowercase}",
    _DIGIT: r"\d",
    _UNSPACED: rf"[{UNSPACED}）」』]",
    _PICTOGRAPH: r"\p{Extended_Pictographic}",
    _MODIFIER: r"[\p{M}\p{Emoji_Modifier}\u200d]",
    _EYES: "[:;=]",
    _MOUTH: "[()DP]",
}

# The roles of a word, as bits. The first two go by its letter case, and the others do not.
_TITLE, _STARTER, _NEVER_LAST, _BEFORE_NUMBERS, _MAY_BE_LAST = (1 << n for n in range(5))
_ROLES = {
    _TITLE: TITLES,
    # After an abbreviation, a capital is likelier to start a name than a sentence, but for these.
    _STARTER: word_set(
        """A After All Also Although An And Any As At But By Do For He Her Here His How However I
        If In It Its Many Most My No Not Now On One Our Please She Since So Some Thank Thanks That
        The Their Then There These They This Those To We What When Where While Who Why With You
        Your"""
    ),
    _NEVER_LAST: word_set("e.g i.e p.s"),
    _BEFORE_NUMBERS: word_set("no nos p pp ch sec art fig vol op ca c ext tel"),
    _MAY_BE_LAST: frozenset(word.lower() for word in ABBREVIATIONS) - {"mar", "wed"} | {"al"},
}

_DOT, _LF, _CR, _BLANK, _COLON, _HYPHEN, _A, _Z = b".\n\r :-AZ"
_ELLIPSIS, _WIDE_DOT, _PARAGRAPH, _TO, _SMALL_TSU, _TE = map(ord, "…．\u2029とって")
_MAY_END = np.isin(np.arange(256), [*b".!?\r\n", *range(0xC0, 256)])


class SentenceRules(NamedTuple):
    kinds: Array
    roles: Trie
    lines: bool

    @classmethod
    def of(cls, abbreviations: Iterable[str], lines: bool) -> Self:
        roles = dict.fromkeys((word.removesuffix(".") for word in abbreviations), _TITLE)
        for role, words in _ROLES.items():
            roles |= {word: roles.get(word, 0) | role for word in words}
        trie = build_trie(Strings.encode(list(roles)), np.array(list(roles.values())))
        return cls(_kind_table(), trie, lines)

    def bind(self, scratch: Scratch, texts: TextBuffer) -> WordBlock:
        """Add the step that finds the sentences, without the whitespace around them."""
        found = word_buffer(scratch, texts.data)
        scratch.add(_split, self, texts.offsets, found)
        return found


@cache
def _kind_table() -> Array:
    classes, members = character_classes(list(_KINDS.values()))
    table: Array = (np.array(list(_KINDS)) @ members).astype(np.uint16).take(classes)
    return table


@kernel
def _split(arguments: Pinned) -> int:
    rules, offsets, (data, starts, ends, counts) = unpin(arguments)
    count = 0
    for text in range(len(offsets) - 1):
        limit = offsets[text + 1]
        # A zero is of no kind, so no run of a kind goes on into the next text.
        following, data[limit] = data[limit], 0
        start = _after(rules, data, offsets[text], _SPACE)
        while start < limit:
            end = _sentence_end(rules, data, start, limit)
            while _kind(rules, data, _previous(data, end)) & _SPACE:
                end = _previous(data, end)
            starts[count], ends[count] = start, end
            start, count = _after(rules, data, end, _SPACE), count + 1
        counts[text + 1], data[limit] = count, following
    return count


@inline
def _sentence_end(rules: SentenceRules, data: Bytes, start: int, limit: int) -> int:
    at = start
    while at < limit:
        if not _MAY_END[data[uint64(at)]]:
            at += 1
            continue
        point, size = read_character(data, at)
        if rules.kinds[point] & _STOP:
            closing = _after(rules, data, at, _STOP)
            closed = _after(rules, data, closing, _CLOSING)
            end = _after_emoticons(rules, data, closed, limit)
            if _ends_sentence(rules, data, start, at, closing, closed > closing, end):
                return end
            at = end
        elif point == _PARAGRAPH or (
            rules.kinds[point] & _LINE_END and _ends_at_line(rules, data, at)
        ):
            return at
        else:
            at += size
    return limit


@inline
def _ends_at_line(rules: SentenceRules, data: Bytes, at: int) -> bool:
    at += 2 if data[at] == _CR and data[at + 1] == _LF else 1
    while _kind(rules, data, at) & _SPACE:
        if _kind(rules, data, at) & _LINE_END:
            return True
        at = _next(data, at)
    return rules.lines


@inline
def _after_emoticons(rules: SentenceRules, data: Bytes, start: int, limit: int) -> int:
    """The end of any emoji or emoticons after a stop, which stay with its sentence."""
    if data[start] != _BLANK:
        return start
    at = start + 1
    while _kind(rules, data, at) & (_PICTOGRAPH | _EYES):
        is_face = _kind(rules, data, at) & _EYES
        rest = at + 1 + (data[at + 1] == _HYPHEN) if is_face else at
        at = _after(rules, data, rest, _MOUTH if is_face else _PICTOGRAPH | _MODIFIER)
        if at == rest:
            return start
    stands_alone = at == limit or _kind(rules, data, at) & _SPACE != 0
    return at if stands_alone and at > start + 1 else start


@inline
def _ends_sentence(
    rules: SentenceRules, data: Bytes, start: int, at: int, closing: int, is_closed: bool, end: int
) -> bool:
    """The stops run from `at` to `closing`, and what belongs with them to `end`."""
    last = _previous(data, closing)
    stop = read_character(data, last)[0]
    # Unlike the dots of ３．５ and Ｕ．Ｓ．
    is_wide_dot = stop == _WIDE_DOT and start < last == at
    if rules.kinds[stop] & _WIDE_STOP or (
        is_wide_dot and _kind(rules, data, _previous(data, at)) & _UNSPACED
    ):
        point, size = read_character(data, end)  # Japanese quotes speech with と or って.
        quotes = point == _TO or (
            point == _SMALL_TSU and read_character(data, end + size)[0] == _TE
        )
        return not (is_closed and quotes)
    if not _kind(rules, data, end) & _SPACE:
        return False
    following = _after(rules, data, _after(rules, data, end, _SPACE), _OPENING)
    goes_on = _kind(rules, data, following) & _LOWER != 0
    if stop != _DOT or last > at:
        trails_off = stop == _ELLIPSIS or (stop == _DOT and data[last - 1] == _DOT)
        return not (goes_on and (is_closed or trails_off))

    word = at
    while word > start and (
        data[word - 1] == _DOT or _kind(rules, data, _previous(data, word)) & _WORD
    ):
        word = _previous(data, word)
    following_end = _after(rules, data, following, _WORD)
    starts = _roles(rules, data, following, following_end, False) & _STARTER != 0
    roles = _roles(rules, data, word, at, True)
    if _roles(rules, data, word, at, False) & _TITLE or roles & _NEVER_LAST:
        return is_closed and starts
    if roles & _BEFORE_NUMBERS and _kind(rules, data, following) & _DIGIT:
        return False
    letters = _dotted_letters(rules, data, word, at)
    is_initial = letters == 1 and _kind(rules, data, word) & _UPPER != 0
    if is_initial or letters > 1 or roles & _MAY_BE_LAST:
        return starts and not (is_initial and following_end == following + 1)
    if word < at == _after(rules, data, word, _DIGIT) and _previous(data, at) <= _next(data, word):
        # One or two digits may number an item of a list.
        return word > start and not _opens_item(rules, data, word)
    return not (data[following] == _DOT or (is_closed and goes_on))


@inline
def _opens_item(rules: SentenceRules, data: Bytes, at: int) -> bool:
    """Whether a word that is not the first of its sentence opens a line or follows a colon."""
    at = _previous(data, at)
    while _kind(rules, data, at) & (_SPACE | _LINE_END) == _SPACE:
        at = _previous(data, at)
    return bool(data[at] == _COLON or _kind(rules, data, at) & _LINE_END != 0)


@inline
def _dotted_letters(rules: SentenceRules, data: Bytes, at: int, end: int) -> int:
    """How many letters a word such as U.S has, each before a dot. Any other word has 0."""
    count = 0
    while at < end:
        if not _kind(rules, data, at) & _LETTER or data[_next(data, at)] != _DOT:
            return 0
        at, count = _next(data, at) + 1, count + 1
    return count


@subroutine
def _roles(rules: SentenceRules, data: Bytes, start: int, end: int, lowercase: bool) -> int:
    node = uint64(ROOT)
    for at in range(start, end):
        byte = data[uint64(at)]
        node = child(rules.roles, node, byte + 32 * (lowercase and _A <= byte <= _Z))
    return max(id_at(node), 0)


@subroutine
def _after(rules: SentenceRules, data: Bytes, at: int, kinds: int) -> int:
    """The end of the run of characters of these kinds."""
    while _kind(rules, data, at) & kinds:
        at = _next(data, at)
    return at


@inline
def _kind(rules: SentenceRules, data: Bytes, at: int) -> int:
    return int(rules.kinds[read_character(data, at)[0]])


@inline
def _next(data: Bytes, at: int) -> int:
    return at + read_character(data, at)[1]


@inline
def _previous(data: Bytes, at: int) -> int:
    at -= 1
    while data[uint64(at)] & 0xC0 == 0x80:
        at -= 1
    return at
