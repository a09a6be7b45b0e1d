"""Running functions on the workers of a Dask cluster.

A task must not change its arguments, so that Dask may run it again when a worker is lost. The
exception is a task that is pinned to a worker: waiting for it then raises `WorkerLostError`.
"""

import pickle
import pkgutil
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle
from typing import Any

from firth.arrays import Array
from firth.core.workers import ahead, merge_tree, thread_count
from firth.errors import FirthError, FirthWarning, InputError, import_extra

ClusterLike = Any
"""A Dask client or cluster, a scheduler's address, or `local`."""
Future = Any

CONNECT_SECONDS = 15
_POLL_SECONDS = 0.5
_PATIENT_POLLS = 20


class WorkerLostError(FirthError):
    """A worker has gone, and with it something that Dask cannot make again."""


def check_cluster(setting: ClusterLike) -> None:
    """Validate a `cluster` setting without connecting to it."""
    if setting is None or isinstance(setting, Cluster):
        return
    distributed = import_extra("distributed", "cluster")
    is_named = isinstance(setting, str) and (setting == "local" or ":" in setting)
    if not (is_named or isinstance(setting, distributed.Client | distributed.deploy.Cluster)):
        raise InputError(
            "cluster must be 'local', a scheduler's address such as tcp://head:8786, "
            f"or a Dask client, not {setting!r:.60}"
        )


