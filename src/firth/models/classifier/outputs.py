"""From the sums of texts to the probabilities of their labels."""

import math
from typing import NamedTuple, Self

import numpy as np
from numba import float32, int64, uint64

from firth.arrays import Floats, Ids, Offsets, aligned_zeros
from firth.core.topk_heap import offer, sort_heap
from firth.models.classifier.model import Model
from firth.models.sgd.hierarchical import huffman_paths
from firth.native.jit import inline, kernel, subroutine
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.simd import LANES, load, splat, total
from firth.native.texts import TextBuffer

_TINY, _HUGE = np.float32(1e-37), np.float32(1e37)


class Limits(NamedTuple):
    k: int
    threshold: float
    always_one: bool
    """Whether a text gets its best label even if that is under the threshold."""


class Best(NamedTuple):
    """Each text's labels from the best, in arrays that are longer than need be."""

    ids: Ids
    probabilities: Floats
    offsets: Offsets


class Sums(NamedTuple):
    """What the texts of a block add to their scores."""

    rows: Floats
    biases: Floats
    bias_stride: int
    """0 if all texts have the same biases."""


_Summed = tuple[Floats, float, Floats]
"""One text's sum of rows, the factor that makes it the text's vector, and its biases."""


class Outputs(NamedTuple):
    weights: Floats
    """A row for each label, or for each inner node of their tree."""
    stride: int
    labels: int
    exclusive: bool
    squares: bool
    """Whether a sum ends in the square of its divisor."""
    children: Ids
    """Where each choice in the tree leads: to a node, or to the complement of a label's number."""

    @classmethod
    def of(cls, model: Model, order: list[int], rows: Floats, stride: int) -> Self:
        """Label `i` will be the model's label `order[i]`."""
        children = np.empty(0, np.int32)
        if model.loss == "hierarchical":
            paths = huffman_paths(model.counts.clip(1)).take(np.array(order))
            following = np.roll(paths.values // 2, -1)
            following[paths.offsets[1:] - 1] = ~np.arange(len(paths))
            children = np.empty(2 * len(rows), np.int32)
            children[paths.values] = following
        weights = aligned_zeros((len(rows), stride), np.float32)
        weights[:, : rows.shape[1]] = rows if len(children) else rows[order]
        exclusive = model.loss != "one-vs-all"
        return cls(weights.ravel(), stride, len(order), exclusive, bool(model.unseen), children)

    def bind_all(self, scratch: Scratch, texts: TextBuffer, sums: Sums) -> Floats:
        """Add the step that gives each text a row of probabilities."""
        result = scratch.per_text(np.float32, self.labels)
        scratch.add(_all_labels, self, texts.offsets, sums, np.empty(self.labels, "f4"), result)
        return result[: scratch.max_texts * self.labels].reshape(-1, self.labels)

    def bind_best(self, limits: Limits, scratch: Scratch, sums: Sums) -> Best:
        """Add the step that gives each text its best labels."""
        ids, chances = (scratch.per_text(kind, limits.k) for kind in (np.int32, np.float32))
        best = Best(ids, chances, scratch.offsets())
        buffers = np.empty(self.labels + 1, np.int32), *np.empty((2, self.labels + 1), np.float32)
        scratch.add(_best_labels, self, limits, sums, buffers, best)
        return best


@kernel
def _all_labels(arguments: Pinned) -> int:
    outputs, texts, sums, scratch, result = unpin(arguments)
    labels = outputs.labels
    for text in range(len(texts) - 1):
        summed, row = _summed(outputs, sums, text), result[text * labels :]
        if not len(outputs.children):
            _score_labels(outputs, summed, scratch, row)
            continue
        scratch[0] = 1
        for node in range(labels - 1):  # A node comes before its children.
            for child, chance in _branches(outputs, summed, node, scratch[node]):
                if child < 0:
                    row[~child] = chance
                else:
                    scratch[child] = chance
    return 0


@kernel
def _best_labels(arguments: Pinned) -> int:
    outputs, limits, sums, (nodes, scores, chances), best = unpin(arguments)
    for text in range(len(best.offsets) - 1):
        summed, first, size = _summed(outputs, sums, text), best.offsets[text], 0
        if not len(outputs.children):
            _score_labels(outputs, summed, scores, chances)
        k, threshold = limits.k, limits.threshold
        for _ in range(1 + limits.always_one):
            ids, kept = best.ids[first : first + k], best.probabilities[first : first + k]
            if len(outputs.children):
                size = _search_tree(outputs, summed, threshold, nodes, chances, ids, kept)
                sort_heap(ids, kept, size)
            else:
                # Sure answers all round to 1, so scores give the order.
                for label in range(outputs.labels):
                    if chances[uint64(label)] >= threshold:
                        size = offer(ids, kept, size, label, scores[uint64(label)])
                sort_heap(ids, kept, size)
                for at in range(size):
                    kept[at] = chances[ids[at]]
            if size:
                break
            k, threshold = 1, 0.0
        best.offsets[text + 1] = first + size
    return 0


@inline
def _summed(outputs: Outputs, sums: Sums, text: int) -> _Summed:
    row = sums.rows[text * outputs.stride :]
    divisor = max(row[outputs.stride - 1], _TINY)
    factor = float32(1) / (math.sqrt(divisor) if outputs.squares else divisor)
    return row, factor, sums.biases[text * sums.bias_stride :]


@inline
def _score(outputs: Outputs, summed: _Summed, row: int) -> np.float32:
    (sums, factor, biases), products, stride = summed, splat(0), outputs.stride
    for d in range(0, stride, LANES):
        products += load(sums, d) * load(outputs.weights, row * stride + d)
    score: np.float32 = total(products) * factor + biases[uint64(row)]
    # A damaged model may overflow, and every text must still get a label.
    return min(max(score, -_HUGE), _HUGE) if score == score else float32(0)


@subroutine
def _score_labels(outputs: Outputs, summed: _Summed, scores: Floats, chances: Floats) -> None:
    labels, highest, mass = uint64(outputs.labels), -_HUGE, float32(0)
    for label in range(labels):
        scores[label] = _score(outputs, summed, int64(label))
        highest = max(highest, scores[label])
    if not outputs.exclusive:
        for label in range(labels):
            chances[label] = float32(1) / (float32(1) + math.exp(-scores[label]))
        return
    for label in range(labels):
        chances[label] = math.exp(scores[label] - highest)
        mass += chances[label]
    for label in range(labels):
        chances[label] /= mass


@inline
def _branches(
    outputs: Outputs, summed: _Summed, node: int, chance: float
) -> tuple[tuple[int, float], tuple[int, float]]:
    """A node's children and their chances, the likelier last."""
    score = _score(outputs, summed, node)
    odds, side = math.exp(-abs(score)), int(score > 0)
    likelier = chance / (float32(1) + odds)
    children = outputs.children
    return (children[2 * node + 1 - side], likelier * odds), (children[2 * node + side], likelier)


@inline
def _search_tree(
    outputs: Outputs,
    summed: _Summed,
    threshold: float,
    nodes: Ids,
    chances: Floats,
    ids: Ids,
    kept: Floats,
) -> int:
    """Depth first, the likelier side first, and never into a branch that cannot make the list."""
    nodes[0], chances[0], waiting, size = 0, 1, 1, 0
    while waiting:
        waiting -= 1
        node, chance = nodes[waiting], chances[waiting]
        if chance < threshold or (size == len(kept) and chance <= kept[0]):
            continue
        if node < 0:
            size = offer(ids, kept, size, ~node, chance)
            continue
        for child, share in _branches(outputs, summed, node, chance):
            nodes[waiting], chances[waiting], waiting = child, share, waiting + 1
    return size
