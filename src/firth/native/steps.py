"""Kernels that serve a block of texts and one short text alike.

Setting a kernel up takes far longer than its work on a sentence. So such work is written as a
function of `Steps`. For a block each step runs at once. For short texts the steps are kept, with
their memory, at a `Desk`, where one call from Python runs them all.
"""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from firth.arrays import PADDING, Offsets
from firth.core.strings import Strings
from firth.native.cpython import is_string, most_bytes, string_layout, write_utf8
from firth.native.jit import kernel
from firth.native.pinning import Call, Chain, Pinned, unpin

Result = TypeVar("Result")

ROOM = 1 << 14
"""The bytes of text that a desk holds."""


class Steps:
    """Runs each kernel as it is added, so that what follows can be given just enough memory."""

    def add(self, function: Any, *arguments: Any) -> None:
        """The kernel takes its arguments pinned, and does not return a negative number."""
        call = Call(function, arguments)
        call.enter(call.address)

    def room(self, offsets: Offsets) -> int:
        """How many bytes, spans or other parts of the texts these offsets may come to."""
        return int(offsets[-1] - offsets[0])

    def longest(self, starts: Offsets, ends: Offsets) -> int:
        """How many bytes one of these spans may have."""
        return int((ends - starts).max(initial=0))


AT_ONCE = Steps()


class _KeptSteps(Steps):
    def __init__(self) -> None:
        self.calls: list[Call] = []

    def add(self, function: Any, *arguments: Any) -> None:
        self.calls.append(Call(function, arguments))

    def room(self, offsets: Offsets) -> int:
        return ROOM

    def longest(self, starts: Offsets, ends: Offsets) -> int:
        return ROOM


class Desk(threading.local, Generic[Result]):
    """Each thread has its own, so the result is good until that thread's next call."""

    def __init__(self, work: Callable[[Strings, Steps], Result]) -> None:
        steps = _KeptSteps()
        self._inbox = inbox = np.zeros(1, np.int64)  # Holds the `id` of the text.
        text = Strings(np.zeros(ROOM + PADDING, np.uint8), np.zeros(2, np.int64))
        steps.add(_load, inbox, text.data, text.offsets)
        result = work(text, steps)
        self._chain = Chain(steps.calls, inbox)
        self._ready = self._chain.enter, self._chain.address, result

    def run(self, text: str) -> Result | None:
        """None if the text is too long, has a lone surrogate, or is no string."""
        enter, address, result = self._ready
        return result if enter(address, 0, id(text)) >= 0 else None


@kernel
def _load(arguments: Pinned) -> int:
    inbox, data, offsets = unpin(arguments)
    if not is_string(inbox[0]):
        return -1
    address, length, width = string_layout(inbox[0])
    if most_bytes(length, width) > len(data) - PADDING:
        return -1
    offsets[1] = size = write_utf8(address, length, width, data, 0)
    return size
