"""Arrays that move to disk when they outgrow their share of the `memory` setting."""

from contextlib import ExitStack
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import Array
from firth.io.spool import Spool


class SpillingArray:
    """Append pieces inside a `with` block. Past `allowance` bytes, all go to a temporary file."""

    def __init__(self, dtype: DTypeLike, allowance: int, expected: int = 0) -> None:
        self._most = allowance // np.dtype(dtype).itemsize
        self._held: Array = np.empty(min(expected, self._most), dtype)  # Unwritten pages are free.
        self._size = 0
        self._spool: Spool | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __len__(self) -> int:
        return self._size

    def append(self, values: Array) -> None:
        start, self._size = self._size, self._size + len(values)
        if self._spool is None and self._size > self._most:
            self._spool = self._stack.enter_context(Spool(self._held.dtype))
            self._spool.append(self._held[:start])
            self._held = self._held[:0].copy()
        if self._spool is not None:
            self._spool.append(values)
            return
        if self._size > len(self._held):
            earlier = self._held[:start]
            self._held = np.empty(min(2 * self._size, self._most), earlier.dtype)
            self._held[:start] = earlier
        self._held[start : self._size] = values

    def whole(self) -> Array:
        if self._spool is not None:
            return self._spool.map()
        self._held.resize(self._size, refcheck=False)  # No view of it has been handed out.
        return self._held
