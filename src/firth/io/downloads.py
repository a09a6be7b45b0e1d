"""Fetching files from the web and from stores, and keeping them for another pass."""

import io
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from firth.io.locks import TemporaryFolder

TIMEOUT_SECONDS = 60
_BUSY = (408, 429, 500, 502, 503, 504)
_MAX_WAIT_SECONDS = 120


class RefusedError(OSError):
    """A server's answer that is no file."""


@contextmanager
def download(url: str) -> Iterator[Any]:
    """The body at a web address. A server that is busy is asked again."""
    import requests
    from urllib3 import Retry

    retry = Retry(
        total=5,
        connect=1,
        read=1,
        other=0,
        status_forcelist=_BUSY,
        backoff_factor=0.25,
        raise_on_status=False,
        retry_after_max=_MAX_WAIT_SECONDS,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        session.headers["Accept-Encoding"] = "gzip"
        with session.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            if not response.ok:
                raise RefusedError(f"the server answered {response.status_code} {response.reason}")
            # urllib3 would not notice that gzip was cut off, so it is unpacked like any file.
            encoding = response.headers.get("Content-Encoding", "").lower()
            response.raw.decode_content = encoding not in ("gzip", "x-gzip", "zstd")
            yield response.raw


@contextmanager
def stored_object(url: str) -> Iterator[Any]:
    import fsspec

    store, path = fsspec.url_to_fs(url)  # An archive's store must outlive its files.
    with store.open(path, "rb") as file:
        yield file


class LocalCopies:
    """Temporary copies of the remote files that were read to their end. They go with this object.

    A file is not kept if the copies would take more than a quarter of the free disk.
    """

    def __init__(self, is_on: bool = True) -> None:
        self._is_on = is_on
        self._paths: dict[str, Path] = {}
        self._folder: TemporaryFolder | None = None
        self._spare_bytes = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type[Self], tuple[bool]]:
        return type(self), (False,)  # A worker reads its partition once.

    def __bool__(self) -> bool:
        return self._is_on

    def path(self, url: str) -> Path | None:
        return self._paths.get(url)

    @contextmanager
    def copying(self, url: str, source: Any) -> Iterator[Any]:
        """The source, which is copied as it is read."""
        with self._lock:
            if self._folder is None:
                self._folder = TemporaryFolder()
                self._spare_bytes = shutil.disk_usage(self._folder.path).free // 4
        with tempfile.NamedTemporaryFile(buffering=0, dir=self._folder.path, delete=False) as file:
            tee = _Tee(source, lambda data: self._append(file, data))
            try:
                yield tee
            finally:
                size = file.tell()
                file.close()
                if tee.is_complete:
                    self._paths[url] = Path(file.name)
                else:
                    Path(file.name).unlink(missing_ok=True)
                    self._spare_bytes += size

    def _append(self, file: Any, data: memoryview) -> bool:
        with suppress(OSError):
            if len(data) <= self._spare_bytes:
                self._spare_bytes -= len(data)
                return bool(file.write(data) == len(data))
        return False


class _Tee(io.RawIOBase):
    def __init__(self, source: Any, append: Callable[[memoryview], bool]) -> None:
        self._source, self._append = source, append
        self._is_whole, self.is_complete = True, False

    def readinto(self, buffer: Any) -> int:
        size: int = self._source.readinto(buffer)
        self._is_whole = self._is_whole and self._append(memoryview(buffer)[:size])
        self.is_complete = self._is_whole and not size
        return size
