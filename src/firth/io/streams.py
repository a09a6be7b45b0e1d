"""Byte streams from and to files, pipes, URLs and object stores, compressed or not."""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO

from firth.errors import FirthError, InputError
from firth.io.downloads import LocalCopies, RefusedError, download, stored_object
from firth.io.files import Location, replacing

HEAD_BYTES = 1 << 16

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# For each suffix, the module that handles it and the bytes that start its files.
COMPRESSIONS = {
    ".gz": ("isal.igzip", rb"\x1f\x8b\x08"),
    ".bz2": ("bz2", rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    ".xz": ("lzma", rb"\xfd7zXZ\x00"),
    ".zst": (_ZSTD, rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    ".zstd": (_ZSTD, rb"\x28\xb5\x2f\xfd"),
}
_URL = re.compile(r"(?:[a-z]+::)*[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# fsspec chains an archive or a cache to its store: `zip://a.txt::s3://bucket/b.zip`.
_CHAIN = re.compile(r"::(?![^\[/]*\])")
_MAX_ZSTD_WINDOW_LOG = 31
# A password, unlike a port, may hold "/", "?", "#" or "@".
_CREDENTIALS = re.compile(r"^(?:[^/:?#]*:(?!\d{1,5}[/?#])[^@]*@(?:[^/?#]*@)?|[^/?#]*@)")


def is_url(location: Location) -> bool:
    return isinstance(location, str) and bool(_URL.match(location))


def is_web(location: Location) -> bool:
    return isinstance(location, str) and location.lower().startswith(("http://", "https://"))


def split_chain(url: str) -> tuple[str, str]:
    """A URL up to the end of its first path, and the links that are chained to that."""
    link = (scheme := _URL.match(url)) and not is_web(url) and _CHAIN.search(url, scheme.end())
    return (url[: link.start()], url[link.start() :]) if link else (url, "")


def file_suffix(location: Location) -> str:
    """The suffix that tells a file's format: `.csv` for `A.CSV.gz`."""
    path = PurePath(split_chain(os.fspath(location))[0].lower())
    return PurePath(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix


def display_name(location: Location) -> str:
    """The location as messages show it: a URL loses its user, password and query."""
    name = os.fspath(location)
    if name == "-":
        return "standard input"
    if not (scheme := _URL.match(name)):
        return name
    name, chained = split_chain(name)
    if chained:
        return f"{display_name(name)}::{display_name(chained[2:])}"
    address = name[scheme.end() :]
    address = _CREDENTIALS.sub("", address)
    if is_web(scheme[0].rpartition("::")[2]):
        address = re.split("[?#]", address)[0]
    return scheme[0] + re.sub(r"\?[^/]*=.*", "", address)


@contextmanager
def open_input(
    location: Location, copies: LocalCopies | None = None
) -> Iterator[io.BufferedReader]:
    """Yield the decompressed bytes of a path, `-`, a URL or an object in a store.

    At its start, the stream's `peek()` gives the first HEAD_BYTES, or all if there are fewer.
    It can seek only if it is an uncompressed local file.
    """
    with ExitStack() as stack:
        with reading_errors(location):
            source = stack.enter_context(_open_source(location, copies))
        yield stack.enter_context(decompressed(source, location))


@contextmanager
def decompressed(source: Any, location: Location) -> Iterator[io.BufferedReader]:
    """A binary file as `open_input` gives it. A server may have packed a packed file again."""
    with ExitStack() as stack:
        with reading_errors(location):
            is_file = type(source) is io.BufferedReader and source.seekable()
            stream = source if is_file else _buffered(source, location)
            for _ in range(2):
                head = stream.peek()
                for module, magic in COMPRESSIONS.values():
                    if re.match(magic, head):
                        unpacked = stack.enter_context(_decompressor(module, stream))
                        stream = _buffered(unpacked, location)
                        break
        yield stream


@contextmanager
def seekable(stream: io.BufferedReader) -> Iterator[IO[bytes]]:
    """The stream, or a temporary copy of it."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile(prefix="firth-") as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def iterator_stream(pieces: Iterable[bytes]) -> io.BufferedReader:
    """The pieces, end to end."""
    return io.BufferedReader(_IteratorStream(pieces), HEAD_BYTES)


@contextmanager
def open_output(location: Location) -> Iterator[BinaryIO]:
    """Yield a stream to `-`, or to a file that is compressed as its suffix says.

    The file takes its place only if all goes well.
    """
    if os.fspath(location) == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if is_url(location):
        raise InputError(f"cannot write {display_name(location)}: name a local file")
    suffix = Path(location).suffix.lower()
    with replacing(location) as path, path.open("wb") as file, _compressing(file, suffix) as stream:
        yield stream


@contextmanager
def reading_errors(location: Location) -> Iterator[None]:
    """Report any failure as one line. Each store and each decompressor has its own exceptions."""
    try:
        yield
    except (FirthError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"cannot read {display_name(location)}: {_reason(error, location)}"
        ) from None


def _reason(error: BaseException, location: Location) -> str:
    if isinstance(error, FileNotFoundError):
        return "there is no such file"
    if isinstance(error, EOFError):
        return "it is cut off before the end of its compressed data"
    if isinstance(error, RefusedError):
        return str(error)
    if type(error).__name__ == "ZstdError" and "memory" in str(error):
        return "there is too little memory for its window; unpack it with zstd -d --long=31"
    if type(error).__name__ in ("BadGzipFile", "IsalError", "LZMAError", "ZstdError", "error") or (
        str(error) == "Invalid data stream"
    ):
        return f"its compressed data is corrupt ({error})"
    if is_web(location):
        # The outer exceptions repeat the URL, secrets and all. The innermost has the cause.
        while inner := error.__cause__ or error.__context__:
            error = inner
        return f"the download failed ({getattr(error, 'strerror', None) or type(error).__name__})"
    reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
    if display_name(location) != os.fspath(location) and is_url(location):
        return type(error).__name__
    return " ".join(reason.split())


@contextmanager
def _open_source(location: Location, copies: LocalCopies | None) -> Iterator[Any]:
    name = os.fspath(location)
    if name == "-":
        yield _Unseekable(sys.stdin.buffer, location)
        return
    if path := (copies and copies.path(name)) if is_url(location) else Path(name).expanduser():
        with path.open("rb", HEAD_BYTES) as file:
            yield file
        return
    with (download if is_web(name) else stored_object)(name) as source:
        if copies and not name.startswith(("file://", "memory://")):
            with copies.copying(name, source) as copied:
                yield copied
        else:
            yield source


def _decompressor(module_name: str, stream: io.BufferedReader) -> Any:
    module, settings = import_module(module_name), {}
    if module_name == _ZSTD:
        settings["options"] = {module.DecompressionParameter.window_log_max: _MAX_ZSTD_WINDOW_LOG}
    return module.open(stream, "rb", **settings)


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[Any]:
    if suffix not in COMPRESSIONS:
        return nullcontext(file)
    module = import_module("gzip" if suffix == ".gz" else COMPRESSIONS[suffix][0])
    if suffix == ".gz":  # ISA-L unpacks three times as fast as zlib, but packs less tightly.
        # With no name and no time in the header, equal contents give equal files.
        return io.BufferedWriter(module.GzipFile("", "wb", 6, file, mtime=0), HEAD_BYTES)
    settings = {}
    if module.__name__ == _ZSTD:  # Only zstd leaves out its checksum unless asked.
        settings["options"] = {module.CompressionParameter.checksum_flag: 1}
    return io.BufferedWriter(module.open(file, "wb", **settings), HEAD_BYTES)


def _buffered(stream: IO[bytes], location: Location) -> io.BufferedReader:
    return io.BufferedReader(_Unseekable(stream, location), HEAD_BYTES)


class _Unseekable(io.RawIOBase):
    """Reads from another stream, and turns its failures into errors that name the location."""

    def __init__(self, stream: Any, location: Location) -> None:
        self._stream = stream
        self._location = location

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reading_errors(self._location):
            return int(self._stream.readinto(buffer))


class _IteratorStream(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._rest = iter(pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer):
            if not self._rest:
                if (piece := next(self._pieces, None)) is None:
                    break
                self._rest = memoryview(piece)
            size = min(len(self._rest), len(buffer) - filled)
            buffer[filled : filled + size], self._rest = self._rest[:size], self._rest[size:]
            filled += size
        return filled
