"""Long work as tasks and merges, which run in this process or on a cluster.

Callers are written once, for any `Executor`. A task takes `executor.threads` threads: all of them
in this process, where tasks run in turn, and one on a cluster, where many run at once.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Any, Protocol

from firth.core.progress import Advance, progress_bar
from firth.core.workers import ahead, merge_tree, thread_count

ClusterLike = Any
"""A Dask client or cluster, a scheduler's address, or `local`."""
Future = Any
"""A task's result where it lies. Among a task's arguments, it arrives as its value."""
Job = Iterable[Any]
"""The arguments of one task."""


class Executor(Protocol):
    """Runs tasks. A cluster may run one twice, so there a task must not change its arguments."""

    @property
    def in_process(self) -> bool:
        """Whether tasks share this process's memory and files, and run exactly once."""

    @property
    def threads(self) -> int:
        """How many threads one task may use."""

    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    @property
    def page_bytes(self) -> int:
        """The size of the pieces in which a large result is best fetched."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Future: ...

    def submit_each(self, function: Callable[..., Any], jobs: Iterable[Job]) -> Iterator[Future]:
        """Start a task whenever the next future is taken, spreading them over the workers."""

    def share(self, value: Any) -> Future:
        """Send a large value once, for many tasks."""

    def wait(self, future: Future) -> None:
        """Return when the task is done, or raise what it raised."""

    def result(self, future: Future) -> Any: ...

    def on_every_worker(self, check: Callable[..., Any], /, *args: Any) -> None:
        """Run `check(worker's name, *args)` in each other process that runs tasks."""

    def relay(self, advance: Advance) -> AbstractContextManager[Advance]:
        """A function that tasks can call, wherever they run, to have `advance` called here."""


@dataclass(frozen=True)
class LocalExecutor:
    """Runs each task as it is submitted, so a future is simply its value."""

    threads: int = 1
    in_process = True
    slots = 1
    page_bytes = sys.maxsize

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Future:
        return function(*args)

    def submit_each(self, function: Callable[..., Any], jobs: Iterable[Job]) -> Iterator[Future]:
        return starmap(function, jobs)

    def share(self, value: Any) -> Future:
        return value

    def wait(self, future: Future) -> None:
        """Every task is done already."""

    def result(self, future: Future) -> Any:
        return future

    def on_every_worker(self, check: Callable[..., Any], /, *args: Any) -> None:
        """There is no other process."""

    def relay(self, advance: Advance) -> AbstractContextManager[Advance]:
        return nullcontext(advance)


def check_cluster(cluster: ClusterLike) -> None:
    """Validate a `cluster` setting without connecting to it."""
    if cluster is not None:
        from firth.distributed.connection import check_setting

        check_setting(cluster)


def connect(cluster: ClusterLike, threads: int | None = None) -> AbstractContextManager[Executor]:
    """The executor for the settings `cluster` and `threads`. It closes only what it started."""
    if cluster is None:
        return nullcontext(LocalExecutor(thread_count(threads)))
    from firth.distributed.connection import open_cluster

    return open_cluster(cluster, thread_count(threads))


def map_reduce(
    function: Callable[..., Any],
    merge: Callable[[Any, Any], Any],
    jobs: Iterable[Job],
    executor: Executor,
) -> Future:
    """The merge of `function(*job)` for one or more jobs. Every executor merges in one order."""
    return reduce_tasks(merge, map_tasks(function, jobs, executor), executor)


def map_tasks(
    function: Callable[..., Any], jobs: Iterable[Job], executor: Executor
) -> Iterator[Future]:
    """Yield the finished future of `function(*job)` for each job, in order."""
    return finished(executor.submit_each(function, jobs), executor)


def reduce_tasks(
    merge: Callable[[Any, Any], Any], futures: Iterable[Future], executor: Executor
) -> Future:
    """Merge one or more results where they lie, in order, as a balanced tree."""
    return merge_tree(futures, partial(executor.submit, merge))


def finished(futures: Iterable[Future], executor: Executor) -> Iterator[Future]:
    """Yield each future once it is done, taking only enough ahead to keep all workers busy."""

    def awaited(future: Future) -> Future:
        executor.wait(future)
        return future

    # A generator would keep each result alive while the next is made.
    return map(awaited, ahead(futures, 0 if executor.in_process else 3 * executor.slots))


@contextmanager
def task_progress(
    description: str, total: float | None, shown: bool, executor: Executor
) -> Iterator[Advance]:
    """A `progress_bar` that tasks advance."""
    with progress_bar(description, total, shown) as advance, ExitStack() as stack:
        yield stack.enter_context(executor.relay(advance)) if shown else advance
