"""The pairs of symbols that may be merged, in a heap with the best on top."""

import numpy as np

from firth.arrays import Array, Ids
from firth.native.jit import inline, subroutine

NO_PAIR = -1

PAIR = np.dtype(
    [
        ("score", np.float64),
        ("left", np.int32),
        ("right", np.int32),
        ("heap_index", np.int32),  # In the heap, or NO_PAIR once it has left.
        ("size", np.int32),  # Its occurrences are `size` entries of the pool, from `first` on.
        ("first", np.int64),
        ("uses", np.int64),
        ("next_of", np.int32, (2,)),  # Another pair with its left symbol, and one with its right.
    ],
    align=True,
)


@inline
def _precedes(pairs: Array, one: int, other: int) -> bool:
    """The tie rule: the lower left id wins, and then the lower right id."""
    a, b = pairs[one], pairs[other]
    if a.score != b.score:
        return bool(a.score > b.score)
    return bool(a.left < b.left if a.left != b.left else a.right < b.right)


@subroutine
def rise(heap: Ids, pairs: Array, pair: int, heap_index: int) -> None:
    """Put a pair at `heap_index` or above it."""
    while heap_index and _precedes(pairs, pair, heap[(heap_index - 1) >> 1]):
        heap[heap_index] = heap[(heap_index - 1) >> 1]
        pairs[heap[heap_index]].heap_index = heap_index
        heap_index = (heap_index - 1) >> 1
    heap[heap_index], pairs[pair].heap_index = pair, heap_index


@subroutine
def replace_top(heap: Ids, size: int, pairs: Array, pair: int) -> None:
    """Put a pair on top, and let it sink."""
    heap_index = 0
    while 2 * heap_index + 1 < size:
        below = 2 * heap_index + 1
        if below + 1 < size and _precedes(pairs, heap[below + 1], heap[below]):
            below += 1
        if not _precedes(pairs, heap[below], pair):
            break
        heap[heap_index] = heap[below]
        pairs[heap[heap_index]].heap_index = heap_index
        heap_index = below
    heap[heap_index], pairs[pair].heap_index = pair, heap_index
