"""Training a linear-chain conditional random field (Lafferty et al. 2001), by AdaGrad.

In place of a penalty on the weights, each step sees a random part of the features. Otherwise the
rare ones would explain the training text, and the general ones, which new words need, learn little.
A hidden feature that occurs only once counts as unseen, which teaches the model what that implies.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Bytes, Floats, Ids, Offsets, aligned_zeros
from firth.core.progress import progress_bar
from firth.core.sampling import random_bits
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel

_TAGS = 4  # Fewer are padded with tags that cannot occur, so that the loops have a fixed length.
_SENTENCES_A_CALL = 2000
_DROPPED_IN_8 = 3
_SCALE = np.float32(8 / (8 - _DROPPED_IN_8))
_NEGLIGIBLE = 1e-3
_AHEAD = 4


class Examples(NamedTuple):
    rows: Ids
    """`rows[unit, feature]`, with at most 21 features."""
    stand_ins: Ids
    """The row to use when a feature is hidden, or 0 for none."""
    tags: Bytes
    offsets: Offsets
    paces: Floats
    """How fast each feature learns, as a multiple of the learning rate."""


class _Model(NamedTuple):
    """Each weight lies beside its sum of squared gradients, in one cache line."""

    weights: Floats
    transitions: Array
    tag_count: int
    rate: float
    transition_rate: float


class _Scratch(NamedTuple):
    potentials: Array
    forward: Array
    backward: Array
    links: Array
    """The exponentials of the transitions."""
    gradient: Array


def train_crf(
    examples: Examples,
    row_count: int,
    tag_count: int,
    *,
    chained: bool,
    epochs: int,
    learning_rate: float,
    seed: int,
    progress: bool,
) -> tuple[Floats, Floats]:
    """Return weights and transitions. Unless `chained`, those stay 0: each tag is chosen alone."""
    weights = aligned_zeros((row_count, 2 * _TAGS), np.float32)
    transitions = np.zeros((2, _TAGS + 1, _TAGS + 1))
    weights[:, _TAGS:] = transitions[1] = 1e-2
    lengths = np.diff(examples.offsets)
    shapes = [(lengths.max(), _TAGS)] * 2 + [(2, _TAGS)] + [(_TAGS + 1, _TAGS + 1)] * 2
    scratch = _Scratch._make(map(np.empty, shapes))
    random = np.random.default_rng(seed)
    with progress_bar("Training", epochs * int(np.count_nonzero(lengths)), progress) as advance:
        for epoch in range(epochs):
            rate = learning_rate * min(1, 2 * (epochs - epoch) / epochs)
            model = _Model(weights, transitions, tag_count, rate, rate * chained)
            order = random.permutation(np.flatnonzero(lengths))
            for start in range(0, len(order), _SENTENCES_A_CALL):
                sentences = order[start : start + _SENTENCES_A_CALL]
                _train(model, examples, sentences, int(random.integers(2**62)), scratch)
                advance(len(sentences))
    used = [*range(tag_count), _TAGS]
    return weights[:, :tag_count], transitions[0][np.ix_(used, used)].astype(np.float32)


@kernel
def _train(
    model: _Model, examples: Examples, sentences: Offsets, seed: int, scratch: _Scratch
) -> None:
    for sentence in sentences:
        start = examples.offsets[sentence]
        size = examples.offsets[sentence + 1] - start
        for before in range(_TAGS + 1):
            for after in range(_TAGS + 1):
                scratch.links[before, after] = math.exp(model.transitions[0, before, after])
                scratch.gradient[before, after] = 0
        _forward(model, examples, start, size, seed, scratch)
        _backward(model, examples, start, size, seed, scratch)
        for before in range(_TAGS + 1):
            for after in range(_TAGS + 1):
                slope = scratch.gradient[before, after]
                model.transitions[1, before, after] += slope * slope
                step = slope / math.sqrt(model.transitions[1, before, after])
                model.transitions[0, before, after] -= model.transition_rate * step


@inline
def _visible(examples: Examples, unit: int, feature: int, bits: int) -> tuple[int, np.float32]:
    """The row that a feature has in this step, and its value."""
    is_seen = bits >> uint64(3 * feature) & uint64(7) >= _DROPPED_IN_8
    row, stand_in = examples.rows[unit, feature], examples.stand_ins[unit, feature]
    return uint64(row if is_seen else stand_in), _SCALE if is_seen else float32(stand_in > 0)


@inline
def _forward(
    model: _Model, examples: Examples, start: int, size: int, seed: int, scratch: _Scratch
) -> None:
    """Fill the potentials, and the probability of each tag given the units up to it."""
    weights, potentials, forward = model.weights, scratch.potentials, scratch.forward
    rows = examples.rows
    for step in range(size):
        unit, bits = uint64(start + step), random_bits(seed, start + step)
        ahead = uint64(start + min(step + _AHEAD, size - 1))
        a = b = c = d = float32(0)
        for feature in range(rows.shape[1]):
            prefetch(weights, np.int64(rows[ahead, feature]) * 2 * _TAGS)
            row, scale = _visible(examples, unit, feature, bits)
            a, b = a + scale * weights[row, 0], b + scale * weights[row, 1]
            c, d = c + scale * weights[row, 2], d + scale * weights[row, 3]
        scores, top, mass = (a, b, c, d), max(a, b, c, d), 0.0
        for tag in range(_TAGS):
            potential = math.exp(max(scores[tag] - top, float32(-60))) * (tag < model.tag_count)
            arriving = 0.0 if step else scratch.links[_TAGS, tag]
            for before in range(_TAGS if step else 0):
                arriving += forward[step - 1, before] * scratch.links[before, tag]
            potentials[step, tag], forward[step, tag] = potential, potential * arriving
            mass += potential * arriving
        for tag in range(_TAGS):
            forward[step, tag] /= mass


@inline
def _backward(
    model: _Model, examples: Examples, start: int, size: int, seed: int, scratch: _Scratch
) -> None:
    """Update each unit's weights from its marginals, and sum the transitions' gradient."""
    forward, links, gradient = scratch.forward, scratch.links, scratch.gradient
    onward, backward = scratch.backward[0], scratch.backward[1]
    following = _TAGS
    for step in range(size - 1, -1, -1):
        mass, gold = 0.0, examples.tags[start + step]
        for tag in range(_TAGS):
            backward[tag] = links[tag, _TAGS] if step == size - 1 else 0.0
            for after in range(_TAGS if step < size - 1 else 0):
                backward[tag] += links[tag, after] * onward[after]
            mass += forward[step, tag] * backward[tag]
        gradient[gold, following] -= 1
        gradient[_TAGS, gold] -= step == 0
        for tag in range(_TAGS):
            share = forward[step, tag] / mass
            for after in range(_TAGS if step < size - 1 else 0):
                gradient[tag, after] += share * links[tag, after] * onward[after]
            forward[step, tag] = marginal = share * backward[tag]
            gradient[tag, _TAGS] += marginal * (step == size - 1)
            gradient[_TAGS, tag] += marginal * (step == 0)
        for tag in range(_TAGS):
            onward[tag] = scratch.potentials[step, tag] * backward[tag] / mass
        following = gold
        if forward[step, gold] < 1 - _NEGLIGIBLE:
            forward[step, gold] -= 1
            _update(model, examples, start + step, forward[step], seed)


@inline
def _update(model: _Model, examples: Examples, unit: int, slopes: Array, seed: int) -> None:
    bits, weights, rows = random_bits(seed, unit), model.weights, examples.rows
    for feature in range(rows.shape[1]):
        row, value = _visible(examples, unit, feature, bits)
        rate = float32(model.rate) * examples.paces[feature]
        for tag in range(_TAGS):
            slope = value * float32(slopes[tag])
            squares = weights[row, _TAGS + tag] = weights[row, _TAGS + tag] + slope * slope
            weights[row, tag] -= rate * slope / np.sqrt(squares)
