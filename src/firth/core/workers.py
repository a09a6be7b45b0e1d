"""Running a function over shards of work on threads, and merging the results."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from itertools import chain, islice
from typing import Self, TypeVar

from firth.errors import check_integer

MAX_THREADS = 1024

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_consumer: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("consumer", default=None)
"""The pool and the threads of the `map_shards` that is taking its next shard."""


class WriterLock:
    """Lets one thread at a time change an object. A copy or a pickle gets a lock of its own."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()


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
    pool = ThreadPoolExecutor(threads, "firth")
    try:
        shards = _lending(pool, threads, iter(shards))
        if abort is None:
            head = deque(islice(shards, 2))
            if len(head) < 2:  # Starting threads would take longer than a short call does.
                yield from map(function, head)
                return
            shards = chain((head.popleft() for _ in range(2)), shards)
        started = ahead((pool.submit(function, shard) for shard in shards), 2 * threads)
        yield from map(Future.result, started)
    except BaseException:
        if abort:
            abort()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def map_upstream(function: Callable[[Shard], Result], items: Iterable[Shard]) -> Iterator[Result]:
    """Yield `function(item)` in order, on the threads of the `map_shards` that is being fed.

    So all stages of a pipeline share one pool, and a source need not know who reads it. The first
    item is done by the caller, and so are all if no `map_shards` is being fed.
    """
    items = iter(items)
    yield from map(function, islice(items, 1))
    pending: deque[tuple[Shard, Future[Result]]] = deque()
    while True:
        if consumer := _consumer.get():
            pool, threads = consumer
            for item in islice(items, max(0, threads + 1 - len(pending))):
                pending.append((item, pool.submit(function, item)))
        if pending:
            item, future = pending.popleft()
            yield function(item) if future.cancelled() else future.result()
        elif taken := list(islice(items, 1)):
            yield function(taken.pop())
        else:
            return


def chain_upstream(iterators: Iterable[Iterator[Result]], depth: int) -> Iterator[Result]:
    """Chain the iterators, while the threads of `map_upstream` start on the coming ones."""
    iterators = iter(iterators)
    pending: deque[tuple[Iterator[Result], Future[deque[Result]]]] = deque()
    while True:
        items, future = pending.popleft() if pending else (next(iterators, None), None)
        if items is None:
            return
        if depth and (consumer := _consumer.get()):
            pool, threads = consumer
            for coming in islice(iterators, max(0, threads - len(pending))):
                pending.append((coming, pool.submit(deque, islice(coming, depth))))
        head = future.result() if future and not future.cancelled() else deque()
        while head:
            yield head.popleft()
        yield from items


def _lending(pool: ThreadPoolExecutor, threads: int, shards: Iterator[Shard]) -> Iterator[Shard]:
    """The shards, with the pool open to `map_upstream` while each is made."""
    while True:
        token = _consumer.set((pool, threads))
        try:
            taken = list(islice(shards, 1))
        finally:
            _consumer.reset(token)
        if not taken:
            return
        yield taken.pop()


def ahead(items: Iterable[Result], count: int) -> Iterator[Result]:
    """Yield the items, having taken `count` more. Taking one usually starts its work."""
    pending: deque[Result] = deque()
    for item in items:
        pending.append(item)
        del item  # The consumer decides how long it lives.
        if len(pending) > count:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def merge_tree(parts: Iterable[Result], merge: Callable[[Result, Result], Result]) -> Result:
    """Merge neighbours as a balanced tree, so few parts exist at once and rounding stays small."""
    pending: list[Result] = []
    number = 0
    for part in parts:  # `enumerate` would keep a part alive after it is merged.
        pending.append(part)
        del part
        number += 1  # noqa: SIM113
        for _ in range((number & -number).bit_length() - 1):
            pending.append(merge(pending.pop(-2), pending.pop()))
    while len(pending) > 1:
        pending.append(merge(pending.pop(-2), pending.pop()))
    return pending[0]
