"""The blocks that the steps of a tokenizer's pipeline hand to each other."""

from typing import NamedTuple, Protocol

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Bytes, Ids, Offsets
from firth.core.scanner import Spans
from firth.native.jit import inline, subroutine
from firth.native.runner import Scratch
from firth.native.simd_int import copy_bytes

UNKNOWN_TEXT = -5
"""A model's result where its vocabulary lacks some of a text, and has no unknown token."""

# Marks of a text. A very long document comes as several texts, of which only two have a mark.
OPENS = 1
CLOSES = 2
TEMPLATE = 4
WHOLE = OPENS | CLOSES
ALL_MARKS = WHOLE | TEMPLATE


class BlockRows(NamedTuple):
    """Texts are divided into rows: added tokens, and the text between them."""

    counts: Offsets
    """The number of texts, and of rows."""
    firsts: Offsets
    """The first row of each text."""
    marks: Bytes
    tokens: Ids
    """For each row, the id of its added token, or -1."""
    extents: Ids
    """If origins are tracked, the first and last character of each added token, in turn."""


class PieceBlock(NamedTuple):
    """Texts cut into pieces: each row has spans of `data`, in order. An added token has none."""

    data: Bytes
    origins: Ids
    """For each byte, the character of its text that it comes from. Empty if nobody asked."""
    spans: Spans
    rows: BlockRows


class TokenSpans(NamedTuple):
    """What a model makes of a block: the ids, and where in the data each starts and ends."""

    ids: Ids
    starts: Ids
    ends: Ids
    offsets: Offsets
    """The first token of each span."""


def new_spans(scratch: Scratch, offsets: Offsets | None = None) -> Spans:
    offsets = scratch.array(np.int64) if offsets is None else offsets
    return Spans(scratch.array(np.int32), scratch.array(np.int32), offsets)


def new_rows(scratch: Scratch, marks: Bytes, tracking: bool = False) -> BlockRows:
    firsts, tokens = scratch.array(np.int64), scratch.array(np.int32)
    return BlockRows(
        np.zeros(2, np.int64), firsts, marks, tokens, scratch.array(np.int32, 2 * tracking)
    )


def new_tokens(scratch: Scratch) -> TokenSpans:
    return TokenSpans._make(map(scratch.array, (np.int32, np.int32, np.int32, np.int64)))


def new_rewritten(scratch: Scratch, source: PieceBlock) -> PieceBlock:
    """A block for other text in the same rows and as many spans."""
    origins = scratch.array(np.int32) if len(source.origins) else source.origins
    spans = new_spans(scratch, source.spans.offsets)
    return PieceBlock(scratch.array(np.uint8), origins, spans, source.rows)


class PipelineStep(Protocol):
    def bind(self, scratch: Scratch, source: PieceBlock) -> PieceBlock:
        """Add the step's kernels, and return the block that they will fill."""


@inline
def span_count(block: PieceBlock) -> int:
    return int(block.spans.offsets[block.rows.counts[1]])


@inline
def fits(block: PieceBlock, size: int) -> bool:
    return size + PADDING + block.rows.counts[1] <= len(block.data)  # type: ignore[no-any-return]


@subroutine
def copy_text(target: PieceBlock, at: int, source: PieceBlock, start: int, end: int) -> int:
    """Append bytes of the source, with its origins, and return the new end."""
    copy_bytes(target.data, at, source.data, start, end - start)
    if len(target.origins):
        copy_bytes(target.origins, at, source.origins, start, 4 * (end - start))
    return at + end - start


@inline
def set_origins(target: PieceBlock, start: int, end: int, source: PieceBlock, origin: int) -> None:
    """Let the target's bytes from `start` to `end` come from one byte of the source."""
    if len(target.origins):
        for at in range(start, end):
            target.origins[uint64(at)] = source.origins[uint64(origin)]


@inline
def add_token(tokens: TokenSpans, count: int, token: int, start: int, end: int) -> int:
    at = uint64(count)
    tokens.ids[at], tokens.starts[at], tokens.ends[at] = token, start, end
    return count + 1
