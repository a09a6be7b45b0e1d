"""Merging the best pair of adjacent symbols again and again, for BPE and WordPiece.

The distinct words lie in one row of slots. A symbol covers a span of slots and has its id in the
first and the last, so its neighbours are one step away, however long the word is.

Every occurrence of a pair comes into being in the merge that makes its newer symbol. So the pair's
list of occurrences is written once, and its count can only fall. No count is kept up to date: the
pair on top of the heap is counted again, and is merged if it stays on top.

With "flow" twice and "flag" four times, and | for a barrier, the first merge makes the symbol F:

    | f l o w | f l a g |      f l: 6, l a: 4, a g: 4, l o: 2, o w: 2
    | F F o w | F F a g |      new pairs: F a: 4, F o: 2

The heap still says 4 for "l a". Should it come to the top, it is counted again, as 0, and dropped.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.progress import Advance
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel, subroutine
from firth.subword.training.pair_heap import NO_PAIR, PAIR, replace_top, rise
from firth.subword.training.symbol_row import BARRIER, SymbolRow, weight_at

_AHEAD = 12
_BATCH = 1024
# In natural text the last merge has about a fiftieth of (symbols in the corpus / merges) uses.
_FLOOR_MARGIN = 64

_SYMBOL = np.dtype(
    [
        ("uses", np.int64),
        ("length", np.int32),
        ("first_pair", np.int32, (2,)),  # One in which it is the left symbol, and one the right.
        ("seen", np.int32),  # From here on, scratch for the pairs that it forms with another.
        ("tally", np.int64),
    ],
    align=True,
)
_STATE = np.dtype(
    [(name, np.int64) for name in ("symbols", "pairs", "heap", "pool", "floor")], align=True
)


class _MergeState(NamedTuple):
    slots: Ids
    weights: Offsets
    spans: Ids
    symbols: Array
    neighbours: Ids
    pool: Ids
    pairs: Array
    heap: Ids
    state: Array
    longest: int
    by_likelihood: bool


def best_merges(
    row: SymbolRow,
    lengths: Array,
    limit: int,
    min_count: int,
    longest: int,
    by_likelihood: bool,
    advance: Advance,
) -> Offsets:
    """Up to `limit` merges, as rows of left, right and uses. Each makes the next symbol.

    `lengths` has an entry for each symbol so far; no merge makes one longer than `longest`.
    """
    known = len(lengths)
    capacity = known + min(limit, len(row.slots))
    symbols = np.zeros(capacity, _SYMBOL)
    symbols["length"][:known] = lengths
    spans, neighbours = np.ones((2, capacity), np.int32)
    # A merge starts two pairs for each that it ends. When they fill the pool, it is made afresh.
    pool = np.empty(len(row.slots) * 5 // 4 + 2 * row.commonest, np.int32)
    state = np.zeros(1, _STATE)
    state["symbols"] = known
    merges, done = np.empty((capacity - known, 3), np.int64), 0

    # Most pairs are too rare ever to win. Leave those under a floor out, and lower it if need be.
    floor = 0 if by_likelihood else row.total // (_FLOOR_MARGIN * max(limit, 1))
    while True:
        state["floor"] = floor = max(floor, min_count)
        size = min(len(pool), 3 * row.total // floor + 1)  # Untouched pages cost nothing.
        pairs, heap = np.empty(size, PAIR), np.empty(size, np.int32)
        parts: Any = spans, symbols, neighbours, pool, pairs, heap, state, longest, by_likelihood
        work = _MergeState(row.slots, row.weights, *parts)
        _index(work)
        while made := _merge(work, merges[done : done + min(done // 4 + 64, _BATCH)]):
            done += made
            advance(made / limit)
        if done == len(merges) or (floor == min_count and not state["heap"][0]):
            return merges[:done]
        if not state["heap"][0]:
            floor //= 4


def _index(work: _MergeState) -> None:
    """List every pair afresh."""
    symbols = work.symbols[: work.state["symbols"][0]]
    symbols["uses"], symbols["first_pair"] = 0, NO_PAIR
    sizes = np.zeros(len(symbols), np.int64)
    _sort_positions(work, sizes, False)
    # Lists are written from the start of the pool, and this gap keeps them off what is unread.
    bounds = offsets_from(sizes) + sizes.max(initial=0)
    _sort_positions(work, bounds.copy(), True)
    work.state["pairs"] = work.state["heap"] = work.state["pool"] = 0
    _add_all_pairs(work, bounds)


@kernel
def _sort_positions(work: _MergeState, cursors: Offsets, write: bool) -> None:
    """The two passes of a counting sort of the symbols' positions."""
    at = 0
    while at < len(work.slots):
        symbol = work.slots[uint64(at)]
        if symbol == BARRIER:
            at += 1
            continue
        if write:
            work.pool[uint64(cursors[uint64(symbol)])] = at
            work.symbols[uint64(symbol)].uses += weight_at(work.weights, at)
        cursors[uint64(symbol)] += 1
        at += work.spans[uint64(symbol)]


@kernel
def _add_all_pairs(work: _MergeState, bounds: Offsets) -> None:
    for symbol in range(len(bounds) - 1):
        _add_pairs(work, symbol, work.spans[symbol] + 0, bounds[symbol], bounds[symbol + 1])


