"""Compiling a regular expression to the two DFAs that drive the scanner.

The syntax tree becomes a Thompson NFA, whose branches are in the order in which a backtracking
matcher would try them. The scanner finds that matcher's matches in linear time, because it reads
the text twice (a bimachine):

1. The backward DFA, made by subset construction, reads from the end. Its state at a position says
   which NFA states are *viable* there: the rest of the text can take them to a match.
2. The forward DFA reads those states from the start. It follows a single NFA state, and at each
   branch takes the first that is viable, so it never has to go back.

For `abc|a`, the NFA can wait for `bc` or for `c`. On the text "abcabd":

    position                    0       1     2     3             4      5
    character                   a       b     c     a             b      d
    viable, waiting for                 bc    c
    the forward DFA marks       BEGINS              ENDS, BEGINS  ENDS

At 0, `bc` is viable after the `a`, so the first branch is taken and "abc" matches. At 3 it is not,
so the second is taken and "a" matches.
"""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Bytes
from firth.core.patterns import end_of_set
from firth.core.regex_parser import (
    Alternation,
    Character,
    Concatenation,
    Lookahead,
    Node,
    Repeat,
    StartOfText,
    UnsupportedPatternError,
    can_be_empty,
    parse,
)
from firth.core.unicode import character_classes, code_version
from firth.native.cache import cached

MAX_TRANSITIONS = 1 << 23
MAX_NFA_STATES = 2000
MAX_DFA_STATES = 1 << 14
# A few seconds of building each: steps through the NFA, and options that NumPy compares.
MAX_NFA_STEPS = 1 << 22
MAX_COMPARISONS = 1 << 29

# The backward pass reads a symbol for each byte: ASCII stands for itself.
SKIP = 128  # A later byte of a character, or a byte between texts.
FIRST_CLASS = 129
BORDER = 512  # Added where a text begins or ends.

# The low bits of a forward state. Each concerns the position before the byte just read.
ENDS = 1
BEGINS = 2
_ACTIONS = 4
_VIABLE = 1 << 15

# The forward pass is outside any text, in a gap between matches, or in a state of the NFA.
_OUTSIDE, _GAP, _IN_MATCH = range(3)
_MATCHED = -1


class SpanPolicy(NamedTuple):
    """Which spans a scan gives. A gap is the text between two matches, or at an end."""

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


MATCHES = SpanPolicy()


