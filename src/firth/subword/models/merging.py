"""The kernel of byte-pair encoding: merge the best-ranked pair, leftmost first, until none is left.

A word is a linked list of symbols, each with the rank of its merge with the next. With the merges
0: e r, 1: l o and 2: lo w, "lower" goes:

    l:1 o:- w:- e:0 r:-   ->   l:1 o:- w:- er:-   ->   lo:2 w:- er:-   ->   low:- er:-

A merge changes only two ranks: those of the new symbol and of the one before it. Each merge waits
for those two look-ups, so short words take turns, a merge each, and their waits overlap. A long
word keeps a tournament tree over its ranks, which takes time n log n.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.sampling import random_bits
from firth.core.scanner import Spans
from firth.core.strings import Strings
from firth.core.trie import ROOT, Trie, build_trie, id_at, walk
from firth.native.intrinsics import load_u64, prefetch
from firth.native.jit import inline, kernel, subroutine
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, Program, Scratch
from firth.native.simd_windows import LANE_BITS, LANES, min_with_lane
from firth.subword.description import MAX_ID
from firth.subword.models.base import Sampling
from firth.subword.models.pairs import (
    NO_MERGE,
    MergeTable,
    build_pairs,
    find_merge,
    locate,
    merge_in,
)
from firth.subword.models.spelling import Symbols, spell
from firth.subword.pipeline.block import (
    PieceBlock,
    TokenSpans,
    add_token,
    new_rows,
    new_tokens,
    span_count,
)

_SHORT = LANES
_GROUP = 256
_BORDER = MAX_ID + 1  # Stands between words, and merges with nothing.
_INDEX_MASK = 0xFFFFFFFF
_NONE = NO_MERGE << 32


class Merges(NamedTuple):
    pairs: MergeTable
    results: Ids
    first_result: int
    """If each merge gives the id after that of the one before, the first id. Otherwise -1."""
    ranks: Ids
    """If some merges are tied, the rank of each and of NO_MERGE. Otherwise empty."""
    wholes: Trie
    """Tokens that a word can be as a whole, although merging would not arrive at them."""

    @classmethod
    def of(cls, lefts: Ids, rights: Ids, results: Ids, ranks: Ids) -> "Merges":
        ranks = np.append(ranks, np.int32(NO_MERGE)) if len(ranks) else ranks
        first = int(results[0]) if len(results) and (np.diff(results) == 1).all() else -1
        no_wholes = build_trie(Strings.from_bytes([]))
        return cls(build_pairs(lefts, rights), results, first, ranks, no_wholes)


class _LinkedWords(NamedTuple):
    """The symbols of a group of words, as linked lists."""

    symbols: TokenSpans
    """Its offsets say where each word starts."""
    following: Ids
    preceding: Ids
    merges: Ids
    """For each symbol, its merge with the next."""
    ranks: Ids
    """The rank of that merge: the same array, unless some merges are tied."""


class _MergeQueues(NamedTuple):
    waiting: Offsets
    changed: Offsets
    sought: Array
    tree: Offsets
    skipped: Offsets


def bind_merging(
    scratch: Scratch,
    merges: Merges,
    symbols: Symbols,
    source: PieceBlock,
    chance: Sampling | None = None,
    floor: int = 1,
) -> TokenSpans:
    """Add the BPE kernel. `floor` is the number of tokens at which a word stops merging."""
    links = [scratch.array(np.int32) for _ in range(3)]
    ranks = scratch.array(np.int32) if len(merges.ranks) else links[-1]
    words, tokens = (
        _LinkedWords(new_tokens(scratch), links[0], links[1], links[2], ranks),
        new_tokens(scratch),
    )
    lists = np.empty((2, 2 * _GROUP), np.int64)
    queues = _MergeQueues(
        lists[0],
        lists[1],
        np.empty(4 * _GROUP, np.uint64),
        scratch.array(np.int64, 2),
        scratch.array(np.int64),
    )
    scratch.add(
        _encode, merges, symbols, source, words, queues, chance or Sampling.none(), floor, tokens
    )
    return tokens


def merge_words(merges: Merges, symbols: Symbols, words: Strings, floor: int) -> Ragged:
    """The ids of words that need no other step."""
    bounds: Array = words.offsets.astype(np.int32)
    spans = Spans(bounds[:-1], bounds[1:], np.array([0, len(words)]))

    def bind(scratch: Scratch) -> TokenSpans:
        rows = new_rows(scratch, words.data)
        rows.counts[:] = 1
        block = PieceBlock(words.data, rows.tokens[:0], spans, rows)
        return bind_merging(scratch, merges, symbols, block, floor=floor)

    program = Program(bind, capacity=len(words.data) + len(words))
    program.run(0)
    offsets = program.output.offsets[: len(words) + 1]
    return Ragged(program.output.ids[: offsets[-1]], offsets)


@kernel
def _encode(arguments: Pinned) -> int:
    merges, symbols, source, words, queues, chance, floor, tokens = unpin(arguments)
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
                _merge_long(merges, words, queues, first, length, floor, dropout, seed)
            else:
                queues.waiting[short], short = first << 8 | length, short + 1
        _merge_short(merges, words, queues, short, floor)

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
    merges: Merges,
    symbols: Symbols,
    data: Bytes,
    start: int,
    end: int,
    words: _LinkedWords,
    first: int,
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
def _merge_short(
    merges: Merges, words: _LinkedWords, queues: _MergeQueues, count: int, floor: int
) -> None:
    """Merge short words in turns. No branch depends on a word, so many look-ups overlap."""
    waiting, changed, sought = queues.waiting, queues.changed, queues.sought
    ids, rounds = words.symbols.ids, 0
    while count:
        kept = 0
        for index in range(uint64(count)):
            word = waiting[index]
            best = min_with_lane(words.ranks, word >> 8, word & 0xFF)
            waiting[uint64(kept)], changed[uint64(kept)] = word, (word >> 8) + (best & _SHORT - 1)
            kept += (best >> LANE_BITS < NO_MERGE) & ((word & 0xFF) - rounds > floor)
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


@inline
def _merge_long(
    merges: Merges,
    words: _LinkedWords,
    queues: _MergeQueues,
    first: int,
    size: int,
    floor: int,
    dropout: float,
    seed: int,
) -> None:
    tree, leaves = queues.tree, size - first
    for at in range(first, first + size):
        tree[uint64(leaves + at)] = _key(words, at)
    for node in range(size - 1, 0, -1):
        tree[uint64(node)] = min(tree[uint64(2 * node)], tree[uint64(2 * node + 1)])
    draws = skips = 0
    while size > floor and tree[1] < _NONE:
        at, draws = tree[1] & _INDEX_MASK, draws + 1
        # A pair that is dropped sits out until the next merge (Provilkov et al. 2020).
        if dropout and int64(random_bits(seed, draws) >> uint64(11)) * 2.0**-53 < dropout:
            queues.skipped[skips], skips = at, skips + 1
            _replay(tree, leaves + at, int64(_NONE))
            continue
        before, gone = _join(merges, words, at)
        _look_up(merges, words, before)
        _look_up(merges, words, at)
        for changed in (max(before, first), at, gone):
            _replay(tree, leaves + changed, _key(words, changed))
        for skip in range(skips):
            _replay(tree, leaves + queues.skipped[skip], _key(words, queues.skipped[skip]))
        size, skips = size - 1, 0


@inline
def _key(words: _LinkedWords, at: int) -> int:
    return int64(words.ranks[uint64(at)]) << 32 | at  # type: ignore[no-any-return]


@inline
def _join(merges: Merges, words: _LinkedWords, at: int) -> tuple[int, int]:
    """Merge a symbol with the next. Return the index of the one before, and of that next."""
    gone, merge = int64(words.following[uint64(at)]), words.merges[uint64(at)]
    first = merges.first_result
    words.symbols.ids[uint64(at)] = first + merge if first >= 0 else merges.results[uint64(merge)]
    words.ranks[uint64(gone)] = NO_MERGE
    _link(words, at, int64(words.following[uint64(gone)]))
    return int64(words.preceding[uint64(at)]), gone


@inline
def _link(words: _LinkedWords, left: int, right: int) -> None:
    words.following[uint64(left)], words.preceding[uint64(right)] = right, left


@inline
def _look_up(merges: Merges, words: _LinkedWords, at: int) -> None:
    ids, after = words.symbols.ids, words.following[uint64(at)]
    _set_merge(merges, words, at, find_merge(merges.pairs, ids[uint64(at)], ids[uint64(after)]))


@inline
def _set_merge(merges: Merges, words: _LinkedWords, at: int, merge: int) -> None:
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
