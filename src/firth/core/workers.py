"""Running a function over shards of work, on threads."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from firth.core.errors import check_integer

MAX_THREADS = 1024

Shard = TypeVar("Shard")
Result = TypeVar("Result")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    """Validate a `threads` setting; None means every core that this process may use."""
    if threads is None:
        return available_cores()
    check_integer("threads", threads, 1, MAX_THREADS)
    return int(threads)


def map_shards(
    function: Callable[[Shard], Result],
    shards: Iterable[Shard],
    threads: int,
    abort: Callable[[], object] | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(shard)` in order, reading only a few shards ahead of the consumer.

    The function should spend its time in kernels, which release the GIL. An error or Ctrl-C waits
    for the calls in flight, so each should take a fraction of a second, or be ended by `abort`.
    """
    if threads == 1 and abort is None:
        yield from map(function, shards)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, "firth")
    try:
        for shard in shards:
            pending.append(pool.submit(function, shard))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BaseException:
        if abort:
            abort()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
