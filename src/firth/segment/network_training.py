"""Training the network under a CRF's likelihood, with PyTorch."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np

from firth.arrays import Array, Bytes, Floats, offsets_from
from firth.core.progress import progress_bar
from firth.core.pytorch import torch_session
from firth.core.strings import Strings
from firth.errors import InputError
from firth.segment.network import (
    DILATIONS,
    FIRST_SYMBOL,
    KINDS,
    REACH,
    UNSEEN,
    Layers,
    Network,
    embedding_rows,
    positions,
    with_gaps,
)
from firth.segment.units import Units, find_units

_UNITS_A_STEP = 1000
_RATE = 0.006
_DECAY = 0.05
_DROPOUT = 0.2
_FORBIDDEN = -1e4
_SHARE = 0.5  # How much the network's scores count beside the CRF's.


@runtime_checkable
class CharacterVectors(Protocol):
    """`Vectors`, which lie in a higher layer."""

    @property
    def words(self) -> Iterable[str]: ...

    def lookup(self, words: Iterable[str]) -> Floats: ...


def train_network(
    units: Units,
    tags: Bytes,
    tag_count: int,
    vectors: CharacterVectors | None,
    *,
    dim: int,
    epochs: int,
    seed: int,
    threads: int | None,
    progress: bool,
) -> tuple[Network, Floats]:
    """Return the network, and the transitions that it learned with."""
    symbols, given = _symbols_and_vectors(units, vectors)
    rows, random = embedding_rows(symbols, units.symbols), np.random.default_rng(seed)
    counts = np.bincount(rows, minlength=len(given))
    steps = -(-len(rows) // _UNITS_A_STEP)
    with (
        torch_session(threads, seed) as torch,
        progress_bar("Training the network", epochs * steps, progress) as advance,
    ):
        model = _Model(torch, given, dim, tag_count)
        optimizer = torch.optim.AdamW(model.parameters, _RATE, weight_decay=_DECAY, fused=True)
        for epoch in range(epochs):
            # A rare character often counts as unseen, which teaches the model what that implies.
            own = np.where(random.random(len(rows)) * (counts[rows] + 1) < 1, UNSEEN, rows)
            order = random.permutation(len(units.offsets) - 1)
            for step, texts in enumerate(np.array_split(order, steps), epoch * steps):
                optimizer.param_groups[0]["lr"] = _RATE * (1 - step / (epochs * steps))
                lengths = units.offsets[texts + 1] - units.offsets[texts]
                offsets = offsets_from(lengths)
                chosen = np.repeat(units.offsets[texts] - offsets[:-1], lengths)
                chosen += np.arange(len(chosen))
                if len(chosen):
                    places = positions(offsets)
                    inputs = (with_gaps(places, each[chosen]) for each in (own, rows, units.kinds))
                    optimizer.zero_grad()
                    model.loss(with_gaps(places, tags[chosen], tag_count), *inputs).backward()
                    torch.nn.utils.clip_grad_norm_(model.parameters, 1)
                    optimizer.step()
                advance(1)
        return model.finished(symbols, counts)


class _Model:
    """A character has a vector of its own, plus a learned map of the one that it was given."""

    def __init__(self, torch: Any, given: Floats, dim: int, tag_count: int) -> None:
        def normal(scale: float, *shape: int) -> Any:
            return (scale * torch.randn(*shape)).requires_grad_()

        depth, self._torch, self._given = len(DILATIONS), torch, torch.from_numpy(given)
        self._own, self._kinds = normal(0.1, len(given), dim), normal(0.1, KINDS, dim)
        self._map = normal(0.3, given.shape[1], dim)
        self._layers = Layers(
            normal(0.3 / dim**0.5, depth, 3, dim, 2 * dim),
            normal(0, depth, 2 * dim),
            normal(0, dim, tag_count),
        )
        self._transitions = normal(0, tag_count + 1, tag_count + 1)
        self.parameters = [self._own, self._kinds, self._map, *self._layers, self._transitions]

    def loss(self, tags: Array, own: Array, rows: Array, kinds: Array) -> Any:
        """A gap has the last tag, which stands for a text's edge, so all texts are one chain."""
        torch, functional = self._torch, self._torch.nn.functional
        own, rows, kinds, gold = map(torch.from_numpy, (own, rows, kinds, tags[REACH:-REACH]))
        hidden = functional.embedding(own, self._own) + functional.embedding(kinds, self._kinds)
        dropout = partial(functional.dropout, p=_DROPOUT)
        scores = self._layers.scores(hidden + self._given[rows] @ self._map, torch.tanh, dropout)
        edge = scores.shape[1]
        is_allowed = (torch.arange(edge + 1) == edge) == (gold == edge)[:, None]
        scores = torch.where(is_allowed, functional.pad(scores, (0, 1)), _FORBIDDEN)
        links = self._transitions + scores[:, None, :]
        before = functional.pad(gold[:-1], (1, 0), value=edge)
        right = links[torch.arange(len(gold)), before, gold].sum()
        right = right + self._transitions[gold[-1], edge]
        every = (log_product(links)[edge] + self._transitions[:, edge]).logsumexp(0)
        return (every - right) / _UNITS_A_STEP

    def finished(self, symbols: Array, counts: Array) -> tuple[Network, Floats]:
        learned = (parameter.detach().numpy() for parameter in self.parameters)
        own, kinds, mapping, filters, biases, output, transitions = learned
        own[FIRST_SYMBOL:][counts[FIRST_SYMBOL:] == 0] = own[UNSEEN]
        embeddings = own + self._given.numpy() @ mapping
        shared = Layers(filters, biases, _SHARE * output)
        return Network(symbols, embeddings, kinds, shared), _SHARE * transitions


def log_product(matrices: Any) -> Any:
    """The product of matrices of logarithms. It goes by pairs, so a long chain takes few calls."""
    if len(matrices) == 1:
        return matrices[0]
    if len(matrices) % 2:
        return (log_product(matrices[:-1])[:, :, None] + matrices[-1]).logsumexp(1)
    return log_product((matrices[::2, :, :, None] + matrices[1::2, None]).logsumexp(2))


def _symbols_and_vectors(units: Units, vectors: CharacterVectors | None) -> tuple[Array, Floats]:
    """The symbols of the text and of the vectors, and a unit vector or zeros for each row."""
    if vectors is None:
        symbols = np.unique(units.symbols)
        return symbols, np.zeros((FIRST_SYMBOL + len(symbols), 0), np.float32)
    characters = [word for word in vectors.words if len(word) == 1 and word.isalpha()]
    theirs = find_units(Strings.encode(characters), whole_latin=False).symbols
    if not np.isin(theirs, units.symbols).any():
        raise InputError(
            "the vectors have no character of the training text as a word: "
            "train vectors of characters with --words simple"
        )
    matrix = vectors.lookup(characters)
    matrix -= matrix.mean(axis=0)
    symbols = np.union1d(units.symbols, theirs)
    given = np.zeros((FIRST_SYMBOL + len(symbols), matrix.shape[1]), np.float32)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    given[embedding_rows(symbols, theirs)] = matrix / np.maximum(lengths, 1e-12)
    return symbols, given
