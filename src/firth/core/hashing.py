"""Hashing integers and byte strings in kernels."""

from collections.abc import Callable

import numpy as np
from numba import uint64

from firth.arrays import Bytes
from firth.core import splitmix
from firth.native.intrinsics import load_u64
from firth.native.jit import inline

GOLDEN = splitmix.GOLDEN
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)

mix: Callable[[int], int] = inline(splitmix.scramble)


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
