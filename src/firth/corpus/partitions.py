"""Partitions of a corpus, which workers read by themselves and together read as the whole."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from io import BufferedReader
from itertools import chain, count, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from firth.core.blocks import BLOCK_BYTES
from firth.core.executor import Executor, map_tasks
from firth.corpus.batches import Batch
from firth.corpus.batches import whole as whole_documents
from firth.corpus.fields import FieldNames
from firth.corpus.json_values import is_json_lines
from firth.corpus.readers import Reader, Tasks
from firth.corpus.settings import CorpusFormat
from firth.corpus.sources import Files, InMemory, Joined, Selected
from firth.errors import InputError
from firth.io.archives import is_archive
from firth.io.locations import File
from firth.io.streams import is_url, open_input, reading_errors
from firth.io.workbooks import is_workbook

_MAX_RANGE_BYTES = 1 << 28
_PARTITIONS_A_SLOT = 4


class FileRange(NamedTuple):
    """A whole file, or some whole lines of it."""

    file: File
    size: int
    start: int = 0
    format: CorpusFormat | None = None
    """What the file was recognised as, if it is cut."""
    further: tuple[range, ...] = ()
    """For a sample, the bytes of other lines to parse with these."""


@dataclass(frozen=True)
class FileRanges:
    """A source of consecutive ranges of files."""

    ranges: Sequence[FileRange]
    reader: Reader
    one_shot = False

    def batches(self, wanted: FieldNames) -> Iterator[Batch]:
        for file_range in self.ranges:
            whole_file = self.reader.tasks(file_range.file, wanted)
            if file_range.format is None:
                yield from self.reader.batches([whole_file])
                continue
            try:
                yield from self.reader.batches([self._tasks(file_range, wanted)])
            except InputError:
                for _ in self.reader.batches([whole_file]):
                    pass  # Fail again, this time with the line's number in the whole file.
                raise

    def _tasks(self, file_range: FileRange, wanted: FieldNames) -> Tasks:
        reader = replace(self.reader, format=file_range.format)
        with open_input(file_range.file.location) as stream:
            limited: Any = _RangeStream(stream, file_range)
            yield from reader.stream_tasks(limited, file_range.file.name, wanted)

    def size_hint(self) -> int:
        return sum(file_range.size for file_range in self.ranges)


class _RangeStream:
    """Reads a range in the same chunks as the whole file, so that the batches are the same."""

    def __init__(self, stream: BufferedReader, file_range: FileRange) -> None:
        self._stream, self._stop = stream, file_range.start + file_range.size
        self._further = iter(file_range.further)
        self._head = stream.peek()
        stream.seek(file_range.start)

    def peek(self) -> bytes:
        """The start of the whole file, which tells its format."""
        return self._head

    def readinto(self, buffer: memoryview) -> int:
        if (at := self._stream.tell()) == self._stop and (span := next(self._further, None)):
            at, self._stop = self._stream.seek(span.start), span.stop
        return self._stream.readinto(buffer[: min(BLOCK_BYTES - at % BLOCK_BYTES, self._stop - at)])


def partition(source: Selected, executor: Executor) -> Iterable[Selected]:
    """One or more sources, for `Corpus.with_source`. It is an error if a worker lacks a file."""
    if executor.in_process:
        return [source]
    return _coalesced(_split(source, executor), 16 + 2 * executor.slots)


def _split(source: Selected, executor: Executor) -> Iterable[Selected]:
    origin = source.origin
    if isinstance(origin, Files):
        whole = source if source.needs_fields else None
        groups = _file_ranges(origin, source.is_divisible, executor)
        return [replace(source, origin=FileRanges(g, origin.reader), whole=whole) for g in groups]
    if isinstance(origin, Joined) and source.is_divisible and not source.needs_fields:
        return chain.from_iterable([_split(inner, executor) for inner in origin.sources])
    # Texts from Python are selected here, and sent.
    batches = whole_documents(source.batches())
    sent = chain([list(islice(batches, 1))], ([batch] for batch in batches))
    return (Selected(InMemory(some)) for some in sent)


def _coalesced(sources: Iterable[Selected], run: int) -> Iterator[Selected]:
    """Join neighbours, twice as many after each `run` partitions.

    A partition's results may be mapped files, each of which holds a descriptor on its worker. This
    keeps partitions few, without knowing how many sources will come.
    """
    sources = iter(sources)
    for index in count():
        if not (group := list(islice(sources, 1 << index // run))):
            return
        yield Selected(Joined(group))


def _file_ranges(source: Files, is_divisible: bool, executor: Executor) -> list[list[FileRange]]:
    """The files in groups of about equal size. Large ones are cut, if they can be."""
    files = [FileRange(file, _size(file)) for file in source.files]
    _check_visible(files, executor)
    if not is_divisible:
        return [files]
    share = sum(file.size for file in files) // (_PARTITIONS_A_SLOT * executor.slots)
    target = max(min(share, _MAX_RANGE_BYTES) // BLOCK_BYTES, 1) * BLOCK_BYTES
    large = [(file, source.reader, target) for file in files if file.size > 2 * target]
    cuts = map(executor.result, map_tasks(_cut, large, executor))
    ranges = (next(cuts) if file.size > 2 * target else [file] for file in files)
    return list(_groups(chain.from_iterable(ranges), target))


def _size(file: File) -> int:
    """The bytes of a local file. Others count for nothing, and each ends a group."""
    if file.is_pipe:
        raise InputError(f"workers cannot read {file.name}: save the text to a file first")
    with reading_errors(file.name):
        return 0 if is_url(file.location) else Path(file.location).stat().st_size


def _check_visible(files: Sequence[FileRange], executor: Executor) -> None:
    """Every worker looks at each local file and one remote one. One worker opens each other."""
    remote = [file for file in files if is_url(file.file.location)]
    local = [file for file in files if not is_url(file.file.location)]
    executor.on_every_worker(_look_at, executor.share(local + remote[:1]))
    for _ in map_tasks(_look_at, [(None, [file]) for file in remote[1:]], executor):
        pass


def _look_at(worker: str | None, files: Sequence[FileRange]) -> None:
    for file, size, *_ in files:
        try:
            if is_url(file.location) or not os.access(file.location, os.R_OK):
                with open_input(file.location):
                    continue
            if (found := _size(file)) != size:
                raise InputError(f"finds {found:,} bytes in {file.name}, not {size:,}")
        except InputError as error:
            who = f"the worker at {worker}" if worker else "a worker"
            advice = "keep the corpus where every worker has it under the same name"
            raise InputError(f"{who} {error}; {advice}") from None


def spread_ranges(file: File, reader: Reader, size: int, count: int) -> list[FileRange]:
    """Whole lines from `count` places, about `size` bytes in all. Failing that, the whole file."""
    whole, spans = FileRange(file, _size(file)), []
    if whole.size <= max(2 * size, BLOCK_BYTES):
        return [whole]
    with open_input(file.location) as stream:
        if (format := _line_format(stream, file.name, reader)) is None:
            return [whole]

        def next_line(at: int) -> int | None:
            stream.seek(at)
            return stream.tell() if stream.readline(BLOCK_BYTES).endswith(b"\n") else None

        stop: int | None = 0
        for place in range(count):
            start = place and next_line(max(place * whole.size // count, (stop or 1) - 1))
            if start is not None and (stop := next_line(start + size // count)) is not None:
                spans.append(range(start, stop))
    if 2 * len(spans) <= count:
        return [whole]
    return [FileRange(file, len(spans[0]), spans[0].start, format, tuple(spans[1:]))]


def _cut(whole: FileRange, reader: Reader, target: int) -> list[FileRange]:
    with open_input(whole.file.location) as stream:
        if (format := _line_format(stream, whole.file.name, reader)) is None:
            return [whole]
        starts = (_line_start(stream, at) for at in range(target, whole.size, target))
        edges = [0, *filter(None, starts), whole.size]
    return [FileRange(whole.file, stop - start, start, format) for start, stop in pairwise(edges)]


def _line_format(stream: BufferedReader, name: str, reader: Reader) -> CorpusFormat | None:
    """Only an uncompressed file of UTF-8 with a document a line can be entered in the middle."""
    head = stream.peek()
    if is_archive(name, head) or is_workbook(name, head):
        return None
    format = reader.format or reader.recognise(name, head)
    is_records = format == "jsonl" and is_json_lines(head, reader.may_be_nested(name, head))
    has_lines = (format == "text" or is_records) and reader.document == "line"
    is_utf8 = codecs.lookup(reader.encoding).name == "utf-8"
    return format if has_lines and is_utf8 and stream.seekable() else None


def _line_start(stream: BufferedReader, chunk_start: int) -> int | None:
    """Where the batch of this chunk starts, unless a long line or a BOM makes it a poor place."""
    reach = BLOCK_BYTES // 4
    stream.seek(chunk_start - reach)
    around = stream.read(2 * reach)
    start = around.rfind(b"\n", 0, reach) + 1
    if start and b"\n" in around[reach:] and not around.startswith(codecs.BOM_UTF8, start):
        return chunk_start - reach + start
    return None


def _groups(ranges: Iterable[FileRange], target: int) -> Iterator[list[FileRange]]:
    group, size = [], 0
    for file_range in ranges:
        group.append(file_range)
        size += file_range.size
        if 4 * size >= 3 * target or is_url(file_range.file.location):
            yield group
            group, size = [], 0
    if group:
        yield group
