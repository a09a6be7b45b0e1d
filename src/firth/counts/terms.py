"""Counting the terms of documents, in one pass over the text.

Workers split a block and number its words. One thread gives those their terms, which costs
Python's time only for words never seen before, and counts them in each document.
"""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.arrays import Array, Ids, Offsets, grown, offsets_from
from firth.core.blocks import BLOCK_BYTES, WordBlock
from firth.core.executor import ClusterLike, connect
from firth.core.intern import InternTable
from firth.core.progress import Advance
from firth.core.ragged import Ragged, row_blocks
from firth.core.renumber import renumber
from firth.core.strings import Strings, padded
from firth.core.workers import map_shards
from firth.corpus.corpus import Corpus
from firth.corpus.mapping import map_corpus
from firth.counts.csr import Csr, count_rows
from firth.counts.lexicon import spelled
from firth.native.jit import kernel
from firth.text.short import word_finder

_BYTES_A_CELL = 6
_OWN_WORDS = 100_000
"""A worker starts afresh past this many, so that its table stays in the cache."""
_PIECE_BYTES = 1 << 19


class TermCounts(NamedTuple):
    """A row for each document, and a column for each term in the order of first use."""

    terms: InternTable
    cells: Csr


class _Numbering:
    """A worker's own numbers for words. They last many blocks, so few words are new in each."""

    def __init__(self, expected: int) -> None:
        self.words = InternTable(expected)
        self.term_of: Ids = np.zeros(0, np.int32)
        """Only the translating thread uses this."""


class _Numbered(NamedTuple):
    documents: Ragged
    numbering: _Numbering
    first_new: int
    new_words: Strings
    text_bytes: int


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
        count = partial(_count_partition, analyzer, texts)
        futures = map_corpus(count, corpus, executor, "Reading" if progress else None)
        return _joined(map(executor.result, futures))


def _count_partition(
    analyzer: Analyzer,
    texts: Iterable[Strings] | None,
    corpus: Corpus,
    workers: int,
    advance: Advance,
) -> TermCounts:
    size = corpus.size_hint
    if size is not None and size < BLOCK_BYTES // 2:
        workers = 1
    texts = (batch.texts for batch in corpus.batches()) if texts is None else texts
    split = corpus.split if corpus.tokenized else analyzer.rule.split
    translator = _Translator(analyzer)

    own = threading.local()

    def number(block: Strings) -> _Numbered:
        if not hasattr(own, "numbering") or len(own.numbering.words) > _OWN_WORDS:
            own.numbering = _Numbering(min(len(block.data) // 16, _OWN_WORDS))
        words, parts = own.numbering.words, []
        known = len(words)
        for piece in _pieces(block):
            data, starts, ends, offsets = analyzer.with_pairs(split(piece))
            parts.append(Ragged(words.add(data, starts, ends), offsets))
        documents, new_words = Ragged.concatenate(parts), _since(words, known)
        return _Numbered(documents, own.numbering, known, new_words, len(block.data))

    def counted() -> Iterator[Csr]:
        for block in map_shards(number, texts, workers):
            yield translator.count(block)
            advance(block.text_bytes)

    cells = Csr.gathered(counted(), 0, expected=min((size or 0) // _BYTES_A_CELL, 1 << 28))
    return TermCounts(translator.terms, cells._replace(width=len(translator.terms)))


def count_few(texts: list[str], analyzer: Analyzer, columns: dict[str, int]) -> tuple[Csr, Array]:
    """The counts of known single words, and each text's length, with no block to set up."""
    words_of = word_finder(analyzer.rule)
    rows = [list(filter(None, analyzer.terms(words_of(text)))) for text in texts]
    counts = [Counter(columns[term] for term in row if term in columns) for row in rows]
    known = Ragged.from_rows(map(list, counts), np.int32)
    values = np.array([count for row in counts for count in row.values()], np.float32)
    lengths = np.array(list(map(len, rows)), float)
    return Csr(known.offsets, known.values, values, len(columns)), lengths


def _joined(partitions: Iterator[TermCounts]) -> TermCounts:
    """The rows of one or more partitions, joined as they come."""
    head = list(islice(partitions, 2))
    if len(head) == 1:
        return head[0]
    terms = InternTable()
    blocks = (
        cells._replace(columns=terms.add_strings(own_terms.strings)[cells.columns])
        for own_terms, cells in chain(head, partitions)
    )
    return TermCounts(terms, Csr.gathered(blocks, 0)._replace(width=len(terms)))


def _pieces(block: Strings) -> Iterator[Strings]:
    """A few documents at a time, since their spans take several times the room of their text."""
    for rows in row_blocks(block.offsets, _PIECE_BYTES):
        offsets = block.offsets[rows.start : rows.stop + 1]
        yield Strings(padded(block.data[offsets[0] : offsets[-1]].data), offsets - offsets[0])


def _since(table: InternTable, first: int) -> Strings:
    """A view of the table's latest strings, which later additions leave as it is."""
    strings = table.strings
    start = strings.offsets[first]
    return Strings(strings.data[start:], strings.offsets[first:] - start)


class _Translator:
    """Every word seen so far, and its term."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.terms = InternTable()
        self._analyzer = analyzer
        self._words = InternTable()
        self._term_of: Ids = np.zeros(0, np.int32)

    def count(self, block: _Numbered) -> Csr:
        numbering, size = block.numbering, block.first_new + len(block.new_words)
        numbering.term_of = grown(numbering.term_of, size)
        numbering.term_of[block.first_new : size] = self._term_ids(block.new_words)
        documents = renumber(block.documents, numbering.term_of)
        if self._analyzer.ngrams != (1, 1):
            spans = _ngrams(documents, self.terms.strings, *self._analyzer.ngrams)
            documents = Ragged(self.terms.add(spans.data, spans.starts, spans.ends), spans.offsets)
        return count_rows(documents, len(self.terms))

    def _term_ids(self, words: Strings) -> Ids:
        known = len(self._words)
        ids = self._words.add_strings(words)
        new_words, size = _since(self._words, known).decode(), len(self._words)
        forms = Strings.encode(self._analyzer.terms(new_words), "surrogateescape")
        kept = np.flatnonzero(np.diff(forms.offsets))
        self._term_of = grown(self._term_of, size)
        self._term_of[known:size] = -1
        self._term_of[known + kept] = self.terms.add(
            forms.data, forms.offsets[kept], forms.offsets[kept + 1]
        )
        return self._term_of[ids]


def _ngrams(documents: Ragged, terms: Strings, fewest: int, most: int) -> WordBlock:
    """Spell the documents with single spaces, so that an n-gram is a span like any word."""
    text = spelled(terms, documents.values, b" ")
    counts = sum(np.maximum(documents.lengths - n + 1, 0) for n in range(fewest, most + 1))
    offsets = offsets_from(np.asarray(counts))
    block = WordBlock(
        text.data, np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int64), offsets
    )
    _span_ngrams(documents.offsets, text.offsets, fewest, most, block.starts, block.ends)
    return block


@kernel
def _span_ngrams(
    documents: Offsets, words: Offsets, fewest: int, most: int, starts: Offsets, ends: Offsets
) -> None:
    count = 0
    for document in range(len(documents) - 1):
        for n in range(fewest, most + 1):
            for first in range(documents[document], documents[document + 1] - n + 1):
                starts[count], ends[count] = words[first], words[first + n] - 1
                count += 1
