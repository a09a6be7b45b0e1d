"""A corpus in parts that workers read by themselves, and that together read as the whole does."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from io import BufferedReader
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from firth.core.blocks import BLOCK_BYTES
from firth.corpus.batches import Batch
from firth.corpus.corpus import Corpus
from firth.corpus.readers import Reader
from firth.corpus.sources import Files, Joined, Source, Stored
from firth.distributed.cluster import Cluster
from firth.errors import InputError
from firth.io.locations import File
from firth.io.streams import is_url, open_input, reading_errors

MAX_PART_BYTES = 1 << 28
_PARTS_A_THREAD = 4


class Stretch(NamedTuple):
    """A whole file, or some whole lines of it."""

    file: File
    size: int
    start: int = 0
    format: Any = None
    """What the file was recognised as, if it is cut."""


@dataclass(frozen=True)
class Part:
    """A source of consecutive stretches."""

    stretches: Sequence[Stretch]
    reader: Reader
    one_shot = False

    def batches(self, all_fields: bool) -> Iterator[Batch]:
        for stretch in self.stretches:
            if stretch.format is None:
                yield from self.reader.batches(stretch.file, all_fields)
                continue
            reader = replace(self.reader, format=stretch.format)
            try:
                with open_input(stretch.file.location) as stream:
                    lines: Any = _Lines(stream, stretch)
                    yield from reader.stream_batches(lines, stretch.file.name, all_fields)
            except InputError:
                for _ in reader.batches(stretch.file, all_fields):
                    pass  # Fail again, this time with the line's number in the whole file.
                raise

    def size_hint(self) -> int:
        return sum(stretch.size for stretch in self.stretches)


class _Lines:
    """Reads a stretch in the same chunks as the whole file, so that the batches are the same."""

    def __init__(self, stream: BufferedReader, stretch: Stretch) -> None:
        self._stream, self._stop = stream, stretch.start + stretch.size
        self.peek = stream.peek
        stream.seek(stretch.start)

    def read(self, size: int) -> bytes:
        at = self._stream.tell()
        return self._stream.read(min(size + -at % size, self._stop - at))


def divide(corpus: Corpus, cluster: Cluster) -> Iterable[Source]:
    """One or more sources, for `corpus.part`. It is an error if a worker cannot see the files."""
    source = corpus.source
    if isinstance(source, Joined):
        each = [(inner.without_texts(), divide(inner, cluster)) for inner in source.corpora]
        return (Joined([inner.part(part)]) for inner, parts in each for part in parts)
    if not isinstance(source, Files):
        if isinstance(source, Stored) and corpus.locations:
            raise InputError("workers cannot read a pipe: save the text to a file first")
        batches = corpus.batches()
        first = next(batches, None)
        return chain([Stored([first] if first else [])], (Stored([batch]) for batch in batches))

    files = [Stretch(file, _size(file)) for file in source.files]
    _check_visible(files, cluster)
    if not corpus.is_divisible:
        return [Part(files, source.reader)]
    total = sum(file.size for file in files)
    blocks = min(total // (_PARTS_A_THREAD * cluster.threads), MAX_PART_BYTES) // BLOCK_BYTES
    target = max(blocks, 1) * BLOCK_BYTES
    large = [(file, source.reader, target) for file in files if file.size > 2 * target]
    cuts = map(cluster.result, cluster.deal(_cut, large))
    stretches = (next(cuts) if file.size > 2 * target else [file] for file in files)
    return [Part(group, source.reader) for group in _groups(chain.from_iterable(stretches), target)]


def _size(file: File) -> int:
    """The bytes of a local file. Others count for nothing, and each makes a part."""
    if file.is_pipe:
        raise InputError(f"workers cannot read {file.name}: save the text to a file first")
    with reading_errors(file.name):
        return 0 if is_url(file.location) else Path(file.location).stat().st_size


def _check_visible(files: Sequence[Stretch], cluster: Cluster) -> None:
    """Every worker looks at each local file and one remote one. One worker opens each other."""
    remote = [file for file in files if is_url(file.file.location)]
    local = [file for file in files if not is_url(file.file.location)]
    cluster.everywhere(_look_at, cluster.share(local + remote[:1]))
    for _ in cluster.deal(_look_at, [(None, [file]) for file in remote[1:]]):
        pass


def _look_at(worker: str | None, files: Sequence[Stretch]) -> None:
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


def _cut(whole: Stretch, reader: Reader, target: int) -> list[Stretch]:
    """Only an uncompressed file of UTF-8 with a document a line can be entered in the middle."""
    with open_input(whole.file.location) as stream:
        head = stream.peek()
        format = reader.format or reader.recognise(whole.file.name, head)
        first_line = head.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")[0].rstrip()
        is_records = format == "jsonl" and first_line.startswith(b"{") and first_line != b"{"
        if not (
            (format == "text" or is_records)
            and reader.document == "line"
            and codecs.lookup(reader.encoding).name == "utf-8"
            and stream.seekable()
        ):
            return [whole]
        starts = (_line_start(stream, at) for at in range(target, whole.size, target))
        edges = [0, *filter(None, starts), whole.size]
    return [Stretch(whole.file, stop - start, start, format) for start, stop in pairwise(edges)]


def _line_start(stream: BufferedReader, chunk_start: int) -> int | None:
    """Where the batch of this chunk starts, unless a long line or a BOM makes it a poor place."""
    reach = BLOCK_BYTES // 4
    stream.seek(chunk_start - reach)
    around = stream.read(2 * reach)
    start = around.rfind(b"\n", 0, reach) + 1
    if start and b"\n" in around[reach:] and not around.startswith(codecs.BOM_UTF8, start):
        return chunk_start - reach + start
    return None


def _groups(stretches: Iterable[Stretch], target: int) -> Iterator[list[Stretch]]:
    group, size = [], 0
    for stretch in stretches:
        group.append(stretch)
        size += stretch.size
        if 4 * size >= 3 * target or is_url(stretch.file.location):
            yield group
            group, size = [], 0
    if group:
        yield group
