"""A look at some of a corpus's text before it is read, which leaves a pipe or a generator whole."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise
from typing import TypeVar

from firth.core.blocks import TOKEN_END
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus
from firth.corpus.fields import FieldNames
from firth.corpus.partitions import FileRanges, spread_ranges
from firth.corpus.selection import Selection
from firth.corpus.sources import Files, InMemory, Joined, Rows, Selected, Source
from firth.errors import InputError

_MOST_SOURCES = 8
_PLACES = 64
_Part = TypeVar("_Part")


class Buffered:
    """A source whose next pass has begun, so that its start can be looked at and is not lost."""

    def __init__(self, source: Source) -> None:
        self._source, self._head = source, list[Batch]()
        self._rest: Iterator[Batch] | None = None
        self.one_shot = source.one_shot

    def head(self, size: int) -> list[Batch]:
        """Batches with at least `size` bytes, or all."""
        self._rest = self._rest or self._source.batches(None)
        self._head += _first(self._rest, size - sum(batch.size for batch in self._head))
        return self._head

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        head, rest, self._head, self._rest = self._head, self._rest, [], None
        return self._source.batches(wanted) if rest is None else chain(head, rest)

    def size_hint(self) -> int | None:
        return self._source.size_hint()


def sample_batches(corpus: Corpus, size: int, reach: int = 0) -> list[Batch]:
    """About `size` bytes from all over the corpus, since it may be sorted by language or subject.

    What can be read only from its start gives its first `size` bytes, or `reach` bytes if it can
    be read again. The sample does not depend on threads or on a cluster: this process reads it.
    """
    origin = corpus.source.origin
    if not isinstance(origin, Buffered) and not _restarts(origin):
        corpus.source = replace(corpus.source, origin=Buffered(origin))
    return _sample(corpus.source, size, max(size, reach))


def _restarts(origin: Source) -> bool:
    """An iterable may only seem to allow more passes, as a progress bar around a generator does."""
    if isinstance(origin, Joined):
        return all(_restarts(source.origin) for source in origin.sources)
    if isinstance(origin, Rows) and origin.row_count is not None:
        return True
    return not origin.one_shot and (isinstance(origin, Files) or origin.size_hint() is not None)


def _sample(source: Selected, size: int, reach: int) -> list[Batch]:
    # Drawing a random sample would read everything, and change nothing that is learnt here.
    source = replace(source, selection=Selection(source.selection.where))
    # What the sample lacks may come later. If not, the real pass says so.
    source = replace(source, whole=Selected(InMemory([])))
    origin = source.origin

    def start_of(part: Source, size: int) -> list[Batch]:
        return _first(replace(source, origin=part).batches(), size)

    if isinstance(origin, Buffered):
        return start_of(InMemory(origin.head(size)), size)
    if source.needs_fields:  # All that matches may lie between the places.
        return start_of(origin, reach)
    if isinstance(origin, Joined):
        inner = _some(origin.sources)
        shares = size // len(inner), reach // len(inner)
        return [batch for each in inner for batch in _sample(each, *shares)]
    if isinstance(origin, Files):
        files = _some(origin.files)
        places = _PLACES // len(files)
        ranges = [spread_ranges(file, origin.reader, size // len(files), places) for file in files]
        parts = [FileRanges(each, origin.reader) for each in ranges]
        return [batch for part in parts for batch in start_of(part, reach // len(files))]
    head = start_of(origin, 1)
    if isinstance(origin, Rows) and head and (count := origin.row_count or 0) > len(head[0].texts):
        wanted = size * len(head[0].texts) // max(head[0].size, 1)
        if wanted < count:
            with suppress(InputError):  # The real pass names the faulty row by its true number.
                return start_of(origin.taken(_spread_rows(count, wanted)), max(reach, 2 * size))
    return head if sum(batch.size for batch in head) >= reach else start_of(origin, reach)


def _some(parts: Sequence[_Part]) -> Sequence[_Part]:
    return parts[:: -(-len(parts) // _MOST_SOURCES)]


def _spread_rows(count: int, wanted: int) -> list[range]:
    """Runs of rows, since single ones might all be the same side of a parallel text."""
    places = min(max(wanted // 2, _MOST_SOURCES), _PLACES)
    run = max(wanted // places, 2)
    edges = [place * count // places for place in range(places + 1)]
    return [range(start, min(start + run, stop)) for start, stop in pairwise(edges)]


def _first(batches: Iterable[Batch], size: int) -> list[Batch]:
    taken, batches = [], iter(batches)
    while size > 0 and (batch := next(batches, None)) is not None:
        taken.append(batch)
        size -= batch.size
    return taken


def excerpts(batches: list[Batch], size: int, count: int) -> str:
    """About `size` bytes of the batches' text, from `count` evenly spread positions."""
    total = sum(batch.size for batch in batches)
    step, length = (size, size) if total <= size else (total // count, size // count)
    pieces = []
    for batch in batches:
        data, offsets = batch.texts.data.data, batch.texts.offsets
        for start in range(0, batch.size, step):
            end = min(start + length, batch.size)
            inside = offsets[slice(*offsets.searchsorted([start, end]))].tolist()
            pieces += [data[first:last] for first, last in pairwise([start, *inside, end])]
    return b"\n".join(pieces).replace(TOKEN_END, b" ").decode(errors="ignore")
