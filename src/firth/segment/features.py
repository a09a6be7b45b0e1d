"""What a tagger sees around each unit.

A template makes a key from the units at and after each position. That key is looked up once, and
has a row of weights for each of the nearby units that see it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Ids
from firth.core.intern import InternTable, find_id, prefetch_id
from firth.core.strings import Strings, padded
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, call_pinned, unpin
from firth.native.runner import AddKernel
from firth.segment.units import EDGE, Units

_MARGIN = 2
"""The positions before each text, and after the last."""
_NO_KIND = 15
_AHEAD = 12

# The keys of a position: its symbol, that with the next, and the shape of three.
_SYMBOL, _PAIR, _SHAPE, _KEYS = range(4)


class Template(NamedTuple):
    key: int
    first_shift: int
    """Where the first of the keys that a unit sees begins, counted from it."""
    paces: tuple[float, ...]
    """How fast each of them learns."""


# Stored models hold these names.
TEMPLATES = {
    "symbol": Template(_SYMBOL, 0, (1,)),
    "unigram": Template(_SYMBOL, -2, (0.2, 1, 1, 1, 0.2)),
    "bigram": Template(_PAIR, -2, (0.3, 2, 2, 0.3)),
    "shape": Template(_SHAPE, -2, (1, 1, 1)),
}


class FeatureIndex:
    """Numbers the rows of weights. Each template has a first block of rows for unseen keys."""

    def __init__(self, keys: dict[str, Array]) -> None:
        self.keys, self.size = keys, 0
        self._templates = []
        unseen_rows: list[int] = []
        for name, known in keys.items():
            key, first_shift, paces = TEMPLATES[name]
            table, edges = InternTable(len(known)), np.arange(0, known.nbytes + 1, known.itemsize)
            table.add_strings(Strings(padded(known.data.cast("B")), edges))
            firsts = self.size, len(unseen_rows)
            self._templates.append((table.store, key, first_shift, len(paces), *firsts))
            unseen_rows += range(self.size, self.size + len(paces))
            self.size += (len(known) + 1) * len(paces)
        self.unseen_rows = np.array(unseen_rows, np.int32)

    @classmethod
    def seen_in(cls, units: Units, templates: Sequence[str]) -> "FeatureIndex":
        keys = _keys_of(units, call_pinned)[:-1]
        return cls({name: np.unique(keys[:, TEMPLATES[name].key]) for name in templates})

    def rows(self, units: Units, add: AddKernel = call_pinned) -> Ids:
        """`rows[unit, feature]` is the row of that feature's weights."""
        keys, width = _keys_of(units, add), len(self.unseen_rows)
        rows = np.empty((len(units.symbols), width), np.int32)
        shared = units.offsets, keys.view(np.uint8).ravel(), np.empty(len(keys), np.int32)
        for template in self._templates:
            add(_find_rows, template, *shared, rows.ravel(), width)
        return rows


def _keys_of(units: Units, add: AddKernel) -> Array:
    """A row for each position, and one of padding."""
    keys = np.empty((len(units.symbols) + _MARGIN * len(units.offsets) + 1, _KEYS), np.int64)
    add(_make_keys, units, keys.ravel())
    return keys


@kernel
def _make_keys(arguments: Pinned) -> int:
    units, keys = unpin(arguments)
    at, last = 0, len(units.offsets) - 1
    for text in range(last + 1):
        end = units.offsets[min(text + 1, last)]
        a = b = EDGE
        kinds = _NO_KIND << 4 | _NO_KIND
        for third in range(units.offsets[text], end + _MARGIN):
            c, kind = _unit(units, third, end)
            kinds = (kinds << 4 | kind) & 0xFFF
            keys[uint64(at + _SYMBOL)], keys[uint64(at + _PAIR)] = a, a << 20 | b
            # Doubled characters often make a word.
            keys[uint64(at + _SHAPE)] = kinds << 4 | (a == b) << 1 | (a == c)
            a, b, at = b, c, at + _KEYS
    return 0


@inline
def _unit(units: Units, unit: int, end: int) -> tuple[int, int]:
    if unit < end:
        return int64(units.symbols[uint64(unit)]), int64(units.kinds[uint64(unit)])
    return EDGE, _NO_KIND


@kernel
def _find_rows(arguments: Pinned) -> int:
    template, offsets, keys, blocks, rows, width = unpin(arguments)
    store, key, first_shift, shifts, first_row, first_feature = template
    positions = offsets[-1] + _MARGIN * len(offsets)
    for position in range(positions):
        ahead = 8 * (_KEYS * min(position + _AHEAD, positions - 1) + key)
        prefetch_id(store, keys, ahead, ahead + 8)
        at = 8 * (_KEYS * position + key)
        blocks[uint64(position)] = first_row + shifts * (find_id(store, keys, at, at + 8) + 1)
    for text in range(len(offsets) - 1):
        for unit in range(offsets[text], offsets[text + 1]):
            first = unit + _MARGIN * (text + 1) + first_shift
            for shift in range(shifts):
                row = blocks[uint64(first + shift)] + shift
                rows[uint64(unit * width + first_feature + shift)] = row
    return 0
