"""Bytes to batches of lines, with no Python object for a line."""

from collections.abc import Iterator
from io import BufferedReader

import numpy as np

from firth.core.blocks import BLOCK_BYTES
from firth.core.strings import Strings, padded
from firth.corpus.batches import Batch, cut_point, whole
from firth.corpus.records import MappingRecords
from firth.io.lines import undecodable, utf8_chunks

_LF, _CR = b"\n\r"
_FIX = "name the file's encoding (such as cp1252, gb18030 or utf-16), or set errors to 'replace'"


def line_batches(stream: BufferedReader, file: str, encoding: str, errors: str) -> Iterator[Batch]:
    """Yield the lines of a stream with their ends. One longer than a block comes in pieces.

    LF ends a line. A lone CR does so only in a file without LF, as old Macs wrote: elsewhere it
    is a stray character, and splitting there would shift every later line number.
    """
    rest = b""
    line, newline, continues = 1, _CR, False

    def lines_of(*buffers: bytes | memoryview) -> Batch:
        data, size = padded(*buffers), sum(map(len, buffers))
        offsets = np.concatenate(([0], np.flatnonzero(data[: size - 1] == newline) + 1, [size]))
        count = len(offsets) - 1
        numbers = np.arange(line, line + count, dtype=np.int64)
        return Batch.of(
            Strings(data, offsets), MappingRecords.none(file, count), numbers, continues
        )

    try:
        for chunk in utf8_chunks(stream, encoding, errors, BLOCK_BYTES):
            if newline == _CR and _LF in chunk:
                newline = _LF
            # A CR at the very end may be half of a CRLF.
            end = chunk.rfind(newline, 0, len(chunk) - (newline == _CR)) + 1
            if end:
                batch = lines_of(rest, memoryview(chunk)[:end])
            else:
                chunk = rest + chunk
                if len(chunk) < BLOCK_BYTES:
                    rest = chunk
                    continue
                end = cut_point(chunk)
                batch = lines_of(memoryview(chunk)[:end])
            rest, continues = chunk[end:], chunk[end - 1] != newline
            line += len(batch) - continues
            yield batch
    except UnicodeError as error:
        raise undecodable(error, file, line + rest.count(newline), encoding, _FIX) from None
    if rest:
        yield lines_of(rest)


def numbered_lines(batches: Iterator[Batch]) -> Iterator[tuple[int, str]]:
    for batch in whole(batches):
        yield from zip(batch.lines.tolist(), batch.texts.decode(), strict=True)
