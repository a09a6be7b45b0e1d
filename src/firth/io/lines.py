"""Decoding bytes into chunks of valid UTF-8, and into lines."""

import codecs
from array import array
from collections.abc import Iterator
from io import BufferedReader, IncrementalNewlineDecoder
from itertools import chain

from firth.errors import InputError
from firth.io.archives import open_single
from firth.io.files import Location
from firth.io.limits import MAX_RECORD_BYTES, RecordTooLongError
from firth.io.streams import HEAD_BYTES, iterator_stream

ENCODING_FIX = (
    "name the file's encoding (such as cp1252, gb18030 or utf-16), or set errors to 'replace'"
)

NumberedLines = Iterator[tuple[int, str]]
"""Each line's number, from 1, and its text without the line end."""


def text_lines(
    location: Location, encoding: str | None = None, strip: bool = True
) -> NumberedLines:
    """The lines of a file. With `strip`, each loses the whitespace around it."""
    with open_single(location) as (stream, name):
        for number, line in stream_lines(stream, name, encoding):
            yield number, line.strip() if strip else line


def stream_lines(stream: BufferedReader, name: str, encoding: str | None = None) -> NumberedLines:
    """Lines that end in LF, CRLF or CR. `encoding` is None if users cannot set it."""
    check_encoding(codec := encoding or "utf-8")
    decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(), translate=True)
    number = 1
    unfinished: list[str] = []
    held_bytes = 0
    try:
        for chunk in chain(utf8_chunks(stream, codec, "strict", HEAD_BYTES), [None]):
            *lines, rest = decoder.decode(chunk or b"", final=chunk is None).split("\n")
            held_bytes = 0 if lines else held_bytes + len(chunk or b"")
            if held_bytes > MAX_RECORD_BYTES:
                raise RecordTooLongError(f"{name}, line {number}")
            if lines:
                lines[0], unfinished = "".join([*unfinished, lines[0]]), []
            unfinished.append(rest)
            for line in lines:
                yield number, line.removeprefix("\ufeff")  # Joined files keep their BOMs.
                number += 1
    except UnicodeError as error:
        fix = "name its encoding" if encoding else "save it as UTF-8"
        raise undecodable(error, name, number, codec, fix) from None
    if last := "".join(unfinished):
        yield number, last.removeprefix("\ufeff")


def check_encoding(name: str) -> None:
    try:
        "".encode(name).decode(name)
        codecs.getincrementaldecoder(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"there is no text encoding named {name!r}") from None


def utf8_chunks(stream: BufferedReader, encoding: str, errors: str, size: int) -> Iterator[bytes]:
    """Yield the text as UTF-8 without a BOM. Before a UnicodeError, yield all that precedes it."""
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    is_kept = codecs.lookup(encoding).name == "utf-8" and errors == "strict"
    mark, data = codecs.BOM_UTF8, b"-"
    while data:
        data, state = stream.read(size), decoder.getstate()
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            valid = data[: max(0, len(data) - len(error.object) + error.start)]
            yield valid if is_kept else decoder.decode(valid).encode()
            raise
        yield (data if is_kept else text.encode()).removeprefix(mark)
        mark = b""


def recoded(stream: BufferedReader, name: str, encoding: str, errors: str) -> BufferedReader:
    """The stream as valid UTF-8."""

    def pieces() -> Iterator[bytes]:
        feeds = returns = 0
        try:
            for piece in utf8_chunks(stream, encoding, errors, HEAD_BYTES):
                feeds += piece.count(b"\n")
                returns += 0 if feeds else piece.count(b"\r")
                yield piece
        except UnicodeError as error:
            raise undecodable(error, name, (feeds or returns) + 1, encoding, ENCODING_FIX) from None

    return iterator_stream(pieces())


def is_utf8(data: memoryview) -> bool:
    """Unlike decoding, this lets other threads run."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(array("q", [0, len(data)])), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def undecodable(error: UnicodeError, name: str, line: int, encoding: str, fix: str) -> InputError:
    return InputError(f"{name}, line {line}: {bad_bytes(error, encoding, fix)}")


def bad_bytes(error: UnicodeError, encoding: str = "utf-8", fix: str = ENCODING_FIX) -> str:
    what = "the text"
    if isinstance(error, UnicodeDecodeError):
        what = f"byte 0x{error.object[error.start]:02X}"
    return f"{what} is not valid {encoding}; {fix}"
