"""Counting the terms of documents, in one pass over the text."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import Encoder, encode_growing, reading
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Offsets
from firth.core.blocks import BLOCK_BYTES
from firth.core.executor import ClusterLike, connect
from firth.core.progress import Advance
from firth.core.ragged import Ragged
from firth.core.renumber import drop_negative
from firth.core.strings import Strings, alphabetical
from firth.corpus.corpus import Corpus, CorpusLike
from firth.corpus.mapping import map_corpus
from firth.counts.csr import Csr, count_rows
from firth.errors import InputError, check_integer, check_number
from firth.native.pool import ScratchPool

_BYTES_AN_ENTRY = 6


class TermCounts(NamedTuple):
    """A row for each document, and a column for each term in the order of first use."""

    terms: Vocabulary
    matrix: Csr


class TermLimits(NamedTuple):
    """Which terms a model keeps. A limit on documents is a number (an int) or a share (a float)."""

    min_df: float
    max_df: float
    max_terms: int | None

    def check(self) -> None:
        for name in ("min_df", "max_df"):
            if isinstance(limit := getattr(self, name), Integral):
                check_integer(name, limit, 0)
            else:
                check_number(f"{name}, as a share,", limit, 0, 1)
        if self.max_terms is not None:
            check_integer("max_terms", self.max_terms, 1)

    def chosen(self, terms: Strings, frequencies: Offsets, uses: Array, documents: int) -> Array:
        """The `best` terms in alphabetical order. It is an error if there are none."""
        if not frequencies.any():
            raise InputError("the documents have no terms: they are empty, or all stop words")
        if not len(kept := self.best(terms, frequencies, uses, documents)):
            fewest, most = self._bounds(documents)
            raise InputError(
                f"no term is in at least {fewest:g} and at most {most:g} of the {documents:,} "
                "documents: lower min_df or raise max_df"
            )
        return alphabetical(terms, kept)

    def best(self, terms: Strings, frequencies: Offsets, uses: Array, documents: int) -> Array:
        """The terms within the limits. Among those with equal uses, the alphabet decides."""
        fewest, most = self._bounds(documents)
        kept = np.flatnonzero((frequencies >= max(fewest, 1)) & (frequencies <= most))
        if self.max_terms is None or len(kept) <= self.max_terms:
            return kept
        least = np.partition(uses[kept], -self.max_terms)[-self.max_terms]
        kept = alphabetical(terms, kept[uses[kept] >= least])
        return kept[np.argsort(-uses[kept], kind="stable")[: self.max_terms]]

    def _bounds(self, documents: int) -> list[float]:
        limits = self.min_df, self.max_df
        return [limit if isinstance(limit, Integral) else limit * documents for limit in limits]


def count_terms(
    corpus: Corpus,
    analyzer: Analyzer,
    threads: int | None = None,
    progress: bool = False,
    texts: Iterable[Strings] | None = None,
    cluster: ClusterLike = None,
) -> TermCounts:
    """A caller that reads the corpus's batches itself passes on their `texts`, and no cluster."""
    with connect(cluster, threads) as executor:
        count = partial(_count_partition, reading(analyzer, corpus), texts)
        futures = map_corpus(count, corpus, executor, "Reading" if progress else None)
        return _joined(map(executor.result, futures))


class TermCounter:
    """Counts the terms that a fitted model knows. Any thread may use it."""

    def __init__(self, analyzer: Analyzer, vocabulary: Vocabulary) -> None:
        self.analyzer, self.vocabulary = analyzer, vocabulary
        self._encoder = Encoder(analyzer, vocabulary)
        self._latest = ScratchPool(lambda: np.zeros(len(vocabulary), np.int32))

    def count(
        self, documents: CorpusLike, threads: int | None, cluster: ClusterLike = None
    ) -> tuple[Csr, Array]:
        """The counts, and how many terms each document has with the unknown ones."""
        blocks = self._encoder.map(documents, self._count_block, threads, cluster)
        if len(blocks) == 1:
            return blocks[0]
        counts, lengths = zip(*blocks, strict=True)
        entries = sum(len(block.values) for block in counts)
        return Csr.gathered(counts, len(self.vocabulary), expected=entries), np.concatenate(lengths)

    def arrays(self) -> dict[str, Array]:
        """What a stored model holds of its terms and its analyzer."""
        return self.vocabulary.arrays("terms") | self.analyzer.arrays()

    def __reduce__(self) -> tuple[Any, ...]:
        return TermCounter, (self.analyzer, self.vocabulary)

    def _count_block(self, ids: Ragged) -> tuple[Csr, Array]:
        lengths, latest = ids.lengths, self._latest.take()
        counts = count_rows(drop_negative(ids), len(latest), latest)
        latest[counts.columns] = 0
        self._latest.give_back(latest)
        return counts, lengths


def _count_partition(
    analyzer: Analyzer,
    texts: Iterable[Strings] | None,
    corpus: Corpus,
    threads: int,
    advance: Advance,
) -> TermCounts:
    size, terms = corpus.size_hint, Vocabulary()

    def blocks() -> Iterator[Strings]:
        for block in (batch.texts for batch in corpus.batches()) if texts is None else texts:
            advance(int(block.offsets[-1]))
            yield block

    workers = 1 if size is not None and size < BLOCK_BYTES // 2 else threads
    rows = (
        count_rows(ids, len(terms)) for ids in encode_growing(analyzer, blocks(), terms, workers)
    )
    matrix = Csr.gathered(rows, 0, expected=min((size or 0) // _BYTES_AN_ENTRY, 1 << 28))
    return TermCounts(terms, matrix._replace(width=len(terms)))


def _joined(partitions: Iterator[TermCounts]) -> TermCounts:
    """The rows of one or more partitions, joined as they come."""
    head = list(islice(partitions, 2))
    if len(head) == 1:
        return head[0]
    terms = Vocabulary()
    blocks = (
        matrix._replace(columns=terms.merge(own_terms)[matrix.columns])
        for own_terms, matrix in chain(head, partitions)
    )
    return TermCounts(terms, Csr.gathered(blocks, 0)._replace(width=len(terms)))
