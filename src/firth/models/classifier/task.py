"""The classifier's part of stochastic gradient descent.

A step moves a text's vector by exactly what the loss asks for, however long the text is, and shares
the move among its rows by their squared weights. So one learning rate suits tweets and books.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Array, Floats, Ids, Offsets, aligned_zeros
from firth.core.ragged import Ragged
from firth.core.sampling import below, random_bits, shuffled
from firth.models.classifier.features import Features
from firth.models.settings.classifier import Loss
from firth.models.sgd.driver import Shard, rate_at
from firth.models.sgd.hierarchical import HierarchicalSoftmax, huffman_paths
from firth.models.sgd.interfaces import predict
from firth.models.sgd.one_vs_all import OneVsAll
from firth.models.sgd.rows import LINE_FLOATS, add_row, clear_row, copy_row, prefetch_row
from firth.models.sgd.softmax import Softmax
from firth.models.sgd.table import HogwildTable, TableView, offset_of, use
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, load, splat, store, total
from firth.vectors.measures import unit

OUTPUT_LENGTH = 8.0
"""Long output rows change slowly, which keeps the problem close to a convex one."""
_ROW_RATE = 1 / 64
"""About how far a step moves a frequent row, which is what a `HogwildTable` takes the rate for."""
_SLOTS = 1 << 15


class Descent(NamedTuple):
    """How the steps are taken."""

    rate: float
    """What `learning_rate` is multiplied by."""
    margin: float
    """Under the softmax, the lead in score that the right label is trained to have."""


class _Texts(NamedTuple):
    """What all threads share. Each array of values is followed by its offsets."""

    words: Ids
    word_offsets: Offsets
    spellings: Ids
    spelling_offsets: Offsets
    phrases: Ids
    phrase_offsets: Offsets
    labels: Ids
    label_offsets: Offsets
    end_row: int
    gains: Floats
    """Each row's share in a step: its squared weight, which is negated if the row is frozen."""
    scales: Floats
    """For each text, the factors of its vector and of its step. They are 0 until its first use."""
    dim: int
    bias: float
    """A text's vector has `dim` numbers from its rows, then this constant, and then its `dense`."""
    dense: Floats


class _Lessons(NamedTuple):
    """The steps of a pass over the texts, in no order."""

    texts: Offsets
    strengths: Floats
    rate: float


class _Scratch(NamedTuple):
    rows: Ids
    next_rows: Ids
    repeats: Floats
    """Zeros between steps."""
    vector: Floats
    """The vector for the loss to move, and then a copy of it."""
    first_row: Offsets


