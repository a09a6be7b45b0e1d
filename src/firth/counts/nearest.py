"""The greatest entries and the nearest rows of sparse matrices."""

import numpy as np
from numba import uint64

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.core.topk_heap import offer, sort_heap
from firth.core.workers import map_shards
from firth.counts.csr import Csr, Sparse
from firth.errors import check_integer
from firth.native.jit import kernel
from firth.vectors.measures import divided

_PRODUCT_ENTRIES = 1 << 23
_ENTRIES_A_TASK = 1 << 20


def top_entries(matrix: Csr, k: int) -> tuple[Ragged, Ragged]:
    """The columns and values of each row's k greatest entries."""
    check_integer("k", k, 1)
    offsets = offsets_from(np.minimum(matrix.lengths, min(k, matrix.width)))
    columns, values = (
        np.empty(offsets[-1], matrix.columns.dtype),
        np.empty(offsets[-1], matrix.values.dtype),
    )
    _keep_best(matrix, offsets, columns, values)
    return Ragged.trusted(columns, offsets), Ragged.trusted(values, offsets)


@kernel
def _keep_best(matrix: Csr, offsets: Offsets, columns: Ids, values: Array) -> None:
    for row in range(len(offsets) - 1):
        start, end, size = offsets[row], offsets[row + 1], 0
        ids, scores = columns[start:end], values[start:end]
        for at in range(matrix.offsets[row], matrix.offsets[row + 1]):
            size = offer(ids, scores, size, matrix.columns[at], matrix.values[at])
        sort_heap(ids, scores, size)


def row_lengths(matrix: Csr) -> Array:
    """The Euclidean length of each row."""
    squares = np.zeros(matrix.height)
    for rows in matrix.blocks():
        block = matrix.rows(rows)
        squares[rows] = block.by_row(np.add, np.square(block.values, dtype=float))
    return np.sqrt(squares)


def row_products(matrix: Csr, vector: Array, threads: int) -> Array:
    """Each row's product with a dense vector, in float64."""
    products, blocks = np.empty(matrix.height), matrix.blocks(_ENTRIES_A_TASK)

    def multiply(rows: slice) -> None:
        _multiply(matrix.rows(rows), vector, products[rows])

    list(map_shards(multiply, blocks, max(1, min(threads, len(blocks)))))
    return products


@kernel
def _multiply(matrix: Csr, vector: Array, products: Array) -> None:
    for row in range(len(products)):
        product = 0.0
        for at in range(uint64(matrix.offsets[row]), uint64(matrix.offsets[row + 1])):
            product += matrix.values[at] * vector[uint64(matrix.columns[at])]
        products[row] = product


def nearest_rows(queries: Sparse, matrix: Sparse, k: int) -> tuple[Ragged, Ragged]:
    """For each query, the k rows with the greatest cosine, of those that share a column with it."""
    matrix = matrix.tocsr()
    used = np.unique(queries.indices)
    by_column, queries = matrix[:, used].T.tocsr(), queries[:, used]
    lengths, query_lengths = row_lengths(Csr.of(matrix)), row_lengths(Csr.of(queries))
    step, found = max(1, _PRODUCT_ENTRIES // max(matrix.shape[0], 1)), []
    for start in range(0, max(queries.shape[0], 1), step):
        dots = Csr.of(queries[start : start + step] @ by_column)
        sizes = lengths[dots.columns] * dots.spread(query_lengths[start : start + step])
        cosines = divided(dots.values, sizes).astype(np.float32)
        found.append(top_entries(dots._replace(values=cosines), k))
    indices, scores = zip(*found, strict=True)
    return Ragged.concatenate(indices), Ragged.concatenate(scores)
