"""Exact top-k search, a tile of queries and candidates at a time, so that memory stays bounded."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from firth.core.arrays import Array, Floats, offsets_from
from firth.core.ragged import Ragged
from firth.vectors.measures import Measure, divided, lengths

_TILE_QUERIES = 2048
_TILE_VALUES = 1 << 21


class Candidates(NamedTuple):
    """The words to search: `ids` rise, `rows` fetches vectors and `sizes` has their lengths."""

    ids: Array
    sizes: Floats
    rows: Callable[[Array | slice], Floats]

    def block(self, start: int, end: int) -> Floats:
        ids = self.ids[start:end]
        consecutive = ids[-1] - ids[0] + 1 == len(ids)
        return self.rows(slice(ids[0], ids[-1] + 1) if consecutive else ids)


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
    return Ragged(ids[kept], offsets), Ragged(scores[kept], offsets)


def _select(
    measure: Measure, terms: Array, candidates: Candidates, k: int, excluded: Ragged
) -> tuple[Array, Array]:
    """The ids of the k best, and which of the k places are filled."""
    terms = terms.astype(np.float64 if measure.cancels else np.float32)
    count, queries, dim = terms.shape
    places = np.zeros((queries, k), np.int64)
    best = np.full((queries, k), -np.inf, terms.dtype)
    barred_queries, barred_places = _places(excluded, candidates.ids)
    # Rows that are copied count towards the tile in full; BLAS likes a long view of the others.
    step = max(k, _TILE_VALUES // max(count * queries, dim if measure.cancels else dim // 4))
    for start in range(0, len(candidates.ids), step):
        end = start + step
        block = candidates.block(start, end).astype(terms.dtype, copy=False)
        scores = _score(measure, terms, block, candidates.sizes[start:end])
        here = (barred_places >= start) & (barred_places < end)
        scores[barred_queries[here], barred_places[here] - start] = -np.inf
        _merge(best, places, scores, start)
    return candidates.ids[places], best > -np.inf


def _score(measure: Measure, terms: Array, block: Array, sizes: Array) -> Array:
    count, queries, dim = terms.shape
    if measure.angular and measure.cancels:
        sizes = lengths(block)
    # Scale whichever is smaller, the candidates or their dot products.
    is_batch = count * queries > dim
    scaled = divided(block, sizes[:, None]) if measure.angular and is_batch else block
    dots = (terms.reshape(-1, dim) @ scaled.T).reshape(count, queries, -1)
    if measure.angular and not is_batch:
        divided(dots, sizes, out=dots)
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
    columns = _top_columns(scores, min(k, scores.shape[1]))
    joined = np.hstack([best[live], np.take_along_axis(scores, columns, 1)])
    order = np.argsort(-joined, axis=1, kind="stable")[:, :k]
    best[live] = np.take_along_axis(joined, order, 1)
    places[live] = np.take_along_axis(np.hstack([places[live], columns + start]), order, 1)


def _top_columns(scores: Array, k: int) -> Array:
    """The columns of each row's k highest scores, in rising order; ties go to the first."""
    if k == 1:
        first: Array = scores.argmax(1)[:, None]
        return first
    cut = np.partition(scores, -k, axis=1)[:, -k]
    chosen = scores >= cut[:, None]
    if np.count_nonzero(chosen) > k * len(scores):
        surplus = chosen.sum(1) - k
        for row in np.flatnonzero(surplus):
            chosen[row, np.flatnonzero(scores[row] == cut[row])[-surplus[row] :]] = False
    columns: Array = np.flatnonzero(chosen).reshape(-1, k) % scores.shape[1]
    return columns


def _rescore(measure: Measure, terms: Array, ids: Array, candidates: Candidates) -> Floats:
    """Scores in double precision: BLAS rounds by position, so that equal vectors would not tie."""
    terms = terms.astype(np.float64)
    scores = np.empty(ids.shape, np.float32)
    step = max(1, _TILE_VALUES // terms[0].size)
    for start in range(0, ids.shape[1], step):
        rows = candidates.rows(ids[:, start : start + step]).astype(np.float64)
        dots = np.einsum("tqd,qkd->tqk", terms, rows)
        if measure.angular:
            dots = divided(dots, lengths(rows))
        scores[:, start : start + step] = measure.score(dots, terms, rows)
    return scores
