"""Arithmetic on whole rows. A row is an offset into a flat array, padded to `stride` floats."""

from firth.arrays import CACHE_LINE, Array, Floats
from firth.native.intrinsics import prefetch
from firth.native.jit import inline
from firth.native.simd import LANES, load, splat, store

LINE_FLOATS = CACHE_LINE // 4


def stride_for(dim: int) -> int:
    """Rows fill whole cache lines. The padding starts as zero, and no step changes it."""
    return -(-dim // LINE_FLOATS) * LINE_FLOATS


@inline
def prefetch_row(values: Array, row: int, stride: int) -> None:
    for d in range(0, stride, LINE_FLOATS):
        prefetch(values, row + d)


@inline
def clear_row(values: Floats, row: int, stride: int) -> None:
    for d in range(0, stride, LANES):
        store(values, row + d, splat(0))


@inline
def copy_row(target: Floats, row: int, source: Floats, source_row: int, stride: int) -> None:
    for d in range(0, stride, LANES):
        store(target, row + d, load(source, source_row + d))


@inline
def add_row(
    target: Floats, row: int, source: Floats, source_row: int, stride: int, times: float
) -> None:
    for d in range(0, stride, LANES):
        store(target, row + d, load(target, row + d) + load(source, source_row + d) * times)
