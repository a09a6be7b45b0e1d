"""Finding the matches of a pattern in many texts, as spans of bytes."""

from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Bytes, Offsets, offsets_from
from firth.core.blocks import WordBlock
from firth.core.patterns import backtracking_limit, checked_pattern, match_spans
from firth.core.regex_dfa import (
    BEGINS,
    BORDER,
    ENDS,
    FIRST_CLASS,
    SKIP,
    RegexDfa,
    TransitionTable,
    compile_dfa,
)
from firth.core.regex_parser import UnsupportedPatternError
from firth.core.strings import Strings
from firth.core.text_runner import bind_python_split, word_buffer
from firth.core.utf8 import read_character
from firth.native.jit import inline, kernel, subroutine
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.simd_int import (
    WIDTH,
    add_eight,
    clip_items,
    copy_ascii,
    count_bits,
    items_having,
    trailing_zeros,
)
from firth.native.texts import TextBuffer

# Each look-up in a table waits for the one before, so eight lanes of text are read at once.
_LANE = 520
_TILE = 8 * _LANE
_UNSET_BITS = ~np.arange(256)[:, None] >> np.arange(8) & 1
_BIT_INDICES = np.argsort(_UNSET_BITS, kind="stable").astype(np.uint8).ravel()
# Texts are scanned about this many bytes at a time, so that the passes stay in the cache.
_GROUP_BYTES = 1 << 16


class Spans(NamedTuple):
    """Text `t` has the spans from `offsets[t]` up to `offsets[t + 1]`."""

    starts: Offsets
    ends: Offsets
    offsets: Offsets


class Scanner(Protocol):
    def bind(self, scratch: Scratch, texts: TextBuffer) -> WordBlock:
        """Add a step for the matches that `finditer` would give, less the empty ones."""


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
        self._source, self._pattern = pattern, checked_pattern(pattern)

    def bind(self, scratch: Scratch, texts: TextBuffer) -> WordBlock:
        return bind_python_split(scratch, texts, self._split)

    def _split(self, texts: Strings) -> WordBlock:
        size = texts.offsets[-1]
        characters = np.append(np.flatnonzero(texts.data[:size] & 0xC0 != 0x80), size)
        with backtracking_limit(self._source, size) as seconds:
            found = [match_spans(self._pattern, text, seconds) for text in texts.decode()]
        counts = np.array([len(row) for row in found], np.int64)
        spans = np.array([span for row in found for span in row], np.int64).reshape(-1, 2)
        spans += np.repeat(np.searchsorted(characters, texts.offsets[:-1]), counts)[:, None]
        starts, ends = characters[spans.T]
        return WordBlock(texts.data, starts, ends, offsets_from(counts))


class TableScanner:
    def __init__(self, pattern: str) -> None:
        self.automaton = compile_dfa(pattern)

    def bind(self, scratch: Scratch, texts: TextBuffer) -> WordBlock:
        words = word_buffer(scratch, texts.data)
        buffers = scan_scratch(len(texts.data))
        scratch.add(_scan_texts, self.automaton, *texts, *buffers, Spans(*words[1:]))
        return words


def scan_scratch(size: int) -> tuple[Array, Array]:
    """The two buffers that a scan of `size` bytes needs."""
    size += _TILE + 2 * WIDTH
    return np.empty(size, np.uint16), np.empty(size, np.uint16)


@kernel
def _scan_texts(arguments: Pinned) -> int:
    automaton, data, offsets, marks, notes, spans = unpin(arguments)
    first = count = spans.offsets[0] = 0
    while first < len(offsets) - 1:
        last = first + 1
        while last < len(offsets) - 1 and offsets[last] - offsets[first] < _GROUP_BYTES:
            last += 1
        mark_spans(
            automaton, data, offsets[first:last], offsets[first + 1 : last + 1], marks, notes
        )
        for text in range(first, last):
            count = collect_spans(
                marks, offsets[first], offsets[text], offsets[text + 1], spans, count
            )
            spans.offsets[text + 1] = count
        first = last
    return count


