"""The kernel of byte-pair encoding: merge the best-ranked pair, leftmost first, until none is left.

Each merge waits for the look-ups of the one before, so short words take turns, a merge each, and
their waits overlap. A long word keeps a tournament tree over its pairs, which takes time n log n.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, types, uint64

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.sampling import random_bits
from firth.core.scanner import Spans
from firth.core.strings import Strings
from firth.core.trie import ROOT, Trie, build_trie, id_at, walk
from firth.native.intrinsics import call_llvm, element_pointer, load_u64, prefetch
from firth.native.jit import inline, intrinsic, kernel, subroutine
from firth.native.pinning import Pinned, unpin
from firth.subword.description import MAX_ID
from firth.subword.models.base import Chance
from firth.subword.models.pairs import (
    NO_MERGE,
    Pairs,
    build_pairs,
    find_merge,
    locate,
    merge_in,
)
from firth.subword.models.spelling import Symbols, spell
from firth.subword.pipeline.block import FULL, Block, Tokens, Workspace, add_token, span_count

_LANE_BITS = 5
_SHORT = 1 << _LANE_BITS
_GROUP = 256
_BORDER = MAX_ID + 1  # Stands between words, and merges with nothing.
_PLACE = 0xFFFFFFFF
_NONE = NO_MERGE << 32


class Merges(NamedTuple):
    pairs: Pairs
    results: Ids
    first_result: int
    """If each merge gives the id after that of the one before, the first id. Otherwise -1."""
    ranks: Ids
    """Empty, unless some merges are tied. Then one more follows, for NO_MERGE."""
    wholes: Trie
    """Tokens that a word can be as a whole, although merging would not arrive at them."""

    @classmethod
    def of(cls, lefts: Ids, rights: Ids, results: Ids, ranks: Ids) -> "Merges":
        ranks = np.append(ranks, np.int32(NO_MERGE)) if len(ranks) else ranks
        first = int(results[0]) if len(results) and (np.diff(results) == 1).all() else -1
        no_wholes = build_trie(Strings.from_bytes([]))
        return cls(build_pairs(lefts, rights), results, first, ranks, no_wholes)


class _Words(NamedTuple):
    """The symbols of a group of words, as linked lists."""

    symbols: Tokens
    """Its offsets say where each word starts."""
    following: Ids
    preceding: Ids
    merges: Ids
    """For each symbol, its merge with the next."""
    ranks: Ids
    """The same array, unless some merges are tied."""


class _Scratch(NamedTuple):
    waiting: Offsets
    changed: Offsets
    sought: Array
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
    links = [space.array(np.int32) for _ in range(3)]
    ranks = space.array(np.int32) if len(merges.ranks) else links[-1]
    words, tokens = _Words(space.tokens(), links[0], links[1], links[2], ranks), space.tokens()
    lists = np.empty((2, 2 * _GROUP), np.int64)
    scratch = _Scratch(
        lists[0],
        lists[1],
        np.empty(4 * _GROUP, np.uint64),
        space.array(np.int64, 2),
        space.array(np.int64),
    )
    space.add(
        _encode, merges, symbols, source, words, scratch, chance or Chance.none(), floor, tokens
    )
    return tokens


def merge_words(merges: Merges, symbols: Symbols, words: Strings, floor: int) -> Ragged:
    """The ids of words that need no other step."""
    places: Array = words.offsets.astype(np.int32)
    spans = Spans(places[:-1], places[1:], np.array([0, len(words)]))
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
                end = spell(symbols, source.data, start, stop, spelled, end)
            if end < 0 or max(end, count + end - word) + PADDING // 2 > len(tokens.ids):
                return FULL
            _link(words, spelled.offsets[word] - 1, spelled.offsets[word])
            _link(words, end - 1, end)
            _set_merge(merges, words, end - 1, NO_MERGE)
            end = add_token(spelled, end, _BORDER, 0, 0)
        spelled.offsets[size] = end
        if not tabulated:
            for at in range(end - 1):
                _link(words, at, at + 1)
                _look_up(merges, words, at)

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
    """As `spell`, for plain bytes, which a table links. The last link is the caller's to set."""
    if first + end - start >= len(words.ranks):
        return -1
    count = first
    for at in range(start, end):
        pair = load_u64(data, at) & uint64(0xFFFF)
        _link(words, count, count + 1)
        _set_merge(merges, words, count, int64(symbols.byte_merges[pair]))
        symbol = symbols.ids[uint64(4) * (pair & uint64(0xFF))] - 1
        count = add_token(words.symbols, count, symbol, at, at + 1)
    return count


