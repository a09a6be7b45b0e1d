"""A small convolutional network that scores each unit's tags (Wang and Xu 2017).

It needs PyTorch only to learn. Its gated layers find the kinds of characters that make words,
where a CRF's features can only remember characters and pairs.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from firth.arrays import Array, Floats, Offsets
from firth.io.storage import Stored
from firth.segment.units import SIGN, Units

DILATIONS = (1, 2, 1)
REACH = sum(DILATIONS)
"""How many units on each side bear on a unit's scores. So many gaps lie between two texts."""
GAP, UNSEEN, FIRST_SYMBOL = range(3)
"""The rows of the embeddings."""
KINDS = SIGN + 1

_PREFIX = "network."
_UNITS_AT_ONCE = 2048  # Their layers stay in the processor's cache.


class Layers(NamedTuple):
    """NumPy's arrays, or PyTorch's while they learn."""

    filters: Any
    """`filters[layer, tap]` takes a position to values and their gates."""
    biases: Any
    output: Any

    def scores(self, hidden: Any, tanh: Any, dropout: Callable[[Any], Any] = lambda x: x) -> Any:
        """From a vector for each position, to scores for all but REACH positions at each end."""
        dim = hidden.shape[1]
        for taps, bias, step in zip(self.filters, self.biases, DILATIONS, strict=True):
            seen = dropout(hidden)
            both = seen[: -2 * step] @ taps[0] + seen[step:-step] @ taps[1]
            both += seen[2 * step :] @ taps[2] + bias
            hidden = hidden[step:-step] + both[:, :dim] * (1 + tanh(both[:, dim:]))
        return hidden @ self.output


class Network(NamedTuple):
    symbols: Array
    """In rising order."""
    embeddings: Floats
    kinds: Floats
    layers: Layers

    def fill_scores(self, units: Units, scores: Floats) -> None:
        places = positions(units.offsets)
        rows = with_gaps(places, embedding_rows(self.symbols, units.symbols))
        kinds = with_gaps(places, units.kinds)
        for first in range(0, len(places), _UNITS_AT_ONCE):
            chunk = places[first : first + _UNITS_AT_ONCE]
            around = slice(chunk[0] - REACH, chunk[-1] + REACH + 1)
            hidden = self.embeddings[rows[around]] + self.kinds[kinds[around]]
            found = self.layers.scores(hidden, np.tanh)
            scores[first : first + len(chunk)] = found[chunk - chunk[0]]

    def arrays(self) -> dict[str, Array]:
        named = self._asdict() | self.layers._asdict()
        return {_PREFIX + name: array for name, array in named.items() if name != "layers"}

    @classmethod
    def restore(cls, stored: Stored, tags: int) -> Self:
        def weights(name: str, *shape: int | None) -> Floats:
            array = stored.array(_PREFIX + name, np.float32, list(shape))
            if not np.isfinite(array).all():
                raise stored.damaged("its weights are not finite")
            return array

        symbols = stored.array(_PREFIX + "symbols", np.uint32, [None])
        embeddings = weights("embeddings", FIRST_SYMBOL + len(symbols), None)
        depth, dim = len(DILATIONS), embeddings.shape[1]
        layers = Layers(
            weights("filters", depth, 3, dim, 2 * dim),
            weights("biases", depth, 2 * dim),
            weights("output", dim, tags),
        )
        return cls(symbols, embeddings, weights("kinds", KINDS, dim), layers)


def embedding_rows(known: Array, symbols: Array) -> Array:
    at = known.searchsorted(symbols)
    return np.where(np.append(known, -1)[at] == symbols, FIRST_SYMBOL + at, UNSEEN)


def positions(offsets: Offsets) -> Offsets:
    """Where each unit lies in one sequence that has gaps before each text with units."""
    lengths = np.diff(offsets)
    gaps = np.repeat(REACH * np.cumsum(lengths > 0), lengths)
    return np.arange(len(gaps)) + gaps


def with_gaps(places: Offsets, values: Array, gap: int = GAP) -> Array:
    sequence = np.full(places.max(initial=0) + REACH + 1, gap)
    sequence[places] = values
    return sequence
