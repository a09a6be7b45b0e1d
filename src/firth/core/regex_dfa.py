"""Compiling a pattern to the tables that drive the scanner.

The scanner never backtracks, because it reads the text twice (a bimachine). The first pass goes
backward, and notes at each character which places in the pattern can still lead to a match. The
second goes forward, and takes the first such place in the order in which a backtracking matcher
would try them. So both find the same matches, and the time is linear for any text.
"""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Bytes
from firth.core.regex_parser import (
    Chain,
    Character,
    Choice,
    Node,
    Peek,
    Repeat,
    Start,
    UnsupportedPatternError,
    can_be_empty,
    parse,
)
from firth.core.unicode import character_classes, code_version
from firth.native.cache import cached

MAX_CELLS = 1 << 23
MAX_PLACES = 2000
MAX_STATES = 1 << 14

# The backward pass reads a symbol for each byte: ASCII stands for itself.
SKIP = 128  # A later byte of a character, or a byte between texts.
FIRST_CLASS = 129
BORDER = 512  # Added where a text begins or ends.

# The low bits of a forward state. Each concerns the position before the byte just read.
ENDS = 1
BEGINS = 2
_ACTIONS = 4
_VIABLE = 1 << 15

# The forward pass is outside any text, in a gap between matches, or at a place in the pattern.
_OUTSIDE, _GAP, _IN_MATCH = range(3)
_MATCHED = -1


class Cuts(NamedTuple):
    """Which spans a scan gives. Gaps are the stretches of a text between matches."""

    matches: bool = True
    gaps: bool = False
    join_gap_to_match: bool = False
    join_match_to_gap: bool = False
    join_matches: bool = False

    def keeps(self, is_match: bool) -> bool:
        return self.matches if is_match else self.gaps

    def joins(self, first_is_match: bool, second_is_match: bool) -> bool:
        if first_is_match:
            return self.join_matches if second_is_match else self.join_match_to_gap
        return self.join_gap_to_match or not second_is_match


MATCHES = Cuts()


