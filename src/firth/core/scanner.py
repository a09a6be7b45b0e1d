"""Finding the matches of a pattern in many texts, as spans of bytes."""

from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
import regex
from numba import uint64

from firth.core.arrays import Bytes, Offsets, offsets_from
from firth.core.automaton import ACCEPTS, BEGINS, ENDS, STUCK, Automaton, compile_automaton
from firth.core.errors import InputError
from firth.core.jit import inline, kernel, subroutine
from firth.core.patterns import UnsupportedPatternError
from firth.core.strings import Strings
from firth.core.unicode import compile_pattern
from firth.core.utf8 import read_character


class Spans(NamedTuple):
    """Text `t` has the spans from `offsets[t]` up to `offsets[t + 1]`."""

    starts: Offsets
    ends: Offsets
    offsets: Offsets


class Scanner(Protocol):
    def spans(self, texts: Strings) -> Spans:
        """The matches that `finditer` would give in each text, less the empty ones."""


@lru_cache(maxsize=32)
def scanner_for(pattern: str) -> Scanner:
    """A table-driven scanner if the pattern allows one, and otherwise a slower, general one."""
    general = BacktrackingScanner(pattern)
    try:
        return TableScanner(pattern)
    except UnsupportedPatternError:
        return general


class BacktrackingScanner:
    def __init__(self, pattern: str) -> None:
        try:
            self._pattern = compile_pattern(pattern)
        except regex.error as error:
            raise InputError(f"the pattern {pattern!r} is invalid: {error}") from None

    def spans(self, texts: Strings) -> Spans:
        characters = np.flatnonzero(texts.data[: texts.offsets[-1] + 1] & 0xC0 != 0x80)
        found = [
            [match.span() for match in self._pattern.finditer(text) if match[0]]
            for text in texts.decode()
        ]
        counts = np.array([len(row) for row in found], np.int64)
        spans = np.array([span for row in found for span in row], np.int64).reshape(-1, 2)
        spans += np.repeat(np.searchsorted(characters, texts.offsets[:-1]), counts)[:, None]
        return Spans(characters[spans[:, 0]], characters[spans[:, 1]], offsets_from(counts))


class TableScanner:
    def __init__(self, pattern: str) -> None:
        self.automaton = compile_automaton(pattern)

    def spans(self, texts: Strings) -> Spans:
        room = texts.offsets[-1] - texts.offsets[0] + 1  # Pages that stay untouched cost nothing.
        spans = Spans(*(np.empty(size, np.int64) for size in (room, room, len(texts) + 1)))
        count = _scan_all(self.automaton, texts.data, texts.offsets, spans)
        return Spans(spans.starts[:count], spans.ends[:count], spans.offsets)


@kernel
def _scan_all(automaton: Automaton, data: Bytes, offsets: Offsets, spans: Spans) -> int:
    count = spans.offsets[0] = 0
    for text in range(len(offsets) - 1):
        at, end = offsets[text], offsets[text + 1]
        while at < end:
            at, count = _scan(automaton, data, at, end, spans, count)
        spans.offsets[text + 1] = count
    return count


@inline
def _scan(
    automaton: Automaton, data: Bytes, at: int, end: int, spans: Spans, count: int
) -> tuple[int, int]:
    """Record matches until one needs a second look. Return where to go on, and the new count."""
    state, start = uint64(0), at
    while at < end:
        point, size = read_character(data, at)
        cell = state + uint64(automaton.classes[point])
        action = automaton.actions[cell]
        if action == STUCK:
            break
        # No branch depends on where words end, since no predictor could learn that.
        spans.starts[uint64(count)], spans.ends[uint64(count)] = start, at
        count += action & ENDS
        start = at if action & BEGINS else start
        state = uint64(automaton.states[cell])
        at += size
    if state == 0:
        return end, count
    match_end = _match_end(automaton, data, start, end)
    if match_end == start:
        return start + read_character(data, start)[1], count
    spans.starts[count], spans.ends[count] = start, match_end
    return match_end, count + 1


@subroutine
def _match_end(automaton: Automaton, data: Bytes, at: int, end: int) -> int:
    """Where the match that starts at `at` ends; `at` itself if there is none."""
    state, best = 0, at
    while at < end:
        point, size = read_character(data, at)
        cell = state + automaton.classes[point]
        if automaton.actions[cell] & (ENDS | ACCEPTS):
            best = at
        if automaton.actions[cell] & (ENDS | STUCK):
            return best
        state = automaton.states[cell]
        at += size
    return end if automaton.actions[state + automaton.end_class] & ENDS else best
