"""Reading UTF-8 in kernels."""

from numba import uint64

from firth.arrays import Bytes
from firth.core.unicode import CODE_POINTS
from firth.native.jit import inline


@inline
def read_character(data: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts at `at`, and its size in bytes.

    Invalid bytes give some code point in range, and at most three bytes past `at` are read.
    """
    lead = uint64(data[uint64(at)])
    if lead < 0xC0:
        return lead, 1
    second = uint64(data[uint64(at + 1)] & 0x3F)
    if lead < 0xE0:
        return uint64((lead & 0x1F) << 6 | second), 2
    third = uint64(data[uint64(at + 2)] & 0x3F)
    if lead < 0xF0:
        return uint64((lead & 0x0F) << 12 | second << 6 | third), 3
    fourth = uint64(data[uint64(at + 3)] & 0x3F)
    return uint64(min((lead & 0x07) << 18 | second << 12 | third << 6 | fourth, CODE_POINTS - 1)), 4
