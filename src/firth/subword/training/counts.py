"""Counting the words that a tokenizer's model will see."""

import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, TypeVar

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import encode_growing
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Offsets
from firth.core.blocks import WordBlock
from firth.core.executor import Executor, reduce_tasks
from firth.core.progress import Advance
from firth.core.strings import Strings
from firth.core.text_runner import bind_python_split
from firth.core.unicode import compile_pattern
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.fields import as_text
from firth.corpus.mapping import map_corpus
from firth.corpus.passages import passages
from firth.corpus.selection import field_values
from firth.errors import InputError
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer
from firth.text.patterns import LETTER
from firth.text.splitters import Splitter

Split = Callable[[Strings], WordBlock]
Counts = TypeVar("Counts")

# Sums up to this are exact as floats, and so the same in any order.
MAX_BYTES = 2**53

_SPACED_WORD = compile_pattern(LETTER)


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


class _PreTokens(Splitter):
    """A tokenizer's normalizers and pre-tokenizers, as the splitter of an analyzer."""

    def __init__(self, split: Split) -> None:
        self._split = split

    def bind(self, scratch: Scratch, texts: TextBuffer) -> WordBlock:
        return bind_python_split(scratch, texts, self._split)

    def settings(self) -> dict[str, Any]:
        return {"kind": "pre-tokens"}


def merge_counts(parts: Iterable[WordCounts]) -> WordCounts:
    total = Vocabulary()
    for part in parts:
        total.merge(Vocabulary(*part))
    return _counted(total)


def count_corpus(
    split: Split, source: CorpusLike, executor: Executor, progress: bool, share: float = 1
) -> WordCounts:
    """The words of a corpus, or of about a `share` of its passages."""
    count = partial(_count_partition, split, share)
    return _counted(_map_reduce(count, Vocabulary.plus, source, executor, progress))


def count_groups(
    split: Split, source: CorpusLike, by: str, executor: Executor, progress: bool, share: float = 1
) -> list[WordCounts]:
    """As `count_corpus` for each value of a field that has any words, in one pass."""
    count = partial(_count_partition_groups, split, share, by)
    groups = _map_reduce(count, _merged_groups, source, executor, progress)
    return [_counted(groups[value]) for value in sorted(groups) if len(groups[value])]


def _map_reduce(
    count: Callable[[Corpus, int, Advance], Counts],
    merge: Callable[[Counts, Counts], Counts],
    source: CorpusLike,
    executor: Executor,
    progress: bool,
) -> Counts:
    title = "Counting words" if progress else None
    partitions = map_corpus(count, as_corpus(source), executor, title)
    total: Counts = executor.result(reduce_tasks(merge, partitions, executor))
    return total


def _count_partition(
    split: Split, share: float, corpus: Corpus, threads: int, advance: Advance
) -> Vocabulary:
    def blocks() -> Iterator[Strings]:
        for texts in corpus.passages():
            advance(int(texts.offsets[-1]))
            yield _sampled(texts, share)

    words = Vocabulary()
    deque(encode_growing(Analyzer(_PreTokens(split)), blocks(), words, threads), 0)
    return words


def _count_partition_groups(
    split: Split, share: float, by: str, corpus: Corpus, threads: int, advance: Advance
) -> dict[str, Vocabulary]:
    values: deque[str] = deque()

    def blocks() -> Iterator[Strings]:
        batches = passages(corpus.source.batches([by]), cut=not corpus.tokenized)
        for batch, column in field_values(batches, by):
            texts, named = corpus.texts_of(batch), column.map(as_text)
            advance(int(texts.offsets[-1]))
            distinct, numbers = np.unique(np.array(named.values, object), return_inverse=True)
            of_texts = numbers[named.codes]
            for number, value in enumerate(distinct):
                values.append(value)
                yield _sampled(texts.take(np.flatnonzero(of_texts == number)), share)

    words, groups = Vocabulary(), defaultdict[str, Vocabulary](Vocabulary)
    for ids in encode_growing(Analyzer(_PreTokens(split)), blocks(), words, threads):
        used, uses = np.unique(ids.values, return_counts=True)
        groups[values.popleft()].merge(Vocabulary(words.strings.take(used), uses))
    return groups


def _merged_groups(
    one: dict[str, Vocabulary], other: dict[str, Vocabulary]
) -> dict[str, Vocabulary]:
    return one | other | {value: one[value].plus(other[value]) for value in one.keys() & other}


def _sampled(texts: Strings, share: float) -> Strings:
    """Chosen by their content, so that their order does not matter."""
    if share >= 1:
        return texts
    hashes = np.fromiter(map(zlib.crc32, texts.to_bytes()), np.int64, len(texts))
    return texts.take(np.flatnonzero(hashes < share * 2**32))


def _counted(words: Vocabulary) -> WordCounts:
    counted = WordCounts(words.strings, words.counts)
    _check_size(counted.size)
    return counted


def count_given(split: Split, given: Mapping[str, int], needs_spaces: bool) -> WordCounts:
    """Users' counts. Their words are normalized and split like any other text.

    A pipeline `needs_spaces` if its words start with one. If no key does, each gets the space that
    running text would give it, without which no piece could start a word there.
    """
    for word, count in given.items():
        whole = type(count) is int or (isinstance(count, Integral) and not isinstance(count, bool))
        if not isinstance(word, str) or not whole or count < 0:
            raise InputError(
                f"word counts map strings to whole numbers from 0 up, not {word!r:.40} to "
                f"{count!r:.40}; if these are records, pass their texts"
            )
    words = [word for word, count in given.items() if count]
    _check_size(sum(max(len(word), 1) * int(given[word]) for word in words))
    texts = words
    if needs_spaces and not any(word.startswith(" ") for word in words):
        texts = [f" {word}" if _SPACED_WORD.match(word) else word for word in words]
    found = Vocabulary()
    (ids,) = encode_growing(Analyzer(_PreTokens(split)), [Strings.encode(texts)], found, 1)
    repeats = np.repeat([given[word] for word in words], ids.lengths)
    return WordCounts(found.strings, np.bincount(ids.values, repeats).astype(np.int64))


def _check_size(size: float) -> None:
    if size > MAX_BYTES:
        raise InputError("the counts and weights stand for more than 2**53 bytes: scale them down")
