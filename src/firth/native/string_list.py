"""The last step of a program that writes texts, which makes a Python string of each."""

from collections.abc import Callable
from typing import Any

import numpy as np

from firth.arrays import Array
from firth.native import cpython
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer


def bind_string_list(
    scratch: Scratch, texts: TextBuffer, skipped: Array, errors: str
) -> Callable[[], list[Any]]:
    """Return a function that hands over the block's strings, once.

    A text is None if it is `skipped`, or cannot be decoded with this handling of `errors`. The
    step's result is the number of those.
    """
    results: list[list[Any]] = []
    handler = np.frombuffer(f"{errors}\0".encode(), np.uint8)
    scratch.add(_make_strings, texts, skipped, handler, id(None), id(results))
    return results.pop


@kernel
def _make_strings(arguments: Pinned) -> int:
    (data, offsets), skipped, handler, none, results = unpin(arguments)
    state = cpython.acquire_gil()
    strings, missing = cpython.new_list(len(offsets) - 1), 0
    for text in range(len(offsets) - 1 if strings else 0):
        string, start, size = 0, offsets[text], offsets[text + 1] - offsets[text]
        if not skipped[text]:
            string = cpython.decode_utf8(data.ctypes.data + start, size, handler.ctypes.data)
        if string == 0:
            cpython.clear_error()
            cpython.retain(none)
            string, missing = none, missing + 1
        cpython.set_item(strings, text, string)
    is_whole = strings != 0 and cpython.append(results, strings) == 0
    cpython.release(strings)
    if not is_whole:
        cpython.clear_error()
    cpython.release_gil(state)
    if not is_whole:
        raise MemoryError
    return missing
