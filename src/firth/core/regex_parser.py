"""Parsing the regular expressions that a finite automaton can run.

The syntax is that of the `regex` library in its version 1 mode. Only structure is parsed here: what
a character class contains is left to that library.
"""

import re
from dataclasses import dataclass
from typing import Literal

from firth.core.patterns import end_of_set

MAX_REPEAT = 100


class UnsupportedPatternError(Exception):
    """The pattern is valid, but needs a backtracking matcher."""


@dataclass(frozen=True)
class Character:
    """One character that `expression` matches."""

    expression: str


@dataclass(frozen=True)
class Lookahead:
    """`(?=c)` or `(?!c)`: the empty string, where the next character is, or is not, `c`."""

    character: Character
    wanted: bool


@dataclass(frozen=True)
class StartOfText:
    r"""`\A`: the empty string, at the start of the text."""


@dataclass(frozen=True)
class Concatenation:
    """`ab`: each item in turn."""

    items: tuple["Node", ...]


@dataclass(frozen=True)
class Alternation:
    """`a|b`: the first option that leads to a match."""

    options: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    """`a{least,most}`, where a `most` of None sets no limit."""

    item: "Node"
    least: int
    most: int | None
    mode: Literal["greedy", "lazy", "possessive"]


Node = Character | Lookahead | StartOfText | Concatenation | Alternation | Repeat

_GROUP = re.compile(r"\((\?(?:[:!=]|i:|P?<\w+>))?(?![?*])")
_START_OF_TEXT = re.compile(r"\\A")
_END_OF_TEXT = re.compile(r"\\[Zz]")
_CHARACTER = re.compile(
    r"\\[pP](?:\{[^}]*\}|\w) | \\N\{[^}]*\} | \\x\w\w | \\u\w{4} | \\U\w{8} | \\[dDsSwWafnrtv]"
    r"| \\\W | [^\\()\[|*+?{^$]",
    re.VERBOSE,
)
_QUANTIFIER = re.compile(r"(?:([*+?])|\{(\d+)\}|\{(\d*),(\d*)\})([?+]?)")
_BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_MODES: dict[str, Literal["greedy", "lazy", "possessive"]] = {
    "": "greedy",
    "?": "lazy",
    "+": "possessive",
}


def parse(pattern: str) -> Node:
    """The syntax tree of a pattern that `checked_pattern` has accepted."""
    return _RegexParser(pattern).alternation(ignore_case=False)


def can_be_empty(node: Node) -> bool:
    match node:
        case Character():
            return False
        case Lookahead() | StartOfText():
            return True
        case Concatenation(items):
            return all(map(can_be_empty, items))
        case Alternation(options):
            return any(map(can_be_empty, options))
        case Repeat(item, least):
            return least == 0 or can_be_empty(item)


class _RegexParser:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.at = 0

    def alternation(self, ignore_case: bool) -> Node:
        options = [self.concatenation(ignore_case)]
        while self.pattern.startswith("|", self.at):
            self.at += 1
            options.append(self.concatenation(ignore_case))
        return options[0] if len(options) == 1 else Alternation(tuple(options))

    def concatenation(self, ignore_case: bool) -> Node:
        items = []
        while self.at < len(self.pattern) and self.pattern[self.at] not in "|)":
            items.append(self.quantified(self.atom(ignore_case)))
        return items[0] if len(items) == 1 else Concatenation(tuple(items))

    def quantified(self, item: Node) -> Node:
        if not (quantifier := self.take(_QUANTIFIER)):
            return item
        sign, exactly, low, high, suffix = quantifier.groups()
        least, most = _BOUNDS.get(sign) or (
            int(exactly or low or 0),
            int(exactly or high) if exactly or high else None,
        )
        possessive_group = suffix == "+" and not isinstance(item, Character)
        if possessive_group or can_be_empty(item) or max(least, most or 0) > MAX_REPEAT:
            raise UnsupportedPatternError
        return Repeat(item, least, most, _MODES[suffix])

    def atom(self, ignore_case: bool) -> Node:
        if group := self.take(_GROUP):
            inner = self.alternation(ignore_case or group[1] == "?i:")
            self.at += len(")")
            if group[1] not in ("?!", "?="):
                return inner
            if not isinstance(inner, Character):
                raise UnsupportedPatternError
            return Lookahead(inner, wanted=group[1] == "?=")
        if self.take(_START_OF_TEXT):
            return StartOfText()
        if self.take(_END_OF_TEXT):
            return Lookahead(Character("(?s:.)"), wanted=False)
        start = self.at
        if self.pattern[start] == "[" and (end := end_of_set(self.pattern, start)):
            self.at = end
        elif not self.take(_CHARACTER):
            raise UnsupportedPatternError
        expression = self.pattern[start : self.at]
        return Character(f"(?i:{expression})" if ignore_case else expression)

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self.pattern, self.at):
            self.at = found.end()
        return found
