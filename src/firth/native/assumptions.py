"""Checking, on first use, what `native/` assumes about Numba and CPython.

A wrong assumption would otherwise be a crash, or a wrong result.
"""

import ctypes
import platform
import sys
from functools import cache

import numpy as np

from firth.arrays import PADDING
from firth.native.cpython import TYPE_FIELD, is_string, string_layout, tuple_item, write_utf8
from firth.native.jit import kernel
from firth.native.kernel_cache import unsupported
from firth.native.pinning import Call, Chain, Pinned, unpin

# One string of each of CPython's layouts.
_SAMPLES = ("ascii", "latiné", "wide中", "astral😀")


@cache
def check_assumptions() -> None:
    if platform.python_implementation() != "CPython" or ctypes.sizeof(ctypes.c_void_p) != 8:
        raise unsupported("they read the objects of 64-bit CPython")
    if sys.byteorder != "little":
        raise unsupported("they need a little-endian processor")
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        raise unsupported("they need the GIL, which PYTHON_GIL=1 turns on")
    if ctypes.c_void_p.from_address(id(_SAMPLES) + TYPE_FIELD).value != id(tuple):
        raise unsupported("an object's type is not where it was")
    try:
        works = _probe_works()
    except (AttributeError, KeyError, TypeError) as error:
        raise unsupported(f"Numba's internals have changed ({error})") from error
    if not works:
        raise unsupported("a kernel that is called by address misreads strings or loses errors")


def _probe_works() -> bool:
    expected = "".join(_SAMPLES).encode()
    message, data = np.zeros(1, np.int64), np.zeros(len(expected) + PADDING, np.uint8)
    chain = Chain([Call(_probe, (message, len(_SAMPLES), data))], message)
    if data[: chain.enter(chain.address, 0, id(_SAMPLES))].tobytes() != expected:
        return False
    not_strings = (0,) * len(_SAMPLES)
    try:
        chain.enter(chain.address, 0, id(not_strings))
    except ValueError:
        return True
    return False


@kernel
def _probe(arguments: Pinned) -> int:
    message, count, data = unpin(arguments)
    size = 0
    for index in range(count):
        if not is_string(tuple_item(message[0], index)):
            raise ValueError
        address, length, width = string_layout(tuple_item(message[0], index))
        size = write_utf8(address, length, width, data, size)
    return size