class ClassifierTask:
    """Labels must be numbered by falling count. Call `restart` and `teach` before training.

    Rows have `reserved` columns for pretrained vectors, on which the outputs start with no opinion,
    and then `dim` more. The outputs go on with a column for the bias, and those for `dense`.
    """

    def __init__(
        self,
        features: Features,
        labels: Ragged,
        dense: Floats,
        *,
        loss: Loss,
        dim: int,
        reserved: int = 0,
        descent: Descent,
        seed: int,
        threads: int,
    ) -> None:
        counts = np.bincount(labels.values)
        classes, width = len(counts), reserved + dim
        untrained = math.log(2) * classes if loss == "one-vs-all" else math.log(classes)
        # A shard may be a single mislabelled text, which must not pass for divergence.
        self.untrained_loss = max(untrained, 5.0) + descent.margin
        self.inputs = HogwildTable(len(features.rows), width, threads, _ROW_RATE)
        outputs = classes - (loss == "hierarchical")
        self.outputs = HogwildTable(outputs, width + 1 + dense.shape[1], threads, _ROW_RATE)
        self.gains = np.zeros(len(features.rows), np.float32)
        self.bias = OUTPUT_LENGTH / 8
        self._first_outputs = np.zeros((outputs, width + 1), np.float32)
        self._first_outputs[:, reserved:-1] = OUTPUT_LENGTH * _spread_out(outputs, dim, seed)
        if loss == "one-vs-all":
            self._first_outputs[:, -1] = np.log(counts / (len(labels) + 1 - counts)) / self.bias
        self._features, self._descent, self._is_fresh = features, descent, True

        spellings = Ragged.trusted(
            np.pad(features.spellings.values, (0, LANES)), features.spellings.offsets
        )
        lists = features.documents, spellings, features.phrases, labels
        arrays: list[Any] = [array for part in lists for array in (part.values, part.offsets)]
        arrays += features.end_row, self.gains, np.zeros((len(labels), 2), np.float32)
        self._texts = _Texts._make([*arrays, width, self.bias, dense])

        paths = huffman_paths(counts) if loss == "hierarchical" else None
        capacity = features.most_rows() + LANES

        def for_thread(inputs: TableView, outputs: TableView) -> tuple[TableView, Any, _Scratch]:
            scratch = _Scratch(
                np.empty(capacity, np.int32),
                np.empty(capacity, np.int32),
                np.zeros(_SLOTS, np.float32),
                aligned_zeros((2 * outputs.stride,), np.float32),
                np.zeros(1, np.int64),
            )
            if paths is not None:
                tree = HierarchicalSoftmax.allocate(outputs, outputs.stride, paths, 1)
                return inputs, tree, scratch
            if loss == "softmax":
                return inputs, Softmax.allocate(outputs, classes, descent.margin), scratch
            return inputs, OneVsAll.allocate(outputs, classes, labels, 1), scratch

        self._threads = list(map(for_thread, self.inputs.views, self.outputs.views))

    def restart(self, weights: Floats) -> None:
        """Forget all that was learned, and give the rows these weights."""
        if not self._is_fresh:
            for array in (self.inputs.values, self.outputs.values, self._texts.scales):
                array.fill(0)
        self._is_fresh = False
        self.outputs.matrix[:, : self._first_outputs.shape[1]] = self._first_outputs
        self.gains[:] = weights**2
        self.gains[self._features.rows[-3:]] *= -1

    def teach(self, weights: Array, passes: int = 1) -> None:
        """Set each text's weight in a pass. A heavy one gets several steps, not a long one."""
        steps = np.ceil(weights * 0.8).astype(np.int64)
        texts = np.repeat(np.arange(len(weights)), steps)
        strengths = (weights[texts] / steps[texts]).astype(np.float32)
        self._lessons = _Lessons(texts, strengths, float(self._descent.rate))
        self.items = passes * len(texts)
        self.tokens = passes * int(self._features.documents.lengths @ steps) + self.items

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        loss = _learn(shard, self._lessons, self._texts, *self._threads[thread])
        return loss, shard.last - shard.first

    def scores(self, texts: Offsets) -> Floats:
        """A row for each of these texts, with a score for each output."""
        inputs, _, scratch = self._threads[0]
        vectors = np.empty((len(texts), self.outputs.padded.shape[1]), np.float32)
        _list_vectors(self._texts, texts, inputs, scratch, vectors)
        return vectors @ self.outputs.padded.T

    def rows(self, order: Ids) -> Floats:
        """The input rows in this order. They are copied only if it is not their own."""
        if order[-1] == len(order) - 1 and (order[1:] > order[:-1]).all():
            return self.inputs.matrix[: len(order)]
        return self.inputs.padded.take(order, 0)[:, : self.inputs.matrix.shape[1]]

    def synchronize(self) -> None:
        self.inputs.synchronize()
        self.outputs.synchronize()


def _spread_out(rows: int, dim: int, seed: int) -> Floats:
    """Rows of length 1, at right angles if they fit, and else random."""
    if rows <= dim:
        return np.eye(rows, dim, dtype=np.float32)
    return unit(np.random.default_rng(seed).standard_normal((rows, dim), np.float32))


@kernel
def _learn(
    shard: Shard, lessons: _Lessons, texts: _Texts, inputs: TableView, loss: Any, scratch: _Scratch
) -> float:
    """Waiting for memory is most of the work, so each step also prepares the next three."""
    rows, next_rows, vector = scratch.rows, scratch.next_rows, scratch.vector
    values, stride, width, losses = inputs.values, inputs.stride, len(vector) // 2, 0.0
    lesson, second, third = (
        _lesson_at(lessons, texts, shard, shard.first),
        _lesson_at(lessons, texts, shard, shard.first + 1),
        _lesson_at(lessons, texts, shard, shard.first + 2),
    )
    count = _list_rows(texts, lesson[0], rows)
    for position in range(shard.first, shard.last):
        if shard.stop[0]:
            break
        fourth = _lesson_at(lessons, texts, shard, position + 3)
        _prefetch_lists(texts, third[0])
        next_count = _list_rows(texts, second[0], next_rows)
        text, bits = lesson[0], random_bits(shard.seed, position)
        if texts.scales[text, 0] == 0:
            _measure(texts, text, rows, count, scratch.repeats)
        _compose(texts, text, inputs, rows, count, texts.scales[text, 0], vector)
        copy_row(vector, width, vector, 0, width)

        # The outputs move too, by the vector, which adds its square to the effect of a step.
        squares = splat(0)
        for d in range(0, width, LANES):
            squares += load(vector, d) * load(vector, d)
        rate = rate_at(shard, position) * lesson[1] * lessons.rate
        rate = float32(rate / (OUTPUT_LENGTH**2 + total(squares)))
        label = _any_label(texts, text, bits)
        losses += total(predict(loss, text, label, vector, scratch.first_row, 1, rate))

        for d in range(0, stride, LANES):
            store(vector, d, (load(vector, d) - load(vector, width + d)) * texts.scales[text, 1])
        for d in range(texts.dim, stride):
            vector[uint64(d)] = 0
        for at in range(max(count, next_count)):
            if at < next_count:
                prefetch_row(values, next_rows[uint64(at)] * stride, stride)
                prefetch(texts.gains, next_rows[uint64(at)])
            if at < count:
                row = rows[uint64(at)]
                offset = use(inputs, row) if inputs.private_rows else row * stride
                gain = max(texts.gains[uint64(row)], float32(0))
                add_row(values, offset, vector, 0, stride, gain)
        lesson, second, third = second, third, fourth
        rows, next_rows, count = next_rows, rows, next_count
    return losses


