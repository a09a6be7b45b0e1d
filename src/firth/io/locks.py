"""Locks that let one run at a time, of any process or thread, change a file or fill a folder."""

import glob
import logging
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path

from firth.errors import InputError

_TAG_DIGITS = 8
_IN_USE = ".firth-temporary"
_NAME_BYTES = 200  # File systems allow 255.


@contextmanager
def locked(location: str | PathLike[str], *, wait: bool = True) -> Iterator[None]:
    """Keep other writers from a file. Hold it from before reading until after rewriting.

    Without `wait`, a file in use is an error. Readers need no lock, as files are replaced whole.
    """
    path = Path(location).expanduser().resolve()
    with _holding(_hidden(path, "lock"), str(location), wait) as was_contended:
        if was_contended:
            _remove_temporaries(path.parent, glob.escape(_tail(path)))
        yield


@contextmanager
def locked_folder(location: str | PathLike[str], *, wait: bool = True) -> Iterator[Path]:
    """As `locked`, for a folder, which is made if need be."""
    folder = Path(location).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write {location}: it is a file; name a folder")
    folder.mkdir(parents=True, exist_ok=True)
    with _holding(folder.resolve() / ".lock", str(location), wait):
        yield folder


def temporary_beside(path: Path) -> Path:
    """A new name with the same suffixes. If its run is killed, the next lock removes the file."""
    return _hidden(path, secrets.token_hex(_TAG_DIGITS // 2))


class TemporaryFolder:
    """A folder that goes with this object, or if its run is killed, when the next is made."""

    def __init__(self) -> None:
        from filelock import FileLock

        for mark in Path(tempfile.gettempdir()).glob(f"firth-*/{_IN_USE}"):
            with suppress(OSError):  # It is in use, or another user's.
                with FileLock(mark.with_name(".lock"), blocking=False):
                    pass
                shutil.rmtree(mark.parent)
        self.path = Path(tempfile.mkdtemp(prefix="firth-"))
        held = ExitStack()
        held.callback(shutil.rmtree, self.path, ignore_errors=True)
        held.enter_context(FileLock(self.path / ".lock", thread_local=False))
        weakref.finalize(self, held.close)
        (self.path / _IN_USE).touch()  # Only now, or it could be taken for abandoned.


@contextmanager
def _holding(lock_file: Path, name: str, wait: bool) -> Iterator[bool]:
    """Yield whether the lock's file was there, as it is after a run that was killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file, is_singleton=True)  # So that a thread can take it again.
    if lock.is_locked:
        yield False
        return
    was_contended = lock_file.exists()
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise InputError(f"another run is writing {name}; wait for it or stop it") from None
        logging.getLogger("firth.locks").warning("Waiting for another run that writes %r.", name)
        lock.acquire()
        was_contended = True
    try:
        yield was_contended
    finally:
        # Removed while held: filelock starts again if it wins a file that is gone.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def _remove_temporaries(folder: Path, pattern: str) -> None:
    for leftover in folder.glob(f".{'[0-9a-f]' * _TAG_DIGITS}.{pattern}"):
        with suppress(OSError):  # It may be another user's.
            leftover.unlink()


def _hidden(path: Path, tag: str) -> Path:
    return path.with_name(f".{tag}.{_tail(path)}")


def _tail(path: Path) -> str:
    return path.name.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore")
