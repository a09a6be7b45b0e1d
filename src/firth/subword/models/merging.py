"""The kernel of byte-pair encoding: merge the best-ranked pair, leftmost first, until none is left.

Each merge waits for the look-ups of the one before, so short words take turns, a merge each, and
their waits overlap. A long word keeps a tournament tree over its pairs, which takes time n log n.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, types, uint64

from firth.core.arrays import Array, Bytes, Ids, Offsets
from firth.core.bulk import copy_bytes
from firth.core.chain import Pinned, unpin
from firth.core.jit import inline, intrinsic, kernel, subroutine
from firth.core.memory import call_llvm, element_pointer, load_u64
from firth.core.ragged import Ragged
from firth.core.sampling import random_bits
from firth.core.scanner import Spans
from firth.core.strings import PADDING, Strings, padded
from firth.core.trie import ROOT, Trie, build_trie, id_at, walk
from firth.core.utf8 import read_character
from firth.subword.description import MAX_ID
from firth.subword.models.base import Chance
from firth.subword.models.pairs import NO_MERGE, Pairs, build_pairs, find_merge, tabulate_merges
from firth.subword.pipeline.block import FULL, Block, Tokens, Workspace, add_token, span_count

_SHORT = 16
_GROUP = 64
_BORDER = MAX_ID + 1  # Stands between words, and merges with nothing.
_PLACE = 0xFFFFFFFF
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
    byte_merges: Ids = np.empty(0, np.int32)
    """If each byte is a symbol: the merge of every two, by their little-endian value."""

    @classmethod
    def of_bytes(cls, ids: Array) -> "Symbols":
        table = np.repeat(ids + 1, 4).astype(np.int32)
        return cls(table, True, np.full(256, -1, np.int32), padded(), padded(), -1, False, -1)

    def with_byte_merges(self, pairs: Pairs) -> "Symbols":
        ids = self.ids[::4] - 1
        return self._replace(byte_merges=tabulate_merges(pairs, ids)) if ids.min() >= 0 else self


class _Words(NamedTuple):
    """The symbols of a group of words, as linked lists."""

    symbols: Tokens
    """Its offsets say where each word starts."""
    following: Ids
    preceding: Ids
    keys: Offsets
    """For each symbol and the next: the rank of their merge, then the symbol's place."""
    merges: Ids


class _Scratch(NamedTuple):
    waiting: Offsets
    chosen: Offsets
    tree: Offsets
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
    kinds = np.int32, np.int32, np.int64, np.int32
    words, tokens = _Words(space.tokens(), *map(space.array, kinds)), space.tokens()
    lists = np.empty((2, _GROUP), np.int64)
    scratch = _Scratch(lists[0], lists[1], space.array(np.int64, 2), space.array(np.int64))
    space.add(
        _encode, merges, symbols, source, words, scratch, chance or Chance.none(), floor, tokens
    )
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
    merges, symbols, source, words, scratch, chance, floor, tokens = unpin(arguments)
    spelled, dropout, spans = words.symbols, chance.strength[0], span_count(source)
    count = tokens.offsets[0] = 0
    tabulated = len(symbols.byte_merges) > 0
    for group in range(0, spans, _GROUP):
        size, end = min(_GROUP, spans - group), add_token(spelled, 0, _BORDER, 0, 0)
        for word in range(size):
            start, stop = source.spans.starts[group + word], source.spans.ends[group + word]
            spelled.offsets[word], whole = end, -1
            if stop - start <= merges.wholes.longest and not dropout:
                whole = id_at(walk(merges.wholes, ROOT, source.data, start, stop))
            if whole >= 0:
                end = add_token(spelled, end, whole, start, stop)
            elif tabulated:
                end = _spell_linked(merges, symbols, source.data, start, stop, words, end)
            elif start < stop:
                end = _spell(symbols, source.data, start, stop, spelled, end)
            if end < 0 or max(end, count + end - word) + PADDING // 2 > len(tokens.ids):
                return FULL
            _set_link(merges, words, spelled.offsets[word] - 1, spelled.offsets[word], NO_MERGE)
            _set_link(merges, words, end - 1, end, NO_MERGE)
            end = add_token(spelled, end, _BORDER, 0, 0)
        spelled.offsets[size] = end
        if not tabulated:
            for at in range(end - 1):
                _link(merges, words, at, at + 1)

        short = 0
        for word in range(size):
            first, length = (
                spelled.offsets[word],
                spelled.offsets[word + 1] - spelled.offsets[word] - 1,
            )
            if length > _SHORT or dropout:
                seed = random_bits(chance.seed[0], group + word)
                _merge_long(merges, words, scratch, first, length, floor, dropout, seed)
            else:
                scratch.waiting[short], short = first << 8 | length, short + 1
        _merge_short(merges, words, scratch, short, floor)

        for word in range(size):
            at = spelled.offsets[word]
            while at < spelled.offsets[word + 1] - 1:
                after = int64(words.following[uint64(at)])
                start, stop = spelled.starts[uint64(at)], spelled.ends[uint64(after - 1)]
                count, at = add_token(tokens, count, spelled.ids[uint64(at)], start, stop), after
            tokens.offsets[group + word + 1] = count
    return 0