@kernel
def _list_vectors(
    texts: _Texts, chosen: Offsets, inputs: TableView, scratch: _Scratch, vectors: Floats
) -> None:
    for at in range(len(chosen)):
        text = chosen[at]
        count = _list_rows(texts, text, scratch.rows)
        _measure(texts, text, scratch.rows, count, scratch.repeats)
        _compose(texts, text, inputs, scratch.rows, count, texts.scales[text, 0], scratch.vector)
        copy_row(vectors[at], 0, scratch.vector, 0, vectors.shape[1])


@inline
def _compose(
    texts: _Texts, text: int, inputs: TableView, rows: Ids, count: int, scale: float, vector: Floats
) -> None:
    stride = inputs.stride
    for d in range(0, stride, LANES):
        # Two sums need not wait for each other.
        even = odd = splat(0)
        for at in range(0, count - 1, 2):
            even += load(inputs.values, offset_of(inputs, rows[uint64(at)]) + d)
            odd += load(inputs.values, offset_of(inputs, rows[uint64(at + 1)]) + d)
        if count % 2:
            even += load(inputs.values, offset_of(inputs, rows[uint64(count - 1)]) + d)
        store(vector, d, (even + odd) * scale)
    clear_row(vector, stride, len(vector) // 2 - stride)
    vector[uint64(texts.dim)] = texts.bias
    for d in range(texts.dense.shape[1]):
        vector[uint64(texts.dim + 1 + d)] = texts.dense[text, d]


@inline
def _lesson_at(lessons: _Lessons, texts: _Texts, shard: Shard, position: int) -> tuple[int, float]:
    count = len(lessons.texts)
    passes, place = divmod(position, count)
    lesson = shuffled(place, count, shard.order_seed + passes)
    text = lessons.texts[lesson]
    for offsets in (texts.word_offsets, texts.phrase_offsets, texts.label_offsets):
        prefetch(offsets, text)
    prefetch(texts.scales, 2 * text)
    return text, lessons.strengths[lesson]


@inline
def _prefetch_lists(texts: _Texts, text: int) -> None:
    prefetch(texts.labels, texts.label_offsets[text])
    for ids, offsets in ((texts.words, texts.word_offsets), (texts.phrases, texts.phrase_offsets)):
        for at in range(offsets[text], offsets[text + 1] + LINE_FLOATS, LINE_FLOATS):
            prefetch(ids, at)


@inline
def _any_label(texts: _Texts, text: int, bits: int) -> int:
    """For the losses that take one label a step."""
    first, end = texts.label_offsets[text], texts.label_offsets[text + 1]
    return int(texts.labels[first + below(bits, end - first)]) if end > first else 0


@inline
def _list_rows(texts: _Texts, text: int, rows: Ids) -> int:
    rows[0], count = texts.end_row, 1
    for token in range(texts.word_offsets[text], texts.word_offsets[text + 1]):
        word = uint64(texts.words[uint64(token)])
        first, end = texts.spelling_offsets[word], texts.spelling_offsets[word + uint64(1)]
        # A whole vector covers most words, and spares a loop whose end cannot be predicted.
        store(rows, count, load(texts.spellings, first))
        for at in range(first + LANES, end, LANES):
            store(rows, count + at - first, load(texts.spellings, at))
        count += end - first
    for at in range(texts.phrase_offsets[text], texts.phrase_offsets[text + 1]):
        rows[uint64(count)] = texts.phrases[uint64(at)]
        count += 1
    return count


@inline
def _measure(texts: _Texts, text: int, rows: Ids, count: int, repeats: Floats) -> None:
    """A row that is there n times gets n steps, and each of them counts n times in the vector.

    Repeats are counted in a table small enough for the cache. A clash only shortens the step a bit.
    """
    squares = reach = float32(0)
    for at in range(count):
        row = rows[uint64(at)]
        gain, slot = texts.gains[uint64(row)], uint64(row & (_SLOTS - 1))
        squares += abs(gain)
        reach += max(gain, float32(0)) * float32(2) * repeats[slot]
        repeats[slot] += float32(1)
    for at in range(count):
        repeats[uint64(rows[uint64(at)] & (_SLOTS - 1))] = 0
    length = math.sqrt(squares)
    texts.scales[text, 0], texts.scales[text, 1] = 1 / length, length / (squares + reach)
