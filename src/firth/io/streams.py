"""Byte streams from and to files, pipes, URLs and object stores, compressed or not."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO

from firth.errors import FirthError, InputError
from firth.io.files import Location, replacing

HEAD_BYTES = 1 << 16
TIMEOUT_SECONDS = 60

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# For each suffix, the module that handles it and the bytes that start its files.
COMPRESSIONS = {
    ".gz": ("gzip", rb"\x1f\x8b\x08"),
    ".bz2": ("bz2", rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    ".xz": ("lzma", rb"\xfd7zXZ\x00"),
    ".zst": (_ZSTD, rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    ".zstd": (_ZSTD, rb"\x28\xb5\x2f\xfd"),
}
_URL = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
# A password, unlike a port, may hold "/", "?", "#" or "@".
_CREDENTIALS = re.compile(r"^(?:[^/:?#]*:(?!\d{1,5}[/?#])[^@]*@(?:[^/?#]*@)?|[^/?#]*@)")


def is_url(location: Location) -> bool:
    return isinstance(location, str) and bool(_URL.match(location))


def is_web(location: Location) -> bool:
    return isinstance(location, str) and location.lower().startswith(("http://", "https://"))


def file_suffix(location: Location) -> str:
    """The suffix that tells a file's format: `.csv` for `A.CSV.gz`."""
    path = PurePath(os.fspath(location).lower())
    return PurePath(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix


def display_name(location: Location) -> str:
    """The location as messages show it: a URL loses its user, password and query."""
    name = os.fspath(location)
    if name == "-":
        return "standard input"
    if not (scheme := _URL.match(name)):
        return name
    address = name[scheme.end() :]
    address = _CREDENTIALS.sub("", address)
    if is_web(name):
        address = re.split("[?#]", address)[0]
    return scheme[0] + re.sub(r"\?[^/]*=.*", "", address)


@contextmanager
def open_input(location: Location) -> Iterator[io.BufferedReader]:
    """Yield the decompressed bytes of a path, `-`, a URL or an object in a store.

    At its start, the stream's `peek()` gives the first HEAD_BYTES, or all if there are fewer.
    It can seek only if it is an uncompressed local file.
    """
    with ExitStack() as stack:
        with reading_errors(location):
            stream = stack.enter_context(_open_source(location))
            if not isinstance(stream, io.BufferedReader) or not stream.seekable():
                stream = _buffered(stream, location)
            head = stream.peek()
        for module, magic in COMPRESSIONS.values():
            if re.match(magic, head):
                archive = stack.enter_context(import_module(module).open(stream, "rb"))
                stream = _buffered(archive, location)
                break
        yield stream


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
    if type(error).__name__ in ("BadGzipFile", "LZMAError", "ZstdError", "error") or (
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


def _open_source(location: Location) -> AbstractContextManager[Any]:
    if os.fspath(location) == "-":
        return nullcontext(_Unseekable(sys.stdin.buffer, location))
    if is_web(location):
        return _download(str(location))
    if is_url(location):
        import fsspec

        store, path = fsspec.url_to_fs(location)
        return store.open(path, "rb")  # type: ignore[no-any-return]
    return Path(location).expanduser().open("rb", HEAD_BYTES)


@contextmanager
def _download(url: str) -> Iterator[Any]:
    import requests

    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if not response.ok:
            answer = f"{response.status_code} {response.reason}"
            raise InputError(f"cannot read {display_name(url)}: the server answered {answer}")
        response.raw.decode_content = True
        yield response.raw


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[Any]:
    if suffix not in COMPRESSIONS:
        return nullcontext(file)
    module = import_module(COMPRESSIONS[suffix][0])
    if suffix == ".gz":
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

    def __init__(self, stream: IO[bytes], location: Location) -> None:
        self._stream = stream
        self._location = location

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reading_errors(self._location):
            data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
