"""Cutting a stream into chunks of whole records, which any thread can parse by itself.

A chunk does not know how many lines precede it, so its lines and errors count from its start.
"""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from firth.arrays import PADDING, Bytes, Offsets
from firth.core.blocks import BLOCK_BYTES
from firth.core.strings import Strings, padded
from firth.corpus.batches import Batch, cut_point
from firth.corpus.fields import FieldRequest
from firth.corpus.records import MappingRecords
from firth.errors import InputError
from firth.io.limits import MAX_RECORD_BYTES, TOO_LONG
from firth.io.lines import bad_bytes, is_utf8

LF, CR = b"\n\r"
TAIL_BYTES = 1 << 14


class LineError(InputError):
    """A fault in a line, row or item, before it is known which file and chunk it is in."""

    def __init__(self, line: int, cause: object) -> None:
        super().__init__(line, str(cause))

    def at(self, file: str | None, before: int = 0, unit: str = "line") -> InputError:
        """The error as users see it, if `before` lines precede its chunk."""
        line, cause = self.args
        return InputError(f"{f'{file}, ' if file else ''}{unit} {before + line}: {cause}")


class Parsed(NamedTuple):
    batches: Sequence[Batch] = ()
    lines: int = 0
    """How many lines or rows of its file the chunk completed."""


Parse = Callable[[], Parsed]
"""The work on one chunk, for any thread to do."""


class Readable(Protocol):
    def readinto(self, buffer: memoryview, /) -> int: ...


@dataclass(frozen=True)
class Chunk:
    data: Bytes
    """Padded, like that of `Strings`."""
    size: int
    newline: int
    continues: bool = False
    """Whether it starts inside a line."""
    is_too_long: bool = False
    """Whether it stands for a record over the limit, and so ends the stream."""

    def validated(self, errors: str) -> "Chunk":
        """The chunk as valid UTF-8."""
        if self.is_too_long:
            raise LineError(1, TOO_LONG)
        if is_utf8(text := self.data[: self.size].data):
            return self
        try:
            mended = str(text, "utf-8", errors).encode()
        except UnicodeDecodeError as error:
            line = 1 + np.count_nonzero(self.data[: error.start] == self.newline)
            raise LineError(int(line), bad_bytes(error)) from None
        return replace(self, data=padded(mended), size=len(mended))

    def lines(self) -> Strings:
        """The lines, with their ends."""
        starts = find_all(self.data[: max(self.size - 1, 0)], self.newline) + 1
        return Strings(self.data, np.concatenate(([0], starts, [self.size]))[: self.size + 1])


def chunks(
    stream: Readable,
    boundary: Callable[[Bytes, int], int] | None = None,
    *,
    cuts_lines: bool = False,
    head: bytes = b"",
) -> Iterator[Chunk]:
    """Yield `head` and the stream in chunks that end at `boundary(data, newline)`, or with a line.

    With `cuts_lines`, a line longer than a block comes in pieces.

    LF ends a line. A lone CR does so only in a file without LF, as old Macs wrote: elsewhere it
    is a stray character, and splitting there would shift every later line number.
    """
    rest, newline, continues = np.frombuffer(head, np.uint8), CR, False
    is_first = not head
    while True:
        # A long record doubles its buffer, so that it is copied only a few times.
        wanted = max(BLOCK_BYTES, 0 if cuts_lines else min(len(rest), MAX_RECORD_BYTES - len(rest)))
        data = np.empty(len(rest) + wanted + PADDING, np.uint8)
        data[: len(rest)] = rest
        read = stream.readinto(data[len(rest) : -PADDING].data)
        size, is_full = len(rest) + read, len(rest) + read >= BLOCK_BYTES
        if is_first and data[:size][:3].tobytes() == codecs.BOM_UTF8:
            data, size = data[3:], size - 3
        is_first = False
        if newline == CR and after_last(data[:size], LF):
            newline = LF
        if not read:
            yield Chunk(padded(rest.data), size, newline, continues)
            return
        # A CR at the very end may be half of a CRLF.
        settled = data[: size - (newline == CR)]
        end = (boundary or after_last)(settled, newline) if is_full else 0
        if not end and cuts_lines and is_full:
            end = cut_point(data[:size].tobytes())
        elif not end and size > MAX_RECORD_BYTES:
            yield Chunk(padded(), 0, newline, is_too_long=True)
            return
        rest = data[end:size]
        if end:
            rest = rest.copy()
            data[end : end + PADDING] = 0
            yield Chunk(data, end, newline, continues)
            continues = bool(data[end - 1] != newline)


def parse_lines(chunk: Chunk, request: FieldRequest) -> Parsed:
    """A document for each line."""
    chunk = chunk.validated(request.errors)
    if not len(lines := chunk.lines()):
        return Parsed()
    records, count = MappingRecords.none(request.file, len(lines)), len(lines)
    batch = Batch.of(lines, records, np.arange(1, count + 1), chunk.continues)
    return Parsed([batch], count - int(chunk.data[chunk.size - 1] != chunk.newline))


def find_all(data: Bytes, byte: int) -> Offsets:
    """The indices of a rare byte. Looking first at eight flags at once is a third quicker."""
    flags = np.empty(len(data) // 8 + 1, np.uint64)
    flags[-1] = 0
    np.equal(data, byte, out=flags.view(bool)[: len(data)])
    (groups,) = (flags != 0).nonzero()
    (found,) = flags[groups].view(bool).nonzero()
    indices: Offsets = 8 * groups[found >> 3] + (found & 7)
    return indices


def after_last(data: Bytes, byte: int) -> int:
    """The index after the byte's last occurrence, or 0."""
    for stop in range(len(data), 0, -TAIL_BYTES):
        start = max(0, stop - TAIL_BYTES)
        if found := data[start:stop].tobytes().rfind(byte) + 1:
            return start + found
    return 0
