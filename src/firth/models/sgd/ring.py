"""Scratch rows for the tokens in a window, reused as it slides."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Floats, aligned_zeros
from firth.native.jit import inline


class Ring(NamedTuple):
    """A ring buffer of rows. Their number is a power of two, so `mask` wraps a token's index."""

    values: Floats
    mask: int
    stride: int

    @classmethod
    def allocate(cls, tokens: int, stride: int) -> "Ring":
        """A ring buffer for at least this many consecutive tokens."""
        slots = 1 << (tokens - 1).bit_length()
        return cls(aligned_zeros((slots * stride,), np.float32), slots - 1, stride)


@inline
def slot(ring: Ring, token: int) -> int:
    return (token & ring.mask) * ring.stride
