"""The first step of a program that takes rows of ids, which copies them into its scratch."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Array, Ids, Offsets
from firth.native import cpython
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, array_at, unpin
from firth.native.runner import FULL, MESSAGE, NEEDED_BYTES, NEEDED_TEXTS, OFFSETS, Program, Scratch
from firth.native.simd_int import copy_bytes

# The words of a Py_buffer, whose layout is part of the stable ABI.
_BUFFER_WORDS, _DATA, _BYTES, _ITEM_SIZE = 10, 0, 2, 3
_INT32 = np.dtype(np.int32)


class IdRows(NamedTuple):
    """Row `r` is `ids[offsets[r]:offsets[r + 1]]`. What is no id under 2**31 is negative."""

    ids: Ids
    offsets: Offsets


def bind_id_rows(scratch: Scratch) -> IdRows:
    rows = IdRows(scratch.array(np.int32), scratch.offsets())
    scratch.add(_load, scratch.header, scratch.max_texts, np.zeros(_BUFFER_WORDS, np.int64), rows)
    return rows


def readable(ids: Array) -> Array:
    """A flat array of integers, in a layout that the loader reads."""
    return np.ascontiguousarray(ids, _INT32 if ids.dtype == _INT32 else np.int64)


def run_on_rows(program: Program[Any], rows: tuple[list[Any] | Array, ...]) -> int:
    """Each row is a list, or a `readable` array."""
    return program.run(id(rows))


def run_on_csr(program: Program[Any], ids: Array, offsets: Offsets) -> int:
    """The offsets must run from 0 to the number of ids, and never fall."""
    arrays = readable(ids), np.ascontiguousarray(offsets, np.int64)
    return program.run(-id(arrays))


@kernel
def _load(arguments: Pinned) -> int:
    """The message is the address of a tuple of rows, or minus that of a pair of CSR arrays."""
    header, max_rows, view, (ids, offsets) = unpin(arguments)
    source, is_csr = abs(header[MESSAGE]), header[MESSAGE] < 0
    sequences = count = cpython.tuple_size(source)
    state = cpython.acquire_gil()
    if is_csr:
        sequences, count = 1, cpython.object_size(cpython.tuple_item(source, 1)) - 1
    size = 0
    for index in range(sequences):
        size += cpython.object_size(cpython.tuple_item(source, index))
    fits = count <= max_rows and size <= len(ids) - PADDING
    if fits:
        header[OFFSETS] = count + 1
        offsets = array_at(offsets.ctypes.data, count + 1, np.int64)
        at = 0
        for index in range(sequences):
            at += _read(cpython.tuple_item(source, index), view, ids[at:])
            offsets[min(index + 1, count)] = at
        if is_csr:
            address, size = _memory_of(cpython.tuple_item(source, 1), view)
            copy_bytes(offsets, 0, array_at(address, size, np.uint8), 0, size)
    else:
        header[NEEDED_BYTES], header[NEEDED_TEXTS] = 4 * size, count
    cpython.release_gil(state)
    return 0 if fits else FULL


@inline
def _memory_of(array: int, view: Offsets) -> tuple[int, int]:
    """The address of a contiguous array's items, and their size in bytes."""
    if cpython.get_buffer(array, view.ctypes.data, 0) != 0:
        cpython.clear_error()
        return 0, 0
    address, size = view[_DATA], view[_BYTES]
    cpython.release_buffer(view.ctypes.data)
    return address, size


@inline
def _read(sequence: int, view: Offsets, target: Ids) -> int:
    """Copy a list or an array, and return its length."""
    if not cpython.has_buffer(sequence):
        return int(cpython.read_integers(sequence, target))
    address, size = _memory_of(sequence, view)
    if view[_ITEM_SIZE] == 4:
        copy_bytes(target, 0, array_at(address, size, np.uint8), 0, size)
        return size // 4
    wide = array_at(address, size // 8, np.uint64)
    for index in range(uint64(len(wide))):
        target[index] = min(wide[index], uint64(0xFFFFFFFF))
    return len(wide)
