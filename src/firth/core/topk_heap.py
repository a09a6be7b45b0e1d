"""Top-k selection in kernels: a binary heap of ids and scores, with the worst on top.

Of equal scores the lower id wins, as in `topk`.
"""

from firth.arrays import Array
from firth.native.jit import inline, subroutine


@inline
def offer(ids: Array, scores: Array, size: int, new: int, score: float) -> int:
    """Add an id, or once the arrays are full let it replace a worse one. Return the new size."""
    if size == len(scores):
        if not _worse(new, score, ids, scores, 0):
            _sink(ids, scores, size, new, score)
        return size
    at = size
    while at and _worse(new, score, ids, scores, (at - 1) >> 1):
        parent = (at - 1) >> 1
        ids[at], scores[at], at = ids[parent], scores[parent], parent
    ids[at], scores[at] = new, score
    return size + 1


@inline
def sort_heap(ids: Array, scores: Array, size: int) -> None:
    """Sort a heap of `size` entries in place, best first."""
    for last in range(size - 1, 0, -1):
        moved, score = ids[last], scores[last]
        ids[last], scores[last] = ids[0], scores[0]
        _sink(ids, scores, last, moved, score)


@subroutine
def _sink(ids: Array, scores: Array, size: int, new: int, score: float) -> None:
    """Replace the top of the heap."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += _worse(ids[child + 1], scores[child + 1], ids, scores, child)
        if _worse(new, score, ids, scores, child):
            break
        ids[at], scores[at], at = ids[child], scores[child], child
    ids[at], scores[at] = new, score


@inline
def _worse(new: int, score: float, ids: Array, scores: Array, at: int) -> bool:
    return bool((score < scores[at]) | ((score == scores[at]) & (new > ids[at])))
