"""Writing files so that a failure never costs the user data."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from firth.errors import InputError
from firth.io.locks import locked, temporary_beside

Location = str | os.PathLike[str]


def check_writable(output: Location, inputs: Iterable[Location] = ()) -> None:
    """Fail now, before the long work, if `output` cannot be written or is one of the inputs."""
    path = Path(output).expanduser()
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    if path.exists():
        sources = (os.path.expanduser(source) for source in inputs)  # noqa: PTH111
        if any(os.path.exists(source) and path.samefile(source) for source in sources):  # noqa: PTH110
            raise InputError(f"cannot write {path}: it is also an input; choose another name")
        if not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
    if _is_stream(path):
        return
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except FileNotFoundError:
        raise InputError(f"cannot write {path}: there is no folder {path.parent}") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def replacing(output: Location) -> Iterator[Path]:
    """Yield a temporary path, with the same suffixes, that becomes `output` if all goes well."""
    check_writable(output)
    path = Path(output).expanduser()
    if _is_stream(path):
        with naming_full_disk(output):
            yield path
        return
    path = path.resolve()
    temporary = temporary_beside(path)
    with naming_full_disk(output), locked(output):
        try:
            temporary.touch()
            mode = stat.S_IMODE((path if path.exists() else temporary).stat().st_mode)
            temporary.chmod(mode)
            yield temporary
            temporary.chmod(mode)  # Again, for writers that replace the file that they are given.
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def naming_full_disk(location: Location) -> Iterator[None]:
    """Put the location in the error for a full disk, as a failed write names no file."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and error.filename is None:
            error.filename = os.fspath(location)
        raise


def _is_stream(path: Path) -> bool:
    """A pipe or a device such as /dev/null must be written to, not replaced."""
    return path.is_fifo() or path.is_char_device()