@inline
def mark_spans(
    automaton: RegexDfa, data: Bytes, starts: Offsets, ends: Offsets, marks: Array, notes: Array
) -> None:
    """Scan one or more texts, in order. `marks[0]` will stand for `data[starts[0]]`."""
    base = starts[0]
    size = ends[len(ends) - 1] - base
    _classify(automaton.classes, data, base, size, marks)
    previous = 0
    for text in range(len(starts)):
        start, end = starts[text] - base, ends[text] - base
        if start < end:
            for between in range(previous, start):
                marks[uint64(between)] = SKIP + BORDER
            marks[uint64(start)] |= BORDER
            previous = end
    size = size + 1 if size < _TILE // 4 else (size // _TILE + 1) * _TILE
    for after in range(previous, size):
        marks[uint64(after)] = SKIP + BORDER
    _run(automaton.backward, marks, notes, size, int64(-1))
    _run(automaton.forward, notes, marks, size, int64(1))


@inline
def collect_spans(marks: Array, base: int, start: int, end: int, spans: Spans, count: int) -> int:
    """After `mark_spans`, add the spans from `start` to `end`. They need WIDTH spare entries."""
    begun = ended = count
    for at in range(start, end, WIDTH):
        inside = (1 << min(end - at, WIDTH)) - 1
        begun = _list_bits(items_having(marks, at - base, BEGINS) & inside, at, spans.starts, begun)
        ending = items_having(marks, at + 1 - base, ENDS) & inside
        ended = _list_bits(ending, at + 1, spans.ends, ended)
    return begun


@inline
def _list_bits(bits: int, at: int, positions: Offsets, count: int) -> int:
    """No branch depends on where words end, since no predictor could learn that."""
    for shift in range(0, WIDTH, 8):
        eight = bits >> shift & 0xFF
        add_eight(positions, count, _BIT_INDICES, 8 * eight, at + shift)
        count += count_bits(eight)
    return count


@inline
def _classify(classes: Bytes, data: Bytes, base: int, size: int, symbols: Array) -> None:
    for at in range(0, size, WIDTH):
        if copy_ascii(symbols, at, data, base + at) == WIDTH:
            continue
        clip_items(symbols, at, SKIP)
        leads = items_having(data, base + at, 0x80) & items_having(data, base + at, 0x40)
        leads &= (1 << min(size - at, WIDTH)) - 1
        while leads:
            lead = at + int64(trailing_zeros(leads))
            symbols[uint64(lead)] = FIRST_CLASS + classes[read_character(data, base + lead)[0]]
            leads &= leads - 1


@subroutine
def _run(table: TransitionTable, inputs: Array, states: Array, size: int, step: int) -> None:
    """Run a table over the inputs, in the direction of `step`, and keep the state at each.

    Each lane starts from a guess. Then its start is read again, until the guess no longer matters.
    """
    if size >= _TILE:
        for tile in range(0, size, _TILE):
            a = b = c = d = e = f = g = h = uint64(0)
            at = tile if step > 0 else tile + _LANE - 1
            for _ in range(_LANE):
                a = _step(table, inputs, states, at, a)
                b = _step(table, inputs, states, at + _LANE, b)
                c = _step(table, inputs, states, at + 2 * _LANE, c)
                d = _step(table, inputs, states, at + 3 * _LANE, d)
                e = _step(table, inputs, states, at + 4 * _LANE, e)
                f = _step(table, inputs, states, at + 5 * _LANE, f)
                g = _step(table, inputs, states, at + 6 * _LANE, g)
                h = _step(table, inputs, states, at + 7 * _LANE, h)
                at += step
    origin = 0 if step > 0 else size - 1
    if size < _TILE:
        state = uint64(0)
        for done in range(size):
            state = _step(table, inputs, states, origin + done * step, state)
        return
    for lane in range(_LANE, size, _LANE):
        at = origin + lane * step
        state = uint64(states[uint64(at - step)])
        for _ in range(_LANE):
            guessed = states[uint64(at)]
            state = _step(table, inputs, states, at, state)
            if state == guessed:
                break
            at += step


@inline
def _step(table: TransitionTable, inputs: Array, states: Array, at: int, state: int) -> int:
    row = uint64(inputs[uint64(at)]) * uint64(table.stride)
    following: int = uint64(table.targets[row + state])
    states[uint64(at)] = following
    return following
