"""Bytes to lines of valid UTF-8, a block at a time, with no Python object for a line."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedReader, TextIOWrapper
from types import MappingProxyType

import numpy as np

from firth.core.blocks import BLOCK_BYTES
from firth.core.strings import Strings, padded
from firth.corpus.batches import Batch, cut_point, repeated, whole
from firth.errors import InputError
from firth.io.files import Location
from firth.io.streams import display_name, open_input

NO_FIELDS: MappingProxyType[str, object] = MappingProxyType({})
_LF, _CR = b"\n\r"


def line_batches(stream: BufferedReader, file: str, encoding: str, errors: str) -> Iterator[Batch]:
    """Yield the lines of a stream with their ends. One longer than a block comes in pieces.

    LF ends a line. A lone CR does so only in a file without LF, as old Macs wrote: elsewhere it
    is a stray character, and splitting there would shift every later line number.
    """
    rest = b""
    line, newline, continues = 1, _CR, False

    def lines_of(*parts: bytes | memoryview) -> Batch:
        data, size = padded(*parts), sum(map(len, parts))
        offsets = np.concatenate(([0], np.flatnonzero(data[: size - 1] == newline) + 1, [size]))
        count = len(offsets) - 1
        numbers = np.arange(line, line + count, dtype=np.int64)
        batch = Batch.of_file(Strings(data, offsets), file, repeated(NO_FIELDS, count), numbers)
        return replace(batch, continues=continues)

    try:
        for chunk in _utf8_chunks(stream, encoding, errors):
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
        raise _undecodable(error, f"{file}, line {line + rest.count(newline)}", encoding) from None
    if rest:
        yield lines_of(rest)


def numbered_lines(batches: Iterator[Batch]) -> Iterator[tuple[int, str]]:
    for batch in whole(batches):
        yield from zip(batch.lines.tolist(), batch.texts.decode(), strict=True)


def text_lines(
    location: Location, encoding: str | None = None, strip: bool = True
) -> Iterator[tuple[int, str]]:
    """Each line's number and text, for files that are read a line at a time.

    With `strip`, a line loses the whitespace around it. `encoding` is None if users cannot set it.
    """
    check_encoding(name := encoding or "utf-8")
    with open_input(location) as stream:
        try:
            for number, line in enumerate(TextIOWrapper(stream, name), 1):
                line = line.removeprefix("\ufeff")
                yield number, line.strip() if strip else line
        except UnicodeError:
            fix = "name its encoding" if encoding else "save it as UTF-8"
            raise InputError(f"{display_name(location)} is not valid {name}; {fix}") from None


def check_encoding(name: str) -> None:
    try:
        "".encode(name).decode(name)
        codecs.getincrementaldecoder(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"there is no text encoding named {name!r}") from None


def _utf8_chunks(stream: BufferedReader, encoding: str, errors: str) -> Iterator[bytes]:
    """Yield the text as UTF-8 without a BOM. Before a UnicodeError, yield all that precedes it."""
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    is_kept = codecs.lookup(encoding).name == "utf-8" and errors == "strict"
    mark, data = codecs.BOM_UTF8, b"-"
    while data:
        data, state = stream.read(BLOCK_BYTES), decoder.getstate()
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            valid = data[: max(0, len(data) - len(error.object) + error.start)]
            yield valid if is_kept else decoder.decode(valid).encode()
            raise
        yield (data if is_kept else text.encode()).removeprefix(mark)
        mark = b""


def _undecodable(error: UnicodeError, place: str, encoding: str) -> InputError:
    what = "the text"
    if isinstance(error, UnicodeDecodeError):
        what = f"byte 0x{error.object[error.start]:02X}"
    return InputError(
        f"{place}: {what} is not valid {encoding}; name the file's encoding (such as cp1252, "
        "gb18030 or utf-16), or set errors to 'replace'"
    )
