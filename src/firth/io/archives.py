"""The files in zip and tar archives."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any

from firth.errors import InputError
from firth.io.files import Location
from firth.io.locations import is_listed
from firth.io.streams import decompressed, display_name, open_input, reading_errors, seekable
from firth.io.workbooks import is_workbook

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")
_OFFICE_MARKS = (b"[Content_Types].xml", b"mimetypeapplication/", b"word/document.xml")


def is_archive(name: str, head: bytes) -> bool:
    """Whether a file with this name and these first bytes is an archive, and no office document."""
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        is_office = name.lower().endswith((".docx", ".pptx", ".odt", ".epub")) or (
            head[30:].startswith(_OFFICE_MARKS)
        )
        return name.lower().endswith(".zip") or not (is_office or is_workbook(name, head))
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def members(stream: BufferedReader, name: str) -> Iterator[tuple[BufferedReader, str]]:
    """The file itself, or each file in it that a folder would show, unpacked and with its name.

    A stream serves until the next is taken. A zip's files come sorted, and a tar's as they are.
    """
    if not is_archive(name, stream.peek()):
        yield stream, name
        return
    is_empty = True
    with reading_errors(name):
        for packed, path in (_zipped if stream.peek().startswith(b"PK") else _tarred)(stream):
            is_empty = False
            with decompressed(packed, f"{name}/{path}") as member:
                yield member, f"{name}/{path}"
    if is_empty:
        raise InputError(f"there are no files in {name}")


@contextmanager
def open_single(location: Location) -> Iterator[tuple[BufferedReader, str]]:
    """A file, or the only file in an archive, and its name."""
    with open_input(location) as stream:
        found = members(stream, display_name(location))
        first = next(found)
        failure = None
        try:
            yield first
        except InputError as error:
            failure = error
        if other := next(found, None):  # Then that is the cause of any failure too.
            raise InputError(
                f"{display_name(location)} holds several files, such as {first[1]} and "
                f"{other[1]}; unpack it, and name one"
            )
        if failure:
            raise failure


def _zipped(stream: BufferedReader) -> Iterator[tuple[Any, str]]:
    import zipfile

    with seekable(stream) as file, zipfile.ZipFile(file) as archive:
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename.split("/")):
            if not entry.is_dir() and is_listed(entry.filename.split("/")):
                with archive.open(entry) as packed:
                    yield packed, entry.filename


def _tarred(stream: BufferedReader) -> Iterator[tuple[Any, str]]:
    import tarfile

    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 18) as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            path = entry.name.removeprefix("./")
            if entry.isfile() and is_listed(path.split("/")):
                yield archive.extractfile(entry), path
        # tarfile takes a missing header for the end, where there should be a block of zeros.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError
    while stream.read(1 << 18):  # The checksum of a compressed archive is at its very end.
        pass
