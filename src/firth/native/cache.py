"""The cache on disk, for compiled kernels and for tables that take a while to build.

It is only a cache. An entry is one file, named by a hash of all that it depends on, written under
another name and then renamed, and checked as it is read. One that is missing, damaged or cannot be
written is made again, so any number of processes may share the folder, and it may be deleted.
"""

import hashlib
import os
import pickle
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

Value = TypeVar("Value")

MAX_BYTES = 1 << 29
_MIN_SECONDS = 0.02
_WRITING_SECONDS = 3600


def cache_folder() -> Path | None:
    """None if there is no home folder, as for an arbitrary user id in a container."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "firth")
    with suppress(RuntimeError):
        if (folder := user_cache_path("firth", False)).is_absolute():
            return folder / "compiled"
    return None


def read_entry(key: object) -> bytes | None:
    """The bytes that were written under a key with the same `repr`, if they are intact."""
    if (path := _path(key)) is None:
        return None
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):  # The least recently used entries are deleted first.
        os.utime(path)
    return entry[4:] if entry[:4] == _checksum(path, entry[4:]) else None


def write_entry(key: object, content: bytes) -> bool:
    """Return whether the entry could be written."""
    if (path := _path(key)) is None:
        return False
    try:
        # Entries are code, so no other user may write them.
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(".part", dir=path.parent)
        try:
            with open(descriptor, "wb") as file:  # noqa: PTH123
                file.write(_checksum(path, content) + content)
            Path(name).chmod(0o644)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError:
        return False
    with suppress(OSError):  # Another process may be deleting the same files.
        _evict(path.parent)
    return True


def cached(key: object, build: Callable[[], Value]) -> Value:
    """What `build` gives, from the cache if it was slow. The key must cover its code too."""
    if (entry := read_entry(key)) is not None:
        found: Value = pickle.loads(entry)
        return found
    started, value = time.perf_counter(), build()
    if time.perf_counter() - started >= _MIN_SECONDS:
        write_entry(key, pickle.dumps(value))
    return value


def _path(key: object) -> Path | None:
    folder = cache_folder()
    return folder and folder / hashlib.sha256(ascii(key).encode()).hexdigest()[:40]


def _checksum(path: Path, content: bytes) -> bytes:
    """The name counts, so that an entry which was copied over another is not taken for it."""
    return zlib.crc32(content, zlib.crc32(path.name.encode())).to_bytes(4)


def _evict(folder: Path) -> None:
    total = 0
    entries = [(entry.stat(), entry.path) for entry in os.scandir(folder)]
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        is_abandoned = path.endswith(".part") and status.st_mtime < time.time() - _WRITING_SECONDS
        if total > MAX_BYTES or is_abandoned:
            Path(path).unlink()
