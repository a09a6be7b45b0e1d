"""Copying spans of bytes into one buffer."""

import numpy as np

from firth.arrays import PADDING, Bytes, Offsets, offsets_from
from firth.native.jit import kernel
from firth.native.simd_int import copy_bytes


def gather_spans(data: Bytes, starts: Offsets, ends: Offsets) -> tuple[Bytes, Offsets]:
    """A padded buffer with the spans one after another, and their offsets in it."""
    offsets = offsets_from(ends - starts)
    result = np.zeros(offsets[-1] + PADDING, np.uint8)
    _gather(data, starts, offsets, result)
    return result, offsets


@kernel
def _gather(data: Bytes, starts: Offsets, offsets: Offsets, result: Bytes) -> None:
    for span in range(len(starts)):
        copy_bytes(result, offsets[span], data, starts[span], offsets[span + 1] - offsets[span])
