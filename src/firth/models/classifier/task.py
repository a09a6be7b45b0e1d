"""The classifier's part of stochastic gradient descent.

A step moves a text's mean by exactly what the loss asks for, however long the text is, and shares
the move among its rows by their squared weights. So one learning rate suits tweets and books.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from firth.arrays import Floats, Ids, Offsets, aligned_zeros
from firth.core.ragged import Ragged
from firth.core.sampling import below, random_bits, shuffled
from firth.models.classifier.features import Features
from firth.models.settings.classifier import Loss
from firth.models.sgd.driver import Shard, rate_at
from firth.models.sgd.hierarchical import HierarchicalSoftmax, huffman_paths
from firth.models.sgd.interfaces import predict
from firth.models.sgd.one_vs_all import OneVsAll
from firth.models.sgd.rows import LINE_FLOATS, add_row, prefetch_row
from firth.models.sgd.softmax import Softmax
from firth.models.sgd.table import HogwildTable, TableView, offset_of, use
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, load, splat, store, total
from firth.vectors.measures import unit

OUTPUT_LENGTH = 3.0
"""Long output rows change slowly, which keeps the problem close to a convex one."""
_ROW_RATE = 1 / 64
"""About how far a step moves a frequent row, which is what a `HogwildTable` takes the rate for."""
_SLOTS = 1 << 15


class _Texts(NamedTuple):
    """What all threads share. Each array of values is followed by its offsets."""

    examples: Offsets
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
    """For each text, the factors of its mean and of its step. They are 0 until its first use."""


class _Scratch(NamedTuple):
    rows: Ids
    next_rows: Ids
    repeats: Floats
    """Zeros between steps."""
    mean: Floats
    """The mean for the loss to move, and then a copy of it."""
    first_row: Offsets


class ClassifierTask:
    """Labels must be numbered by falling count. Only the texts in `examples` are used.

    Rows have `reserved` columns for pretrained vectors, on which the outputs start with no opinion,
    and then `dim` more.
    """

    def __init__(
        self,
        documents: Ragged,
        features: Features,
        labels: Ragged,
        examples: Offsets,
        *,
        loss: Loss,
        dim: int,
        reserved: int = 0,
        seed: int,
        threads: int,
    ) -> None:
        counts = np.bincount(labels.values)
        classes = len(counts)
        self.items, self.tokens = len(examples), len(documents.values) + len(examples)
        untrained = math.log(2) * classes if loss == "one-vs-all" else math.log(classes)
        # A shard may be a single mislabelled text, which must not pass for divergence.
        self.untrained_loss = max(untrained, 5.0)
        self.inputs = HogwildTable(len(features.rows), reserved + dim, threads, _ROW_RATE)
        outputs = classes - (loss == "hierarchical")
        self.outputs = HogwildTable(outputs, reserved + dim, threads, _ROW_RATE)
        self.outputs.matrix[:, reserved:] = OUTPUT_LENGTH * _spread_out(outputs, dim, seed)
        self.gains = features.weights**2

        spellings = Ragged.trusted(
            np.pad(features.spellings.values, (0, LANES)), features.spellings.offsets
        )
        lists = documents, spellings, features.phrases, labels
        arrays: list[Any] = [array for part in lists for array in (part.values, part.offsets)]
        arrays += features.end_row, self.gains
        self._texts = _Texts._make([examples, *arrays, np.zeros((len(documents), 2), np.float32)])

        paths = huffman_paths(counts) if loss == "hierarchical" else None
        room = features.most_rows(documents)

        def parts(inputs: TableView, outputs: TableView) -> tuple[TableView, Any, _Scratch]:
            scratch = _Scratch(
                np.empty(room + LANES, np.int32),
                np.empty(room + LANES, np.int32),
                np.zeros(_SLOTS, np.float32),
                aligned_zeros((2 * inputs.stride,), np.float32),
                np.zeros(1, np.int64),
            )
            if paths is not None:
                return (
                    inputs,
                    HierarchicalSoftmax.allocate(outputs, inputs.stride, paths, 1),
                    scratch,
                )
            if loss == "softmax":
                return inputs, Softmax.allocate(outputs, classes), scratch
            return inputs, OneVsAll.allocate(outputs, classes, labels, 1), scratch

        self._parts = list(map(parts, self.inputs.views, self.outputs.views))

    def train(self, shard: Shard, thread: int) -> tuple[float, int]:
        return _learn(shard, self._texts, *self._parts[thread]), shard.last - shard.first

    def rows(self, order: Ids) -> Floats:
        """The input rows in this order. They are copied only if it is not their own."""
        if (order[1:] > order[:-1]).all():
            return self.inputs.matrix
        return self.inputs.padded.take(order, 0)[:, : self.inputs.matrix.shape[1]]

    def synchronize(self) -> None:
        self.inputs.synchronize()
        self.outputs.synchronize()


def _spread_out(rows: int, dim: int, seed: int) -> Floats:
    """Random rows of length 1, at right angles if there is room."""
    matrix = np.random.default_rng(seed).standard_normal((rows, dim), np.float32)
    spread: Floats = np.linalg.qr(matrix.T)[0].T if rows <= dim else unit(matrix)
    return spread


@kernel
def _learn(shard: Shard, texts: _Texts, inputs: TableView, loss: Any, scratch: _Scratch) -> float:
    """Waiting for memory is most of the work, so each step also prepares the next three."""
    rows, next_rows, mean = scratch.rows, scratch.next_rows, scratch.mean
    values, stride, losses = inputs.values, inputs.stride, 0.0
    text, second, third = (
        _text_at(texts, shard, shard.first),
        _text_at(texts, shard, shard.first + 1),
        _text_at(texts, shard, shard.first + 2),
    )
    count = _list_rows(texts, text, rows)
    for position in range(shard.first, shard.last):
        if shard.stop[0]:
            break
        fourth = _text_at(texts, shard, position + 3)
        _prefetch_lists(texts, third)
        next_count = _list_rows(texts, second, next_rows)
        if texts.scales[text, 0] == 0:
            _measure(texts, text, rows, count, scratch.repeats)
        for d in range(0, stride, LANES):
            summed = splat(0)
            for at in range(count):
                summed += load(values, offset_of(inputs, rows[uint64(at)]) + d)
            store(mean, d, summed * texts.scales[text, 0])
            store(mean, stride + d, load(mean, d))

        label = _any_label(texts, text, random_bits(shard.seed, position))
        rate = rate_at(shard, position) * float32(OUTPUT_LENGTH**-2)
        losses += total(predict(loss, text, label, mean, scratch.first_row, 1, rate))

        for d in range(0, stride, LANES):
            store(mean, d, (load(mean, d) - load(mean, stride + d)) * texts.scales[text, 1])
        for at in range(max(count, next_count)):
            if at < next_count:
                prefetch_row(values, next_rows[uint64(at)] * stride, stride)
                prefetch(texts.gains, next_rows[uint64(at)])
            if at < count:
                row = rows[uint64(at)]
                offset = use(inputs, row) if inputs.private_rows else row * stride
                add_row(values, offset, mean, 0, stride, max(texts.gains[uint64(row)], float32(0)))
        text, second, third = second, third, fourth
        rows, next_rows, count = next_rows, rows, next_count
    return losses


@inline
def _text_at(texts: _Texts, shard: Shard, position: int) -> int:
    count = len(texts.examples)
    text: int = texts.examples[shuffled(min(position, count - 1), count, shard.order_seed)]
    for offsets in (texts.word_offsets, texts.phrase_offsets, texts.label_offsets):
        prefetch(offsets, text)
    prefetch(texts.scales, 2 * text)
    return text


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
    """A row that is there n times gets n steps, and each of them counts n times in the mean.

    Repeats are counted in a table small enough for the cache. A clash only shortens the step a bit.
    """
    weight = reach = float32(0)
    for at in range(count):
        row = rows[uint64(at)]
        square, slot = abs(texts.gains[uint64(row)]), uint64(row & (_SLOTS - 1))
        weight += math.sqrt(square)
        reach += square * (float32(2) * repeats[slot] + float32(1))
        repeats[slot] += float32(1)
    for at in range(count):
        repeats[uint64(rows[uint64(at)] & (_SLOTS - 1))] = 0
    texts.scales[text, 0], texts.scales[text, 1] = 1 / weight, weight / reach
