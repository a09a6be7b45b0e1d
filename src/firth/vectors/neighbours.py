"""Exact top-k search, a tile of queries and candidates at a time, so that memory stays bounded."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from firth.arrays import Array, Floats, offsets_from
from firth.core.ragged import Ragged
from firth.core.topk import top_columns
from firth.vectors.measures import Measure, divided, lengths

_TILE_QUERIES = 2048
_TILE_VALUES = 1 << 21
_FEW_TERMS = 4  # BLAS takes longer to set up a product of matrices than for this many of vectors.


@dataclass(frozen=True, eq=False)
class Candidates:
    """The words to search: `ids` rise, `rows` fetches vectors and `sizes` has their lengths."""

    ids: Array
    sizes: Floats
    rows: Callable[[Array | slice], Floats]
    copied: bool = False
    """Whether fetching copies even a slice."""

    @cached_property
    def scales(self) -> Array:
        """The factors that give them length 1."""
        return divided(np.ones_like(self.sizes), self.sizes)

    def block(self, start: int, end: int) -> Floats:
        ids = self.ids[start:end]
        first, last = ids.item(0), ids.item(-1)
        return self.rows(slice(first, last + 1) if last - first + 1 == len(ids) else ids)


def search(
    measure: Measure, terms: Array, candidates: Candidates, k: int, excluded: Ragged
) -> tuple[Ragged, Ragged]:
    """Each query's best ids and their scores. Of equal scores, the lower id comes first.

    `terms` has the shape (term, query, dim), and `excluded` a row of ids for each query.
    """
    k = min(k, len(candidates.ids))
    queries, dim = terms.shape[1:]
    ids = np.zeros((queries, k), np.int32)
    scores = np.full((queries, k), -np.inf, np.float32)
    step = max(1, min(_TILE_QUERIES, _TILE_VALUES // max(1, k * dim)))
    for start in range(0, queries if k else 0, step):
        batch = slice(start, start + step)
        found, present = _select(measure, terms[:, batch], candidates, k, excluded[batch])
        exact = _rescore(measure, terms[:, batch], found, candidates)
        exact[~present] = -np.inf
        order = np.lexsort((found, -exact))
        ids[batch] = np.take_along_axis(found, order, 1)
        scores[batch] = np.take_along_axis(exact, order, 1)
    kept = scores > -np.inf
    offsets = offsets_from(kept.sum(1))
    return Ragged.trusted(ids[kept], offsets), Ragged.trusted(scores[kept], offsets)


def search_one(
    measure: Measure, terms: Array, candidates: Candidates, k: int, excluded: Collection[int]
) -> list[tuple[int, float]]:
    """`search` for one query. Its scores fit in one row, which saves most of the bookkeeping."""
    if not len(candidates.ids):
        return []
    tiles = [scores for _, scores in _tiles(measure, terms, candidates, k)]
    columns = top_columns(tiles[0] if len(tiles) == 1 else np.hstack(tiles), k + len(excluded))
    ids = candidates.ids[columns]
    exact = _rescore(measure, terms, ids, candidates)[0]
    order = (-exact).argsort(kind="stable")
    ranked = zip(ids[0][order].tolist(), exact[order].tolist(), strict=True)
    return [pair for pair in ranked if pair[0] not in excluded][:k]


def _select(
    measure: Measure, terms: Array, candidates: Candidates, k: int, excluded: Ragged
) -> tuple[Array, Array]:
    """The ids of the k best, and which of the k places are filled."""
    places = np.zeros((len(excluded), k), np.int64)
    best = np.full(places.shape, -np.inf, np.float64 if measure.cancels else np.float32)
    barred_queries, barred_places = _places(excluded, candidates.ids)
    for start, scores in _tiles(measure, terms, candidates, k):
        here = (barred_places >= start) & (barred_places < start + scores.shape[1])
        scores[barred_queries[here], barred_places[here] - start] = -np.inf
        _merge(best, places, scores, start)
    return candidates.ids[places], best > -np.inf


def _tiles(
    measure: Measure, terms: Array, candidates: Candidates, k: int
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


def _places(excluded: Ragged, ids: Array) -> tuple[Array, Array]:
    """For each excluded id that is a candidate, its query and its place among the candidates."""
    queries = np.repeat(np.arange(len(excluded)), excluded.lengths)
    places = np.minimum(np.searchsorted(ids, excluded.values), len(ids) - 1)
    present = ids[places] == excluded.values
    return queries[present], places[present]


def _merge(best: Array, places: Array, scores: Array, start: int) -> None:
    """Update each query's sorted `best` and their `places` with a tile that begins at `start`."""
    k = best.shape[1]
    # After the first tiles few queries improve, and finding them is one fast pass.
    live = np.flatnonzero(scores.max(1) > best[:, -1]) if start and k > 1 else slice(None)
    scores = scores[live]
    columns = top_columns(scores, k)
    joined = np.hstack([best[live], np.take_along_axis(scores, columns, 1)])
    order = np.argsort(-joined, axis=1, kind="stable")[:, :k]
    best[live] = np.take_along_axis(joined, order, 1)
    places[live] = np.take_along_axis(np.hstack([places[live], columns + start]), order, 1)


def _rescore(measure: Measure, terms: Array, ids: Array, candidates: Candidates) -> Floats:
    """Scores in double precision: BLAS rounds by position, so that equal vectors would not tie."""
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
