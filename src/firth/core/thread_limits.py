"""Holding BLAS, and the work that has no `threads` of its own, to a number of threads."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

from firth.core.workers import thread_count

_THREADS: ContextVar[int | None] = ContextVar("threads", default=None)


def limited_threads(threads: int | None, *, scipy: bool = False) -> AbstractContextManager[None]:
    """Limit `allowed_threads()` and BLAS while a block runs. None leaves both as they are.

    SciPy has a BLAS of its own, which `scipy` loads so that it is limited too.
    """
    return nullcontext() if threads is None else _limited(thread_count(threads), scipy)


def allowed_threads() -> int:
    """The limit around this call, or else the number of cores."""
    return thread_count(_THREADS.get())


@contextmanager
def limited_blas(threads: int, *, scipy: bool = False) -> Iterator[None]:
    """Limit BLAS alone. Its setting is the process's, so of calls that overlap the lowest holds."""
    limit = threads, _blas_libraries(scipy)
    _BLAS.add(limit)
    try:
        yield
    finally:
        _BLAS.remove(limit)


@contextmanager
def _limited(threads: int, scipy: bool) -> Iterator[None]:
    token = _THREADS.set(threads)
    try:
        with limited_blas(threads, scipy=scipy):
            yield
    finally:
        _THREADS.reset(token)


@cache
def _blas_libraries(scipy: bool) -> list[Any]:
    """Cached, as finding them takes longer than a query does."""
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg" if scipy else "numpy")
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


class _BlasLimits:
    """The limits in force. threadpoolctl's own, if two overlap, would restore each other's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limits: list[tuple[int, list[Any]]] = []
        self._originals: dict[str, tuple[Any, int]] = {}

    def add(self, limit: tuple[int, list[Any]]) -> None:
        with self._lock:
            for library in limit[1]:
                self._originals.setdefault(library.filepath, (library, library.num_threads))
            self._limits.append(limit)
            self._apply()

    def remove(self, limit: tuple[int, list[Any]]) -> None:
        with self._lock:
            self._limits.remove(limit)
            self._apply()
            if not self._limits:
                self._originals.clear()

    def _apply(self) -> None:
        for library, original in self._originals.values():
            library.set_num_threads(min([original, *(threads for threads, _ in self._limits)]))


_BLAS = _BlasLimits()
