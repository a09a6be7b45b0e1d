"""The step that finds added tokens, and gives each a row of its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Bytes, Ids
from firth.core.strings import Strings
from firth.core.trie import ROOT, Trie, build_trie, longest_match
from firth.core.unicode import character_classes
from firth.core.utf8 import read_character
from firth.native.jit import inline, kernel, subroutine
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.subword.pipeline.block import PieceBlock, new_rows, new_spans
from firth.subword.repertoire import newer_points

_IGNORED, _SINGLE_WORD, _LSTRIP, _RSTRIP = 1, 2, 4, 8
_WORD, _SPACE = 1, 2


@dataclass(frozen=True)
class AddedToken:
    id: int
    content: str
    special: bool = False
    normalized: bool = False
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False


class _AddedTokenTrie(NamedTuple):
    trie: Trie
    first_bytes: Bytes
    ids: Ids
    flags: Bytes
    kinds: Bytes


class FindAdded:
    """Finds leftmost, longest matches. A special token that is not allowed stays text."""

    def __init__(self, tokens: Sequence[AddedToken], allowed: Collection[int]) -> None:
        strings = Strings.encode([token.content for token in tokens])
        first_bytes = np.zeros(256, np.uint8)
        first_bytes[strings.data[strings.offsets[:-1]]] = 1
        flags = [
            _IGNORED * (token.special and token.id not in allowed)
            + _SINGLE_WORD * token.single_word
            + _LSTRIP * token.lstrip
            + _RSTRIP * token.rstrip
            for token in tokens
        ]
        ids = np.array([token.id for token in tokens], np.int32)
        kinds = _kinds() if max(flags) > _IGNORED else np.zeros(0, np.uint8)
        self._table = _AddedTokenTrie(
            build_trie(strings), first_bytes, ids, np.array(flags, np.uint8), kinds
        )

    def bind(self, scratch: Scratch, source: PieceBlock) -> PieceBlock:
        rows = new_rows(scratch, source.rows.marks, len(source.origins) > 0)
        target = source._replace(spans=new_spans(scratch), rows=rows)
        scratch.add(_find, self._table, source, target)
        return target


@cache
def _kinds() -> Bytes:
    classes, members = character_classes([r"\w", r"\s"])
    kinds: Bytes = (_WORD * members[0] + _SPACE * members[1]).astype(np.uint8)[classes]
    kinds[newer_points()] = 0
    return kinds


@kernel
def _find(arguments: Pinned) -> int:
    table, source, target = unpin(arguments)
    data, (starts, ends, offsets), rows = source.data, source.spans, source.rows
    count = target.spans.offsets[0] = target.rows.firsts[0] = 0
    for text in range(rows.counts[0]):
        for row in range(rows.firsts[text], rows.firsts[text + 1]):
            if rows.tokens[row] >= 0:
                if len(source.origins):
                    for side in range(2):
                        target.rows.extents[2 * count + side] = rows.extents[2 * row + side]
                count = _add_row(target, count, rows.tokens[row], 0, 0)
                continue
            first, end = starts[offsets[row]], ends[offsets[row]]
            at = done = first
            while True:
                while at < end and not table.first_bytes[data[uint64(at)]]:
                    at += 1
                if at >= end:
                    break
                found, stop = longest_match(table.trie, ROOT, data, at, end)
                start, at = at, max(stop, at + 1)
                if found < 0 or table.flags[found] & _IGNORED:
                    continue
                if table.flags[found]:
                    start, stop = _adjust(
                        table, table.flags[found], data, start, stop, first, done, end
                    )
                if start < stop:
                    if done < start:
                        count = _add_row(target, count, -1, done, start)
                    count, done = _add_row(target, count, table.ids[found], start, stop), stop
            if done < end:
                count = _add_row(target, count, -1, done, end)
        target.rows.firsts[text + 1] = count
    target.rows.counts[0], target.rows.counts[1] = rows.counts[0], count
    return 0


@subroutine
def _adjust(
    table: _AddedTokenTrie,
    flags: int,
    data: Bytes,
    start: int,
    stop: int,
    first: int,
    done: int,
    end: int,
) -> tuple[int, int]:
    """A match with the spaces that it takes in, or nothing if it has to be a word and is not."""
    if flags & _SINGLE_WORD and (
        (start > first and _kind(table, data, _before(data, start, first)) & _WORD)
        or (stop < end and _kind(table, data, stop) & _WORD)
    ):
        return 0, 0
    if flags & _LSTRIP:
        while start > done and _kind(table, data, _before(data, start, done)) & _SPACE:
            start = _before(data, start, done)
        start = max(start, done)
    if flags & _RSTRIP:
        stop = max(stop, done)
        while stop < end and _kind(table, data, stop) & _SPACE:
            stop += read_character(data, stop)[1]
    return start, stop


@subroutine
def _kind(table: _AddedTokenTrie, data: Bytes, at: int) -> int:
    return int(table.kinds[read_character(data, at)[0]])


@subroutine
def _before(data: Bytes, at: int, first: int) -> int:
    at -= 1
    while at > first and data[at] & 0xC0 == 0x80:
        at -= 1
    return at


@inline
def _add_row(block: PieceBlock, row: int, token: int, start: int, end: int) -> int:
    span = block.spans.offsets[row]
    block.spans.starts[span], block.spans.ends[span] = start, end
    block.spans.offsets[row + 1], block.rows.tokens[row] = span + (token < 0), token
    if len(block.origins) and start < end:
        block.rows.extents[2 * row] = block.origins[start]
        block.rows.extents[2 * row + 1] = block.origins[end - 1]
    return row + 1
