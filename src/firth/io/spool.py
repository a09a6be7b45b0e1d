"""Arrays that grow with the corpus, and so live in temporary files."""

import mmap
import tempfile
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.errors import FirthError


class Spool:
    """Append pieces inside a `with` block, then map the whole. The file goes with the last view."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._size = 0

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile(prefix="firth-")
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._size

    def append(self, values: Array) -> None:
        try:
            self._file.write(np.ascontiguousarray(values, self._dtype).data)
            self._file.flush()
        except OSError as error:
            raise FirthError(
                f"cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from error
        self._size += len(values)

    def map(self) -> Array:
        if not self._size:
            return np.empty(0, self._dtype)
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0), self._dtype)


def spooled(blocks: Iterable[Ragged], dtype: DTypeLike = np.int32) -> Ragged:
    """All the rows of the blocks, mapped from temporary files."""
    with Spool(dtype) as values, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1))
        for block in blocks:
            offsets.append(len(values) + block.offsets[1:])
            values.append(block.values)
        return Ragged.trusted(values.map(), offsets.map())
