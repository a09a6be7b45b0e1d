"""A corpus as word ids. Text is scanned once; every later pass reads the ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.analysis.partitioned_ids import PartitionedIds
from firth.analysis.vocabulary import MinCount, Tally, Vocabulary, WordCounter, tally
from firth.arrays import Ids, Offsets
from firth.core.blocks import TextBlock, WordBlock
from firth.core.executor import Executor, Future, LocalExecutor, reduce_tasks
from firth.core.intern import InternTable
from firth.core.progress import Advance
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.corpus.corpus import Corpus
from firth.corpus.mapping import map_corpus
from firth.io.spool import Spool, spooled
from firth.native.jit import kernel
from firth.text.rules import WordRule


@dataclass(frozen=True, eq=False)
class EncodedCorpus:
    vocabulary: Vocabulary
    ids: PartitionedIds
    """The ids of every document, empty ones too, mapped from temporary files."""
    tokens: int
    """How many words the text had, including those that the vocabulary left out."""
    rule: WordRule

    @cached_property
    def documents(self) -> Ragged:
        """The ids in this process. If a cluster has them, they are fetched."""
        return self.ids.gathered()

    def restricted(
        self, min_count: MinCount = 1, max_words: int | None = None, keep: Sequence[str] = ()
    ) -> "EncodedCorpus":
        """Rank the words again, as `encode_corpus` does. This rewrites the ids in place."""
        counter = WordCounter()
        ids = counter.add(Strings.encode(self.vocabulary.words), self.vocabulary.counts)
        vocabulary, ranks = counter.ranked(min_count, max_words, keep)
        documents = renumber(self.documents, ranks[ids])
        return replace(self, vocabulary=vocabulary, ids=PartitionedIds.of(documents))


class TalliedBlock(NamedTuple):
    tally: Tally
    ends: Offsets
    """Where each document that this block finishes ends, among its tokens."""
    text_bytes: int


def tally_blocks(corpus: Corpus, threads: int) -> Iterator[TalliedBlock]:
    """Split and count each block of a corpus, before any normalization."""

    def from_text(block: TextBlock) -> TalliedBlock:
        return from_words(corpus.rule.split(block.texts), block.unfinished)

    def from_words(block: WordBlock, unfinished: bool = False) -> TalliedBlock:
        ends = block.offsets[1 : len(block.offsets) - unfinished]
        return TalliedBlock(tally(block), ends, len(block.data))

    if corpus.tokenized:
        return map_shards(from_words, corpus.word_blocks(), threads)
    return map_shards(from_text, corpus.blocks(cut=True), threads)


def encode_corpus(
    corpus: Corpus,
    *,
    min_count: MinCount = 1,
    max_words: int | None = None,
    keep: Sequence[str] = (),
    threads: int = 1,
    executor: Executor | None = None,
    progress: bool = False,
) -> EncodedCorpus:
    """Build the vocabulary, and write each document as ids, without the words that have none.

    The ids stay with the `executor`, which by default is this process with its `threads`.
    """
    executor = executor or LocalExecutor(threads)
    scans = list(map_corpus(_scan, corpus, executor, "Reading" if progress else None))
    counters = (executor.submit(attrgetter("forms"), scan) for scan in scans)
    forms = executor.result(reduce_tasks(WordCounter.plus, counters, executor))
    vocabulary, ranks = forms.ranked(min_count, max_words, keep)
    table = InternTable(len(vocabulary))
    kept = np.flatnonzero(ranks >= 0)
    table.add_strings(forms.words.take(kept[np.argsort(ranks[kept])]))
    shared = executor.share(table)

    def ranked_partitions() -> Iterator[Future]:
        while scans:  # Each is let go of, so that a worker does not hold its ids twice.
            yield executor.submit(_ranked, scans.pop(0), shared, executor.in_process)

    ids = PartitionedIds(executor, ranked_partitions())
    return EncodedCorpus(vocabulary, ids, int(forms.counts.sum()), corpus.rule)


class _Scan(NamedTuple):
    """Documents as ids of spellings, with each spelling's id among the normal forms."""

    forms: WordCounter
    form_ids: Ids
    documents: Ragged


def _scan(corpus: Corpus, threads: int, advance: Advance) -> _Scan:
    counter = WordCounter()
    with Spool(np.int32) as ids, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1))
        for (words, counts, local_ids), ends, text_bytes in tally_blocks(corpus, threads):
            offsets.append(len(ids) + ends)
            ids.append(counter.add(words, counts).take(local_ids))
            advance(text_bytes)
        return _Scan(*counter.normalized(corpus.rule), Ragged(ids.map(), offsets.map()))


def _ranked(scan: _Scan, vocabulary: InternTable, in_place: bool) -> Ragged:
    """A partition as ids of the vocabulary. A task that may run twice needs a copy."""
    ranks = vocabulary.find_strings(scan.forms.words)
    return renumber(scan.documents if in_place else spooled([scan.documents]), ranks[scan.form_ids])


def renumber(documents: Ragged, new_ids: Ids) -> Ragged:
    """Replace each id in place, and close up where the new id is -1."""
    ids, offsets = documents.values, documents.offsets
    read = document = written = 0
    while read < len(ids):  # In slices, so that Ctrl-C is heard.
        stop = min(read + (1 << 24), len(ids))
        document, written = _renumber(ids, offsets, new_ids, read, stop, document, written)
        read = stop
    offsets[document:] = written
    return Ragged(ids[:written], offsets)


@kernel
def _renumber(
    ids: Ids, offsets: Offsets, new_ids: Ids, read: int, stop: int, document: int, written: int
) -> tuple[int, int]:
    while read < stop:
        while offsets[document] == read:
            offsets[document] = written
            document += 1
        end = min(offsets[document], stop)
        for at in range(read, end):
            new_id = ids[uint64(written)] = new_ids[uint64(ids[uint64(at)])]
            written += new_id >= 0
        read = end
    return document, written
