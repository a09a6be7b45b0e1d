"""node2vec's second-order random walks (Grover and Leskovec 2016), with no table for each edge.

A step proposes a neighbour by weight and accepts it in proportion to its bias (Yang et al. 2019).
If extreme biases refuse many proposals, the step weighs every neighbour instead. Both are exact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.sampling import below, random_bits, stream_seed
from firth.core.workers import map_shards
from firth.models.graphs.graph import Graph
from firth.native.jit import inline, kernel, subroutine

_SHARD_STEPS = 1 << 18
_MIN_PROPOSALS = 32


class _Walker(NamedTuple):
    offsets: Offsets
    targets: Ids
    shares: Array
    """The share of a node's weight in its edges up to this one. Empty if weights are equal."""
    back: float
    near: float
    far: float
    """The biases of a step back, to a neighbour of the last node, and away. The greatest is 1."""


def random_walks(
    graph: Graph, walks: int, length: int, p: float, q: float, seed: int, threads: int
) -> Iterator[Ragged]:
    """Blocks of `walks` walks from each node that has an edge out. A dead end stops a walk."""
    offsets, biases = graph.neighbours.offsets, np.array([1 / p, 1, 1 / q])
    shares = np.empty(0) if graph.weights is None else graph.weights.copy()
    if len(shares):
        _accumulate(offsets, shares)
    walker = _Walker(offsets, graph.neighbours.values, shares, *(biases / biases.max()).tolist())
    starts = np.flatnonzero(graph.neighbours.lengths)
    total, step = walks * len(starts), max(1, _SHARD_STEPS // length)

    def shard(first: int) -> Ragged:
        nodes = starts[np.arange(first, min(first + step, total)) % len(starts)]
        ids, ends = np.empty(len(nodes) * length, np.int32), np.zeros(len(nodes) + 1, np.int64)
        _walk(walker, nodes, length, stream_seed(seed, first), ids, ends)
        return Ragged(ids[: ends[-1]], ends)

    return map_shards(shard, range(0, total, step), threads)


@kernel
def _accumulate(offsets: Offsets, weights: Array) -> None:
    for node in range(len(offsets) - 1):
        total = 0.0
        for edge in range(offsets[node], offsets[node + 1]):
            total += weights[edge]
            weights[edge] = total
        for edge in range(offsets[node], offsets[node + 1]):
            weights[edge] /= total


@kernel
def _walk(
    walker: _Walker, starts: Offsets, length: int, seed: int, ids: Ids, ends: Offsets
) -> None:
    at = 0
    for walk in range(len(starts)):
        last, node = -1, starts[walk]
        for _ in range(length - 1):
            if walker.offsets[node] == walker.offsets[node + 1]:
                break
            ids[at] = node
            at += 1
            last, node = node, _step(walker, last, node, random_bits(seed, at))
        ids[at] = node
        at += 1
        ends[walk + 1] = at


@inline
def _step(walker: _Walker, last: int, node: int, stream: int) -> int:
    first, end = walker.offsets[node], walker.offsets[node + 1]
    for attempt in range(max(_MIN_PROPOSALS, end - first)):
        bits = random_bits(stream, 2 * attempt)
        if len(walker.shares):
            edge = _first_above(walker.shares, first, end - 1, _uniform(bits))
        else:
            edge = first + below(bits, end - first)
        target: int = walker.targets[uint64(edge)]
        coin = _uniform(random_bits(stream, 2 * attempt + 1))
        if last < 0 or _accepts(walker, last, target, coin):
            return target
    return _weighed_step(walker, last, first, end, _uniform(random_bits(stream, -1)))


@inline
def _accepts(walker: _Walker, last: int, target: int, coin: float) -> bool:
    if target != last and (coin < walker.near) == (coin < walker.far):
        return coin < walker.near  # Whether it is near or far makes no difference.
    return coin < _bias(walker, last, target)


@subroutine
def _bias(walker: _Walker, last: int, target: int) -> float:
    if target == last:
        return walker.back
    first = walker.offsets[last]
    after = _first_above(walker.targets, first, walker.offsets[last + 1], target)
    return walker.near if after > first and walker.targets[after - 1] == target else walker.far


@subroutine
def _weighed_step(walker: _Walker, last: int, first: int, end: int, coin: float) -> int:
    goal = np.inf
    for _ in range(2):  # Once for the total, and once to stop at the coin's share of it.
        total = before = 0.0
        for edge in range(first, end):
            share = walker.shares[edge] if len(walker.shares) else before + 1
            total += (share - before) * _bias(walker, last, walker.targets[edge])
            before = share
            if total > goal:
                break
        goal = coin * total
    target: int = walker.targets[edge]
    return target


@inline
def _first_above(values: Array, low: int, high: int, limit: float) -> int:
    """The first index from `low` with a value over the limit, or else `high`."""
    while low < high:
        middle = (low + high) >> 1
        is_above = values[uint64(middle)] > limit
        low, high = (low if is_above else middle + 1), (middle if is_above else high)
    return low


@inline
def _uniform(bits: int) -> float:
    share: float = (bits >> uint64(11)) * 2.0**-53
    return share
