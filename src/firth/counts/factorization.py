"""Truncated SVD of a large sparse matrix, by randomized subspace iteration (Halko et al. 2011).

Nearly all the time goes to products of the matrix with a tall dense one. These run on every thread,
a panel of columns at a time, so that the rows which they reach for stay in the cache. The sparse
matrix is only read in order, and so may be on disk.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Floats, aligned_zeros
from firth.core.embedding_bag import PANEL, prefetch_panel, sum_rows
from firth.core.progress import progress_bar
from firth.core.thread_limits import limited_blas
from firth.core.workers import map_shards
from firth.counts.csr import Csr
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, Vector, load, store

_SPARE_DIRECTIONS = 16
_TASK_ENTRIES = 1 << 21
_DENSE_ROWS = 1 << 12
_NOISE = 1e-6
"""A singular value this far under the greatest is rounding error in float32."""


class Factors(NamedTuple):
    """The matrix is about `left * values @ right.T`. Past its rank, all three are zero."""

    left: Floats
    values: Array
    right: Floats


def truncated_svd(
    matrix: Csr, dim: int, iterations: int, seed: int, threads: int, progress: bool = False
) -> Factors:
    width = -(-(dim + _SPARE_DIRECTIONS) // PANEL) * PANEL
    left, right = (
        aligned_zeros((rows, width), np.float32) for rows in (matrix.height, matrix.width)
    )
    np.random.default_rng(seed).standard_normal(dtype=np.float32, out=right)
    # BLAS gets one thread in each of ours: its own would spin while the sparse products run.
    with limited_blas(1), progress_bar("Factoring", iterations, progress) as advance:
        for _ in range(iterations):
            _multiply(matrix, right, left, threads)
            _orthonormalize(left, threads)
            _multiply_transposed(matrix, left, right, threads)
            _orthonormalize(right, threads)
            advance(1)
        # Ending on this side makes the rows' factors exactly what folding them in would give.
        _multiply(matrix, right, left, threads)
        values, rotation = _orthonormalize(left, threads)
        _transform(right, rotation * (values > 0), threads)
    left, right = left[:, :dim], right[:, :dim]
    signs = np.where(right.max(0) >= -right.min(0), 1, -1).astype(np.float32)
    left *= signs
    right *= signs
    return Factors(left, values[:dim], right)


def _orthonormalize(tall: Floats, threads: int) -> tuple[Array, Array]:
    """Replace a matrix by its left singular vectors. Return its singular values and right ones."""

    def gram(block: Floats) -> Array:
        precise = block.astype(np.float64)
        product: Array = precise.T @ precise
        return product

    squares, rotation = np.linalg.eigh(sum(map_shards(gram, _row_blocks(tall), threads)))
    values, rotation = np.sqrt(np.maximum(squares[::-1], 0)), rotation[:, ::-1]
    values[values <= _NOISE * values[0]] = 0
    _transform(tall, rotation / np.where(values > 0, values, np.inf), threads)
    return values, rotation


def _transform(tall: Floats, square: Array, threads: int) -> None:
    square = square.astype(np.float32)
    list(map_shards(lambda block: np.matmul(block, square, out=block), _row_blocks(tall), threads))


def _row_blocks(tall: Floats) -> list[Floats]:
    return [tall[start : start + _DENSE_ROWS] for start in range(0, len(tall), _DENSE_ROWS)]


def _multiply(matrix: Csr, dense: Floats, product: Floats, threads: int) -> None:
    blocks = [(matrix.rows(rows), product[rows]) for rows in matrix.blocks(_TASK_ENTRIES)]
    panels = range(0, dense.shape[1], PANEL)
    jobs = (
        partial(_gather, block, dense.ravel(), rows, panel)
        for panel in panels
        for block, rows in blocks
    )
    list(map_shards(lambda job: job(), jobs, threads))


def _multiply_transposed(matrix: Csr, dense: Floats, product: Floats, threads: int) -> None:
    """Threads write to different panels, so the sums need no lock and have a fixed order."""
    product.fill(0)
    panels = range(0, dense.shape[1], PANEL)
    for rows in matrix.blocks(8 * _TASK_ENTRIES):
        list(
            map_shards(partial(_scatter, matrix.rows(rows), dense[rows], product), panels, threads)
        )


@kernel
def _gather(matrix: Csr, dense: Floats, product: Floats, panel: int) -> None:
    """One panel of `matrix @ dense`, where `dense` is flat. Each row is an embedding bag."""
    table, stride = dense[panel:], product.shape[1]
    for row in range(len(product)):
        start, end, result = matrix.offsets[row], matrix.offsets[row + 1], product[row]
        sums = result[panel : panel + PANEL]
        sum_rows(table, stride, matrix.columns, matrix.values, start, end, float32(1), sums)


@kernel
def _scatter(matrix: Csr, dense: Floats, product: Floats, panel: int) -> None:
    stride = dense.shape[1]
    for row in range(len(dense)):
        source = row * stride + panel
        a, b = load(dense, source), load(dense, source + LANES)
        c, d = load(dense, source + 2 * LANES), load(dense, source + 3 * LANES)
        for at in range(matrix.offsets[row], matrix.offsets[row + 1]):
            prefetch_panel(product, stride, matrix.columns, at, panel)
            target, value = matrix.columns[uint64(at)] * stride + panel, matrix.values[uint64(at)]
            _add(product, target, a * value)
            _add(product, target + LANES, b * value)
            _add(product, target + 2 * LANES, c * value)
            _add(product, target + 3 * LANES, d * value)


@inline
def _add(array: Floats, at: int, vector: Vector) -> None:
    store(array, at, load(array, at) + vector)
