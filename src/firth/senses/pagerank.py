"""Personalized PageRank, by pushing probability outward (Andersen, Chung and Lang 2006).

Only the part of the graph near the start is touched, so a word costs about a millisecond.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Floats, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.workers import map_shards
from firth.native.jit import inline, kernel
from firth.senses.network import SynsetGraph

RESTART = 0.15
TOLERANCE = 3e-6
_STARTS_A_CALL = 32


class _PushScratch(NamedTuple):
    ranks: Floats
    residues: Floats
    queue: Ids


def personalized_pagerank(
    graph: SynsetGraph,
    starts: Ragged,
    shares: Floats,
    targets: Ids,
    threads: int = 1,
    tolerance: float = TOLERANCE,
) -> Floats:
    """`ranks[walk, target]`. Each walk restarts at its row of `starts`, with those `shares`.

    A rank is too low by at most `tolerance` times the target's degree.
    """
    ranks = np.empty((len(starts), len(targets)), np.float32)
    limits = graph.degrees * np.float32(tolerance)

    def walk(first: int) -> None:
        size, last = len(limits), first + _STARTS_A_CALL
        scratch = _PushScratch(
            np.empty(size, "f4"), np.empty(size, "f4"), np.empty(size + 1, np.int32)
        )
        offsets = starts.offsets[first : last + 1]
        _push(graph, limits, starts.values, shares, offsets, targets, scratch, ranks[first:last])

    firsts = range(0, len(starts), _STARTS_A_CALL)
    list(map_shards(walk, firsts, max(1, min(threads, len(firsts)))))
    return ranks


@kernel
def _push(
    graph: SynsetGraph,
    limits: Floats,
    starts: Ids,
    shares: Floats,
    offsets: Offsets,
    targets: Ids,
    scratch: _PushScratch,
    found: Floats,
) -> None:
    """A residue is stored less its limit, and a node is in the queue while that is positive."""
    ranks, residues, queue = scratch
    for walk in range(len(offsets) - 1):
        for node in range(len(limits)):
            ranks[node], residues[node] = 0, -limits[node]
        head = tail = 0
        for seed in range(offsets[walk], offsets[walk + 1]):
            tail = _add(residues, queue, tail, starts[seed], shares[seed])
        while head != tail:
            node, head = queue[head], head + 1 if head + 1 < len(queue) else 0
            mass, residues[node] = residues[node] + limits[node], -limits[node]
            ranks[node] += float32(RESTART) * mass
            mass *= float32(1 - RESTART) / graph.degrees[node]
            for edge in range(uint64(graph.offsets[node]), uint64(graph.offsets[node + 1])):
                tail = _add(
                    residues, queue, tail, graph.neighbours[edge], mass * graph.weights[edge]
                )
        for target in range(len(targets)):
            node = targets[target]
            found[walk, target] = ranks[node] + RESTART * (residues[node] + limits[node])


@inline
def _add(residues: Floats, queue: Ids, tail: int, node: int, mass: float) -> int:
    before = residues[uint64(node)]
    after = residues[uint64(node)] = before + mass
    queue[uint64(tail)] = node
    tail += (before <= 0) & (after > 0)
    return tail if tail < len(queue) else 0
