"""How many documents hold each term, in memory that follows neither the documents nor the terms.

Terms are counted in runs of a limited size. If there are several, they wait in a temporary file,
divided by hash, and one bucket at a time is added up and cut down to what a model could keep.
"""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import encode_growing, reading
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Ids, Offsets, grown
from firth.core.digests import line_digests
from firth.core.executor import ClusterLike, connect
from firth.core.progress import Advance
from firth.core.strings import Strings
from firth.corpus.corpus import Corpus
from firth.corpus.mapping import map_corpus
from firth.counts.terms import TermLimits
from firth.io.files import naming_full_disk
from firth.native.jit import kernel

RUN_TERMS = 1 << 20
_BUCKETS = 256


class TermTotals(NamedTuple):
    terms: Vocabulary
    """With the number of uses of each."""
    frequencies: Offsets
    """How many documents hold each term."""
    documents: int

    def take(self, ids: Array) -> "TermTotals":
        return TermTotals(self.terms.take(ids), self.frequencies[ids], self.documents)


def total_terms(
    corpus: Corpus,
    analyzer: Analyzer,
    limits: TermLimits,
    threads: int | None = None,
    progress: bool = False,
    cluster: ClusterLike = None,
) -> TermTotals:
    """The terms that `limits` chooses, in alphabetical order."""
    with connect(cluster, threads) as executor:
        # A worker's result must be whole. In this process, each run is made as it is taken.
        count = partial(_count_partition, reading(analyzer, corpus), executor.in_process)
        futures = map_corpus(count, corpus, executor, "Reading" if progress else None)
        terms, frequencies, documents = totals = _merged(
            chain.from_iterable(map(executor.result, futures)), limits
        )
    return totals.take(limits.chosen(terms.strings, frequencies, terms.counts, documents))


def _count_partition(
    analyzer: Analyzer, is_lazy: bool, corpus: Corpus, threads: int, advance: Advance
) -> Iterable[TermTotals]:
    def blocks() -> Iterator[Strings]:
        for batch in corpus.batches():
            advance(batch.size)
            yield batch.texts

    remaining = blocks()
    runs = (_count_run(analyzer, chain([first], remaining), threads) for first in remaining)
    return runs if is_lazy else list(runs)


def _count_run(analyzer: Analyzer, blocks: Iterator[Strings], threads: int) -> TermTotals:
    """The totals of as many blocks as it takes to find RUN_TERMS terms."""
    terms, documents = Vocabulary(), 0
    frequencies, latest = np.zeros((2, 0), np.int64)
    taken = iter(lambda: next(blocks, None) if len(terms) < RUN_TERMS else None, None)
    for rows in encode_growing(analyzer, taken, terms, threads):
        frequencies, latest = grown(frequencies, len(terms)), grown(latest, len(terms))
        _count_documents(rows.values, rows.offsets, documents, latest, frequencies)
        documents += len(rows)
    return TermTotals(terms, frequencies[: len(terms)], documents)


@kernel
def _count_documents(
    ids: Ids, offsets: Offsets, before: int, latest: Offsets, frequencies: Offsets
) -> None:
    """`latest` has the number, from 1, of the last document that held each term."""
    for row in range(1, len(offsets)):
        for at in range(offsets[row - 1], offsets[row]):
            term = uint64(ids[uint64(at)])
            frequencies[term] += latest[term] != before + row
            latest[term] = before + row


def _merged(runs: Iterator[TermTotals], limits: TermLimits) -> TermTotals:
    """The sum of the runs, without most of the terms that `limits` would not choose."""
    held, documents = _sum([], 0), 0
    key = np.random.SeedSequence().generate_state(2, np.uint64)
    places: list[list[int]] = []
    with tempfile.SpooledTemporaryFile(1, prefix="firth-") as file:

        def write(bucket: TermTotals) -> int:
            place = file.tell()
            with naming_full_disk(tempfile.gettempdir()):
                pickle.dump(bucket, file, 5)
            return place

        def read(place: int) -> TermTotals:
            file.seek(place)
            bucket: TermTotals = pickle.load(file)
            return bucket

        for run in runs:
            documents += run.documents
            held = _sum([held, run], documents) if len(held.terms) else run
            del run
            if len(held.terms) >= RUN_TERMS:
                places.append(list(map(write, _buckets(held, key))))
                held = _sum([], 0)
        if not places:
            return held._replace(documents=documents)
        places.append(list(map(write, _buckets(held, key))))
        sums = (_sum(map(read, bucket), documents) for bucket in zip(*places, strict=True))
        return _best(sums, limits, documents)


def _buckets(totals: TermTotals, key: Array) -> Iterator[TermTotals]:
    digests, _ = line_digests(totals.terms.strings, key)
    buckets = digests.data[digests.offsets[:-1]]
    order = np.argsort(buckets, kind="stable")
    bounds = np.searchsorted(buckets[order], np.arange(_BUCKETS + 1))
    return (totals.take(order[start:stop]) for start, stop in pairwise(bounds))


def _sum(parts: Iterable[TermTotals], documents: int) -> TermTotals:
    terms, frequencies = Vocabulary(), np.zeros(0, np.int64)
    for part in parts:
        ids = terms.merge(part.terms)
        frequencies = grown(frequencies, len(terms))
        frequencies[ids] += part.frequencies
    return TermTotals(terms, frequencies[: len(terms)], documents)


def _best(buckets: Iterable[TermTotals], limits: TermLimits, documents: int) -> TermTotals:
    """The buckets together, cut down to the limits whenever their terms have doubled."""
    held: list[TermTotals] = []
    least_uses = 0
    for bucket in buckets:
        held.append(bucket.take(np.flatnonzero(bucket.terms.counts >= least_uses)))
        if sum(len(part.terms) for part in held[1:]) > len(held[0].terms):
            terms, frequencies, _ = totals = _sum(held, documents)
            best = limits.best(terms.strings, frequencies, terms.counts, documents)
            if len(best) == limits.max_terms:
                least_uses = terms.counts[best].min()
            # If no term fits, any one stays, so that the error will name the limits.
            held = [totals.take(best if len(best) else np.arange(1))]
    return _sum(held, documents)
