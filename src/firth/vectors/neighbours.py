"""Exact top-k search, a tile of queries and candidates at a time, so that memory stays bounded."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from firth.arrays import Array, Floats
from firth.core.topk import top_columns
from firth.vectors.measures import Measure, divided, lengths

Excluded = Sequence[Sequence[int]]

_TILE_QUERIES = 2048
_TILE_VALUES = 1 << 21
_FEW_TERMS = 4  # BLAS takes longer to set up a product of matrices than for this many of vectors.


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """The words to search: `ids` rise, `rows` fetches vectors and `sizes` has their lengths."""

    ids: Array
    sizes: Floats
    rows: Callable[[Array | slice], Floats]
    copied: bool = False
    """Whether `rows` copies even a slice."""

    @cached_property
    def scales(self) -> Array:
        """The factors that give their vectors length 1."""
        return divided(np.ones_like(self.sizes), self.sizes)

    def block(self, start: int, end: int) -> Floats:
        ids = self.ids[start:end]
        first, last = ids.item(0), ids.item(-1)
        return self.rows(slice(first, last + 1) if last - first + 1 == len(ids) else ids)


def search(
    measure: Measure, terms: Array, candidates: SearchSpace, k: int, excluded: Excluded
) -> tuple[Array, Floats]:
    """A row of each query's best ids, and one of their scores. Ties go to the lower id.

    `terms` is float64 of the shape (term, query, dim), and `excluded` has ids for each query. A
    row for which too few candidates are left ends with scores of -inf.
    """
    k = min(k, len(candidates.ids))
    queries, dim = terms.shape[1:]
    ids, scores = np.empty((queries, k), np.int32), np.empty((queries, k), np.float32)
    step = max(1, min(_TILE_QUERIES, _TILE_VALUES // max(1, k * dim)))
    for start in range(0, queries if k else 0, step):
        batch = slice(start, start + step)
        asked = terms[:, batch]
        rough, found = _select(measure, asked, candidates, k, excluded[batch])
        exact = _rescore(measure, asked, found, candidates)
        exact[rough == -np.inf] = -np.inf
        order = _in_rows(np.lexsort((found, -exact)), k)
        ids[batch], scores[batch] = found.take(order), exact.take(order)
    return ids, scores


def _select(
    measure: Measure, terms: Array, candidates: SearchSpace, k: int, excluded: Excluded
) -> tuple[Array, Array]:
    """The k best scores of each query and their ids, unsorted. An excluded id scores -inf."""
    terms = terms if measure.cancels else terms.astype(np.float32)
    count, queries, dim = terms.shape
    # Copies should stay in the cache, while BLAS likes a long view.
    width = 2 * dim if measure.cancels or candidates.copied else dim // 4
    step = max(k, _TILE_VALUES // max(count * queries, width))
    barred = _barred(candidates, excluded, step)
    for start in range(0, len(candidates.ids), step):
        block = candidates.block(start, start + step).astype(terms.dtype, copy=False)
        scores = _score(measure, terms, block, candidates.scales[start : start + step])
        for cell in barred.get(start, ()):
            scores[cell] = -np.inf
        if not start:
            indices = top_columns(scores, k)
            best = scores.take(_in_rows(indices, len(block)))
        else:
            _merge(best, indices, scores, start)
    return best, candidates.ids.take(indices)


def _barred(
    candidates: SearchSpace, excluded: Excluded, step: int
) -> dict[int, list[tuple[int, int]]]:
    """The rows and columns of the excluded ids, by the start of their tile."""
    ids = candidates.ids.data  # Its items are Python's own, and so quick to compare.
    cells: dict[int, list[tuple[int, int]]] = {}
    for query, own in enumerate(excluded):
        for word in own:
            if (place := bisect_left(ids, word)) < len(ids) and ids[place] == word:
                cells.setdefault(place - place % step, []).append((query, place % step))
    return cells


def _in_rows(columns: Array, width: int) -> Array:
    """Columns of each row as indices for `take`, which is quicker than a pair of indices."""
    return columns + np.arange(0, len(columns) * width, width)[:, None]


def _score(measure: Measure, terms: Array, block: Array, scales: Array) -> Array:
    count, queries, dim = terms.shape
    if measure.angular and measure.cancels:
        scales = divided(np.ones(len(block)), lengths(block))
    # Scale whichever is smaller, the candidates or their dot products.
    is_batch = count * queries > dim
    scaled = block * scales[:, None] if measure.angular and is_batch else block
    if count * queries <= _FEW_TERMS:
        dots = (terms[:, :, None] @ scaled.T)[:, :, 0]
    else:
        dots = (terms.reshape(-1, dim) @ scaled.T).reshape(count, queries, -1)
    if measure.angular and not is_batch:
        dots *= scales
    return measure.score(dots, terms, block)


def _merge(best: Array, indices: Array, scores: Array, start: int) -> None:
    """Update each query's `best` scores and their `indices` with a tile that begins at `start`."""
    k = best.shape[1]
    # After the first tiles few queries improve, and finding them is one fast pass.
    live = np.flatnonzero(scores.max(1) > best.min(1)) if k > 1 else slice(None)
    scores = scores[live]
    rows, columns = np.arange(len(scores))[:, None], top_columns(scores, k)
    joined = np.hstack([best[live], scores[rows, columns]])
    order = rows, np.argsort(-joined, axis=1, kind="stable")[:, :k]
    best[live], indices[live] = joined[order], np.hstack([indices[live], columns + start])[order]


def _rescore(measure: Measure, terms: Array, ids: Array, candidates: SearchSpace) -> Floats:
    """Score `ids` again in float64. BLAS rounds by position, so equal vectors would not tie."""
    scores = np.empty(ids.shape, np.float32)
    step = max(1, _TILE_VALUES * len(terms) // terms.size)
    for start in range(0, ids.shape[1], step):
        rows = candidates.rows(ids[:, start : start + step]).astype(np.float64)
        dots = np.vecdot(terms[:, :, None], rows)
        if measure.angular:
            dots = divided(dots, np.sqrt(np.vecdot(rows, rows)))
        scores[:, start : start + step] = measure.score(dots, terms, rows)
    return scores