@inline
def _merge_short(merges: Merges, words: _Words, scratch: _Scratch, count: int, floor: int) -> None:
    """No branch here depends on a word, and loops are short, so many look-ups are in flight."""
    waiting, changed, sought = scratch.waiting, scratch.changed, scratch.sought
    ids, rounds = words.symbols.ids, 0
    while count:
        kept = 0
        for index in range(uint64(count)):
            word = waiting[index]
            best = _best(words.ranks, word >> 8, word & 0xFF)
            waiting[uint64(kept)], changed[uint64(kept)] = word, (word >> 8) + (best & _SHORT - 1)
            kept += (best >> _LANE_BITS < NO_MERGE) & ((word & 0xFF) - rounds > floor)
        for index in range(uint64(kept)):
            changed[uint64(kept) + index] = _join(merges, words, changed[index])[0]
        for index in range(uint64(2 * kept)):
            at = uint64(changed[index])
            pair, slot = locate(merges.pairs, ids[at], ids[uint64(words.following[at])])
            prefetch(merges.pairs.slots, slot)
            sought[index + index], sought[index + index + uint64(1)] = pair, slot
        for index in range(uint64(2 * kept)):
            merge = merge_in(merges.pairs, sought[index + index], sought[index + index + uint64(1)])
            _set_merge(merges, words, changed[index], merge)
        count, rounds = kept, rounds + 1


@intrinsic
def _best(typing_context: Any, ranks: Any, first: Any, size: Any) -> Any:
    """The least of up to _SHORT ranks, with its leftmost lane in the low bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, item = ir.IntType(64), ir.IntType(32)
        kind = ir.VectorType(item, _SHORT)
        items = builder.load(element_pointer(context, builder, signature, args, kind), align=4)
        bits = builder.sub(builder.shl(word(1), args[2]), word(1))
        flags = ir.VectorType(ir.IntType(1), _SHORT)
        wanted = builder.bitcast(builder.trunc(bits, ir.IntType(_SHORT)), flags)
        items = builder.select(wanted, items, kind([NO_MERGE] * _SHORT))
        keys = builder.or_(builder.shl(items, kind([_LANE_BITS] * _SHORT)), kind([*range(_SHORT)]))
        least = call_llvm(builder, f"llvm.vector.reduce.smin.v{_SHORT}i32", item, keys)
        return builder.zext(least, word)

    return types.int64(ranks, types.intp, types.int64), emit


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
    for at in range(first, first + size):
        tree[uint64(leaves + at)] = _key(words, at)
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
        _look_up(merges, words, before)
        _look_up(merges, words, at)
        for changed in (max(before, first), at, gone):
            _replay(tree, leaves + changed, _key(words, changed))
        for skip in range(skips):
            _replay(tree, leaves + scratch.skipped[skip], _key(words, scratch.skipped[skip]))
        size, skips = size - 1, 0


@inline
def _key(words: _Words, at: int) -> int:
    return int64(words.ranks[uint64(at)]) << 32 | at  # type: ignore[no-any-return]


@inline
def _join(merges: Merges, words: _Words, at: int) -> tuple[int, int]:
    """Merge a symbol with the next. Return the place of the one before, and of that next."""
    gone, merge = int64(words.following[uint64(at)]), words.merges[uint64(at)]
    first = merges.first_result
    words.symbols.ids[uint64(at)] = first + merge if first >= 0 else merges.results[uint64(merge)]
    words.ranks[uint64(gone)] = NO_MERGE
    _link(words, at, int64(words.following[uint64(gone)]))
    return int64(words.preceding[uint64(at)]), gone


@inline
def _link(words: _Words, left: int, right: int) -> None:
    words.following[uint64(left)], words.preceding[uint64(right)] = right, left


@inline
def _look_up(merges: Merges, words: _Words, at: int) -> None:
    ids, after = words.symbols.ids, words.following[uint64(at)]
    _set_merge(merges, words, at, find_merge(merges.pairs, ids[uint64(at)], ids[uint64(after)]))


@inline
def _set_merge(merges: Merges, words: _Words, at: int, merge: int) -> None:
    words.merges[uint64(at)] = merge
    if len(merges.ranks):
        words.ranks[uint64(at)] = merges.ranks[uint64(min(merge, len(merges.ranks) - 1))]


@subroutine
def _replay(tree: Offsets, leaf: int, key: int) -> None:
    node = uint64(leaf)
    tree[node] = key
    while node > uint64(1):
        key = min(key, tree[node ^ uint64(1)])
        node >>= uint64(1)
        tree[node] = key
