"""A look at some of a corpus's text before it is read, which leaves a pipe or a generator whole."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise

from firth.core.blocks import TOKEN_END
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus
from firth.corpus.fields import FieldNames
from firth.corpus.partitions import FileRange, FileRanges
from firth.corpus.selection import AbsentFieldError, Selection
from firth.corpus.sources import Files, InMemory, Joined, Selected, Source

_MOST_SOURCES = 8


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


def sample_batches(corpus: Corpus, size: int) -> list[Batch]:
    """The first `size` bytes or more, shared among several files if there are several.

    It does not depend on threads or on a cluster, since this process reads it.
    """
    origin = corpus.source.origin
    if not isinstance(origin, Buffered) and not _restarts(origin):
        corpus.source = replace(corpus.source, origin=Buffered(origin))
    return _sample(corpus.source, size)


def _restarts(origin: Source) -> bool:
    """An iterable may only seem to allow more passes, as a progress bar around a generator does."""
    if isinstance(origin, Joined):
        return all(_restarts(source.origin) for source in origin.sources)
    return not origin.one_shot and (isinstance(origin, Files) or origin.size_hint() is not None)


def _sample(source: Selected, size: int) -> list[Batch]:
    origin = source.origin
    origins: list[Source] = [origin]
    if isinstance(origin, Buffered):
        origins = [InMemory(origin.head(size))]
    elif isinstance(origin, Joined) and not source.needs_fields:
        inner = origin.sources[:: -(-len(origin.sources) // _MOST_SOURCES)]
        return [batch for each in inner for batch in _sample(each, size // len(inner))]
    elif isinstance(origin, Files) and not source.needs_fields:
        files = origin.files[:: -(-len(origin.files) // _MOST_SOURCES)]
        origins = [FileRanges([FileRange(file, 0)], origin.reader) for file in files]
    # Drawing a random sample would read everything, and change nothing that is learnt here.
    source = replace(source, selection=Selection(source.selection.where))
    batches: list[Batch] = []
    with suppress(AbsentFieldError):  # The field may come later. If not, the real pass says so.
        for each in origins:
            batches += _first(replace(source, origin=each).batches(), size // len(origins))
    return batches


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
