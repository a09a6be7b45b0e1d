"""A function of a corpus's partitions or blocks, run by any executor.

In this process the whole corpus is the one partition, and the function has all the threads.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from firth.arrays import Array
from firth.core.executor import ClusterLike, Executor, Future, connect, map_tasks, task_progress
from firth.core.progress import Advance
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import ahead, map_shards
from firth.corpus.corpus import Corpus
from firth.corpus.partitions import partition
from firth.corpus.sources import InMemory, Selected
from firth.io.spool import spooled

Block = TypeVar("Block")
Result = TypeVar("Result")


def map_corpus(
    function: Callable[[Corpus, int, Advance], Any],
    corpus: Corpus,
    executor: Executor,
    progress: str | None = None,
) -> Iterator[Future]:
    """Yield the future of `function(partition, threads, advance)` for each partition, in order.

    The function tells `advance` the bytes that it has read, for a bar whose title is `progress`.
    """
    partitions = partition(corpus.source, executor)
    total = corpus.size_hint if progress else None
    with task_progress(progress or "", total, bool(progress), executor) as advance:
        yield from map_partitions(function, corpus, partitions, executor, executor.threads, advance)


def map_partitions(
    function: Callable[..., Any],
    corpus: Corpus,
    partitions: Iterable[Selected],
    executor: Executor,
    *args: Any,
) -> Iterator[Future]:
    """Yield the future of `function(partition, *args)` for these partitions of the corpus."""
    if executor.in_process:
        # The one partition is the corpus itself, which may be of a subclass.
        return map_tasks(function, ((corpus, *args) for _ in partitions), executor)
    shared = executor.share((function, corpus.with_source(Selected(InMemory([]))), args))
    return map_tasks(_on_partition, ((shared, source) for source in partitions), executor)


def map_blocks(
    function: Callable[[Block], Result],
    blocks_of: Callable[[Corpus], Iterable[Block]],
    corpus: Corpus,
    threads: int | None,
    cluster: ClusterLike,
) -> Iterator[Result]:
    """Yield `function(block)` for each block in order. On a cluster, workers read the blocks."""
    with connect(cluster, threads) as executor:
        partitions = partition(corpus.source, executor)
        yield from map_partition_blocks(function, blocks_of, corpus, partitions, executor)


def map_partition_blocks(
    function: Callable[[Block], Result],
    blocks_of: Callable[[Corpus], Iterable[Block]],
    corpus: Corpus,
    partitions: Iterable[Selected],
    executor: Executor,
) -> Iterator[Result]:
    """As `map_blocks`, for these partitions of the corpus.

    A partition may be of any size. In this process its results are made as they are taken, and a
    worker keeps them in a file, from which they come a page at a time.
    """
    results_of = partial(_block_results, function, blocks_of, executor.threads)
    if executor.in_process:
        for results in map_partitions(results_of, corpus, partitions, executor):
            yield from results
        return
    files = map_partitions(partial(_spool_results, results_of), corpus, partitions, executor)
    page_of = partial(executor.submit, partial(_page, executor.page_bytes))
    for file, page in ahead(((file, page_of(file, 0)) for file in files), 1):
        while page is not None:
            pickles, following = executor.result(page)
            page = following and page_of(file, following)
            yield from map(pickle.loads, pickles)


def text_blocks(corpus: Corpus) -> Iterator[Strings]:
    return (block.texts for block in corpus.blocks())


def _on_partition(shared: tuple[Callable[..., Any], Corpus, Any], source: Selected) -> Any:
    function, empty_corpus, args = shared
    return function(empty_corpus.with_source(source), *args)


def _block_results(
    function: Callable[[Block], Result],
    blocks_of: Callable[[Corpus], Iterable[Block]],
    threads: int,
    corpus: Corpus,
) -> Iterator[Result]:
    return map_shards(function, blocks_of(corpus), threads)


def _spool_results(results_of: Callable[[Corpus], Iterable[Any]], corpus: Corpus) -> list[Array]:
    pickles = (np.frombuffer(pickle.dumps(result, 5), np.uint8) for result in results_of(corpus))
    return list(spooled((Ragged(data, np.array([0, len(data)])) for data in pickles), np.uint8))


def _page(size: int, pickles: list[Array], first: int) -> tuple[list[Array], int | None]:
    """About `size` bytes of results, and the index of the one that follows them."""
    stop = first + 1 + int(np.searchsorted(np.cumsum([*map(len, pickles[first:])]), size))
    return pickles[first:stop], stop if stop < len(pickles) else None
