"""A segment's vectors, and their sign codes for a quick first scan (RaBitQ: Gao and Long 2024).

A code has the signs of a vector's difference from the segment's mean, after a random rotation.
With a query that is rounded to three bits, it gives an unbiased estimate of their cosine.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import float32, int32, int64, uint64

from firth.arrays import Array, Floats, Ids
from firth.core.topk_heap import offer
from firth.io.storage import Part, Stored
from firth.native.intrinsics import prefetch
from firth.native.jit import kernel
from firth.native.simd_int import count_bits
from firth.search.columns import has_bit
from firth.vectors.measures import divided, lengths

CODED_FROM = 10_000
"""A smaller segment has no codes, and is always scanned exactly."""

_LEAST_BITS = 256
_LEVELS = 8
_ROWS_A_BLOCK = 1 << 13
_TILE, _AHEAD = 128, 512


class Shortlist(NamedTuple):
    """A heap of the best slots by their estimates, which all segments add to."""

    slots: Ids
    estimates: Floats
    size: Array

    @classmethod
    def empty(cls, length: int) -> "Shortlist":
        return cls(np.empty(length, np.int32), np.empty(length, np.float32), np.zeros(1, np.int64))


class Codes(NamedTuple):
    """A cosine is about offsets[i] + scales[i]·(the rotated query's dot product with the signs)."""

    signs: Array
    """A row for each 64 bits, and a column for each document."""
    scales: Floats
    offsets: Floats


class DenseRows:
    """Rows of length 1, or zeros for a document that has no vector."""

    def __init__(self, stored: Stored, documents: int, dim: int) -> None:
        self._stored = stored
        self.rows: Floats = stored.array("rows", np.float32, [documents, dim])
        self.empty = stored.indices("empty", np.int64, [None], documents)
        self.total = stored.array("total", np.float64, [dim])
        self.has_codes = "signs" in stored.arrays

    def shortlist(self, query: Floats, allowed: Array, first_slot: int, best: Shortlist) -> None:
        """Offer the documents whose bits are set in `allowed`."""
        centre, rotation, codes = self._coded
        rotated = (query - centre) @ rotation
        # About the best step for eight levels of a normal distribution.
        step = 0.586 * float(rotated.std()) or 1.0
        levels = np.clip(rotated / step + _LEVELS / 2, 0, _LEVELS - 1).astype(np.uint8)
        planes = _packed(np.array([levels >> plane & 1 for plane in range(3)]))
        tile = np.empty(_TILE, np.int64), np.empty(_TILE, np.float32)
        _scan(codes, planes, step / 2, float(query @ centre), allowed, first_slot, *tile, best)

    @cached_property
    def _coded(self) -> tuple[Floats, Floats, Codes]:
        stored, (documents, dim) = self._stored, self.rows.shape
        signs = stored.array("signs", np.uint64, [None, documents])
        scales, offsets = (stored.array(n, np.float32, [documents]) for n in ("scales", "offsets"))
        rotation = stored.array("rotation", np.float32, [dim, 64 * len(signs)])
        return (self.total / documents).astype(np.float32), rotation, Codes(signs, scales, offsets)


def dense_part(rows: Floats) -> Part:
    """What `DenseRows` reads. This scales the rows in place."""
    sizes = lengths(rows)
    divided(rows, sizes[:, None], out=rows)
    total = rows.sum(0, np.float64)
    arrays = {"rows": rows, "empty": np.flatnonzero(sizes == 0), "total": total}
    if len(rows) >= CODED_FROM:
        arrays |= _codes(rows, (total / len(rows)).astype(np.float32))
    return Part(arrays, {})


def _codes(rows: Floats, centre: Floats) -> dict[str, Array]:
    count, dim = rows.shape
    bits = max(_LEAST_BITS, dim + -dim % 64)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(bits, dim)))[0].T
    rotation = np.ascontiguousarray(rotation, np.float32)
    signs = np.empty((bits // 64, count), np.uint64)
    scales, offsets = np.empty((2, count), np.float32)
    for start in range(0, count, _ROWS_A_BLOCK):
        block = slice(start, start + _ROWS_A_BLOCK)
        residuals = rows[block] - centre
        rotated = residuals @ rotation
        signs[:, block], offsets[block] = _packed(rotated > 0).T, residuals @ centre
        scales[block] = divided(lengths(residuals) ** 2, np.abs(rotated, out=rotated).sum(1))
    return {"rotation": rotation, "signs": signs, "scales": scales, "offsets": offsets}


def _packed(bits: Array) -> Array:
    return np.packbits(bits, 1).view(np.uint64)


@kernel
def _scan(
    codes: Codes,
    planes: Array,
    unit: float,
    base: float,
    allowed: Array,
    first_slot: int,
    distances: Array,
    estimates: Floats,
    best: Shortlist,
) -> None:
    """The query is `unit` times the sum of its three planes of signs, weighted 1, 2 and 4."""
    words, count = codes.signs.shape
    size, most = best.size[0], float32((_LEVELS - 1) * 64 * words)
    for start in range(0, count, _TILE):
        tile = range(uint64(min(_TILE, count - start)))
        for at in tile:
            distances[at] = 0
        for word in range(words):
            signs, (ones, twos, fours) = codes.signs[word, start:], planes[:, word]
            for line in range(_AHEAD, _AHEAD + _TILE, 8):
                prefetch(signs, line)
            for at in tile:
                distances[at] += (
                    count_bits(int64(signs[at] ^ ones))
                    + 2 * count_bits(int64(signs[at] ^ twos))
                    + 4 * count_bits(int64(signs[at] ^ fours))
                )
        scales, offsets = codes.scales[start:], codes.offsets[start:]
        least = best.estimates[0] if size == len(best.slots) else float32(-np.inf)
        has_better = False
        for at in tile:
            dot = float32(unit) * (most - float32(2) * float32(int32(distances[at])))
            estimates[at] = float32(base) + offsets[at] + scales[at] * dot
            has_better |= estimates[at] > least
        if not has_better:
            continue
        for at in tile:
            if estimates[at] > least and has_bit(allowed, start + int64(at)):
                slot = int32(first_slot + start + int64(at))
                size = offer(best.slots, best.estimates, size, slot, estimates[at])
    best.size[0] = size
