"""Hierarchical softmax (Morin and Bengio 2005): a target is a path of choices down a tree."""

from typing import NamedTuple

import numpy as np
from numba import float32

from firth.arrays import Floats, Ids, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.models.sgd.interfaces import predict, prefetch_outputs, start_batch
from firth.models.sgd.logistic import BLOCK, OutputBlock, logistic_step
from firth.models.sgd.rows import prefetch_row
from firth.models.sgd.table import TableView, offset_of, use
from firth.native.jit import implements, kernel
from firth.native.simd import Vector, splat


def huffman_paths(counts: Offsets) -> Ragged:
    """Each leaf's choices from the root: twice a node's number, plus 1 for the likelier side.

    Counts must be in falling order. The inner nodes are numbered in that order too, from the root
    at 0. Ties are settled as in fastText, whose node `n` is our `len(counts) - 2 - n`.

    For the counts 5, 2, 1, node 1 joins the two rare leaves, and the root joins it to the first:

    >>> huffman_paths(np.array([5, 2, 1])).tolist()
    [[1], [0, 3], [0, 2]]
    """
    leaves = len(counts)
    weights = np.r_[counts, np.zeros(leaves - 1)].astype(np.int64)
    choices, depths = np.zeros(len(weights), np.int32), np.zeros(len(weights), np.int64)
    _build_tree(weights, choices, depths)
    offsets = offsets_from(depths[:leaves])
    paths = np.empty(offsets[-1], np.int32)
    _trace_paths(choices, paths, offsets)
    return Ragged(paths, offsets)


@kernel
def _build_tree(weights: Offsets, choices: Ids, depths: Offsets) -> None:
    """Leaves come first in these arrays, then inner nodes as they are made. The root is last."""
    root = len(weights) - 1
    leaf, node = root // 2, root // 2 + 1
    for parent in range(root // 2 + 1, root + 1):
        for side in range(2):
            if leaf >= 0 and (node == parent or weights[leaf] < weights[node]):
                child, leaf = leaf, leaf - 1
            else:
                child, node = node, node + 1
            weights[parent] += weights[child]
            choices[child] = 2 * (root - parent) + side
    for child in range(root - 1, -1, -1):
        depths[child] = depths[root - choices[child] // 2] + 1


@kernel
def _trace_paths(choices: Ids, paths: Ids, offsets: Offsets) -> None:
    for leaf in range(len(offsets) - 1):
        node = leaf
        for at in range(offsets[leaf + 1] - 1, offsets[leaf] - 1, -1):
            paths[at] = choices[node]
            node = len(choices) - 1 - choices[node] // 2


class HierarchicalSoftmax(NamedTuple):
    """`outputs` has a row for each inner node. σ of its score is the chance of choice 1."""

    outputs: TableView
    stride: int
    paths: Ids
    offsets: Offsets
    block: OutputBlock

    @classmethod
    def allocate(
        cls, outputs: TableView, stride: int, paths: Ragged, inputs: int
    ) -> "HierarchicalSoftmax":
        """For steps of up to `inputs` rows of this stride."""
        return cls(outputs, stride, paths.values, paths.offsets, OutputBlock.allocate(inputs))


@implements(start_batch, HierarchicalSoftmax)
def _nothing_to_draw(loss: HierarchicalSoftmax, tokens: int, seed: int) -> None:
    return


@implements(prefetch_outputs, HierarchicalSoftmax)
def _prefetch_lowest_nodes(loss: HierarchicalSoftmax, token: int, target: int) -> None:
    outputs, end = loss.outputs, loss.offsets[target + 1]
    for at in range(max(loss.offsets[target], end - BLOCK), end):
        prefetch_row(outputs.values, offset_of(outputs, loss.paths[at] // 2), outputs.stride)


@implements(predict, HierarchicalSoftmax)
def _descend(
    loss: HierarchicalSoftmax,
    token: int,
    target: int,
    values: Floats,
    rows: Offsets,
    count: int,
    rate: float,
) -> Vector:
    block, end, losses = loss.block, loss.offsets[target + 1], splat(0)
    for first in range(loss.offsets[target], end, BLOCK):
        for lane in range(BLOCK):
            choice = loss.paths[min(first + lane, end - 1)]
            block.rows[lane] = use(loss.outputs, choice // 2)
            block.signs[lane] = float32((2 * (choice % 2) - 1) * (first + lane < end))
        losses += logistic_step(values, rows, count, loss.outputs.values, block, loss.stride, rate)
    return losses
