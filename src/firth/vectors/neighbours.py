"""Exact top-k search, a tile of queries and candidates at a time, so that memory stays bounded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from firth.arrays import Array, Floats
from firth.core.ragged import Ragged
from firth.core.topk import top_columns
from firth.vectors.measures import Measure, divided, lengths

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
    measure: Measure, terms: Array, candidates: SearchSpace, k: int, excluded: Ragged
) -> tuple[Ragged, Ragged]:
    """Each query's best ids and their scores. Of equal scores, the lower id comes first.

    `terms` has the shape (term, query, dim), and `excluded` a row of ids for each query.
    """
    k = min(k, len(candidates.ids))
    queries, dim = terms.shape[1:]
    ids, scores = np.empty((queries, k), np.int32), np.empty((queries, k), np.float32)
    step = max(1, min(_TILE_QUERIES, _TILE_VALUES // max(1, k * dim)))
    for start in range(0, queries if k else 0, step):
        batch = slice(start, start + step)
        rough, found = _select(measure, terms[:, batch], candidates, k, excluded[batch])
        exact = _rescore(measure, terms[:, batch], found, candidates)
        exact[rough == -np.inf] = -np.inf
        order = np.arange(len(found))[:, None], np.lexsort((found, -exact))
        ids[batch], scores[batch] = found[order], exact[order]
    kept = (scores.ravel() > -np.inf).nonzero()[0]
    offsets = kept.searchsorted(np.arange(queries + 1) * k)
    return Ragged.trusted(ids.take(kept), offsets), Ragged.trusted(scores.take(kept), offsets)


def _select(
    measure: Measure, terms: Array, candidates: SearchSpace, k: int, excluded: Ragged
) -> tuple[Array, Array]:
    """The k best scores of each query and their ids, unsorted. An excluded id scores -inf."""
    queries = np.arange(len(excluded))
    barred_queries = queries.repeat(excluded.lengths)
    barred = candidates.ids.searchsorted(excluded.values)
    is_candidate = candidates.ids.take(barred, mode="clip") == excluded.values
    for start, scores in _tiles(measure, terms, candidates, k):
        here = is_candidate & (barred >= start) & (barred < start + scores.shape[1])
        scores[barred_queries[here], barred[here] - start] = -np.inf
        if not start:
            indices = top_columns(scores, k)
            best = scores[queries[:, None], indices]
        else:
            _merge(best, indices, scores, start)
    return best, candidates.ids[indices]


def _tiles(
    measure: Measure, terms: Array, candidates: SearchSpace, k: int
) -> Iterator[tuple[int, Array]]:
    """Where each tile starts among the candidates, and its scores."""
    terms = terms.astype(np.float64 if measure.cancels else np.float32)
    count, queries, dim = terms.shape
    # Copies should stay in the cache, while BLAS likes a long view.
    width = 2 * dim if measure.cancels or candidates.copied else dim // 4
    step = max(k, _TILE_VALUES // max(count * queries, width))
    for start in range(0, len(candidates.ids), step):
        end = start + step
        block = candidates.block(start, end).astype(terms.dtype, copy=False)
        yield start, _score(measure, terms, block, candidates.scales[start:end])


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
    terms = terms.astype(np.float64, copy=False)
    scores = np.empty(ids.shape, np.float32)
    step = max(1, _TILE_VALUES // terms[0].size)
    for start in range(0, ids.shape[1], step):
        rows = candidates.rows(ids[:, start : start + step]).astype(np.float64)
        dots = np.einsum("tqd,qkd->tqk", terms, rows)
        if measure.angular:
            dots = divided(dots, lengths(rows))
        scores[:, start : start + step] = measure.score(dots, terms, rows)
    return scores
