"""Files that are mapped into memory, and noticing when one is written over in place.

firth replaces a file by renaming another, which leaves maps of the old one whole. `cp` does not.
"""

import mmap
import os
import weakref
from collections.abc import Sequence
from io import BufferedReader
from time import perf_counter
from typing import Any, Self

import numpy as np

from firth.arrays import Bytes
from firth.errors import InputError

_RECHECK_SECONDS = 1e-5
"""Less than copying a file takes. A loop of look-ups then spends little on asking the system."""


class _MappedFile(mmap.mmap):
    name: str
    descriptor: int
    stamp: tuple[int, int]
    witnesses: Sequence[tuple[int, bytes]] = ()

    def is_appended_to(self, size: int) -> bool:
        ends = [start + len(expected) for start, expected in self.witnesses]
        return size > max(ends, default=size) and all(
            self[start : start + len(expected)] == expected for start, expected in self.witnesses
        )


def map_file(stream: BufferedReader) -> Bytes:
    """All the bytes of a local file, read-only."""
    file = _MappedFile(stream.fileno(), 0, access=mmap.ACCESS_READ)
    file.name, file.descriptor = str(stream.name), os.dup(stream.fileno())
    weakref.finalize(file, os.close, file.descriptor)
    file.stamp = _stamp(file.descriptor)
    return np.frombuffer(file, np.uint8)


def allow_appending(content: Bytes, *witnesses: slice) -> None:
    """Let a mapped file change if it is longer than these spans, and they stay as they are."""
    if (file := _file_of(content)) is not None:
        file.witnesses = [(span.start, file[span]) for span in witnesses]


class FileWatch:
    """The mapped files, if any, that some arrays are views of. A model checks it before a query."""

    def __init__(self, *arrays: object) -> None:
        self._files = list({id(file): file for file in map(_file_of, arrays) if file}.values())
        self._checked_until = 0.0

    def check(self) -> None:
        """Raise if a file has changed, as reading it could give wrong results or a crash."""
        if self._files and perf_counter() > self._checked_until:
            for file in self._files:
                stamp = _stamp(file.descriptor)
                if stamp != file.stamp and not file.is_appended_to(stamp[0]):
                    raise InputError(
                        f"{file.name} has changed since it was opened: load it again. To replace "
                        "a file that is in use, rename the new one over it"
                    )
                file.stamp = stamp
            self._checked_until = perf_counter() + _RECHECK_SECONDS

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        """A pickle holds copies of the arrays."""
        return type(self), ()


def _file_of(array: Any) -> _MappedFile | None:
    while isinstance(array, np.ndarray | memoryview):
        array = array.obj if isinstance(array, memoryview) else array.base
    return array if isinstance(array, _MappedFile) else None


def _stamp(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns
