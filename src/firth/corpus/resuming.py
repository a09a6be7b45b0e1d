"""Going on with a corpus from where an earlier run stopped, once it is known to be the same."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise, tee
from typing import Any, NamedTuple

import numpy as np
from isal.isal_zlib import crc32, crc32_combine

from firth.core.executor import Executor
from firth.core.strings import Strings
from firth.corpus.corpus import Corpus
from firth.corpus.mapping import map_partition_blocks, map_partitions, text_blocks
from firth.corpus.sources import Selected
from firth.errors import InputError


class Digest(NamedTuple):
    """The checksums of consecutive documents, which any worker can take without the others."""

    documents: int
    size: int
    text_crc32: int
    lengths_crc32: int

    @classmethod
    def of(cls, texts: Strings) -> "Digest":
        content = texts.data[texts.offsets[0] : texts.offsets[-1]]
        lengths = np.diff(texts.offsets).astype("<i8")
        return cls(len(texts), len(content), crc32(content.data), crc32(lengths.data))


@dataclass(frozen=True)
class Extent:
    """How far a run has come. The checksums of the texts and their lengths identify its input."""

    documents: int = 0
    tokens: int = 0
    text_crc32: int = 0
    lengths_crc32: int = 0

    def after(self, digest: Digest) -> "Extent":
        return replace(
            self,
            documents=self.documents + digest.documents,
            text_crc32=crc32_combine(self.text_crc32, digest.text_crc32, digest.size),
            lengths_crc32=crc32_combine(
                self.lengths_crc32, digest.lengths_crc32, 8 * digest.documents
            ),
        )


class Resumption:
    """Gives the documents past `done`, or raises before the first if those up to it differ."""

    def __init__(self, done: Extent, folder: str) -> None:
        self._done, self._folder = replace(done, tokens=0), folder

    def rest(self, corpus: Corpus, read: Extent = Extent()) -> Iterator[Strings]:
        """`read` covers the documents before this corpus, if it is a partition."""
        for block in corpus.blocks():
            data, offsets = block.texts.data, block.texts.offsets
            if skipped := min(self._done.documents - read.documents, len(block.texts)):
                read = read.after(Digest.of(Strings(data, offsets[: skipped + 1])))
            if len(texts := Strings(data, offsets[skipped:])):
                self._check(read)
                yield texts
        self._check(read)

    def map_rest(
        self,
        function: Callable[[Strings], Any],
        corpus: Corpus,
        partitions: Iterable[Selected],
        executor: Executor,
    ) -> Iterator[Any]:
        """`map(function, rest(corpus))`, by partitions. Those that are done are only checked."""
        remaining = iter(partitions)
        if self._done.documents:
            read, remaining = self._skip_finished(corpus, remaining, executor)
            rest = partial(self.rest, read=read)
            yield from map_partition_blocks(function, rest, corpus, [next(remaining)], executor)
        yield from map_partition_blocks(function, text_blocks, corpus, remaining, executor)

    def _skip_finished(
        self, corpus: Corpus, partitions: Iterator[Selected], executor: Executor
    ) -> tuple[Extent, Iterator[Selected]]:
        """The extent of the leading partitions that are done, and the others, at least one."""
        read, (checked, remaining) = Extent(), tee(partitions)
        all_but_last = (source for source, _ in pairwise(checked))
        for future in map_partitions(_digests, corpus, all_but_last, executor):
            further = reduce(Extent.after, executor.result(future), read)
            if further.documents > self._done.documents:
                break
            read = further
            next(remaining)
        return read, remaining

    def _check(self, read: Extent) -> None:
        if read != self._done:
            raise InputError(
                f"{self._folder} holds the ids of another corpus; choose another folder"
            )


def _digests(corpus: Corpus) -> list[Digest]:
    return list(map(Digest.of, text_blocks(corpus)))
