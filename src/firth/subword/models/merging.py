"""The kernel of byte-pair encoding: merge the best-ranked pair, leftmost first, until none is left.

A short word finds that pair by looking at all. A long one keeps a tournament tree over them, which
takes time n log n.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.core.arrays import Array, Bytes, Ids, Offsets
from firth.core.chain import Pinned, unpin
from firth.core.jit import inline, kernel, subroutine
from firth.core.ragged import Ragged
from firth.core.sampling import random_bits
from firth.core.scanner import Spans
from firth.core.strings import PADDING, Strings, padded
from firth.core.trie import ROOT, Trie, build_trie, id_at, walk
from firth.core.utf8 import read_character
from firth.subword.models.base import Chance
from firth.subword.models.pairs import NO_MERGE, Pairs, build_pairs, find_merge
from firth.subword.pipeline.block import FULL, Block, Tokens, Workspace, add_token, span_count

_SHORT = 24
_NONE = NO_MERGE << 32
CONTINUES, ENDS_WORD = 1, 2


class Merges(NamedTuple):
    pairs: Pairs
    results: Ids
    ranks: Ids
    """Empty, unless some merges are tied."""
    wholes: Trie
    """Tokens that a word can be as a whole, although merging would not arrive at them."""

    @classmethod
    def of(cls, lefts: Ids, rights: Ids, results: Ids, ranks: Ids) -> "Merges":
        return cls(build_pairs(lefts, rights), results, ranks, build_trie(Strings.from_bytes([])))


class Symbols(NamedTuple):
    """How a word is spelled before any merge."""

    ids: Ids
    """Four for each byte or character, by CONTINUES and ENDS_WORD, each plus one."""
    bytewise: bool
    byte_ids: Ids
    prefix: Bytes
    suffix: Bytes
    unknown: int
    fuse_unknown: bool
    final: int
    """A symbol that follows each word, or -1."""

    @classmethod
    def of_bytes(cls, ids: Array) -> "Symbols":
        table = np.repeat(ids + 1, 4).astype(np.int32)
        return cls(table, True, np.full(256, -1, np.int32), padded(), padded(), -1, False, -1)


class _Scratch(NamedTuple):
    keys: Offsets
    """A rank and a position for each pair. The tree's leaves follow its other nodes."""
    merges: Ids
    following: Ids
    preceding: Ids
    skipped: Offsets


def bind_merging(
    space: Workspace,
    merges: Merges,
    symbols: Symbols,
    source: Block,
    chance: Chance | None = None,
    floor: int = 1,
) -> Tokens:
    """`floor` is the number of tokens at which a word stops merging."""
    lists = (space.array(np.int32) for _ in range(3))
    scratch, tokens = (
        _Scratch(space.array(np.int64, 2), *lists, space.array(np.int64)),
        space.tokens(),
    )
    space.add(_encode, merges, symbols, source, scratch, chance or Chance.none(), floor, tokens)
    return tokens


def merge_words(merges: Merges, symbols: Symbols, words: Strings, floor: int) -> Ragged:
    """The ids of words that need no other step."""
    spans = Spans(words.offsets[:-1], words.offsets[1:], np.array([0, len(words)]))
    capacity = len(words.data) + len(words)
    while True:
        space = Workspace(capacity, tracking=False)
        rows = space.rows(words.data)
        rows.counts[:] = 1
        tokens = bind_merging(
            space, merges, symbols, Block(words.data, rows.tokens[:0], spans, rows), floor=floor
        )
        (call,) = space.calls
        if call and call.enter(call.address) != FULL:
            offsets = tokens.offsets[: len(words) + 1]
            return Ragged(tokens.ids[: offsets[-1]], offsets)
        capacity *= 4


@kernel
def _encode(arguments: Pinned) -> int:
    merges, symbols, source, scratch, chance, floor, tokens = unpin(arguments)
    data, dropout = source.data, chance.strength[0]
    count = tokens.offsets[0] = 0
    for span in range(span_count(source)):
        start, end = source.spans.starts[span], source.spans.ends[span]
        whole = -1
        if end - start <= merges.wholes.longest and not dropout:
            whole = id_at(walk(merges.wholes, ROOT, data, start, end))
        if whole >= 0:
            count = add_token(tokens, count, whole, start, end)
        elif start < end:
            size = _spell(symbols, data, start, end, tokens, count)
            if size < 0:
                return FULL
            seed = random_bits(chance.seed[0], span)
            count += _merge(merges, scratch, tokens, count, size, floor, dropout, seed)
        tokens.offsets[span + 1] = count
    return 0