@contextmanager
def connect(setting: ClusterLike, threads: int | None = None) -> Iterator["Cluster | None"]:
    """Yield the cluster that a setting names, or None. Only what starts here is closed after."""
    check_cluster(setting)
    if setting is None or isinstance(setting, Cluster):
        yield setting
        return
    import distributed

    with ExitStack() as stack:
        if isinstance(setting, distributed.Client):
            cluster = Cluster(setting)
        elif setting == "local":
            from firth.distributed.local import local_cluster

            cluster = Cluster(*stack.enter_context(local_cluster(thread_count(threads))))
        else:
            cluster = Cluster(stack.enter_context(_client_of(setting)))
        try:
            cluster.check_versions()
            yield cluster
        except distributed.KilledWorker as error:
            raise FirthError(
                f"{error.allowed_failures + 1} workers died on the same task; "
                "they may need more memory, and their logs will tell"
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise FirthError("the scheduler has gone, or has cancelled the work") from error


def _client_of(address: Any) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        reason = " ".join(str(error.__cause__ or error).split()).rpartition(">: ")[2]
        raise InputError(f"cannot reach a Dask scheduler at {address}: {reason}") from None


class Cluster:
    """`check_alive` raises if no worker can ever come; otherwise work waits for one."""

    def __init__(self, client: Any, check_alive: Callable[[], None] = lambda: None) -> None:
        self._client, self._check_alive = client, check_alive

    def until(self, stop: Array) -> "Cluster":
        """The same cluster for a thread that Ctrl-C does not reach: a flag ends its waiting."""

        def check() -> None:
            if stop[0]:
                raise CancelledError
            self._check_alive()

        return Cluster(self._client, check)

    def workers(self) -> dict[str, int]:
        """Each worker's address and number of threads, once there is a worker."""
        while not (workers := self._client.nthreads()):
            demand = self.submit(int)  # A cluster that adapts to its load starts a worker for this.
            if not any(self._is_done(demand) for _ in range(_PATIENT_POLLS)):
                warnings.warn("waiting for the cluster's first worker", FirthWarning, stacklevel=2)
                self.wait(demand)
        return dict(sorted(workers.items()))

    @property
    def threads(self) -> int:
        return sum(self.workers().values())

    def check_versions(self) -> None:
        if self._client.status != "running":
            raise InputError("the Dask client that was given as cluster is closed")
        self.workers()
        ask = partial(pkgutil.resolve_name, "firth:__version__")  # It can be sent without firth.
        own, found = ask(), self._client.run(ask, on_error="return")
        for worker, version in found.items():
            if isinstance(version, ImportError | str) and version != own:
                has = f"firth {version}" if isinstance(version, str) else "no firth"
                raise InputError(f"the worker at {worker} has {has}: install {own} there")

    def submit(self, function: Callable[..., Any], *args: Any, pinned: str | None = None) -> Future:
        """Start a task. Futures among its arguments reach it as their values."""
        return self._client.submit(function, *args, pure=False, workers=pinned and [pinned])

    def share(self, value: Any) -> Future:
        """Send a large value once, for many tasks. The scheduler keeps it, so it is never lost."""
        import cloudpickle

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(pickle.loads, cloudpickle.dumps(value))

    def deal(self, function: Callable[..., Any], jobs: Iterable[Iterable[Any]]) -> Iterator[Future]:
        """Start a task for each tuple of arguments, and yield them in order as they finish.

        Workers take turns. Left to itself, Dask would queue all beside an argument that they share.
        """
        turns = [
            worker
            for _, worker in sorted(
                (thread, worker)
                for worker, threads in self.workers().items()
                for thread in range(threads)
            )
        ]
        submit = partial(self._client.submit, function, pure=False, allow_other_workers=True)
        started = (submit(*job, workers=[at]) for job, at in zip(jobs, cycle(turns), strict=False))
        return self.finished(started)

    def finished(self, futures: Iterable[Future], needs: Collection[str] = ()) -> Iterator[Future]:
        """Yield each future once it is done, taking only enough ahead to keep all workers busy."""
        for future in ahead(futures, 3 * self.threads):
            self.wait(future, needs)
            yield future

    def merged(self, merge: Callable[[Any, Any], Any], futures: Iterable[Future]) -> Future:
        """Merge one or more results on the workers, in order, as a balanced tree."""
        return merge_tree(futures, partial(self.submit, merge))

    def merged_on_each(
        self, merge: Callable[[Any, Any], Any], futures: dict[str, Future]
    ) -> list[Future]:
        """The merge of a result from each of these workers, on each of them.

        Every worker climbs the same tree, and at each level fetches the other half's merge from
        its counterpart there. So none sends much more than another, and all get the same bytes.
        """
        if len(futures) == 1:
            return list(futures.values())
        items, half = list(futures.items()), len(futures) // 2
        left, right = (self.merged_on_each(merge, dict(s)) for s in (items[:half], items[half:]))
        places = [*range(len(left)), *range(len(right))]
        return [
            self.submit(merge, left[place % len(left)], right[place], pinned=worker)
            for worker, place in zip(futures, places, strict=True)
        ]

    def everywhere(self, function: Callable[..., Any], *args: Any) -> None:
        """Run a check on every worker that lives through it."""
        checks = {at: self.submit(function, at, *args, pinned=at) for at in self.workers()}
        for worker, check in checks.items():
            try:
                self.wait(check, [worker])
            except WorkerLostError:
                continue

    def wait(self, future: Future, needs: Collection[str] = ()) -> None:
        """Raise what the task raised. `needs` are the workers that it is pinned to, or rests on."""
        while not self._is_done(future):
            self._check_present(needs)
        if future.status != "finished" and future.done():
            self._check_present(needs)
            future.result()

    def result(self, future: Future, needs: Collection[str] = ()) -> Any:
        # Fetching waits for ever if the holder has just died, so it gets a limit, which grows.
        limit = 10
        while True:
            self.wait(future, needs)
            try:
                return future.result(timeout=limit)
            except TimeoutError:
                limit *= 2
                self._check_present(needs)

    def _is_done(self, future: Future) -> bool:
        try:
            future.exception(timeout=_POLL_SECONDS)
        except TimeoutError:
            self._check_alive()
            return False
        return True

    def _check_present(self, workers: Collection[str]) -> None:
        for lost in workers and set(workers) - self._client.nthreads().keys():
            raise WorkerLostError(f"the worker at {lost} has gone")
