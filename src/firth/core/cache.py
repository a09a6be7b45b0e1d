"""Tables that take a while to work out, kept in the user's cache folder for later runs."""

import hashlib
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import regex
from platformdirs import user_cache_path

from firth.core import storage
from firth.core.arrays import Array
from firth.core.errors import InputError

Arrays = dict[str, Array]

_KIND = "tables"
_LEAST_SECONDS = 0.02
_MOST_FILES = 64


def cached_tables(key: object, build: Callable[[], Arrays]) -> Arrays:
    """What `build` gives, which may depend on `key`, on the code for patterns, and on `regex`."""
    folder = user_cache_path("firth", False) / _KIND
    path = folder / f"{hashlib.sha256(ascii([key, _versions()]).encode()).hexdigest()[:32]}.firth"
    with suppress(InputError):
        stored = storage.load(path, _KIND, 1)
        # Kernels index with these tables, unchecked.
        if stored.metadata.get("checksum") == _checksum(stored.arrays):
            return {name: array.copy() for name, array in stored.arrays.items()}
    started, arrays = time.perf_counter(), build()
    if time.perf_counter() - started >= _LEAST_SECONDS:
        with suppress(InputError, OSError):  # Without a cache, each run builds them again.
            folder.mkdir(parents=True, exist_ok=True)
            storage.save(path, _KIND, 1, arrays, {"checksum": _checksum(arrays)})
            for old in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime)[
                _MOST_FILES:
            ]:
                old.unlink()
    return arrays


def _checksum(arrays: Arrays) -> list[int]:
    return [zlib.crc32(arrays[name].tobytes()) for name in sorted(arrays)]


@cache
def _versions() -> tuple[str, int]:
    sources = (
        Path(__file__).with_name(f"{name}.py") for name in ("automaton", "patterns", "unicode")
    )
    return regex.__version__, zlib.crc32(b"".join(map(Path.read_bytes, sources)))
