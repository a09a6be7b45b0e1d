"""Word-word matrices: each shard of a corpus is counted alone, and the counts are merged."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from firth.core.arrays import Array
from firth.core.budget import DEFAULT_MEMORY, memory_bytes
from firth.core.errors import InputError, check_choice, check_integer
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.spool import Spool
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.encoded import encode_corpus
from firth.counts import windows
from firth.counts.cells import BLOCK_CELLS, Cells, count_rows, row_blocks
from firth.counts.windows import Window, count_shard
from firth.counts.word_matrix import WordMatrix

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

    def weights(self, reach: int) -> Window:
        weights = DISTANCES[self.distance](np.arange(1.0, reach + 1))
        left, right = (weights[: reach * (self.side != other)] for other in ("right", "left"))
        return Window(left, right)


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
    """
    context, budget, workers = (
        Context(window, side, distance),
        memory_bytes(memory),
        thread_count(threads),
    )
    check_integer("min_count", min_count, 0)
    if max_words is not None:
        check_integer("max_words", max_words, 1)
    encoded = encode_corpus(
        as_corpus(corpus),
        min_count=min_count,
        max_words=max_words,
        threads=workers,
        progress=progress,
    )
    words = encoded.vocabulary.words
    cells = count_contexts(encoded.documents, len(words), context, budget, workers, progress)
    return WordMatrix(
        cells.to_scipy(), words, words, rule=encoded.rule, memory=budget, threads=workers
    )


def count_contexts(
    documents: Ragged, words: int, context: Context, budget: int, threads: int, progress: bool
) -> Cells:
    """Shards and the order of their merges follow from the corpus alone, and so do the sums."""
    if isinstance(context.window, str):
        documents = _distinct_words(documents, words)
        reach = int(documents.lengths.max(initial=0))
        if reach > MAX_DOCUMENT_WORDS:
            raise InputError(
                f"a document has {reach:,} distinct words, and whole-document contexts allow "
                f"{MAX_DOCUMENT_WORDS:,}: use a window, shorter documents or max_words"
            )
    else:
        reach = int(context.window)
    window, tokens = context.weights(reach), len(documents.values)
    shards = [
        slice(start, min(start + windows.SHARD_TOKENS, tokens))
        for start in range(0, max(tokens, 1), windows.SHARD_TOKENS)
    ]
    allowance = budget // 4 // len(shards).bit_length()

    def parts() -> Iterator[Cells]:
        with progress_bar("Counting", len(shards) * words, progress) as advance:

            def reported(block: Cells) -> Cells:
                advance(block.height)
                return block

            for shard in shards:
                blocks = count_shard(documents, shard, words, window, threads, budget // 2)
                most = min((shard.stop - shard.start) * 2 * reach, words * words, 1 << 28)
                yield Cells.gathered(map(reported, blocks), words, allowance, most)

    return merge_counts(parts(), allowance, threads)


def merge_counts(parts: Iterable[Cells], allowance: int, threads: int) -> Cells:
    """Add matrices as a balanced tree, so that few exist at once and rounding does not pile up."""
    pending: list[Cells] = []
    for number, part in enumerate(parts, 1):
        pending.append(part)
        del part
        for _ in range((number & -number).bit_length() - 1):
            pending.append(_added(pending.pop(), pending.pop(), allowance, threads))
    while len(pending) > 1:
        pending.append(_added(pending.pop(), pending.pop(), allowance, threads))
    return pending[0]


def _added(one: Cells, other: Cells, allowance: int, threads: int) -> Cells:
    def add(rows: slice) -> Cells:
        return Cells.of(one.rows(rows).to_scipy() + other.rows(rows).to_scipy())

    offsets = one.offsets + other.offsets
    blocks = map_shards(add, row_blocks(offsets, 2 * BLOCK_CELLS), threads)
    return Cells.gathered(blocks, one.width, allowance, offsets[-1])


def count_documents(documents: Ragged, words: int) -> Iterator[Cells]:
    """Yield how often each document holds each word, in blocks of documents."""
    for rows in row_blocks(documents.offsets, 8 * BLOCK_CELLS):
        yield count_rows(documents[rows], words)


def _distinct_words(documents: Ragged, words: int) -> Ragged:
    with Spool(np.int32) as ids, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1))
        for block in count_documents(documents, words):
            offsets.append(len(ids) + block.offsets[1:])
            ids.append(block.columns)
        return Ragged(ids.map(), offsets.map())
