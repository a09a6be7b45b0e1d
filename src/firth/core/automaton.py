"""Compiling a pattern to the tables that drive the scanner.

A state of the automaton is the list of places in the pattern that a backtracking matcher might have
reached, in the order in which it would try them (Thompson 1968; Cox 2010). So both find the same
matches. Whether a match ends at a position is decided on seeing the next character, which makes one
character of look-ahead free.
"""

from typing import NamedTuple

import numpy as np

from firth.core.arrays import Array, Bytes
from firth.core.patterns import (
    Chain,
    Character,
    Choice,
    Node,
    Peek,
    Repeat,
    UnsupportedPatternError,
    can_be_empty,
    parse,
)
from firth.core.unicode import character_classes

MAX_CELLS = 1 << 16
MAX_PLACES = 2000

# What a step does, as bits. Each concerns the position before the character that is being read.
ENDS = 1  # The best match ends here.
BEGINS = 2  # An attempt at a match begins here.
ACCEPTS = 4  # A match may end here, unless a better one follows.
STUCK = 8  # This attempt has failed, so the match is the last one that it accepted, if any.


class Automaton(NamedTuple):
    """From `state`, a character of class `c` leads to `states[state + c]` and `actions[state + c]`.

    State 0 is between matches. Class `end_class` stands for the end of the text.
    """

    classes: Bytes
    states: Array
    actions: Bytes
    end_class: int


def compile_automaton(pattern: str) -> Automaton:
    tree = parse(pattern)
    if can_be_empty(tree):
        raise UnsupportedPatternError
    graph = _Graph(tree)
    classes, members = character_classes(list(graph.expressions))
    if classes.dtype != np.uint8:
        raise UnsupportedPatternError
    alphabet = [*members.T.tolist(), [False] * len(members)]

    # The start has a key of its own, as a loop may come back to its place in mid-match.
    places: list[tuple[int, ...]] = [(graph.start,)]
    numbers: dict[tuple[int, ...], int] = {(): 0}
    cells: list[tuple[int, int]] = []
    for number, current in enumerate(places):
        for column, character in enumerate(alphabet):
            accepted, following = graph.step(current, character)
            if following and following not in numbers:
                numbers[following] = len(places) * len(alphabet)
                places.append(following)
            if number == 0:
                cells.append((numbers[following], BEGINS))
            elif following:
                cells.append((numbers[following], ACCEPTS * accepted))
            elif accepted:
                cells.append((cells[column][0], ENDS | BEGINS))
            else:
                cells.append((0, STUCK))
        if len(places) * len(alphabet) > MAX_CELLS:
            raise UnsupportedPatternError
    states, actions = np.array(cells).T
    return Automaton(classes, states.astype(np.uint16), actions.astype(np.uint8), len(alphabet) - 1)


class _Place(NamedTuple):
    """Goes on to `exits`, best first, if the next character passes the test (or there is none)."""

    exits: list[int]
    expression: int | None = None
    wanted: bool = True
    consumes: bool = False


class _Graph:
    """The nondeterministic automaton. Place 0 is the end of the pattern."""

    def __init__(self, tree: Node) -> None:
        self.expressions: dict[str, int] = {}
        self.places = [_Place([])]
        self.start = self._build(tree, 0)

    def step(self, current: tuple[int, ...], character: list[bool]) -> tuple[bool, tuple[int, ...]]:
        """Whether a match ends before this character, and the better places that it leads to."""
        following: dict[int, None] = {}
        seen = set()
        stack = list(reversed(current))
        while stack:
            index = stack.pop()
            if index == 0:
                return True, tuple(following)
            if index in seen:
                continue
            seen.add(index)
            exits, expression, wanted, consumes = self.places[index]
            if expression is not None and character[expression] != wanted:
                continue
            if consumes:
                following[exits[0]] = None
            else:
                stack += reversed(exits)
        return False, tuple(following)

    def _build(self, node: Node, then: int) -> int:
        """The place that matches `node` and goes on to `then`."""
        match node:
            case Character():
                return self._add(_Place([then], self._number(node), consumes=True))
            case Peek(character, wanted):
                return self._add(_Place([then], self._number(character), wanted))
            case Chain(parts):
                for part in reversed(parts):
                    then = self._build(part, then)
                return then
            case Choice(options):
                return self._add(_Place([self._build(option, then) for option in options]))
            case Repeat():
                return self._build_repeat(node, then)

    def _build_repeat(self, node: Repeat, then: int) -> int:
        stop = then
        if node.mode == "possessive" and isinstance(node.part, Character):
            stop = self._build(Peek(node.part, wanted=False), then)
        for _ in range(1 if node.most is None else node.most - node.least):
            fork = self._add(_Place([]))
            more = self._build(node.part, fork if node.most is None else then)
            self.places[fork].exits.extend([stop, more] if node.mode == "lazy" else [more, stop])
            then = fork
        return self._build(Chain((node.part,) * node.least), then)

    def _number(self, character: Character) -> int:
        return self.expressions.setdefault(character.expression, len(self.expressions))

    def _add(self, place: _Place) -> int:
        if len(self.places) == MAX_PLACES:
            raise UnsupportedPatternError
        self.places.append(place)
        return len(self.places) - 1
