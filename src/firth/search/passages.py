"""An index of the passages of long texts, so that a snippet is found without reading a text."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.arrays import offsets_from
from firth.core.blocks import BLOCK_BYTES
from firth.core.ragged import row_blocks
from firth.core.strings import Strings
from firth.corpus.batches import cut_point
from firth.io.storage import Part, Stored
from firth.search.columns import as_bits
from firth.search.formula import Formula
from firth.search.inverted import InvertedIndex
from firth.search.searcher import Searcher

LONG_BYTES = 1 << 14
_PASSAGE_BYTES = 1 << 11
_COVERAGE = Formula("lucene", k1=0.1, b=0, delta=0)
"""Repeats count for little, as a snippet should have many of the query's terms."""


class Passages:
    """Passage `i` is the bytes from `starts[i]` to `ends[i]` of a segment's texts."""

    def __init__(self, stored: Stored, analyzer: Analyzer) -> None:
        self._stored, self._analyzer = stored, analyzer
        self._starts = stored.array("starts", np.int64, [None])
        self._ends = stored.array("ends", np.int64, [len(self._starts)])

    def best(self, query: str, start: int, end: int) -> tuple[int, int]:
        """The passage of the text between these bytes that best matches, or else its first."""
        first, stop = self._starts.searchsorted([start, end]).tolist()
        if first >= stop:
            raise self._stored.damaged("a long text has no passages")
        allowed = np.zeros(len(self._starts), bool)
        allowed[first:stop] = True
        found = self._searcher.search([query], 1, [as_bits(allowed)], 1)[0].values
        passage = found.item(0) if len(found) else first
        return self._starts.item(passage), self._ends.item(passage)

    @cached_property
    def _searcher(self) -> Searcher:
        index = InvertedIndex(self._stored.part("terms"), len(self._starts))
        return Searcher([index], [np.ones(index.documents, bool)], self._analyzer, _COVERAGE)


def index_passages(texts: Strings, analyzer: Analyzer, threads: int) -> Part | None:
    """What `Passages` reads, or None if no text is long."""
    offsets = texts.offsets
    long = np.flatnonzero(np.diff(offsets) > LONG_BYTES).tolist()
    spans = [span for at in long for span in _cut(texts, *offsets[at : at + 2].tolist())]
    if not spans:
        return None
    starts, ends = np.array(spans, np.int64).T.copy()
    runs = row_blocks(offsets_from(ends - starts), BLOCK_BYTES)
    blocks = (Strings.gather(texts.data, starts[run], ends[run]) for run in runs)
    terms = InvertedIndex.of_texts(analyzer, blocks, threads).stored
    return Part({"starts": starts, "ends": ends}, {}).holding("terms", Part(terms.arrays, {}))


def _cut(texts: Strings, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _PASSAGE_BYTES:
        size = cut_point(texts.data[start : start + _PASSAGE_BYTES].tobytes()) or _PASSAGE_BYTES
        yield start, (start := start + size)
    yield start, end
