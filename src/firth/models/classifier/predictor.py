"""From texts to the probabilities of their labels."""

import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
from numba import float32

from firth.core.arrays import Array, Floats, Ids, offsets_from
from firth.core.errors import InputError, check_integer, check_number
from firth.core.jit import kernel
from firth.core.ragged import Ragged
from firth.core.simd import LANES, load, splat, total
from firth.core.strings import Strings
from firth.models.classifier.encoder import Encoder
from firth.models.classifier.model import Model
from firth.models.sgd.hierarchical import huffman_paths
from firth.models.sgd.rows import stride_for

Ranking = tuple[Ragged, Ragged]

_SCORES_A_BLOCK = 1 << 20
_MOST_SEARCHED = 32


class Predictor:
    """Labels are numbered as in `classes`, which is sorted. Any thread may use it."""

    def __init__(self, model: Model) -> None:
        order = sorted(range(len(model.labels)), key=lambda i: _sort_key(model.labels[i]))
        self.classes = _as_array([model.labels[i] for i in order])
        self.model = model
        if not np.isfinite(model.outputs).all():
            raise InputError("the classifier is damaged: it holds NaN or infinity")
        outputs = model.outputs if model.loss == "hierarchical" else model.outputs[order]
        self._has_scores = stride_for(len(outputs) + 1) <= stride_for(outputs.shape[1] + 1)
        self._encoder = Encoder(model, outputs.T if self._has_scores else None)
        dim = self._encoder.dim
        self._outputs = np.zeros((len(outputs), stride_for(dim + 1)), np.float32)
        self._outputs[:, :dim] = np.eye(dim) if self._has_scores else outputs
        if model.loss == "hierarchical":
            self._paths = paths = huffman_paths(model.counts.clip(1)).take(np.array(order))
            # Where each choice leads: to a node, or to the complement of a label's number.
            following = np.roll(paths.values // 2, -1)
            following[paths.offsets[1:] - 1] = ~np.arange(len(paths))
            self._children = np.empty(2 * len(outputs), np.int32)
            self._children[paths.values] = following

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return Predictor, (self.model,)

    def probabilities(self, texts: Strings) -> Floats:
        return np.concatenate(list(map(self._probabilities, self._vector_blocks(texts))))

    def ranker(self, k: int | None, threshold: float | None) -> Callable[[Strings], Ranking]:
        """A function that gives each text's best labels, best first, and their probabilities.

        With neither limit, they are the labels that the model itself would give.
        """
        answer, is_own = self.model.answer, k is None and threshold is None
        if is_own:
            k, threshold = (1, 0) if answer == "one" else (None, 0.5)
        if k is not None:
            check_integer("k", k, 1)
        check_number("threshold", threshold := threshold or 0, 0, 1)
        k = min(k or len(self.classes), len(self.classes))
        if self.model.loss != "one-vs-all" and threshold * k > 1:
            k = math.ceil(1 / threshold)  # No more can reach it, as they sum to 1.
        thresholds = np.full(k, threshold)
        if is_own and answer == "some":
            thresholds[0] = 0
        searches = self.model.loss == "hierarchical" and k <= _MOST_SEARCHED
        best = self._searched if searches else self._sorted

        def rank(texts: Strings) -> Ranking:
            blocks = self._vector_blocks(texts)
            return joined(_over(*best(vectors, k), thresholds) for vectors in blocks)

        return rank

    def _vector_blocks(self, texts: Strings) -> list[Floats]:
        vectors, step = self._encoder.encode(texts), _SCORES_A_BLOCK // len(self.classes) + 1
        return [vectors[start : start + step] for start in range(0, max(len(vectors), 1), step)]

    def _scores(self, vectors: Floats) -> Floats:
        return vectors[:, : self._encoder.dim] if self._has_scores else vectors @ self._outputs.T

    def _probabilities(self, vectors: Floats) -> Floats:
        scores = np.ascontiguousarray(self._scores(vectors).T)  # NumPy is slow along short rows.
        result: Floats
        if self.model.loss == "softmax":
            result = np.exp(scores - scores.max(0))
            result /= result.sum(0)
        elif self.model.loss == "one-vs-all":
            result = _sigmoid(scores)
        else:
            choices = _sigmoid(np.stack([-scores, scores], 1)).reshape(
                2 * len(scores), len(vectors)
            )
            paths, result = self._paths, np.ones((len(self.classes), len(vectors)), np.float32)
            for depth in range(paths.lengths.max()):
                deep = np.flatnonzero(paths.lengths > depth)
                result[deep] *= choices[paths.values[paths.offsets[deep] + depth]]
        return result.T

    def _sorted(self, vectors: Floats, k: int) -> tuple[Array, Floats]:
        probabilities = self._probabilities(vectors)
        # Sure answers all round to 1, so where scores give the order, they decide.
        keys = probabilities if self.model.loss == "hierarchical" else self._scores(vectors)
        ids = keys.argmax(1)[:, None] if k == 1 else np.argsort(-keys, 1, kind="stable")[:, :k]
        return ids, np.take_along_axis(probabilities, ids, 1)

    def _searched(self, vectors: Floats, k: int) -> tuple[Array, Floats]:
        ids, best = np.zeros((len(vectors), k), np.int32), np.full((len(vectors), k), -1, "f4")
        nodes = np.empty(len(self.classes) + 1, np.int32)
        chances = np.empty(len(nodes), np.float32)
        _search_tree(vectors, self._outputs, self._children, nodes, chances, ids, best)
        return ids, best


def joined(parts: Iterable[Ranking]) -> Ranking:
    ids, probabilities = zip(*parts, strict=True)
    if len(ids) == 1:
        return ids[0], probabilities[0]
    return Ragged.concatenate(ids), Ragged.concatenate(probabilities)


def _over(ids: Array, probabilities: Floats, thresholds: Array) -> Ranking:
    kept = probabilities >= thresholds
    offsets = offsets_from(np.count_nonzero(kept, axis=1))
    return Ragged(ids[kept].astype(np.int32), offsets), Ragged(probabilities[kept], offsets)


def _sigmoid(scores: Floats) -> Floats:
    result: Floats = 1 / (1 + np.exp(np.minimum(-scores, 80)))
    return result


def _sort_key(label: Any) -> tuple[bool, Any]:
    return (False, label) if isinstance(label, Real) else (True, str(label))


def _as_array(labels: list[Any]) -> Array:
    """Numbers of one type become NumPy's, as scikit-learn needs. All else stays as it is."""
    if set(map(type, labels)) in ({int}, {float}, {bool}):
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))