@kernel
def _merge(work: _MergeState, merges: Array) -> int:
    """Fill `merges`, or as much as there are pairs and memory for."""
    state, pairs, heap = work.state[0], work.pairs, work.heap
    made = 0
    while made < len(merges) and state.heap:
        top = int64(heap[0])
        pair = pairs[top]
        _recount(work, top)
        if pair.uses >= state.floor:
            pair.score = _score(work, top)
            replace_top(heap, state.heap, pairs, top)
            if heap[0] != top:
                continue
            if state.pool + 2 * pair.size > len(work.pool):
                break
        state.heap -= 1
        replace_top(heap, state.heap, pairs, int64(heap[state.heap]))
        pair.heap_index = NO_PAIR
        if pair.uses >= state.floor:
            merges[made, 0], merges[made, 1], merges[made, 2] = pair.left, pair.right, pair.uses
            made += 1
            _apply(work, top)
    return made


@inline
def _score(work: _MergeState, index: int) -> float:
    pair = work.pairs[index]
    if not work.by_likelihood:
        return float(pair.uses)
    return float(pair.uses / (float(work.symbols[pair.left].uses) * work.symbols[pair.right].uses))


@inline
def _recount(work: _MergeState, index: int) -> None:
    """Drop the occurrences that other merges have broken, and count the rest."""
    slots, pool, pair = work.slots, work.pool, work.pairs[index]
    left, right, span = pair.left, pair.right, work.spans[pair.left]
    kept, last, uses = pair.first, pair.first + pair.size - 1, 0
    for entry in range(pair.first, last + 1):
        prefetch(slots, pool[uint64(min(entry + _AHEAD, last))])
        at = pool[uint64(entry)]
        stands = (slots[uint64(at)] == left) & (slots[uint64(at + span)] == right)
        pool[uint64(kept)] = at
        kept += stands
        uses += stands * weight_at(work.weights, at)
    pair.size, pair.uses = kept - pair.first, uses


@inline
def _apply(work: _MergeState, index: int) -> None:
    slots, pool, symbols, pair = work.slots, work.pool, work.symbols, work.pairs[index]
    left, right, new = int64(pair.left), int64(pair.right), work.state[0].symbols
    work.state[0].symbols += 1
    middle, span = work.spans[left], work.spans[left] + work.spans[right]
    kept, uses = pair.first, 0
    for entry in range(pair.first, pair.first + pair.size):
        at = pool[uint64(entry)]
        if slots[uint64(at)] == left:  # Of two that overlap, as in "aaa", the first is merged.
            slots[uint64(at + middle)] = BARRIER
            slots[uint64(at)] = slots[uint64(at + span - 1)] = new
            pool[uint64(kept)] = at
            kept += 1
            uses += weight_at(work.weights, at)
    work.spans[new], symbols[new].uses = span, uses
    symbols[new].length = symbols[left].length + symbols[right].length
    symbols[new].first_pair[0] = symbols[new].first_pair[1] = NO_PAIR
    symbols[left].uses -= uses
    symbols[right].uses -= uses
    if work.by_likelihood:
        _raise_pairs(work, left)
        _raise_pairs(work, right)
    for step in (span, -1):
        _add_pairs(work, new, step, pair.first, kept)


@subroutine
def _add_pairs(work: _MergeState, symbol: int, step: int, first: int, last: int) -> None:
    """Add the pairs of a symbol, which occurs at `pool[first:last]`, with what is `step` away."""
    slots, pool, symbols, state = work.slots, work.pool, work.symbols, work.state[0]
    ignored = symbol if step < 0 else BARRIER  # A symbol's pair with itself is added only once.
    found = 0
    for entry in range(first, last):
        at = pool[uint64(entry)]
        other = slots[uint64(at + step)]
        if other != BARRIER and other != ignored:
            record = symbols[uint64(other)]
            if not record.seen:
                work.neighbours[found] = other
                found += 1
            record.seen += 1
            record.tally += weight_at(work.weights, at)

    for other in work.neighbours[:found]:
        record = symbols[other]
        if record.tally < state.floor or record.length + symbols[symbol].length > work.longest:
            record.seen = 0
            continue
        pair = work.pairs[state.pairs]
        pair.left, pair.right = (int64(other), symbol) if step < 0 else (symbol, int64(other))
        pair.uses, pair.first, pair.size = record.tally, state.pool, record.seen
        pair.score = _score(work, state.pairs)
        for side in range(2):
            firsts = symbols[pair.right if side else pair.left].first_pair
            pair.next_of[side], firsts[side] = firsts[side], state.pairs
        rise(work.heap, work.pairs, state.pairs, state.heap)
        record.tally = state.pool  # Now the index in its list to write to.
        state.pairs += 1
        state.heap += 1
        state.pool += record.seen

    for entry in range(first, last):
        at = pool[uint64(entry)]
        other = slots[uint64(at + step)]
        if other != BARRIER and symbols[uint64(other)].seen:
            record = symbols[uint64(other)]
            pool[uint64(record.tally)] = at - work.spans[uint64(other)] if step < 0 else at + 0
            record.tally += 1
    for other in work.neighbours[:found]:
        symbols[other].seen = symbols[other].tally = 0


@subroutine
def _raise_pairs(work: _MergeState, symbol: int) -> None:
    """Move a symbol's pairs up the heap.

    A symbol has become rarer, so by likelihood each of its pairs scores more.
    """
    for side in range(2):
        links = work.symbols[symbol].first_pair
        while links[side] != NO_PAIR:
            index = int64(links[side])
            pair = work.pairs[index]
            if pair.heap_index == NO_PAIR:
                links[side] = pair.next_of[side]
                continue
            pair.score = _score(work, index)
            rise(work.heap, work.pairs, index, int64(pair.heap_index))
            links = pair.next_of
