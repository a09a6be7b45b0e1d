"""What a tagger sees around each unit.

A template makes a key from the units at and after each position. That key is looked up once, and
has a row of weights for each of the nearby units that see it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from firth.core.arrays import Array, Ids
from firth.core.intern import InternTable
from firth.core.strings import padded
from firth.segment.units import EDGE, Units

_MARGIN = 2
_NO_KIND = 15


class _Window(NamedTuple):
    """The symbols and kinds at each position, and at the two after it."""

    symbols: list[Array]
    kinds: list[Array]


class Template(NamedTuple):
    key: Callable[[_Window], Array]
    shifts: dict[int, float]
    """Where the keys that a unit sees begin, counted from it, and how fast each one learns."""


def _shape(window: _Window) -> Array:
    """Three kinds, and which symbols repeat: doubled characters often make a word."""
    (a, b, c), kinds = window
    shape: Array = kinds[0] << 12 | kinds[1] << 8 | kinds[2] << 4 | (a == b) << 1 | (a == c)
    return shape


# Stored models hold these names.
TEMPLATES = {
    "symbol": Template(lambda w: w.symbols[0], {0: 1}),
    "unigram": Template(lambda w: w.symbols[0], {-2: 0.2, -1: 1, 0: 1, 1: 1, 2: 0.2}),
    "bigram": Template(lambda w: w.symbols[0] << 20 | w.symbols[1], {-2: 0.3, -1: 2, 0: 2, 1: 0.3}),
    "shape": Template(_shape, {-2: 1, -1: 1, 0: 1}),
}


class Features:
    """Numbers the rows of weights. Each template has a first block of rows for unseen keys."""

    def __init__(self, keys: dict[str, Array]) -> None:
        self.keys = keys
        self._tables = {name: InternTable(len(known)) for name, known in keys.items()}
        for name, known in keys.items():
            self._tables[name].add(*_as_spans(known))
        sizes = [(len(known) + 1) * len(TEMPLATES[name].shifts) for name, known in keys.items()]
        self.size = sum(sizes)
        self._first_rows = np.cumsum([0, *sizes]).tolist()
        blocks = zip(keys, self._first_rows, strict=False)
        unseen = [
            first + row for name, first in blocks for row in range(len(TEMPLATES[name].shifts))
        ]
        self.unseen_rows = np.array(unseen, np.int32)

    @classmethod
    def seen_in(cls, units: Units, templates: Sequence[str]) -> "Features":
        window, _ = _window(units)
        return cls({name: np.unique(TEMPLATES[name].key(window)) for name in templates})

    def rows(self, units: Units) -> Ids:
        """`rows[feature, unit]` is the row of that feature's weights."""
        window, positions = _window(units)
        rows = np.empty((len(self.unseen_rows), len(positions)), np.int32)
        features = iter(rows)
        for (name, table), first in zip(self._tables.items(), self._first_rows, strict=False):
            key, shifts = TEMPLATES[name]
            blocks = (table.find(*_as_spans(key(window))) + 1) * len(shifts) + first
            for row, shift in enumerate(shifts):
                np.add(blocks[_MARGIN + shift :].take(positions), row, out=next(features))
        return rows


def _window(units: Units) -> tuple[_Window, Array]:
    """The texts with margins between them, and where each unit is, less the first margin."""
    lengths = np.diff(units.offsets)
    positions = (
        np.arange(len(units.symbols)) + np.repeat(np.arange(len(lengths)), lengths) * _MARGIN
    )
    size = len(positions) + _MARGIN * (len(lengths) + 1)
    symbols, kinds = (np.full(size + 2, edge, np.int64) for edge in (EDGE, _NO_KIND))
    symbols[_MARGIN:][positions], kinds[_MARGIN:][positions] = units.symbols, units.kinds
    shifted = ([array[shift : shift + size] for shift in range(3)] for array in (symbols, kinds))
    return _Window(*shifted), positions


def _as_spans(keys: Array) -> tuple[Array, Array, Array]:
    edges = np.arange(0, keys.nbytes + 1, keys.itemsize)
    return padded(keys.data.cast("B")), edges[:-1], edges[1:]
