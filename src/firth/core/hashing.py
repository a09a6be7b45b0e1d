"""Hashing integers and byte strings in kernels."""

import numpy as np
from numba import uint64

from firth.arrays import Bytes
from firth.native.intrinsics import load_u64
from firth.native.jit import inline

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


@inline
def mix(value: int) -> int:
    """Scramble 64 bits, one to one: the last stage of SplitMix64 (Steele et al. 2014)."""
    bits = uint64(value)
    bits = (bits ^ bits >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    mixed: int = bits ^ bits >> uint64(31)
    return mixed


@inline
def load_prefix(data: Bytes, at: int, size: int) -> int:
    """Up to eight bytes of a padded buffer as one integer. A size below 1 gives 0."""
    prefix: int = load_u64(data, at) & _FIRST_BYTES[uint64(max(0, min(size, 8)))]
    return prefix


@inline
def hash_bytes(data: Bytes, start: int, end: int) -> int:
    """A 64-bit hash of `data[start:end]`, in a padded buffer."""
    state: int = uint64(end - start) * GOLDEN
    for at in range(start, end, 8):
        state = mix(state ^ load_prefix(data, at, end - at))
    return state


@inline
def same_bytes(data: Bytes, start: int, other: Bytes, other_start: int, size: int) -> bool:
    """Whether two padded buffers have the same `size` bytes from these starts."""
    for at in range(0, size, 8):
        left = load_prefix(data, start + at, size - at)
        if left != load_prefix(other, other_start + at, size - at):
            return False
    return True
