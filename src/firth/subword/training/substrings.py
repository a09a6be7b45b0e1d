"""The frequent substrings of counted words, from which Unigram training starts.

The search is a radix sort of the words' suffixes. A group of suffixes that begin alike stands for
that beginning, and is divided by the next character for as long as it is frequent.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.native.jit import inline, kernel
from firth.subword.models.spelling import FORMS
from firth.subword.training.counts import WordCounts
from firth.subword.training.symbol_row import BARRIER, SymbolRow, lay_out, weight_at
from firth.subword.training.units import WordUnits, count_units, spell

_SUFFIXES_A_CALL = 1 << 22  # Ctrl-C is heard only between calls.

_GROUP = np.dtype(
    [("low", np.int32), ("high", np.int32), ("length", np.int32), ("uses", np.int64)], align=True
)
_SUBSTRING = np.dtype([("start", np.int32), ("length", np.int32), ("uses", np.int64)])


class _SuffixSort(NamedTuple):
    suffixes: Ids
    """Their starts in the row. A group is those from `low` up to `high`."""
    spare: Ids
    pending: Array
    """A stack of the groups that are still to be divided."""
    following: Ids
    """The symbols that follow in the current group. The next two have an entry for each symbol."""
    sizes: Offsets
    uses: Offsets


def frequent_substrings(
    counted: WordCounts, alphabet: list[str], most: int, longest: int, min_count: int
) -> dict[bytes, int]:
    """The counts of the `most` substrings of 2 to `longest` characters that cover the most text.

    A substring is left out if it occurs only inside one longer substring, which then stands for it.
    Of equals, those first in byte order are kept, so the order of the words does not matter.
    """
    known = {ord(character) * FORMS: symbol for symbol, character in enumerate(alphabet)}
    symbols = {unit: known.get(unit, BARRIER) for unit in count_units(counted, WordUnits())}
    row = lay_out(spell(counted.words, WordUnits(), symbols), counted.counts)
    found = _find_all(row, len(alphabet), longest, min_count)

    worth = found["uses"] * found["length"]
    least = np.partition(worth, -most - 1)[-most - 1] if most < len(worth) else 0
    above, tied = (_spelled(row, alphabet, found[rows]) for rows in (worth > least, worth == least))
    return above | {piece: tied[piece] for piece in sorted(tied)[: most - len(above)]}


def _spelled(row: SymbolRow, alphabet: list[str], substrings: Array) -> dict[bytes, int]:
    starts, lengths = substrings["start"], substrings["length"]
    bounds = offsets_from(lengths)
    symbols = row.slots[np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])]
    text = str(np.array(list(map(ord, alphabet)), "<u4")[symbols].data, "utf-32-le")
    pieces = (text[start:end].encode() for start, end in pairwise(bounds.tolist()))
    return dict(zip(pieces, substrings["uses"].tolist(), strict=True))


def _find_all(row: SymbolRow, symbols: int, longest: int, min_count: int) -> Array:
    size = len(row.slots)
    sort = _SuffixSort(
        np.arange(size, dtype=np.int32),
        np.empty(size, np.int32),
        np.empty(min(size, symbols * longest) + 1, _GROUP),
        np.empty(symbols, np.int32),
        *np.zeros((2, symbols), np.int64),
    )
    sort.pending[0] = 0, size, 0, 0
    # Each is a leaf or a fork of the suffixes' tree. Untouched pages cost nothing.
    found, count, waiting = np.empty(2 * size, _SUBSTRING), 0, 1
    while waiting:
        waiting, count = _search(row, sort, waiting, longest, min_count, found, count)
    return found[:count]


@kernel
def _search(
    row: SymbolRow,
    sort: _SuffixSort,
    waiting: int,
    longest: int,
    min_count: int,
    found: Array,
    count: int,
) -> tuple[int, int]:
    """Divide some pending groups. Return the number of those left, and of substrings found."""
    done = 0
    while waiting and done < _SUFFIXES_A_CALL:
        waiting -= 1
        group = sort.pending[waiting]
        low, high, length, uses = group.low, group.high, group.length, group.uses
        start, is_inner, done = sort.suffixes[low], False, done + high - low
        if length < longest:
            is_inner = length < 2 or _share_previous(row, sort, low, high)
            for symbol in sort.following[: _divide(row, sort, low, high, length)]:
                is_inner |= sort.uses[symbol] == uses
                if sort.uses[symbol] >= min_count:
                    part, waiting = sort.pending[waiting], waiting + 1
                    part.low, part.high = low, sort.sizes[symbol]
                    part.length, part.uses = length + 1, sort.uses[symbol]
                low, sort.sizes[symbol], sort.uses[symbol] = sort.sizes[symbol], 0, 0
        if length >= 2 and not is_inner:
            substring, count = found[count], count + 1
            substring.start, substring.length, substring.uses = start, length, uses
    return waiting, count


@inline
def _share_previous(row: SymbolRow, sort: _SuffixSort, low: int, high: int) -> bool:
    """Whether one symbol comes before all the suffixes of a group."""
    previous = row.slots[sort.suffixes[low] - 1]
    while low < high and row.slots[uint64(sort.suffixes[uint64(low)] - 1)] == previous:
        low += 1
    return bool(low == high and previous != BARRIER)


@inline
def _divide(row: SymbolRow, sort: _SuffixSort, low: int, high: int, length: int) -> int:
    """Sort a group by the symbol that follows, and return the number of those symbols.

    Suffixes that end here are dropped. `sizes` gets the end of each symbol's part.
    """
    suffixes, spare, sizes = sort.suffixes, sort.spare, sort.sizes
    parts = kept = 0
    for start in suffixes[low:high]:
        symbol = row.slots[uint64(start + length)]
        if symbol != BARRIER:
            if not sizes[uint64(symbol)]:
                sort.following[parts], parts = symbol, parts + 1
            sizes[uint64(symbol)] += 1
            sort.uses[uint64(symbol)] += weight_at(row.weights, start)
            spare[uint64(kept)], kept = start, kept + 1
    for symbol in sort.following[:parts]:
        sizes[symbol], low = low, low + sizes[symbol]
    for start in spare[:kept]:
        part = uint64(row.slots[uint64(start + length)])
        suffixes[uint64(sizes[part])] = start
        sizes[part] += 1
    return parts
