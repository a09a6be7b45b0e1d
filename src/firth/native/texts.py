"""The first step of a program, which copies a block of texts into its scratch as UTF-8."""

from typing import NamedTuple

import numpy as np

from firth.arrays import PADDING, Bytes, Offsets
from firth.native.cpython import (
    is_string,
    most_bytes,
    string_layout,
    tuple_item,
    tuple_size,
    write_utf8,
)
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, array_at, unpin
from firth.native.runner import (
    FULL,
    MESSAGE,
    NEEDED_BYTES,
    NEEDED_TEXTS,
    OFFSETS,
    Program,
    Scratch,
)
from firth.native.simd_int import copy_bytes

NOT_TEXT = -3
"""An item is no string, or has a lone surrogate."""

_AHEAD = 8


class TextBuffer(NamedTuple):
    """Text `t` is `data[offsets[t]:offsets[t + 1]]`. The buffer is padded."""

    data: Bytes
    offsets: Offsets


def bind_texts(scratch: Scratch, surrogates: bool = False) -> TextBuffer:
    """With `surrogates`, lone ones are let through, as Python's `surrogatepass` writes them."""
    texts = TextBuffer(scratch.array(np.uint8), scratch.offsets())
    scratch.add(_load, scratch.header, scratch.max_texts, surrogates, texts)
    return texts


def run_on_strings(program: Program[object], texts: tuple[str, ...]) -> int:
    """The strings are read where they lie. Unlike a list, a tuple cannot change meanwhile."""
    return program.run(id(texts))


def run_on_utf8(program: Program[object], data: Bytes, offsets: Offsets) -> int:
    offsets = np.ascontiguousarray(offsets, np.int64)
    request = np.array([data.ctypes.data, offsets.ctypes.data, len(offsets) - 1])
    return program.run(-request.ctypes.data)


@kernel
def _load(arguments: Pinned) -> int:
    """The message is the address of a tuple, or minus that of a request from `run_on_utf8`."""
    header, max_texts, surrogates, texts = unpin(arguments)
    message = header[MESSAGE]
    count = tuple_size(message) if message > 0 else array_at(-message, 3, np.int64)[2]
    size = _most_bytes(message, count)
    if size < 0:
        return NOT_TEXT
    if count > max_texts or size > len(texts.data) - PADDING:
        header[NEEDED_BYTES], header[NEEDED_TEXTS] = size, count
        return FULL
    header[OFFSETS] = count + 1
    offsets = array_at(texts.offsets.ctypes.data, count + 1, np.int64)
    if message < 0:
        request = array_at(-message, 3, np.int64)
        source = array_at(request[1], count + 1, np.int64)
        copy_bytes(texts.data, 0, array_at(request[0] + source[0], size, np.uint8), 0, size)
        for text in range(count + 1):
            offsets[text] = source[text] - source[0]
        return size
    size = 0
    for text in range(count):
        address, length, width = string_layout(tuple_item(message, text))
        size = offsets[text + 1] = write_utf8(address, length, width, texts.data, size, surrogates)
        if size < 0:
            return NOT_TEXT
    return size


@inline
def _most_bytes(message: int, count: int) -> int:
    """An upper bound on the block's size, or -1 if an item is no string."""
    if message < 0:
        offsets = array_at(array_at(-message, 3, np.int64)[1], count + 1, np.int64)
        return int(offsets[count] - offsets[0])
    size = 0
    for text in range(count):
        prefetch(array_at(tuple_item(message, min(text + _AHEAD, count - 1)), 64, np.uint8), 24)
        if not is_string(tuple_item(message, text)):
            return -1
        _, length, width = string_layout(tuple_item(message, text))
        size += most_bytes(length, width)
    return size
