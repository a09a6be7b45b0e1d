"""What the steps of a pipeline hand to each other, and the memory in which they work."""

import mmap
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets
from firth.core.scanner import Spans, scan_scratch
from firth.native.jit import inline, subroutine
from firth.native.pinning import Call
from firth.native.simd_int import copy_bytes

# Why a step stops the chain.
NEEDS_HELP = -1
FULL = -2
SURROGATE = -3
UNKNOWN_TEXT = -4

# Marks of a text. A very long document comes as several texts, of which only two have a mark.
OPENS = 1
CLOSES = 2
TEMPLATE = 4

# What Python tells a chain. The message is the `id` of one string plus its marks. If it is 0, there
# is a table of texts at an address, which is read in blocks of up to a limit of characters. The
# block in hand has the texts from FIRST up to NEXT.
MESSAGE, TABLE, TEXTS, LIMIT, FIRST, NEXT = range(6)

_HUGE = 1 << 20


class Rows(NamedTuple):
    """Texts are divided into rows: added tokens, and the stretches between them."""

    counts: Offsets
    """The number of texts, and of rows."""
    firsts: Offsets
    """The first row of each text."""
    marks: Bytes
    tokens: Ids
    """For each row, the id of its added token, or -1."""
    places: Ids
    """If origins are tracked, the first and last character of each added token, in turn."""


class Block(NamedTuple):
    """Each row has spans of `data`, which are in order. A row of an added token has none."""

    data: Bytes
    origins: Ids
    """For each byte, the character of its text that it comes from. Empty if nobody asked."""
    spans: Spans
    rows: Rows


class Tokens(NamedTuple):
    """What a model makes of a block: the ids, and where in the data each starts and ends."""

    ids: Ids
    starts: Ids
    ends: Ids
    offsets: Offsets
    """The first token of each span."""


class OutOfRoomError(Exception):
    """A step that runs in Python has more to write than the workspace holds."""


Helper = Callable[[], None]


class Workspace:
    """Collects the calls of a pipeline, and gives each buffers for `capacity` bytes of text.

    A step that would need more returns FULL, and the whole is set up again with more room.
    """

    def __init__(self, capacity: int, tracking: bool) -> None:
        self.capacity, self.tracking = capacity, tracking
        self.inbox = np.zeros(NEXT + 1, np.int64)
        self.calls: list[Call | None] = []
        self.helpers: dict[int, Helper] = {}
        self.whole_rows: Block | None = None
        """The last block in which no row was split yet."""

    def add(self, function: Any, *arguments: Any, helper: Helper | None = None) -> None:
        """Add a kernel. If it returns NEEDS_HELP, `helper` runs and then the kernel again."""
        if helper:
            self.helpers[len(self.calls)] = helper
        self.calls.append(Call(function, arguments))

    def add_python(self, function: Helper) -> None:
        self.helpers[len(self.calls)] = function
        self.calls.append(None)

    def array(self, dtype: Any, times: int = 1) -> Array:
        """Most of it is never touched, so it should not get the huge pages that NumPy asks for."""
        size = (times * self.capacity + PADDING) * np.dtype(dtype).itemsize
        if size < _HUGE:
            return np.empty(times * self.capacity + PADDING, dtype)
        return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype)

    def spans(self, offsets: Offsets | None = None) -> Spans:
        offsets = self.array(np.int64) if offsets is None else offsets
        return Spans(self.array(np.int32), self.array(np.int32), offsets)

    def rows(self, marks: Bytes) -> Rows:
        places = self.array(np.int32, 2 * self.tracking)
        return Rows(
            np.zeros(2, np.int64), self.array(np.int64), marks, self.array(np.int32), places
        )

    def tokens(self) -> Tokens:
        return Tokens(*(self.array(kind) for kind in (np.int32, np.int32, np.int32, np.int64)))

    def text(self) -> tuple[Bytes, Ids]:
        return self.array(np.uint8), self.array(np.int32) if self.tracking else np.empty(
            0, np.int32
        )

    def rewritten(self, source: Block) -> Block:
        """A block for other text in the same rows and as many spans."""
        return Block(*self.text(), self.spans(source.spans.offsets), source.rows)

    @cached_property
    def scan_scratch(self) -> tuple[Array, Array]:
        return scan_scratch(self.capacity)


class Step(Protocol):
    def bind(self, space: Workspace, source: Block) -> Block:
        """Add the step's calls, and return the block that they will fill."""


@inline
def span_count(block: Block) -> int:
    return int(block.spans.offsets[block.rows.counts[1]])


@inline
def has_room(block: Block, size: int) -> bool:
    return size + PADDING + block.rows.counts[1] <= len(block.data)  # type: ignore[no-any-return]


@subroutine
def copy_text(target: Block, at: int, source: Block, start: int, end: int) -> int:
    """Append a stretch of the source, with its origins, and return the new end."""
    copy_bytes(target.data, at, source.data, start, end - start)
    if len(target.origins):
        copy_bytes(target.origins, at, source.origins, start, 4 * (end - start))
    return at + end - start


@inline
def set_origins(target: Block, start: int, end: int, source: Block, origin: int) -> None:
    """Let the target's bytes from `start` to `end` come from one byte of the source."""
    if len(target.origins):
        for at in range(start, end):
            target.origins[uint64(at)] = source.origins[uint64(origin)]


@inline
def add_token(tokens: Tokens, count: int, token: int, start: int, end: int) -> int:
    at = uint64(count)
    tokens.ids[at], tokens.starts[at], tokens.ends[at] = token, start, end
    return count + 1
