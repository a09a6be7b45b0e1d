"""The kernel runner: a sequence of kernels, bound to scratch memory once and then run in one call.

Allocating arrays and passing them to a kernel takes longer than the work on a sentence. So a
feature is a `bind` function, which takes arrays from a `Scratch`, adds kernels that read and write
them, and returns the arrays that will hold the result:

    def bind(scratch):
        texts = bind_texts(scratch)
        lengths = scratch.per_text(np.int64)
        scratch.add(_measure, texts, lengths)
        return lengths

A `Program` runs those kernels on one block after another, be it one word or megabytes. When a block
does not fit, it calls `bind` again with a larger scratch.
"""

import mmap
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from firth.arrays import CACHE_LINE, PADDING, Array, Offsets
from firth.errors import InputError
from firth.native.assumptions import check_assumptions
from firth.native.pinning import Call, Chain
from firth.native.pool import ScratchPool

Output = TypeVar("Output")
Helper = Callable[[], None]
AddKernel = Callable[..., object]
"""`Scratch.add`, or `call_pinned` for arrays that no program holds."""

# Why a kernel stops its program. Any other negative result is for the program's caller.
NEEDS_HELP = -1
"""The kernel's helper runs in Python, and then the kernel again."""
FULL = -2
"""The block is run again from the start, in a larger scratch."""

# The entries of `Scratch.header`. A kernel that returns FULL may say what the block needs.
MESSAGE, OFFSETS, NEEDED_BYTES, NEEDED_TEXTS = range(4)

_FIRST_CAPACITY = 1 << 14
_FIRST_TEXTS = 1 << 5
_KEPT_CAPACITY = 1 << 23
_HUGE_PAGE = 1 << 20


class ScratchFullError(Exception):
    """What a helper raises where a kernel would return FULL."""


class RebindError(Exception):
    """What a helper raises to have the block run again, in a new scratch of the same size."""


class Scratch:
    """Arrays for a block of up to `capacity` bytes and `max_texts` texts, and the kernels on them.

    `kept` is for whatever should outlast the scratch, such as a cache.
    """

    def __init__(self, capacity: int, max_texts: int, kept: dict[Any, Any]) -> None:
        self.capacity, self.max_texts, self.kept = capacity, max_texts, kept
        self.header = np.zeros(NEEDED_TEXTS + 1, np.int64)
        self._steps: list[tuple[Call | None, Helper | None]] = []
        self._offsets: list[Offsets] = []
        self._live_lengths: dict[int, int] = {}

    @property
    def text_count(self) -> int:
        """The number of texts in the current block."""
        return int(self.header[OFFSETS]) - 1

    def array(self, dtype: DTypeLike, per_byte: int = 1) -> Array:
        """So many items for each byte of the capacity, and padding."""
        return untouched(per_byte * self.capacity + PADDING, dtype)

    def per_text(self, dtype: DTypeLike, width: int = 1) -> Array:
        """So many items for each text, and padding."""
        return untouched(width * self.max_texts + PADDING, dtype)

    def offsets(self) -> Offsets:
        """An array that a kernel sees with one entry for each text of the block, and one more."""
        offsets = np.zeros(self.max_texts + 1, np.int64)
        self._live_lengths[offsets.ctypes.data] = self.header[OFFSETS:].ctypes.data
        self._offsets.append(offsets)  # No other array may get this address.
        return offsets

    def add(self, kernel: Any, *arguments: Any, helper: Helper | None = None) -> None:
        """Add a kernel, which takes its arguments pinned and returns an integer."""
        self._steps.append((Call(kernel, arguments, self._live_lengths), helper))

    def add_python(self, function: Helper) -> None:
        """Add a step that no kernel can do."""
        self._steps.append((None, function))

    def take_steps(self) -> list[tuple[Call | None, Helper | None]]:
        """Helpers refer to their scratch, which would keep a cycle alive if it kept them."""
        steps, self._steps = self._steps, []
        return steps


def untouched(size: int, dtype: DTypeLike) -> Array:
    """An array on a cache line, whose pages cost nothing until they are written.

    NumPy would ask for huge pages, and so pay for all of a buffer of which little is used.
    """
    size_in_bytes = size * np.dtype(dtype).itemsize
    if size_in_bytes >= _HUGE_PAGE:
        return np.frombuffer(mmap.mmap(-1, size_in_bytes, access=mmap.ACCESS_COPY), dtype)
    raw = np.empty(size_in_bytes + CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % CACHE_LINE :][:size_in_bytes].view(dtype)


class Program(Generic[Output]):
    """Bound kernels, for one thread at a time. `output` is good until the next run.

    `enter(address, 0, message)` is the quick part of `run`, for a caller that cannot spare its
    tenth of a microsecond. After a negative result, such a caller calls `run`.
    """

    def __init__(
        self,
        bind: Callable[[Scratch], Output],
        capacity: int = _FIRST_CAPACITY,
        max_texts: int = _FIRST_TEXTS,
        max_capacity: int = 1 << 40,
    ) -> None:
        check_assumptions()
        self._bind, self._max_capacity = bind, max_capacity
        self._set_up(Scratch(capacity, max_texts, {}))

    def run(self, message: int) -> int:
        """Give the first kernel a message that says where the block is. Return the last result."""
        result = self.enter(self.address, 0, message)
        while result == NEEDS_HELP or result == FULL:  # noqa: SIM109
            step = self._recover(result)  # This may replace `enter` and `address`.
            result = self.enter(self.address, step, message)
        return result

    def _recover(self, result: int) -> int:
        """Do what a kernel stopped for, and return the step at which to go on."""
        scratch, step = self.scratch, self._chain.stopped_at
        call, helper = self._steps[step]
        try:
            if result == FULL or helper is None:
                raise ScratchFullError
            helper()
        except ScratchFullError:
            self._set_up(self._larger())
        except RebindError:
            self._set_up(Scratch(scratch.capacity, scratch.max_texts, scratch.kept))
        else:
            return step if call else step + 1
        return 0

    def _larger(self) -> Scratch:
        capacity, max_texts = self.scratch.capacity, self.scratch.max_texts
        size, texts = self.scratch.header[NEEDED_BYTES:].tolist()
        if size > capacity or texts <= max_texts:
            if max(size, capacity) >= self._max_capacity:
                raise InputError(
                    f"a text has over {self._max_capacity / 2**30:.0f} GB "
                    "with no place at which to divide it"
                )
            capacity = min(max(2 * capacity, size + size // 4), self._max_capacity)
        if texts > max_texts:
            max_texts = 2 * texts
        return Scratch(capacity, max_texts, self.scratch.kept)

    def _set_up(self, scratch: Scratch) -> None:
        self.scratch, self.output = scratch, self._bind(scratch)
        self._steps = scratch.take_steps()
        self._chain = Chain([call for call, _ in self._steps], scratch.header)
        self.enter: Callable[[int, int, int], int] = self._chain.enter
        self.address = self._chain.address
        self.is_worth_keeping = scratch.capacity <= _KEPT_CAPACITY


def program_pool(bind: Callable[[Scratch], Output], **limits: int) -> ScratchPool[Program[Output]]:
    """Programs for any number of threads. Give back only those that are worth keeping."""
    return ScratchPool(lambda: Program(bind, **limits))
