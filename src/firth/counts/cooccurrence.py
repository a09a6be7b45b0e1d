"""Word-word matrices: each shard of a corpus is counted alone, and the counts are merged."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from firth.analysis.encoded import encode_corpus
from firth.analysis.partitioned_ids import PartitionedIds
from firth.arrays import Array
from firth.core.executor import ClusterLike, Executor, Future, connect, map_reduce, task_progress
from firth.core.progress import Advance
from firth.core.ragged import Ragged, row_blocks
from firth.core.workers import ahead, map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.counts import windows
from firth.counts.csr import BLOCK_ENTRIES, Csr, count_rows
from firth.counts.windows import WindowWeights, count_shard
from firth.counts.word_matrix import WordMatrix
from firth.errors import InputError, check_choice, check_integer
from firth.io.memory_size import DEFAULT_MEMORY, memory_bytes
from firth.io.spool import spooled
from firth.rules import analyzer_for

MAX_WINDOW = 500
MAX_DOCUMENT_WORDS = 50_000

SIDES = ("both", "left", "right")
DISTANCES: dict[str, Callable[[Array], Array]] = {
    "flat": np.ones_like,
    "harmonic": np.reciprocal,
    "linear": lambda distances: len(distances) + 1 - distances,
}


@dataclass(frozen=True)
class Context:
    """`cooccurrence` describes the settings."""

    window: int | str = 5
    side: str = "both"
    distance: str = "flat"

    def __post_init__(self) -> None:
        check_choice("side", self.side, SIDES)
        check_choice("distance", self.distance, DISTANCES)
        if self.window != "document":
            check_integer("window, unless it is 'document',", self.window, 1, MAX_WINDOW)
        elif (self.side, self.distance) != ("both", "flat"):
            raise InputError("a whole document has no side or distance: leave them unset")

    def weights(self, reach: int) -> WindowWeights:
        weights = DISTANCES[self.distance](np.arange(1.0, reach + 1))
        left, right = (weights[: reach * (self.side != other)] for other in ("right", "left"))
        return WindowWeights(left, right)


def cooccurrence(
    corpus: CorpusLike,
    window: int | str = 5,
    *,
    side: str = "both",
    distance: str = "flat",
    min_count: int = 1,
    max_words: int | None = None,
    memory: str | int = DEFAULT_MEMORY,
    threads: int | None = None,
    cluster: ClusterLike = None,
    progress: bool = False,
) -> WordMatrix:
    """Count how often each word has each other word in its context.

    >>> cooccurrence(["a b c"], 2, distance="harmonic")["a", "c"]
    0.5

    Parameters
    ----------
    window
        How many words on each side are context, within a document and once rare words are gone.
        With `document`, a cell counts the documents that hold both words.
    side
        `both`, or only the words to the `left` or the `right`.
    distance
        What a word at distance d adds: `flat` 1, `harmonic` 1/d, or `linear` window + 1 - d (HAL).
    memory
        Counts that do not fit go to temporary files. It never changes them.
    cluster
        Count on a Dask client, at a scheduler's address, or on a `local` cluster.
    """
    context, budget, workers = (
        Context(window, side, distance),
        memory_bytes(memory),
        thread_count(threads),
    )
    check_integer("min_count", min_count, 0)
    if max_words is not None:
        check_integer("max_words", max_words, 1)
    text = as_corpus(corpus)
    with connect(cluster, threads) as executor:
        encoded = encode_corpus(
            text,
            analyzer_for(text),
            min_count=min_count,
            max_words=max_words,
            executor=executor,
            progress=progress,
        )
        words = encoded.vocabulary.words
        cells = count_contexts(encoded.ids, len(words), context, budget, workers, progress)
    return WordMatrix(
        cells.to_scipy(), words, words, rule=encoded.rule, memory=budget, threads=workers
    )


def count_contexts(
    documents: PartitionedIds,
    words: int,
    context: Context,
    budget: int,
    threads: int,
    progress: bool,
) -> Csr:
    """Shards and the order of their merges follow from the corpus alone, and so do the sums."""
    if isinstance(context.window, str):
        documents, reach = _as_sets(documents, words)
    else:
        reach = int(context.window)
    executor, tokens = documents.executor, documents.tokens
    shards = [
        slice(start, min(start + windows.SHARD_TOKENS, tokens))
        for start in range(0, max(tokens, 1), windows.SHARD_TOKENS)
    ]
    allowance = budget // 4 // len(shards).bit_length()
    threads = threads if executor.in_process else executor.threads
    counter = _ContextCounter(words, context.weights(reach), reach, budget, allowance, threads)

    def with_margins(shard: slice) -> tuple[Future, slice]:
        start = max(shard.start - reach, 0)
        window = documents.window(start, shard.stop + reach)
        return window, slice(shard.start - start, shard.stop - start)

    with task_progress("Counting", len(shards) * words, progress, executor) as advance:
        count = partial(counter.count, advance=advance)
        total = map_reduce(count, counter.add, map(with_margins, shards), executor)
        return _fetched(total, words, allowance, executor)


@dataclass(frozen=True)
class _ContextCounter:
    """A matrix is mapped from disk if it takes more than `allowance` bytes."""

    words: int
    window: WindowWeights
    reach: int
    budget: int
    allowance: int
    threads: int

    def count(self, documents: Ragged, shard: slice, advance: Advance) -> Csr:
        def reported(block: Csr) -> Csr:
            advance(block.height)
            return block

        words = self.words
        blocks = count_shard(documents, shard, words, self.window, self.threads, self.budget // 2)
        most = min((shard.stop - shard.start) * 2 * self.reach, words * words, 1 << 28)
        return Csr.gathered(map(reported, blocks), words, self.allowance, most)

    def add(self, one: Csr, other: Csr) -> Csr:
        def add(rows: slice) -> Csr:
            return Csr.of(one.rows(rows).to_scipy() + other.rows(rows).to_scipy())

        offsets = one.offsets + other.offsets
        blocks = map_shards(add, row_blocks(offsets, 2 * BLOCK_ENTRIES), self.threads)
        return Csr.gathered(blocks, one.width, self.allowance, offsets[-1])


def _fetched(matrix: Future, width: int, allowance: int, executor: Executor) -> Csr:
    """A task's matrix. One that takes several pages is mapped from disk past `allowance` bytes."""
    offsets = executor.result(executor.submit(attrgetter("offsets"), matrix))
    page_cells = executor.page_bytes // 8
    if offsets[-1] <= page_cells:
        whole: Csr = executor.result(matrix)
        return whole
    pages = (executor.submit(Csr.rows, matrix, rows) for rows in row_blocks(offsets, page_cells))
    return Csr.gathered(map(executor.result, ahead(pages, 1)), width, allowance, offsets[-1])


def count_documents(documents: Ragged, words: int) -> Iterator[Csr]:
    """Yield how often each document holds each word, in blocks of documents."""
    for rows in row_blocks(documents.offsets, 8 * BLOCK_ENTRIES):
        yield count_rows(documents[rows], words)


def _as_sets(documents: PartitionedIds, words: int) -> tuple[PartitionedIds, int]:
    """Each document's distinct words, and the most that one has."""
    documents = documents.mapped(_distinct_words, words)
    most = documents.longest
    if most > MAX_DOCUMENT_WORDS:
        raise InputError(
            f"a document has {most:,} distinct words, and whole-document contexts allow "
            f"{MAX_DOCUMENT_WORDS:,}: use a window, shorter documents or max_words"
        )
    return documents, most


def _distinct_words(documents: Ragged, words: int) -> Ragged:
    return spooled(Ragged(b.columns, b.offsets) for b in count_documents(documents, words))
