"""Counting the words that a tokenizer's model will see: a function of a block, and a merge."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np

from firth.arrays import PADDING, Offsets, grown
from firth.core.blocks import WordBlock
from firth.core.executor import Executor, reduce_tasks
from firth.core.intern import InternTable
from firth.core.progress import Advance
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.mapping import map_corpus
from firth.errors import InputError
from firth.subword.splitter import Splitter

Split = Callable[[Strings], WordBlock]

# Sums up to this are exact as floats, and so the same in any order.
MAX_CHARACTERS = 2**53

_SHARD_BYTES = 430_000  # A fifth of a block.


class WordCounts(NamedTuple):
    words: Strings
    counts: Offsets

    @property
    def size(self) -> float:
        """The bytes of text that the words stand for."""
        return float((np.diff(self.words.offsets) * self.counts.astype(np.float64)).sum())

    def times(self, weight: float) -> "WordCounts":
        _check_size(self.size * weight)
        return WordCounts(self.words, np.rint(self.counts * weight).astype(np.int64))


def count_block(split: Split, texts: Strings, repeats: Offsets | None = None) -> WordCounts:
    """Count the words of some texts, each of which may stand for several copies of itself."""
    block = split(texts)
    table = InternTable(min(len(block.starts), 1 << 15))
    ids = table.add(block.data, block.starts, block.ends)
    weights = None if repeats is None else np.repeat(repeats, np.diff(block.offsets))
    return WordCounts(table.strings, np.bincount(ids, weights).astype(np.int64))


def in_shards(blocks: Iterable[Strings]) -> Iterator[Strings]:
    """Parts of the blocks that are small enough for their words to stay in the cache."""
    for texts in blocks:
        cuts = np.searchsorted(texts.offsets, np.arange(0, texts.offsets[-1], _SHARD_BYTES))
        for first, last in pairwise(np.unique([*cuts, len(texts)]).tolist()):
            offsets = texts.offsets[first : last + 1]
            yield Strings(texts.data[offsets[0] : offsets[-1] + PADDING], offsets - offsets[0])


def merge_counts(parts: Iterable[WordCounts]) -> WordCounts:
    table, counts = InternTable(), np.zeros(0, np.int64)
    for part in parts:
        ids = table.add_strings(part.words)
        counts = grown(counts, len(table))
        counts[ids] += part.counts
    merged = WordCounts(table.strings, counts[: len(table)].copy())
    _check_size(merged.size)
    return merged


def count_corpus(
    splitter: Splitter, source: CorpusLike, executor: Executor, progress: bool
) -> WordCounts:
    count, title = partial(_count_partition, splitter), "Counting words" if progress else None
    partitions = map_corpus(count, as_corpus(source), executor, title)
    counted: WordCounts = executor.result(reduce_tasks(_merge_two, partitions, executor))
    return counted


def _count_partition(
    splitter: Splitter, corpus: Corpus, threads: int, advance: Advance
) -> WordCounts:
    def count_shard(texts: Strings) -> WordCounts:
        advance(int(texts.offsets[-1]))
        return count_block(splitter.split, texts)

    return merge_counts(map_shards(count_shard, in_shards(corpus.passages()), threads))


def _merge_two(one: WordCounts, other: WordCounts) -> WordCounts:
    return merge_counts([one, other])


def count_given(split: Split, given: Mapping[str, int]) -> WordCounts:
    """Users' counts. Their words are normalized and split like any other text."""
    for word, count in given.items():
        whole = type(count) is int or (isinstance(count, Integral) and not isinstance(count, bool))
        if not isinstance(word, str) or not whole or count < 0:
            raise InputError(
                f"word counts map strings to whole numbers from 0 up, not {word!r:.40} to "
                f"{count!r:.40}; if these are records, pass their texts"
            )
    words = [word for word, count in given.items() if count]
    _check_size(sum(max(len(word), 1) * int(given[word]) for word in words))
    return count_block(split, Strings.encode(words), np.array([given[w] for w in words], np.int64))


def _check_size(size: float) -> None:
    if size > MAX_CHARACTERS:
        raise InputError("the counts and weights stand for more than 2**53 bytes: scale them down")
