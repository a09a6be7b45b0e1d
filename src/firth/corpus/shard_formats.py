"""How files of token ids are laid out for firth, Megatron-LM and llm.c."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from firth.arrays import Offsets
from firth.errors import InputError
from firth.io.files import replacing

_INT32_MAX = 2**31 - 1
_INDEX_ROWS = 1 << 20


class ShardFormat:
    """firth's own: nothing but ids, in files of equal size."""

    offsets_file = "offsets.bin"
    header_bytes = 0
    default_tokens: int | None = 100_000_000
    max_tokens = 1 << 62

    def dtype(self, vocab_size: int) -> str:
        return "uint16" if vocab_size <= 1 << 16 else "uint32"

    def end(self, start: int, limit: int, bounds: Offsets) -> int:
        """How far the shard from `start` reaches into the documents that lie between `bounds`."""
        return min(limit, int(bounds[-1]))

    def finish(self, shard: Path, dtype: np.dtype[Any], start: int, tokens: int) -> None:
        """Write what can be known only when all the ids and offsets are on disk."""


class LlmcFormat(ShardFormat):
    """256 int32 come first: a magic number, a version, the number of ids, and zeros."""

    offsets_file = "offsets.int64"  # llm.c takes a pattern such as *.bin.
    header_bytes = 1024
    max_tokens = _INT32_MAX

    def finish(self, shard: Path, dtype: np.dtype[Any], start: int, tokens: int) -> None:
        magic, version = {"uint16": (20240520, 1), "uint32": (20240801, 7)}[dtype.name]
        with shard.open("rb+") as file:
            file.write(struct.pack("<3i", magic, version, tokens))
            file.flush()
            os.fsync(file.fileno())


class MegatronFormat(ShardFormat):
    """An `IndexedDataset`: whole documents, each one sequence, with an index beside them."""

    offsets_file = LlmcFormat.offsets_file
    default_tokens = None

    def dtype(self, vocab_size: int) -> str:
        return "uint16" if vocab_size < 65_500 else "int32"  # Megatron's own threshold.

    def end(self, start: int, limit: int, bounds: Offsets) -> int:
        ends = bounds[bounds > start]
        return int(ends[ends <= limit].max(initial=ends[0]))

    def finish(self, shard: Path, dtype: np.dtype[Any], start: int, tokens: int) -> None:
        offsets = np.memmap(shard.with_name(self.offsets_file), "<i8", "r")
        # Empty documents between two shards go to the earlier one.
        first, last = np.searchsorted(offsets, [start, start + tokens], "right") - 1
        bounds = offsets[first if start else 0 : last + 1]
        count, code = len(bounds) - 1, {"uint16": 8, "int32": 4}[dtype.name]
        with replacing(shard.with_suffix(".idx")) as path, path.open("wb") as file:
            file.write(struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, code, count, count + 1))
            for at, stop in _batches(count):
                lengths = np.diff(bounds[at : stop + 1])
                if lengths.max() > _INT32_MAX:
                    raise InputError(f"Megatron takes documents of up to {_INT32_MAX:,} tokens")
                file.write(lengths.astype("<i4").data)
            for at, stop in _batches(count):
                file.write(((bounds[at:stop] - start) * dtype.itemsize).astype("<i8").data)
            for at, stop in _batches(count + 1):
                file.write(np.arange(at, stop, dtype="<i8").data)


def _batches(count: int) -> Iterator[tuple[int, int]]:
    return ((at, min(at + _INDEX_ROWS, count)) for at in range(0, count, _INDEX_ROWS))


FORMATS = {"firth": ShardFormat(), "megatron": MegatronFormat(), "llm.c": LlmcFormat()}