@inline
def _spell_linked(
    merges: Merges, symbols: Symbols, data: Bytes, start: int, end: int, words: _Words, first: int
) -> int:
    """As `_spell`, for plain bytes, which a table links. The last link is the caller's to set."""
    if first + end - start >= len(words.keys):
        return -1
    count = first
    for at in range(start, end):
        pair = load_u64(data, at) & uint64(0xFFFF)
        _set_link(merges, words, count, count + 1, int64(symbols.byte_merges[pair]))
        symbol = symbols.ids[uint64(4) * (pair & uint64(0xFF))] - 1
        count = add_token(words.symbols, count, symbol, at, at + 1)
    return count


@inline
def _spell(symbols: Symbols, data: Bytes, start: int, end: int, tokens: Tokens, first: int) -> int:
    """Append a word's symbols, and return the new count, or -1 if there is no room.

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
    return count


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
def _merge_short(merges: Merges, words: _Words, scratch: _Scratch, count: int, floor: int) -> None:
    """No branch here depends on a word, so the processor can run ahead to the next."""
    rounds = 0
    while count:
        kept = 0
        for index in range(uint64(count)):
            word = scratch.waiting[index]
            best = _smallest(words.keys, word >> 8, word & 0xFF)
            scratch.waiting[uint64(kept)], scratch.chosen[uint64(kept)] = word, best
            kept += (best < _NONE) & ((word & 0xFF) - rounds > floor)
        for index in range(uint64(kept)):
            _join(merges, words, scratch.chosen[index] & _PLACE)
        count, rounds = kept, rounds + 1


@intrinsic
def _smallest(typing_context: Any, keys: Any, first: Any, size: Any) -> Any:
    """The least of up to _SHORT keys, in one vector. With none, it is past any key."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        kind = ir.VectorType(word, _SHORT)
        items = builder.load(element_pointer(context, builder, signature, args, kind), align=8)
        bits = builder.sub(builder.shl(word(1), args[2]), word(1))
        flags = ir.VectorType(ir.IntType(1), _SHORT)
        wanted = builder.bitcast(builder.trunc(bits, ir.IntType(_SHORT)), flags)
        items = builder.select(wanted, items, kind([word(_NONE)] * _SHORT))
        return call_llvm(builder, f"llvm.vector.reduce.smin.v{_SHORT}i64", word, items)

    return types.int64(keys, types.intp, types.int64), emit


@inline
def _merge_long(
    merges: Merges,
    words: _Words,
    scratch: _Scratch,
    first: int,
    size: int,
    floor: int,
    dropout: float,
    seed: int,
) -> None:
    tree, leaves = scratch.tree, size - first
    copy_bytes(tree, size, words.keys, first, 8 * size)
    for node in range(size - 1, 0, -1):
        tree[uint64(node)] = min(tree[uint64(2 * node)], tree[uint64(2 * node + 1)])
    draws = skips = 0
    while size > floor and tree[1] < _NONE:
        at, draws = tree[1] & _PLACE, draws + 1
        # A pair that is dropped sits out until the next merge (Provilkov et al. 2020).
        if dropout and int64(random_bits(seed, draws) >> uint64(11)) * 2.0**-53 < dropout:
            scratch.skipped[skips], skips = at, skips + 1
            _replay(tree, leaves + at, int64(_NONE))
            continue
        before, gone = _join(merges, words, at)
        for changed in (max(before, first), at, gone):
            _replay(tree, leaves + changed, words.keys[uint64(changed)])
        for skip in range(skips):
            _replay(tree, leaves + scratch.skipped[skip], words.keys[scratch.skipped[skip]])
        size, skips = size - 1, 0


@inline
def _join(merges: Merges, words: _Words, at: int) -> tuple[int, int]:
    """Merge a symbol with the next. Return the place of the one before, and of that next."""
    before, gone = int64(words.preceding[uint64(at)]), int64(words.following[uint64(at)])
    words.symbols.ids[uint64(at)] = merges.results[uint64(words.merges[uint64(at)])]
    words.keys[uint64(gone)] = _NONE
    _link(merges, words, at, int64(words.following[uint64(gone)]))
    _link(merges, words, before, at)
    return before, gone


@inline
def _link(merges: Merges, words: _Words, left: int, right: int) -> None:
    ids = words.symbols.ids
    rank = find_merge(merges.pairs, ids[uint64(left)], ids[uint64(right)])
    _set_link(merges, words, left, right, rank)


@inline
def _set_link(merges: Merges, words: _Words, left: int, right: int, rank: int) -> None:
    words.following[uint64(left)], words.preceding[uint64(right)] = right, left
    words.merges[uint64(left)] = rank
    if rank < len(merges.ranks):
        rank = int64(merges.ranks[uint64(rank)])
    words.keys[uint64(left)] = rank << 32 | left


@subroutine
def _replay(tree: Offsets, leaf: int, key: int) -> None:
    node = uint64(leaf)
    tree[node] = key
    while node > uint64(1):
        key = min(key, tree[node ^ uint64(1)])
        node >>= uint64(1)
        tree[node] = key
