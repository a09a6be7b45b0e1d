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
from firth.text.abbreviations import ORDINALS_WITH_DOTS, is_unspecific
from firth.text.patterns import UNSPACED
from firth.text.sentence_words import (
    AFTER_ORDINAL,
    BEFORE_NUMBERS,
    BEFORE_ORDINAL,
    MAY_BE_LAST,
    NEVER_LAST,
    OFTEN_LAST,
    STARTER,
    TITLE,
    words_by_role,
)

# The kinds of a character, as bits.
_STOP, _WIDE_STOP, _CLOSING, _OPENING, _SPACE, _LINE_END = (1 << n for n in range(6))
_WORD, _LETTER, _UPPER, _LOWER, _DIGIT, _UNSPACED = (1 << n for n in range(6, 12))
_PICTOGRAPH, _MODIFIER, _EYES, _MOUTH = (1 << n for n in range(12, 16))
_WIDE_CLOSING, _DASH, _ROMAN, _BULLET, _SHARED_STOP = (1 << n for n in range(16, 21))
_GREEK, _ARMENIAN, _INDIC = (1 << n for n in range(21, 24))
_KINDS = {
    # Unicode counts the Burmese comma, but not Greek's question mark or Tibetan's shad.
    _STOP: r"[[\p{Sentence_Terminal}…\u037e།༎]--၊]",
    _SHARED_STOP: "[.․﹒．…]",  # These have other uses, as in numbers and names.
    _WIDE_STOP: "[。！？｡]",
    # A quote that opens in one language closes in another. Then come Markdown and footnote marks.
    _CLOSING: r"[\"'\p{Pe}\p{Pf}\p{Pi}*_~`†‡⁰¹²³⁴-⁹]",
    _WIDE_CLOSING: r"[\"'\p{Pe}\p{Pf}†‡⁰¹²³⁴-⁹]",
    _OPENING: r"[\"'\p{Ps}\p{Pi}\p{Pf}¿¡*_~`]",
    _DASH: "[–—]",
    _ROMAN: "[IVX]",
    _BULLET: r"[\-*•‣◦▪]",
    _GREEK: r"\p{Greek}",
    _ARMENIAN: r"\p{Armenian}",
    _INDIC: r"[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}]",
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

_DOT, _LF, _CR, _BLANK, _COLON, _HYPHEN, _A, _Z = b".\n\r :-AZ"
_OPEN_BRACKET, _CLOSE_BRACKET, _STAR, _SEMICOLON, _BAR = b"[]*;|"
_ELLIPSIS, _WIDE_DOT, _PARAGRAPH, _TO, _SMALL_TSU, _TE, _GUILLEMET = map(ord, "…．\u2029とって»")
_MAX_FOOTNOTE_BYTES, _MAX_EMPHASIS_BYTES = 24, 2000
_MAX_ORDINAL_DIGITS, _MAX_UNLISTED_LETTERS = 3, 4
_MAY_END = np.isin(np.arange(256), [*b".!?;:|\r\n", *range(0xC0, 256)])


class SentenceRules(NamedTuple):
    kinds: Array
    roles: Trie
    lines: bool
    dotted_ordinals: bool
    guesses_abbreviations: bool
    """The lists of languages other than English have only their commonest ones."""

    @classmethod
    def of(cls, abbreviations: Iterable[str], lines: bool, language: str | None) -> Self:
        roles = dict.fromkeys((word.removesuffix(".") for word in abbreviations), TITLE)
        for role, words in words_by_role(language).items():
            roles |= {word: roles.get(word, 0) | role for word in words}
        trie = build_trie(Strings.encode(list(roles)), np.array(list(roles.values())))
        guesses = language != "en" and not is_unspecific(language)
        return cls(_kind_table(), trie, lines, language in ORDINALS_WITH_DOTS, guesses)

    def bind(self, scratch: Scratch, texts: TextBuffer) -> WordBlock:
        """Add the step that finds the sentences, without the whitespace around them."""
        found = word_buffer(scratch, texts.data)
        scratch.add(_split, self, texts.offsets, found)
        return found


@cache
def _kind_table() -> Array:
    classes, members = character_classes(list(_KINDS.values()))
    table: Array = (np.array(list(_KINDS)) @ members).astype(np.uint32).take(classes)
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
            closed = _after_closing(rules, data, start, closing, limit)
            end = _after_emoticons(rules, data, closed, limit)
            if _ends_sentence(rules, data, start, at, closing, closed > closing, end):
                return end
            at = end
        elif point == _PARAGRAPH or (
            rules.kinds[point] & _LINE_END and _ends_at_line(rules, data, at)
        ):
            return at
        elif size == 1 and _is_borrowed_stop(rules, data, start, at):
            return at + 1
        else:
            at += size
    return limit


@subroutine
def _is_borrowed_stop(rules: SentenceRules, data: Bytes, start: int, at: int) -> bool:
    """Keyboards give ; for Greek's question mark, : for Armenian's full stop and | for a danda."""
    mark, end = data[at], at - (at > start and data[at - 1] == _BLANK)
    script = _GREEK * (mark == _SEMICOLON) | _ARMENIAN * (mark == _COLON) | _INDIC * (mark == _BAR)
    if end == start or not _kind(rules, data, _previous(data, end)) & script:
        return False
    following = _after(rules, data, at + 1, _SPACE)
    return following > at + 1 and not _kind(rules, data, following) & _LOWER


@inline
def _ends_at_line(rules: SentenceRules, data: Bytes, at: int) -> bool:
    at += 2 if data[at] == _CR and data[at + 1] == _LF else 1
    while _kind(rules, data, at) & _SPACE:
        if _kind(rules, data, at) & _LINE_END:
            return True
        at = _next(data, at)
    return rules.lines or bool(_kind(rules, data, at) & _BULLET and data[_next(data, at)] == _BLANK)


@subroutine
def _after_closing(rules: SentenceRules, data: Bytes, start: int, at: int, limit: int) -> int:
    """The end of the quotes, brackets, emphasis and footnote marks after a stop."""
    is_wide = _kind(rules, data, _previous(data, at)) & _WIDE_STOP != 0
    while True:
        at = end = _after(rules, data, at, _WIDE_CLOSING if is_wide else _CLOSING)
        if data[at] == _OPEN_BRACKET:
            last = min(limit, at + _MAX_FOOTNOTE_BYTES)
            while end < last and data[end] != _CLOSE_BRACKET:
                end += 1
            # With no spaces to tell, a word in brackets may as well open the next sentence.
            is_note = end < last and (not is_wide or _kind(rules, data, at + 1) & _DIGIT != 0)
            end = end + 1 if is_note else at
        elif data[at] == _STAR:  # After a wide stop, emphasis may as well open.
            while data[end] == _STAR:
                end += 1
            end = end if _is_emphasized(data, max(start, at - _MAX_EMPHASIS_BYTES), at) else at
        elif _kind(rules, data, at) & (_SPACE | _LINE_END) == _SPACE:
            # French sets a space before its closing quote. In German a word follows this one.
            point, size = read_character(data, _next(data, at))
            after = _next(data, at) + size
            end = after if point == _GUILLEMET and not _kind(rules, data, after) & _WORD else at
        if end == at:
            return at
        at = end


@inline
def _is_emphasized(data: Bytes, start: int, end: int) -> bool:
    """Whether an odd number of runs of stars lies in a sentence so far."""
    runs = 0
    for at in range(start, end):
        runs += data[at] == _STAR and data[at + 1] != _STAR
    return runs % 2 == 1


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
    # With no capitals to show a start, writers often leave out the space too.
    is_caseless = _kind(rules, data, end) & (_LETTER | _UPPER | _LOWER) == _LETTER
    if (
        rules.kinds[stop] & _WIDE_STOP
        or (is_wide_dot and _kind(rules, data, _previous(data, at)) & _UNSPACED)
        or (is_caseless and at > start and not rules.kinds[stop] & _SHARED_STOP)
    ):
        point, size = read_character(data, end)  # Japanese quotes speech with と or って.
        quotes = point == _TO or (
            point == _SMALL_TSU and read_character(data, end + size)[0] == _TE
        )
        return not (is_closed and quotes)
    if not (_kind(rules, data, end) & _SPACE or _lacks_space(rules, data, start, at, end)):
        return False
    following = _after(rules, data, end, _SPACE)
    # What a speaker says may go on after a dash, as after a closing quote.
    is_closed |= _kind(rules, data, following) & _DASH != 0 and stop != _DOT
    following = _after(rules, data, following, _OPENING | _DASH * is_closed | _SPACE)
    goes_on = _kind(rules, data, following) & _LOWER != 0
    if stop != _DOT or last > at:
        trails_off = stop == _ELLIPSIS or (stop == _DOT and data[last - 1] == _DOT)
        return not (goes_on and (is_closed or trails_off))

    word, following_end = _word_start(rules, data, start, at), _after(rules, data, following, _WORD)
    starts = _roles(rules, data, following, following_end, False) & STARTER != 0
    roles = _roles(rules, data, word, at, True)
    if _roles(rules, data, word, at, False) & TITLE or roles & NEVER_LAST:
        return is_closed and starts
    if roles & BEFORE_NUMBERS and _kind(rules, data, following) & _DIGIT:
        return False
    letters, after_letter = _dotted_letters(rules, data, word, at), _next(data, following)
    is_initial = letters == 1 and _kind(rules, data, word) & _UPPER != 0
    if letters == 1 and _dotted_letters(rules, data, following, after_letter):
        return False  # z. B.
    is_spaced = letters == 1 and word > start + 1 and data[word - 2] == _DOT  # d. h.
    is_guessed = rules.guesses_abbreviations and letters == 1 and _kind(rules, data, word) & _LOWER
    if is_initial or is_spaced or is_guessed or letters > 1 or roles & MAY_BE_LAST:
        return starts and not (is_initial and following_end == after_letter)
    if roles & OFTEN_LAST:
        return _kind(rules, data, following) & (_LOWER | _DIGIT) == 0
    is_number = word < at == _after(rules, data, word, _DIGIT)
    is_numeral = is_number or word < at == _after(rules, data, word, _ROMAN)
    if (
        is_numeral
        and not (is_closed or starts)
        and _is_ordinal(rules, data, start, word, following)
    ):
        return False
    if is_number and _previous(data, at) <= _next(data, word):
        # One or two digits may number an item of a list.
        return word > start and not _opens_item(rules, data, word)
    if goes_on and rules.guesses_abbreviations and _is_abbreviation(rules, data, start, word, at):
        return False
    return not (data[following] == _DOT or (is_closed and goes_on))


@subroutine
def _lacks_space(rules: SentenceRules, data: Bytes, start: int, at: int, end: int) -> bool:
    """As in "home.Then we", where a word that starts sentences touches the stop."""
    if at == start or not _kind(rules, data, _previous(data, at)) & _LOWER:
        return False
    word_end = _after(rules, data, end, _WORD)
    return bool(_roles(rules, data, end, word_end, False) & STARTER and data[word_end] == _BLANK)


@subroutine
def _is_abbreviation(rules: SentenceRules, data: Bytes, start: int, word: int, end: int) -> bool:
    """Whether a word before a dot and a small letter is short, and its writer uses capitals."""
    letters = 0
    while word < end and _kind(rules, data, word) & _LETTER:
        word, letters = _next(data, word), letters + 1
    has_capitals = _kind(rules, data, _after(rules, data, start, _OPENING)) & _UPPER != 0
    return word == end and 0 < letters <= _MAX_UNLISTED_LETTERS and has_capitals


@subroutine
def _is_ordinal(
    rules: SentenceRules, data: Bytes, start: int, numeral: int, following: int
) -> bool:
    """Whether the dot after a numeral makes it an ordinal. No starter follows."""
    is_year = _after(rules, data, numeral, _DIGIT) - numeral > _MAX_ORDINAL_DIGITS
    if _kind(rules, data, following) & _LOWER:
        return rules.dotted_ordinals or not is_year
    if is_year or rules.dotted_ordinals:
        return not is_year
    if _roles(rules, data, following, _after(rules, data, following, _WORD), False) & AFTER_ORDINAL:
        return True
    space = max(numeral - 1, start)
    before = _roles(rules, data, _word_start(rules, data, start, space), space, True)
    return bool(data[space] == _BLANK and before & BEFORE_ORDINAL != 0)


@subroutine
def _word_start(rules: SentenceRules, data: Bytes, start: int, at: int) -> int:
    while at > start and (data[at - 1] == _DOT or _kind(rules, data, _previous(data, at)) & _WORD):
        at = _previous(data, at)
    return at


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
