"""A corpus as word ids. Text is scanned once; every later pass reads the ids."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import itemgetter

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import encode_growing, reading
from firth.analysis.partitioned_ids import PartitionedIds
from firth.analysis.vocabulary import MinCount, Vocabulary
from firth.core.blocks import TextBlock
from firth.core.executor import Executor, Future, LocalExecutor, reduce_tasks
from firth.core.progress import Advance
from firth.core.ragged import Ragged
from firth.core.renumber import renumber
from firth.core.strings import Strings
from firth.corpus.corpus import Corpus
from firth.corpus.mapping import map_corpus
from firth.io.spool import Spool, spooled


@dataclass(frozen=True, eq=False)
class EncodedCorpus:
    """A corpus as ids, with their vocabulary: what a model trains on."""

    vocabulary: Vocabulary
    ids: PartitionedIds
    """The ids of every document, empty ones too, mapped from temporary files."""
    tokens: int
    """How many words the text had, including those that the vocabulary left out."""
    rule: Analyzer

    @cached_property
    def documents(self) -> Ragged:
        """The ids in this process. If a cluster has them, they are fetched."""
        return self.ids.gathered()

    def restricted(
        self, min_count: MinCount = 1, max_words: int | None = None, keep: Sequence[str] = ()
    ) -> "EncodedCorpus":
        """Rank the words, as `encode_corpus` does. This rewrites the ids in place."""
        vocabulary, ranks = self.vocabulary.ranked(min_count, max_words, keep)
        documents = renumber(self.documents, ranks)
        return replace(self, vocabulary=vocabulary, ids=PartitionedIds.of(documents))


def encode_corpus(
    corpus: Corpus,
    rule: Analyzer,
    *,
    min_count: MinCount = 1,
    max_words: int | None = None,
    keep: Sequence[str] = (),
    threads: int = 1,
    executor: Executor | None = None,
    progress: bool = False,
) -> EncodedCorpus:
    """Rank the words by count, and write each document as ids, without the words that have none.

    The ids stay with the `executor`, which by default is this process with its `threads`.
    """
    executor, title = executor or LocalExecutor(threads), "Reading" if progress else None
    scans = list(map_corpus(partial(_scan_partition, rule), corpus, executor, title))
    vocabularies = (executor.submit(itemgetter(0), scan) for scan in scans)
    words = executor.result(reduce_tasks(Vocabulary.plus, vocabularies, executor))
    vocabulary, _ = words.ranked(min_count, max_words, keep)
    shared = executor.share(vocabulary)

    def ranked_partitions() -> Iterator[Future]:
        while scans:  # Each is let go of, so that a worker does not hold its ids twice.
            yield executor.submit(_ranked, scans.pop(0), shared, executor.in_process)

    ids = PartitionedIds(executor, ranked_partitions())
    return EncodedCorpus(vocabulary, ids, int(words.counts.sum()), rule)


def encode_blocks(
    blocks: Iterable[TextBlock], rule: Analyzer, threads: int, advance: Advance
) -> EncodedCorpus:
    """For a caller that reads a corpus itself. The words are in order of first use."""
    vocabulary, documents = _scan(blocks, rule, threads, advance)
    return EncodedCorpus(vocabulary, PartitionedIds.of(documents), len(documents.values), rule)


def _scan_partition(
    rule: Analyzer, corpus: Corpus, threads: int, advance: Advance
) -> tuple[Vocabulary, Ragged]:
    return _scan(corpus.raw_blocks(), reading(rule, corpus), threads, advance)


def _scan(
    blocks: Iterable[TextBlock], analyzer: Analyzer, threads: int, advance: Advance
) -> tuple[Vocabulary, Ragged]:
    vocabulary, unfinished = Vocabulary(), deque[bool]()

    def texts() -> Iterator[Strings]:
        for block in blocks:
            unfinished.append(block.unfinished)
            advance(int(block.texts.offsets[-1]))
            yield block.texts

    with Spool(np.int32) as ids, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1))
        for documents in encode_growing(analyzer, texts(), vocabulary, threads):
            ends = documents.offsets[1:]
            offsets.append(len(ids) + (ends[:-1] if unfinished.popleft() else ends))
            ids.append(documents.values)
        return vocabulary, Ragged.trusted(ids.map(), offsets.map())


def _ranked(scan: tuple[Vocabulary, Ragged], vocabulary: Vocabulary, in_place: bool) -> Ragged:
    """A partition as ids of the vocabulary. A task that may run twice needs a copy."""
    words, documents = scan
    return renumber(documents if in_place else spooled([documents]), vocabulary.find(words.strings))
