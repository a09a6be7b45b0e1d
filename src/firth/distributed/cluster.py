"""Running functions on the workers of a Dask cluster.

A task must not change its arguments, so that Dask may run it again when a worker is lost. The
exception is a task that is pinned to a worker: waiting for it then raises `WorkerLostError`.
"""

import pickle
import pkgutil
import uuid
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from firth.arrays import Array
from firth.distributed.resident import WorkerLostError
from firth.errors import FirthWarning, InputError

Future = Any

PAGE_BYTES = 1 << 25
_POLL_SECONDS = 0.5
_PATIENT_POLLS = 20


class Cluster:
    """The executor whose tasks run on Dask, as `core.executor.Executor` describes it.

    `check_alive` raises if no worker can ever come; otherwise work waits for one.
    """

    in_process = False
    threads = 1
    page_bytes = PAGE_BYTES

    def __init__(
        self, client: Any, check_alive: Callable[[], None] = lambda: None, stop: Array | None = None
    ) -> None:
        self._client, self._check_alive, self._stop = client, check_alive, stop

    def until(self, stop: Array) -> "Cluster":
        """The same cluster for a thread that Ctrl-C does not reach: a flag ends its waiting."""
        return Cluster(self._client, self._check_alive, stop)

    def workers(self) -> dict[str, int]:
        """Each running worker's address and number of threads, once there is one."""
        while not (workers := self._running()):
            demand = self.submit(int)  # A cluster that adapts to its load starts a worker for this.
            if not any(self._is_done(demand) for _ in range(_PATIENT_POLLS)):
                warnings.warn("waiting for the cluster's first worker", FirthWarning, stacklevel=2)
                self.wait(demand)
        return dict(sorted(workers.items()))

    @property
    def slots(self) -> int:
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

    def submit(
        self, function: Callable[..., Any], /, *args: Any, pinned: str | None = None
    ) -> Future:
        """Start a task. Futures among its arguments reach it as their values."""
        return self._client.submit(function, *args, pure=False, workers=pinned and [pinned])

    def share(self, value: Any) -> Future:
        """Send a large value once, for many tasks. The scheduler keeps it, so it is never lost."""
        import cloudpickle

        with _large_arguments():
            return self.submit(pickle.loads, cloudpickle.dumps(value))

    def submit_each(
        self, function: Callable[..., Any], jobs: Iterable[Iterable[Any]]
    ) -> Iterator[Future]:
        """Start a task for each tuple of arguments, whenever the next future is taken.

        Dask would queue all beside an argument that they share, so each gets a preferred worker.
        Dask is still free to move a task, and to run it again elsewhere.
        """
        submit = partial(self._client.submit, function, pure=False, allow_other_workers=True)
        for job, worker in zip(jobs, self._turns(), strict=False):
            with _large_arguments():
                future = submit(*job, workers=[worker])
            yield future

    @contextmanager
    def relay(self, advance: Callable[[float], None]) -> Iterator[Callable[[float], None]]:
        """Yield a function that tasks call to have `advance` called here, by Dask's events."""
        topic = f"firth-progress-{uuid.uuid4().hex}"
        self._client.subscribe_topic(topic, lambda event: advance(event[1]))
        yield partial(_report, topic)
        self._client.unsubscribe_topic(topic)

    def all_reduce(
        self, merge: Callable[[Any, Any], Any], futures: dict[str, Future]
    ) -> list[Future]:
        """The merge of a result from each of these workers, on each of them.

        Every worker climbs the same tree, and at each level fetches the other half's merge from
        its counterpart there. So none sends much more than another, and all get the same bytes.
        """
        if len(futures) == 1:
            return list(futures.values())
        items, half = list(futures.items()), len(futures) // 2
        left, right = (self.all_reduce(merge, dict(s)) for s in (items[:half], items[half:]))
        indices = [*range(len(left)), *range(len(right))]
        return [
            self.submit(merge, left[index % len(left)], right[index], pinned=worker)
            for worker, index in zip(futures, indices, strict=True)
        ]

    def on_every_worker(self, check: Callable[..., Any], /, *args: Any) -> None:
        """Run `check(address, *args)` on every worker that lives through it."""
        tasks = {at: self.submit(check, at, *args, pinned=at) for at in self.workers()}
        for worker, task in tasks.items():
            with suppress(WorkerLostError):
                self.wait(task, [worker])

    def wait(self, future: Future, needs: Collection[str] = ()) -> None:
        """Raise what the task raised. `needs` are the workers that it is pinned to, or rests on."""
        while not self._is_done(future):
            self._check_present(needs)
        if future.status != "finished" and future.done():
            self._check_present(needs)
            future.result()

    def result(self, future: Future, needs: Collection[str] = ()) -> Any:
        # Fetching waits for ever if its worker has just died, so it gets a limit, which grows.
        limit = 10
        while True:
            self.wait(future, needs)
            try:
                return future.result(timeout=limit)
            except TimeoutError:
                limit *= 2
                self._check_present(needs)

    def _turns(self) -> Iterator[str]:
        """A worker for each thread, again and again, so that those who come or go are noticed."""
        while True:
            workers = self.workers()
            for thread in range(max(workers.values())):
                yield from (worker for worker, threads in workers.items() if thread < threads)

    def _is_done(self, future: Future) -> bool:
        try:
            future.exception(timeout=_POLL_SECONDS)
        except TimeoutError:
            if self._stop is not None and self._stop[0]:
                raise CancelledError from None
            self._check_alive()
            return False
        return True

    def _check_present(self, workers: Collection[str]) -> None:
        for lost in workers and set(workers) - self._running().keys():
            raise WorkerLostError(f"the worker at {lost} has gone")

    def _running(self) -> dict[str, int]:
        """`Client.nthreads` also lists workers that are retiring or paused, which take no task."""
        threads: dict[str, int] = self._client.sync(self._client.scheduler.ncores_running)
        return threads


@contextmanager
def _large_arguments() -> Iterator[None]:
    """Dask advises scattering these, but what is scattered is lost with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _report(topic: str, amount: float) -> None:
    from distributed import get_worker

    get_worker().log_event(topic, float(amount))
