"""Counting the terms of documents, in one pass over the text.

Workers split a block and number its distinct words. One thread gives those their terms, which costs
Python's time only for words never seen before, and counts them in each document.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.core.arrays import Bytes, Ids, Offsets, grown, offsets_from
from firth.core.intern import InternTable
from firth.core.jit import kernel
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.strings import PADDING, Strings, padded
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import Corpus
from firth.corpus.encoded import renumber
from firth.counts.analyzer import Analyzer
from firth.counts.cells import Cells, count_rows, row_blocks
from firth.text.blocks import BLOCK_BYTES, WordBlock

_BYTES_A_CELL = 6
_PIECE_BYTES = 1 << 19


class TermCounts(NamedTuple):
    """A row for each document, and a column for each term in the order of first use."""

    terms: InternTable
    cells: Cells


class _Numbered(NamedTuple):
    """Documents as places among the block's distinct words."""

    words: Strings
    documents: Ragged
    text_bytes: int


def count_terms(
    corpus: Corpus,
    analyzer: Analyzer,
    threads: int | None = None,
    progress: bool = False,
    texts: Iterable[Strings] | None = None,
) -> TermCounts:
    """A caller that reads the corpus's batches itself passes on their `texts`."""
    size, workers = corpus.size_hint, thread_count(threads)
    if size is not None and size < BLOCK_BYTES // 2:
        workers = 1
    texts = (batch.texts for batch in corpus.batches()) if texts is None else texts
    split = corpus.split if corpus.tokenized else analyzer.rule.split
    translator = _Translator(analyzer)

    def number(block: Strings) -> _Numbered:
        table, parts = InternTable(min(len(block.data) // 48, 1 << 16)), []
        for piece in _pieces(block):
            data, starts, ends, offsets = analyzer.with_pairs(split(piece))
            parts.append(Ragged(table.add(data, starts, ends), offsets))
        return _Numbered(table.strings, Ragged.concatenate(parts), len(block.data))

    def counted() -> Iterator[Cells]:
        with progress_bar("Reading", size, progress) as advance:
            for block in map_shards(number, texts, workers):
                yield translator.count(block)
                advance(block.text_bytes)

    cells = Cells.gathered(counted(), 0, expected=min((size or 0) // _BYTES_A_CELL, 1 << 28))
    return TermCounts(translator.terms, cells._replace(width=len(translator.terms)))


def _pieces(block: Strings) -> Iterator[Strings]:
    """A few documents at a time, since their spans take several times the room of their text."""
    for rows in row_blocks(block.offsets, _PIECE_BYTES):
        offsets = block.offsets[rows.start : rows.stop + 1]
        yield Strings(padded(block.data[offsets[0] : offsets[-1]].data), offsets - offsets[0])


class _Translator:
    """Every word seen so far, and its term."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.terms = InternTable()
        self._analyzer = analyzer
        self._words = InternTable()
        self._term_of: Ids = np.zeros(0, np.int32)

    def count(self, block: _Numbered) -> Cells:
        documents = renumber(block.documents, self._term_ids(block.words))
        if self._analyzer.ngrams != (1, 1):
            spans = _ngrams(documents, self.terms.strings, *self._analyzer.ngrams)
            documents = Ragged(self.terms.add(spans.data, spans.starts, spans.ends), spans.offsets)
        return count_rows(documents, len(self.terms))

    def _term_ids(self, words: Strings) -> Ids:
        known = len(self._words)
        ids = self._words.add_strings(words)
        seen = self._words.strings
        start = seen.offsets[known]
        new_words = Strings(seen.data[start:], seen.offsets[known:] - start).decode()
        forms = Strings.encode(self._analyzer.terms(new_words), "surrogateescape")
        kept = np.flatnonzero(np.diff(forms.offsets))
        self._term_of = grown(self._term_of, len(seen))
        self._term_of[known : len(seen)] = -1
        self._term_of[known + kept] = self.terms.add(
            forms.data, forms.offsets[kept], forms.offsets[kept + 1]
        )
        return self._term_of[ids]


def _ngrams(documents: Ragged, terms: Strings, fewest: int, most: int) -> WordBlock:
    """Spell the documents with single spaces, so that an n-gram is a span like any word."""
    ids = documents.values
    starts = offsets_from(terms.offsets[ids + 1] - terms.offsets[ids] + 1)
    data = np.zeros(starts[-1] + PADDING, np.uint8)
    _spell(ids, terms.data, terms.offsets, data)
    counts = sum(np.maximum(documents.lengths - n + 1, 0) for n in range(fewest, most + 1))
    offsets = offsets_from(np.asarray(counts))
    block = WordBlock(
        data, np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int64), offsets
    )
    _span_ngrams(documents.offsets, starts, fewest, most, block.starts, block.ends)
    return block


@kernel
def _spell(ids: Ids, data: Bytes, offsets: Offsets, spelled: Bytes) -> None:
    size = 0
    for term in ids:
        for at in range(offsets[term], offsets[term + 1]):
            spelled[uint64(size)] = data[uint64(at)]
            size += 1
        spelled[size] = ord(" ")
        size += 1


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
