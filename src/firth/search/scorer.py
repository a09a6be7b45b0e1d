"""A segment's postings with their impacts: the share of a term's weight that each document gets.

Impacts follow the mean length, which every change moves, so they are not stored. They are worked
out on a term's first use, and kept: looking up each document's length would double a query's time.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, int32, int64, uint64

from firth.arrays import Array, Floats, Ids, Offsets
from firth.native.atomics import load_acquire, store_release
from firth.native.jit import inline, subroutine
from firth.native.runner import untouched
from firth.search.columns import as_bits, has_bit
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
    """A segment under a formula. An impact is count/(count + base + slope·length).

    `prepare_term` fills the last five arrays, which threads share. `prepared` has an entry for each
    term, `impacts` BLOCK entries for each block, and the others one for each block.
    """

    postings: Postings
    first_blocks: Offsets
    lengths: Ids
    live: Array
    has_deletions: bool
    base: float
    slope: float
    prepared: Ids
    """0, or one more than the number of live documents that have the term."""
    starts: Offsets
    last_documents: Ids
    maxima: Floats
    impacts: Floats

    @classmethod
    def of(cls, index: InvertedIndex, live: Array, base: float, slope: float) -> "Scorer":
        blocks = int(index.first_blocks[-1])
        return cls(
            index.postings,
            index.first_blocks,
            index.lengths,
            as_bits(live),
            not live.all(),
            base,
            slope,
            prepared=np.zeros(len(index.terms), np.int32),
            starts=untouched(blocks, np.int64),
            last_documents=untouched(blocks, np.int32),
            maxima=untouched(blocks, np.float32),
            impacts=untouched(BLOCK * blocks, np.float32),
        )


@subroutine
def prepare_term(scorer: Scorer, term: int, documents: Ids) -> int:
    """Check a term's blocks and work out their impacts, unless that is done.

    Return how many live documents have the term, or DAMAGED. Threads that prepare one term at the
    same time write equal values.
    """
    known: int = load_acquire(scorer.prepared, term)
    if known:
        return known - 1
    data, starts, frequencies = scorer.postings
    at, previous, frequency = starts[term], -1, int64(frequencies[term])
    for block in range(scorer.first_blocks[term], scorer.first_blocks[term + 1]):
        size = _block_size(scorer, term, block)
        end = block_end(data, at, size, starts[term + 1])
        if end == DAMAGED:
            return DAMAGED
        previous = read_documents(data, at, size, previous, documents)
        if previous >= len(scorer.lengths):
            return DAMAGED
        layout, highest = count_layout(data, at, size), float32(0)
        for index in range(uint64(size)):
            count = float32(read_count(data, layout, int64(index)))
            length = float32(scorer.lengths[uint64(documents[index])])
            impact = count / (count + (float32(scorer.base) + float32(scorer.slope) * length))
            scorer.impacts[uint64(BLOCK * block) + index], highest = impact, max(highest, impact)
        for index in range(uint64(size * scorer.has_deletions)):
            frequency -= 1 - has_bit(scorer.live, documents[index])
        scorer.starts[block], scorer.last_documents[block] = at, previous
        scorer.maxima[block], at = highest, end
    store_release(scorer.prepared, term, frequency + 1)
    return int(frequency)


@inline
def decode(scorer: Scorer, term: int, block: int, documents: Ids) -> int:
    """Read the documents of a prepared term's block, and return their number."""
    is_first = block == scorer.first_blocks[uint64(term)]
    previous = -1 if is_first else int64(scorer.last_documents[uint64(block - 1)])
    size = _block_size(scorer, term, block)
    read_documents(scorer.postings.data, scorer.starts[uint64(block)], size, previous, documents)
    return size


@subroutine
def look_up(
    scorer: Scorer, term: int, blocks: tuple[int, int], wanted: Ids, impacts: Floats, documents: Ids
) -> None:
    """Write each wanted document's impact in a range of a term's blocks, or 0."""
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
        impacts[at] = scorer.impacts[uint64(BLOCK * block + place)] if is_there else 0


@inline
def _block_size(scorer: Scorer, term: int, block: int) -> int:
    done = BLOCK * (block - scorer.first_blocks[uint64(term)])
    size: int = min(BLOCK, scorer.postings.frequencies[uint64(term)] - done)
    return size