class TransitionTable(NamedTuple):
    """A DFA: an input and a state lead to `targets[input * stride + state]`.

    The first state is 0. In this order, the multiplication need not wait for the step before.
    """

    targets: Array
    stride: int

    @classmethod
    def of(cls, by_input: Array) -> "TransitionTable":
        """Pad each row to an odd number of cache lines, so that rows spread over the cache."""
        inputs, states = by_input.shape
        targets = np.zeros((inputs, 32 * (-(-states // 32) | 1)), np.uint16)
        targets[:, :states] = by_input
        return cls(targets.ravel(), targets.shape[1])


class RegexDfa(NamedTuple):
    """A compiled pattern: two DFAs, of which the forward one reads the backward one's states."""

    classes: Bytes
    """Each code point's class. The pattern cannot tell the members of a class apart."""
    backward: TransitionTable
    forward: TransitionTable
    adjacent: Array
    """A flat square: for two classes, whether a match can hold one right after the other."""

    def may_join(self, left: str, right: str) -> bool:
        """Whether a match can hold these two characters side by side."""
        square = self.adjacent.reshape(math.isqrt(len(self.adjacent)), -1)
        return bool(square[self.classes[ord(left)], self.classes[ord(right)]])


def compile_dfa(pattern: str, policy: SpanPolicy = MATCHES) -> RegexDfa:
    """The DFAs of a valid pattern. One that needs backtracking raises UnsupportedPatternError."""
    key = code_version(__name__, parse.__module__, end_of_set.__module__), pattern, policy
    tables = cached(key, lambda: _tables(pattern, policy))
    return RegexDfa(
        tables["classes"],
        TransitionTable.of(tables["backward"][:, tables["rows"]]),
        TransitionTable.of(tables["forward"].repeat(_ACTIONS, axis=1)),
        tables["adjacent"],
    )


def _tables(pattern: str, policy: SpanPolicy) -> dict[str, Array]:
    """Build both DFAs in the compact form that is cached, which `compile_dfa` expands."""
    tree = parse(pattern)
    if can_be_empty(tree):
        raise UnsupportedPatternError
    nfa = _Nfa(tree)
    classes, members = character_classes(list(nfa.expressions))
    if classes.dtype != np.uint8:
        raise UnsupportedPatternError
    builder = _DfaBuilder(nfa, members.T.tolist(), policy)

    # A backward state is held as the row of forward transitions that it selects, in which viable
    # NFA states are marked. States with the same viable set share a row of backward transitions.
    numbers = {builder.at_border(_OUTSIDE): 0}
    states = list(numbers)
    rows: dict[bytes, int] = {}
    row_numbers: list[int] = []
    targets: list[list[int]] = []
    for state in states:
        viable = np.frombuffer(state, np.uint16) >= _VIABLE
        row_numbers.append(rows.setdefault(viable.tobytes(), len(rows)))
        if len(rows) > len(targets):
            targets.append(
                [numbers.setdefault(new, len(numbers)) for new in builder.before(viable)]
            )
            states += reversed(list(islice(reversed(numbers), len(numbers) - len(states))))
        if (
            len(states) > MAX_DFA_STATES
            or len(states) * len(viable) > MAX_TRANSITIONS
            or len(rows) * builder.options.size > MAX_COMPARISONS
        ):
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
        "adjacent": builder.adjacent().ravel(),
    }


class _DfaBuilder:
    """The step of the subset construction, for all character classes at once.

    A forward state is _OUTSIDE, _GAP, or an NFA state that follows a character. A move is the next
    forward state times _ACTIONS, plus BEGINS and ENDS. `alphabet` says, for each class, which of
    the NFA's expressions match it.
    """

    def __init__(self, nfa: "_Nfa", alphabet: list[list[bool]], policy: SpanPolicy) -> None:
        waiting = sorted({state.exits[0] for state in nfa.states if state.consumes})
        size = self.size = _IN_MATCH + len(waiting)
        states = {nfa_state: _IN_MATCH + number for number, nfa_state in enumerate(waiting)}
        # Among options, the state after the last stands for the match's end, and _GAP for failure.
        states[_MATCHED] = size

        def padded(lists: list[list[int]]) -> Array:
            width = max(map(len, lists), default=0) + 1
            if len(lists) * width > MAX_TRANSITIONS:
                raise UnsupportedPatternError
            table = np.full((len(lists), width), _GAP)
            for row, options in zip(table, lists, strict=True):
                row[: len(options)] = [states[nfa_state] for nfa_state in options]
            return table

        successors = {
            (column, states[nfa_state]): options
            for column, character in enumerate(alphabet)
            for nfa_state in waiting
            if (options := nfa.options(nfa_state, character))
        }
        self.columns, self.states = np.array(list(successors), np.int64).reshape(-1, 2).T
        self.options = padded(list(successors.values()))
        self.openings = padded(
            [nfa.options(nfa.start, c, at_start) for at_start in (False, True) for c in alphabet]
        )
        nothing = [False] * len(nfa.expressions)
        at_end = [False] * _IN_MATCH + [
            bool(nfa.options(nfa_state, nothing)) for nfa_state in waiting
        ]
        self.entering = np.array(
            [_moves(policy, size, state, False) for state in range(size)], np.uint16
        )
        bordering = np.array(
            [_moves(policy, size, state, True) for state in range(size)], np.uint16
        )
        self._borders: list[bytes] = [
            row.tobytes() for row in bordering + np.uint16(_VIABLE) * np.array(at_end)
        ]

    def at_border(self, state: int) -> bytes:
        """The backward state at a border between texts, where the forward DFA enters `state`."""
        return self._borders[state]

    def before(self, viable: Array) -> list[bytes]:
        """The backward states one symbol before a position with these viable states.

        They are for a skipped byte and for each class, and then for the same at a border.
        """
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
        """For two classes, whether a match can hold one right after the other."""
        classes = len(self.openings) // 2
        reached, reading = np.zeros((2, classes, self.size + 1), np.float32)
        reached[self.columns[:, None], self.options] = 1
        reached[np.arange(2 * classes)[:, None] % classes, self.openings] = 1
        reading[self.columns, self.states] = self.options[:, 0] != self.size
        return np.einsum("as,bs->ab", reached, reading) > 0  # type: ignore[no-any-return]


def _moves(policy: SpanPolicy, size: int, target: int, border: bool) -> list[int]:
    """The moves with which each state leaves its span, or joins it to one at `target`."""
    is_match = target >= _IN_MATCH
    begins = BEGINS * (target != _OUTSIDE and policy.keeps(is_match))
    gap, match = (
        0 if not border and policy.joins(was, is_match) else begins + ENDS * policy.keeps(was)
        for was in (False, True)
    )
    return [_ACTIONS * target + action for action in [begins, gap, *[match] * (size - _IN_MATCH)]]


class _NfaState(NamedTuple):
    """A state of the NFA, which leads to `exits`, in order of priority.

    With an `expression`, it does so only if whether the next character matches equals `wanted`.
    Unless it `consumes` that character, these are epsilon transitions.
    """

    exits: list[int]
    expression: int | None = None
    wanted: bool = True
    consumes: bool = False
    anchored: bool = False


class _Nfa:
    """A Thompson NFA with ordered branches. State 0 accepts."""

    def __init__(self, tree: Node) -> None:
        self.expressions: dict[str, int] = {}
        self.states = [_NfaState([])]
        self._steps = 0
        self.start = self._build(tree, 0)

    def options(self, state: int, character: list[bool], at_start: bool = False) -> list[int]:
        """The states that a character leads to from `state`, by priority.

        _MATCHED stands for accepting before the character, and cuts off all later options.
        """
        following: dict[int, None] = {}
        seen = set()
        stack = [state]
        while stack:
            self._steps += 1
            if self._steps > MAX_NFA_STEPS:
                raise UnsupportedPatternError
            index = stack.pop()
            if index == 0:
                return [*following, _MATCHED]
            exits, expression, wanted, consumes, anchored = self.states[index]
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
        """Add states that match `node` and go on to `then`. Return the first."""
        match node:
            case Character():
                return self._add(_NfaState([then], self._number(node), consumes=True))
            case Lookahead(character, wanted):
                return self._add(_NfaState([then], self._number(character), wanted))
            case StartOfText():
                return self._add(_NfaState([then], anchored=True))
            case Concatenation(items):
                for item in reversed(items):
                    then = self._build(item, then)
                return then
            case Alternation(options):
                return self._add(_NfaState([self._build(option, then) for option in options]))
            case Repeat():
                return self._build_repeat(node, then)

    def _build_repeat(self, node: Repeat, then: int) -> int:
        stop = then
        if node.mode == "possessive" and isinstance(node.item, Character):
            stop = self._build(Lookahead(node.item, wanted=False), then)
        for _ in range(1 if node.most is None else node.most - node.least):
            fork = self._add(_NfaState([]))
            more = self._build(node.item, fork if node.most is None else then)
            self.states[fork].exits.extend([stop, more] if node.mode == "lazy" else [more, stop])
            then = fork
        return self._build(Concatenation((node.item,) * node.least), then)

    def _number(self, character: Character) -> int:
        return self.expressions.setdefault(character.expression, len(self.expressions))

    def _add(self, state: _NfaState) -> int:
        if len(self.states) == MAX_NFA_STATES:
            raise UnsupportedPatternError
        self.states.append(state)
        return len(self.states) - 1
