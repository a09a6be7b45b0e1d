"""Splitting text into words and punctuation."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import regex

from firth.core.blocks import WordBlock
from firth.core.strings import Strings
from firth.core.unicode import compile_pattern
from firth.errors import InputError, check_choice
from firth.text import boundaries, english
from firth.text.rules import (
    LETTER_OR_MARK,
    PatternWords,
    Span,
    any_of,
    as_strings,
    as_tuple,
    as_unicode,
    check_pattern,
)

if TYPE_CHECKING:
    from firth.core.intern import InternTable

# Below these many characters, matching in Python is quicker than starting the compiled scanner.
WORTH_LOADING = 1_000_000
_WORTH_CALLING = 2_000


@dataclass(frozen=True, repr=False)
class Splitter:
    """A word rule: the matches of a pattern, as they are written. `splitter` makes one."""

    pattern: str
    cuts: Mapping[str, int]
    """Matches that are two words, each with the length of its first."""

    def words(self, text: str) -> list[str]:
        found = self._matcher(text)
        if self.cuts.keys().isdisjoint(found):
            return found
        parts = (
            (word[:cut], word[cut:]) if (cut := self.cuts.get(word)) else (word,) for word in found
        )
        return [word for part in parts for word in part]

    def spans(self, text: str) -> list[Span]:
        spans = []
        for match in self._compiled.finditer(text):
            word, (start, end) = match[0], match.span()
            if cut := self.cuts.get(word):
                spans.append(Span(word[:cut], start, start + cut))
                word, start = word[cut:], start + cut
            if word:
                spans.append(Span(word, start, end))
        return spans

    def split(self, texts: Strings) -> WordBlock:
        from firth.core.scanner import scanner_for

        starts, ends, offsets = scanner_for(self.pattern).spans(texts)
        if self.cuts:
            table, sizes = self._cut_table
            found = table.find(texts.data, starts, ends)
            cut = np.flatnonzero(found >= 0)
            middles = starts[cut] + sizes[found[cut]]
            starts, ends = np.insert(starts, cut + 1, middles), np.insert(ends, cut, middles)
            offsets = offsets + np.searchsorted(cut, offsets)
        return WordBlock(texts.data, starts, ends, offsets)

    def normalize(self, words: list[str]) -> list[str]:
        return words

    def describe(self) -> dict[str, Any]:
        return {"kind": "splitter", "pattern": self.pattern, "cuts": dict(self.cuts)}

    def __post_init__(self) -> None:
        check_pattern(self.pattern)
        for word, cut in dict(self.cuts).items():
            if not isinstance(cut, int) or not 0 < cut < len(word):
                raise InputError(f"a word rule cannot cut {word!r} at {cut!r}")

    def __hash__(self) -> int:
        return hash(self.pattern)

    def __reduce__(self) -> tuple[Any, ...]:
        return Splitter, (self.pattern, self.cuts)

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return _checked(self.pattern)

    @cached_property
    def _matcher(self) -> "_Matcher":
        return _Matcher(self.pattern)

    @cached_property
    def _cut_table(self) -> tuple["InternTable", Any]:
        from firth.core.intern import InternTable

        table = InternTable(16 * len(self.cuts))  # Sparse, as nearly every look-up misses.
        table.add_strings(Strings.encode(list(self.cuts)))
        return table, np.array([len(word[:cut].encode()) for word, cut in self.cuts.items()])


class _Matcher:
    """Finds the matches in one text: in Python, until it has been given enough for the scanner."""

    def __init__(self, pattern: str) -> None:
        self._pattern, self._compiled = pattern, _checked(pattern)
        self._characters = 0
        self._find: Callable[[str], list[str]] = self._in_python

    def __call__(self, text: str) -> list[str]:
        if self._characters <= WORTH_LOADING < self._characters + len(text):
            from firth.text.short import scans_by_table, word_finder

            if scans_by_table(rule := PatternWords(self._pattern)):
                self._find = word_finder(rule)
        self._characters += len(text)
        return self._find(text)

    def _in_python(self, text: str) -> list[str]:
        if self._compiled.groups:
            return [match[0] for match in self._compiled.finditer(text) if match[0]]
        return list(filter(None, self._compiled.findall(text)))


def splitter(
    rule: str = "english",
    *,
    keep: Iterable[str] = (),
    patterns: Iterable[str] = (),
    spaces: bool = False,
) -> Splitter:
    """The word rule by which `words` splits with these settings, for a `Corpus`."""
    check_choice("rule", rule, ("english", "unicode"))
    return _splitter(rule, as_tuple(keep), as_tuple(patterns), spaces)


@lru_cache(maxsize=32)
def _splitter(
    rule: str, keep: tuple[str, ...], patterns: tuple[str, ...], spaces: bool
) -> Splitter:
    grouped = [pattern for pattern in patterns if _checked(pattern).groups]
    protected = [f"(?:{pattern})" for pattern in patterns]
    if any(regex.search(r"\\[1-9g]", pattern) for pattern in grouped[1:]):
        # A branch reset, so that each pattern's back-references count its own groups.
        protected = [f"(?|{'|'.join(protected)})"]
    if phrases := {phrase.strip() for phrase in keep} - {""}:
        protected.append(any_of(phrases, _phrase_end))
    cuts: dict[str, int] = {}
    if rule == "english":
        pattern = english.PATTERN + (r"|\s+" if spaces else "")
        for contraction in english.CONTRACTIONS:
            word = contraction.replace("|", "")
            cuts |= dict.fromkeys([word, word.capitalize(), word.upper()], contraction.index("|"))
        del cuts["IM"]
    else:
        pattern = boundaries.SEGMENT if spaces else rf"(?!\s)(?:{boundaries.SEGMENT})"
    if protected:
        is_protected = _checked("|".join(protected)).fullmatch
        cuts = {word: cut for word, cut in cuts.items() if not is_protected(word)}
    return Splitter("|".join([*protected, pattern]), cuts)


def _phrase_end(last: str) -> str:
    """A phrase must not end inside a word, as New York would in New Yorker."""
    return f"(?!{LETTER_OR_MARK})" if compile_pattern(LETTER_OR_MARK).match(last) else ""


def _checked(pattern: str) -> regex.Pattern[str]:
    try:
        return compile_pattern(pattern)
    except regex.error as error:
        raise InputError(f"the pattern {pattern!r:.80} is invalid: {error}") from None


def words(
    text: str | Iterable[str],
    rule: str = "english",
    *,
    offsets: bool = False,
    keep: Iterable[str] = (),
    patterns: Iterable[str] = (),
    spaces: bool = False,
    threads: int | None = None,
) -> list[Any]:
    """The words and punctuation of a text, or a list of them for each of many texts.

    >>> words("Birds aren't real.")
    ['Birds', 'are', "n't", 'real', '.']

    Parameters
    ----------
    rule
        `english`, or `unicode` for the word boundaries of UAX #29 with no tailoring.
    offsets
        Give each word as a `Span`, with its start and end in the text.
    keep
        Words and phrases that stay whole, in the letter case given.
    patterns
        Regular expressions whose matches stay whole. They are tried wherever a word may start.
    spaces
        Whether whitespace is returned too.
    """
    chosen = splitter(rule, keep=keep, patterns=patterns, spaces=spaces)
    if isinstance(text, str) and len(text) < _WORTH_CALLING and text.isascii() and not offsets:
        return chosen.words(text)
    texts: Sequence[str] = [text] if isinstance(text, str) else as_strings(text)
    worthwhile = _WORTH_CALLING if "firth.core.scanner" in sys.modules else WORTH_LOADING
    rows: list[Any]
    if sum(map(len, texts)) < worthwhile:
        rows = list(map(chosen.spans if offsets else chosen.words, as_unicode(texts)))
    else:
        from firth.text.lists import word_lists

        rows = word_lists(chosen.split, texts, offsets, threads)
    return rows[0] if isinstance(text, str) else rows