@inline
def _spell(symbols: Symbols, data: Bytes, start: int, end: int, tokens: Tokens, first: int) -> int:
    """Append a word's symbols, and return their number, or -1 if there is no room.

    As in tokenizers, a character that is dropped takes up no place.
    """
    count, at, place = first, start, start
    while at < end:
        if count + len(symbols.prefix) + len(symbols.suffix) - PADDING > len(tokens.ids):
            return -1
        point, size = uint64(data[uint64(at)]), 1
        if not symbols.bytewise:
            point, size = read_character(data, at)
        form = CONTINUES * (at > start) + ENDS_WORD * (at + size >= end)
        index = 4 * int64(point) + form
        symbol = symbols.ids[uint64(index)] - 1 if index < len(symbols.ids) else -1
        if symbol >= 0:
            count, place, at = (
                add_token(tokens, count, symbol, place, place + size),
                place + size,
                at + size,
            )
            continue
        spelled = _fall_back(symbols, form, data, at, size, tokens, count, place)
        if spelled:
            count, place = count + spelled, place + size
        elif symbols.unknown >= 0:
            place += size
            if symbols.fuse_unknown and count > first and tokens.ids[count - 1] == symbols.unknown:
                tokens.ends[count - 1] = place
            else:
                count = add_token(tokens, count, symbols.unknown, place - size, place)
        at += size
    if symbols.final >= 0:
        count = add_token(tokens, count, symbols.final, end - 1, end)
    return count - first


@inline
def _fall_back(
    symbols: Symbols,
    form: int,
    data: Bytes,
    at: int,
    size: int,
    tokens: Tokens,
    count: int,
    place: int,
) -> int:
    """Spell a character and its marks in bytes, if all have tokens. Return how many, or 0."""
    before = len(symbols.prefix) - PADDING if form & CONTINUES else 0
    after = len(symbols.suffix) - PADDING if form & ENDS_WORD else 0
    for index in range(-before, size + after):
        if index < 0:
            byte = symbols.prefix[before + index]
        else:
            byte = data[at + index] if index < size else symbols.suffix[index - size]
        if symbols.byte_ids[byte] < 0:
            return 0
        within = place + max(0, min(index, size - 1))
        add_token(tokens, count + before + index, symbols.byte_ids[byte], within, within + 1)
    return before + size + after


@inline
def _merge(
    merges: Merges,
    scratch: _Scratch,
    tokens: Tokens,
    first: int,
    size: int,
    floor: int,
    dropout: float,
    seed: int,
) -> int:
    """Merge `size` symbols from `first` on, in place, and return how many are left."""
    keys, following, preceding = scratch.keys, scratch.following, scratch.preceding
    ids, starts, ends = tokens.ids[first:], tokens.starts[first:], tokens.ends[first:]
    leaves = size if size > _SHORT else 0
    for at in range(size):
        following[uint64(at)], preceding[uint64(at)] = at + 1, at - 1
        keys[uint64(leaves + at)] = _key(merges, scratch, ids, at, at + 1, size)
    for node in range(leaves - 1, 0, -1):
        keys[node] = min(keys[2 * node], keys[2 * node + 1])

    left, draws, skips = size, 0, 0
    while left > floor:
        best = keys[1] if leaves else _smallest(keys, size - 1)
        if best >= _NONE:
            break
        at = best & 0xFFFFFFFF
        if dropout:
            # A pair that is dropped sits out until the next merge (Provilkov et al. 2020).
            draws += 1
            if int64(random_bits(seed, draws) >> uint64(11)) * 2.0**-53 < dropout:
                scratch.skipped[skips], skips = best, skips + 1
                _set_key(keys, leaves, at, _NONE)
                continue
            while skips:
                skips -= 1
                _set_key(keys, leaves, scratch.skipped[skips] & 0xFFFFFFFF, scratch.skipped[skips])
        gone, before = int64(following[uint64(at)]), int64(preceding[uint64(at)])
        after = int64(following[uint64(gone)])
        ids[uint64(at)] = merges.results[uint64(scratch.merges[uint64(at)])]
        following[uint64(at)], preceding[uint64(after)] = after, at
        _set_key(keys, leaves, gone, _NONE)
        _set_key(keys, leaves, at, _key(merges, scratch, ids, at, after, size))
        if before >= 0:
            _set_key(keys, leaves, before, _key(merges, scratch, ids, before, at, size))
        left -= 1

    at = 0
    for kept in range(uint64(left)):
        ids[kept], starts[kept] = ids[uint64(at)], starts[uint64(at)]
        at = int64(following[uint64(at)])
        ends[kept] = ends[uint64(at - 1)]
    return left


@inline
def _key(merges: Merges, scratch: _Scratch, ids: Ids, at: int, partner: int, size: int) -> int:
    if partner >= size:
        return _NONE
    rank = find_merge(merges.pairs, ids[uint64(at)], ids[uint64(partner)])
    scratch.merges[uint64(at)] = rank
    if rank < len(merges.ranks):
        rank = int64(merges.ranks[uint64(rank)])
    return rank << 32 | at


@inline
def _smallest(keys: Array, size: int) -> int:
    best, at = keys[0], 1
    while at < size:  # Two at a time, so that LLVM leaves so short a loop as it is.
        best, at = min(best, min(keys[uint64(at)], keys[uint64(at + 1)])), at + 2
    return int(best)


@inline
def _set_key(keys: Array, leaves: int, at: int, key: int) -> None:
    keys[uint64(leaves + at)] = key
    if leaves:
        _replay(keys, leaves + at)


@subroutine
def _replay(keys: Array, leaf: int) -> None:
    node, best = uint64(leaf), keys[uint64(leaf)]
    while node > uint64(1):
        best = min(best, keys[node ^ uint64(1)])
        node >>= uint64(1)
        keys[node] = best
