"""State that tasks change in place, and that therefore stays in one worker's memory."""

from collections.abc import Callable
from typing import Any

from firth.errors import FirthError


class WorkerLostError(FirthError):
    """A worker has gone, and with it something that Dask cannot make again."""


class Resident:
    """The result of a task that makes `factory(*args)`. Later tasks use `call_resident`.

    A Dask actor would keep its worker from retiring, and so from being scaled down.
    """

    def __init__(self, factory: Callable[..., Any], *args: Any) -> None:
        from distributed import get_worker

        self._value, self._worker = factory(*args), get_worker()

    def call(self, method: Callable[..., Any], *args: Any) -> Any:
        return method(self._value, *args)

    def __reduce__(self) -> tuple[Any, ...]:
        """Refuse to be spilled to disk, but let the worker retire.

        Dask closes a retiring worker only when all its results have been copied to others.
        """
        from distributed import Status

        if self._worker.status != Status.closing_gracefully:
            raise TypeError("this stays on its worker, in memory")
        return _Retired, ()


class _Retired:
    """What another worker receives in place of a `Resident`."""

    def call(self, method: Callable[..., Any], *args: Any) -> Any:
        raise WorkerLostError("a worker has retired")


def call_resident(resident: Resident | _Retired, method: Callable[..., Any], *args: Any) -> Any:
    """The task that gives `method(the resident's value, *args)`."""
    return resident.call(method, *args)