@kernel
def _search_tree(
    vectors: Floats,
    outputs: Floats,
    children: Ids,
    nodes: Ids,
    chances: Floats,
    ids: Ids,
    best: Floats,
) -> None:
    """Depth first, the likelier side first, and never into a branch that cannot make the list."""
    stride, last = vectors.shape[1], best.shape[1] - 1
    for text in range(len(vectors)):
        nodes[0], chances[0], waiting = 0, 1, 1
        while waiting:
            waiting -= 1
            node, chance = nodes[waiting], chances[waiting]
            if chance <= best[text, last]:
                continue
            if node < 0:
                at = last
                while at and best[text, at - 1] < chance:
                    ids[text, at], best[text, at] = ids[text, at - 1], best[text, at - 1]
                    at -= 1
                ids[text, at], best[text, at] = ~node, chance
                continue
            products = splat(0)
            for d in range(0, stride, LANES):
                products += load(vectors, text * stride + d) * load(outputs, node * stride + d)
            score = total(products)
            odds, side = math.exp(-abs(score)), int(score > 0)
            likelier = chance / (float32(1) + odds)
            nodes[waiting], chances[waiting] = children[2 * node + 1 - side], likelier * odds
            nodes[waiting + 1], chances[waiting + 1] = children[2 * node + side], likelier
            waiting += 2
