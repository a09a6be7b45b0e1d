"""A segment's postings as the shares of a term's weight that its documents get.

Shares follow the mean length, which every change moves, so they are not stored. They are worked out
on a term's first use, and kept: looking up each document's length would double a query's time.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, int32, int64, uint64

from firth.arrays import Array, Floats, Ids, Offsets
from firth.native.jit import inline, subroutine
from firth.native.runner import untouched
from firth.search.inverted import InvertedIndex
from firth.search.postings import (
    BLOCK,
    DAMAGED,
    Postings,
    block_end,
    count_layout,
    read_count,
    read_documents,
)

_NO_DOCUMENT = 2**31 - 1


class Scorer(NamedTuple):
    """A segment under a formula. A share is count/(count + base + slope·length).

    `survey` fills the last four arrays. `shares` has BLOCK entries for each block, the others one.
    """

    postings: Postings
    first_blocks: Offsets
    lengths: Ids
    base: float
    slope: float
    starts: Offsets
    last_documents: Ids
    maxima: Floats
    shares: Floats

    @classmethod
    def of(cls, index: InvertedIndex, base: float, slope: float) -> "Scorer":
        blocks = int(index.first_blocks[-1])
        table = [untouched(blocks, dtype) for dtype in (np.int64, np.int32, np.float32)]
        table.append(untouched(BLOCK * blocks, np.float32))
        return cls(index.postings, index.first_blocks, index.lengths, base, slope, *table)


@subroutine
def survey(scorer: Scorer, term: int, live: Array, documents: Ids) -> int:
    """Check a term's blocks and note their shares. Return how many live documents have the term."""
    data, starts, _ = scorer.postings
    at, previous, frequency = starts[term], -1, 0
    for block in range(scorer.first_blocks[term], scorer.first_blocks[term + 1]):
        size = _block_size(scorer, term, block)
        end = block_end(data, at, size, starts[term + 1])
        if end == DAMAGED:
            return DAMAGED
        previous = read_documents(data, at, size, previous, documents)
        if previous >= len(scorer.lengths):
            return DAMAGED
        layout, highest = count_layout(data, at, size), float32(0)
        for index in range(size):
            document, count = documents[uint64(index)], float32(read_count(data, layout, index))
            length = float32(scorer.lengths[uint64(document)])
            share = count / (count + (float32(scorer.base) + float32(scorer.slope) * length))
            scorer.shares[uint64(BLOCK * block + index)], highest = share, max(highest, share)
            frequency += has_bit(live, document)
        scorer.starts[block], scorer.last_documents[block] = at, previous
        scorer.maxima[block], at = highest, end
    return frequency


@inline
def decode(scorer: Scorer, term: int, block: int, documents: Ids) -> int:
    """Read the documents of a block that has been surveyed, and return their number."""
    is_first = block == scorer.first_blocks[uint64(term)]
    previous = -1 if is_first else int64(scorer.last_documents[uint64(block - 1)])
    size = _block_size(scorer, term, block)
    read_documents(scorer.postings.data, scorer.starts[uint64(block)], size, previous, documents)
    return size


@subroutine
def look_up(
    scorer: Scorer, term: int, blocks: tuple[int, int], wanted: Ids, shares: Floats, documents: Ids
) -> None:
    """Write each wanted document's share in a range of a term's blocks, or 0."""
    decoded = -1
    for at in range(uint64(len(wanted))):
        document, block, size = wanted[at], blocks[0], blocks[1] - blocks[0]
        while size > 1:
            half = size >> 1
            block += half * (scorer.last_documents[uint64(block + half - 1)] < document)
            size -= half
        if decoded != block:
            for index in range(decode(scorer, term, block, documents), BLOCK):
                documents[uint64(index)] = _NO_DOCUMENT
            decoded = block
        before = int32(0)
        for index in range(BLOCK):
            before = int32(before + (documents[index] < document))
        place = min(before, BLOCK - 1)
        is_there = documents[uint64(place)] == document
        shares[at] = scorer.shares[uint64(BLOCK * block + place)] if is_there else 0


@inline
def has_bit(words: Array, index: int) -> int:
    bit: int = int64(words[uint64(index >> 6)] >> uint64(index & 63) & uint64(1))
    return bit


@inline
def _block_size(scorer: Scorer, term: int, block: int) -> int:
    done = BLOCK * (block - scorer.first_blocks[uint64(term)])
    size: int = min(BLOCK, scorer.postings.frequencies[uint64(term)] - done)
    return size
