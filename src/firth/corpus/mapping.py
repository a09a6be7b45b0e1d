"""A function of a corpus's parts or blocks, run on threads or on a cluster."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import tee
from typing import Any, TypeVar

import numpy as np

from firth.arrays import Array
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import ahead, map_shards, thread_count
from firth.corpus.corpus import Corpus
from firth.corpus.partitions import divide
from firth.corpus.sources import Source
from firth.distributed.cluster import Cluster, ClusterLike, Future, connect
from firth.io.spool import spooled

Block = TypeVar("Block")
Result = TypeVar("Result")

PAGE_BYTES = 1 << 25


def map_parts(
    function: Callable[[Corpus], Any], corpus: Corpus, cluster: Cluster, progress: str | None = None
) -> Iterator[Future]:
    """Yield the future of `function(part)` for each part, in order. `progress` names a bar."""
    return map_sources(function, corpus, divide(corpus, cluster), cluster, progress)


def map_sources(
    function: Callable[[Corpus], Any],
    corpus: Corpus,
    sources: Iterable[Source],
    cluster: Cluster,
    progress: str | None = None,
) -> Iterator[Future]:
    """As `map_parts`, for some of what `divide` gave."""
    job = cluster.share((function, corpus.without_texts()))
    sent, counted = tee(sources)
    with progress_bar(progress or "", corpus.size_hint, bool(progress)) as advance:
        for future in cluster.deal(_on_part, ((job, source) for source in sent)):
            advance(next(counted).size_hint() or 0)
            yield future


def map_blocks(
    function: Callable[[Block], Result],
    blocks_of: Callable[[Corpus], Iterable[Block]],
    corpus: Corpus,
    threads: int | None,
    cluster: ClusterLike,
) -> Iterator[Result]:
    """Yield `function(block)` for each block in order. On a cluster, workers read the blocks."""
    with connect(cluster, threads) as connected:
        if connected is None:
            yield from map_shards(function, blocks_of(corpus), thread_count(threads))
        else:
            sources = divide(corpus, connected)
            yield from map_source_blocks(function, blocks_of, corpus, sources, connected)


def map_source_blocks(
    function: Callable[[Block], Result],
    blocks_of: Callable[[Corpus], Iterable[Block]],
    corpus: Corpus,
    sources: Iterable[Source],
    cluster: Cluster,
) -> Iterator[Result]:
    """As `map_blocks` on a cluster, for some of what `divide` gave."""
    results = stored(lambda part: map(function, blocks_of(part)))
    return fetched(map_sources(results, corpus, sources, cluster), cluster)


def text_blocks(corpus: Corpus) -> Iterator[Strings]:
    return (block.texts for block in corpus.blocks())


def stored(results_of: Callable[[Corpus], Iterable[Any]]) -> Callable[[Corpus], list[Array]]:
    """A function for `map_parts` that keeps its results in a file: a part may be of any size."""
    return partial(_stored, results_of)


def fetched(parts: Iterable[Future], cluster: Cluster) -> Iterator[Any]:
    """The results that were `stored`, brought here a page at a time."""
    for part, page in ahead(((part, cluster.submit(_page, part, 0)) for part in parts), 1):
        while page is not None:
            results, following = cluster.result(page)
            page = following and cluster.submit(_page, part, following)
            yield from map(pickle.loads, results)


def _on_part(job: tuple[Callable[[Corpus], Any], Corpus], source: Source) -> Any:
    function, corpus = job
    return function(corpus.part(source))


def _stored(results_of: Callable[[Corpus], Iterable[Any]], part: Corpus) -> list[Array]:
    pickles = (np.frombuffer(pickle.dumps(result, 5), np.uint8) for result in results_of(part))
    return list(spooled((Ragged(data, np.array([0, len(data)])) for data in pickles), np.uint8))


def _page(results: list[Array], first: int) -> tuple[list[Array], int | None]:
    """Some results, and the number of the one that follows them."""
    stop = first + 1 + int(np.searchsorted(np.cumsum([*map(len, results[first:])]), PAGE_BYTES))
    return results[first:stop], stop if stop < len(results) else None