class Table(NamedTuple):
    """An input and a state lead to `cells[input * stride + state]`. The first state is 0.

    In this order, the multiplication need not wait for the step before.
    """

    cells: Array
    stride: int

    @classmethod
    def of(cls, by_input: Array) -> "Table":
        """Rows take an odd number of cache lines, so that they do not compete for the same few."""
        inputs, states = by_input.shape
        cells = np.zeros((inputs, 32 * (-(-states // 32) | 1)), np.uint16)
        cells[:, :states] = by_input
        return cls(cells.ravel(), cells.shape[1])


class Automaton(NamedTuple):
    """The backward pass's states are the forward pass's inputs."""

    classes: Bytes
    backward: Table
    forward: Table
    adjacent: Array
    """A flat square: for two classes, whether a match can hold one right after the other."""

    def may_join(self, left: str, right: str) -> bool:
        square = self.adjacent.reshape(math.isqrt(len(self.adjacent)), -1)
        return bool(square[self.classes[ord(left)], self.classes[ord(right)]])


def compile_automaton(pattern: str, cuts: Cuts = MATCHES) -> Automaton:
    key = code_version(__name__, parse.__module__), pattern, cuts
    tables = cached(key, lambda: _tables(pattern, cuts))
    return Automaton(
        tables["classes"],
        Table.of(tables["backward"][:, tables["rows"]]),
        Table.of(tables["forward"].repeat(_ACTIONS, axis=1)),
        tables["adjacent"],
    )


def _tables(pattern: str, cuts: Cuts) -> dict[str, Array]:
    """Without the repeats that make them quick to read."""
    tree = parse(pattern)
    if can_be_empty(tree):
        raise UnsupportedPatternError
    graph = _Graph(tree)
    classes, members = character_classes(list(graph.expressions))
    if classes.dtype != np.uint8:
        raise UnsupportedPatternError
    machine = _Machine(graph, members.T.tolist(), cuts)

    # A backward state is the forward pass's moves at a position, marked with the viable places.
    numbers = {machine.at_border(_OUTSIDE): 0}
    states = list(numbers)
    rows: dict[bytes, int] = {}
    row_numbers: list[int] = []
    targets: list[list[int]] = []
    for state in states:
        viable = np.frombuffer(state, np.uint16) >= _VIABLE
        row_numbers.append(rows.setdefault(viable.tobytes(), len(rows)))
        if len(rows) > len(targets):
            targets.append(
                [numbers.setdefault(new, len(numbers)) for new in machine.before(viable)]
            )
            states += reversed(list(islice(reversed(numbers), len(numbers) - len(states))))
        if len(states) > MAX_STATES or len(states) * len(viable) > MAX_CELLS:
            raise UnsupportedPatternError

    columns = np.r_[classes[:SKIP].astype(int) + 1, 0 : members.shape[1] + 1]
    backward = np.zeros((len(rows), BORDER + len(columns)), np.uint16)
    for first, half in zip((0, BORDER), np.hsplit(np.array(targets), 2), strict=True):
        backward[:, first : first + len(columns)] = half[:, columns]
    moves = np.frombuffer(b"".join(states), np.uint16).reshape(len(states), -1) % _VIABLE
    return {
        "classes": classes,
        "backward": backward.T,
        "rows": np.array(row_numbers),
        "forward": moves,
        "adjacent": machine.adjacent().ravel(),
    }


class _Machine:
    """The forward pass's choices. Moves hold, for each state, the next one with its actions."""

    def __init__(self, graph: "_Graph", alphabet: list[list[bool]], cuts: Cuts) -> None:
        places = sorted({place.exits[0] for place in graph.places if place.consumes})
        size = self.size = _IN_MATCH + len(places)
        states = {place: _IN_MATCH + number for number, place in enumerate(places)}
        # Among options, the state after the last stands for the match's end, and _GAP for failure.
        states[_MATCHED] = size

        def padded(lists: list[list[int]]) -> Array:
            table = np.full((len(lists), max(map(len, lists), default=0) + 1), _GAP)
            for row, options in zip(table, lists, strict=True):
                row[: len(options)] = [states[place] for place in options]
            return table

        cells = {
            (column, states[place]): options
            for column, character in enumerate(alphabet)
            for place in places
            if (options := graph.options(place, character))
        }
        self.columns, self.states = np.array(list(cells), np.int64).reshape(-1, 2).T
        self.options = padded(list(cells.values()))
        self.openings = padded(
            [
                graph.options(graph.start, c, at_start)
                for at_start in (False, True)
                for c in alphabet
            ]
        )
        nothing = [False] * len(graph.expressions)
        at_end = [False] * _IN_MATCH + [bool(graph.options(place, nothing)) for place in places]
        self.entering = np.array(
            [_moves(cuts, size, state, False) for state in range(size)], np.uint16
        )
        bordering = np.array([_moves(cuts, size, state, True) for state in range(size)], np.uint16)
        self._borders: list[bytes] = [
            row.tobytes() for row in bordering + np.uint16(_VIABLE) * np.array(at_end)
        ]

    def at_border(self, state: int) -> bytes:
        return self._borders[state]

    def before(self, viable: Array) -> list[bytes]:
        """The backward states at a skipped byte and at each class; then the same at a border."""
        allowed = np.append(viable, True)
        allowed[_GAP] = True

        def best(options: Array) -> Array:
            first: Array = options[np.arange(len(options)), allowed[options].argmax(axis=1)]
            return first

        (opened, opened_first), chosen = best(self.openings).reshape(2, -1), best(self.options)
        moves = self.entering[opened]
        goes_on, ends = (chosen != _GAP) & (chosen != self.size), chosen == self.size
        moves[self.columns[goes_on], self.states[goes_on]] = _ACTIONS * chosen[goes_on] + _VIABLE
        moves[self.columns[ends], self.states[ends]] |= _VIABLE
        idle = (_ACTIONS * np.arange(self.size) + _VIABLE * viable).astype(np.uint16)
        borders = map(self.at_border, [_OUTSIDE, *opened_first.tolist()])
        return [idle.tobytes(), *map(np.ndarray.tobytes, moves), *borders]

    def adjacent(self) -> Array:
        classes = len(self.openings) // 2
        reached, reading = np.zeros((2, classes, self.size + 1), np.float32)
        reached[self.columns[:, None], self.options] = 1
        reached[np.arange(2 * classes)[:, None] % classes, self.openings] = 1
        reading[self.columns, self.states] = self.options[:, 0] != self.size
        return np.einsum("as,bs->ab", reached, reading) > 0  # type: ignore[no-any-return]


def _moves(cuts: Cuts, size: int, target: int, border: bool) -> list[int]:
    """The moves with which each state leaves its span, or joins it to one at `target`."""
    is_match = target >= _IN_MATCH
    begins = BEGINS * (target != _OUTSIDE and cuts.keeps(is_match))
    gap, match = (
        0 if not border and cuts.joins(was, is_match) else begins + ENDS * cuts.keeps(was)
        for was in (False, True)
    )
    return [_ACTIONS * target + action for action in [begins, gap, *[match] * (size - _IN_MATCH)]]


class _Place(NamedTuple):
    """Goes on to `exits`, best first, if the next character passes the test (or there is none)."""

    exits: list[int]
    expression: int | None = None
    wanted: bool = True
    consumes: bool = False
    anchored: bool = False


class _Graph:
    """The nondeterministic automaton. Place 0 is the end of the pattern."""

    def __init__(self, tree: Node) -> None:
        self.expressions: dict[str, int] = {}
        self.places = [_Place([])]
        self.start = self._build(tree, 0)

    def options(self, place: int, character: list[bool], at_start: bool = False) -> list[int]:
        """The places that reading a character leads to, best first; _MATCHED ends the list."""
        following: dict[int, None] = {}
        seen = set()
        stack = [place]
        while stack:
            index = stack.pop()
            if index == 0:
                return [*following, _MATCHED]
            exits, expression, wanted, consumes, anchored = self.places[index]
            if index in seen or (anchored and not at_start):
                continue
            seen.add(index)
            if expression is not None and character[expression] != wanted:
                continue
            if consumes:
                following[exits[0]] = None
            else:
                stack += reversed(exits)
        return list(following)

    def _build(self, node: Node, then: int) -> int:
        """The place that matches `node` and goes on to `then`."""
        match node:
            case Character():
                return self._add(_Place([then], self._number(node), consumes=True))
            case Peek(character, wanted):
                return self._add(_Place([then], self._number(character), wanted))
            case Start():
                return self._add(_Place([then], anchored=True))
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
