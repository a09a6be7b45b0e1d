"""Vectors for new documents, learned against a trained output table that stays as it is."""

import math
from typing import NamedTuple

import numpy as np
from numba import float32

from firth.arrays import Array, Floats, Ids, Offsets, aligned_zeros
from firth.core.ragged import Ragged
from firth.core.sampling import alias_table, draw, happens, random_bits, shuffled
from firth.models.settings.vectors import Word2VecSettings
from firth.models.sgd.driver import FINAL_RATE_SHARE
from firth.models.sgd.hierarchical import huffman_paths
from firth.models.sgd.rows import add_row, clear_row
from firth.models.sgd.sequences import keep_thresholds
from firth.native.jit import inline, kernel
from firth.native.simd import LANES, load, splat, total


class FrozenOutputs(NamedTuple):
    """Any loss as logistic choices: those on a word's path, and then against `negatives` words."""

    rows: Floats
    biases: Floats
    paths: Ids
    """Twice a row's number, plus 1 if it should score high."""
    path_offsets: Offsets
    noise: Array
    negatives: int
    keep: Array

    @classmethod
    def of(
        cls, model: Word2VecSettings, counts: Offsets, rows: Floats, biases: Floats
    ) -> "FrozenOutputs":
        """`rows` are padded to whole cache lines."""
        if model.loss == "hierarchical":
            paths, negatives = huffman_paths(counts), 0
        else:
            own = 2 * np.arange(len(counts), dtype=np.int32) + 1
            paths, negatives = Ragged(own, np.arange(len(counts) + 1)), int(model.negatives)
        noise = alias_table(counts ** float(model.noise_power))
        keep = keep_thresholds(counts, model.subsample)
        return cls(rows, biases, paths.values, paths.offsets, noise, negatives, keep)


def infer(outputs: FrozenOutputs, model: Word2VecSettings, documents: Ragged) -> Floats:
    """A vector for each row of ids, which depends on no other row. Negative ids are skipped."""
    vectors = aligned_zeros((len(documents), outputs.rows.shape[1]), np.float32)
    schedule = int(model.epochs), float(model.learning_rate), int(model.seed)
    change = aligned_zeros((vectors.shape[1],), np.float32)
    _infer(outputs, documents.values, documents.offsets, *schedule, vectors, change)
    return vectors[:, : model.dim]


@kernel
def _infer(
    outputs: FrozenOutputs,
    ids: Ids,
    offsets: Offsets,
    epochs: int,
    first_rate: float,
    seed: int,
    vectors: Floats,
    change: Floats,
) -> None:
    for document in range(len(vectors)):
        vector, start = vectors[document], offsets[document]
        length = offsets[document + 1] - start
        for step in range(epochs * length):
            word = ids[start + shuffled(step % length, length, seed + step // length)]
            bits = random_bits(seed, step)
            if word < 0 or not happens(bits, outputs.keep[word]):
                continue
            rate = first_rate * (1 - step / (epochs * length) * (1 - FINAL_RATE_SHARE))
            clear_row(change, 0, len(change))
            for at in range(outputs.path_offsets[word], outputs.path_offsets[word + 1]):
                choice = outputs.paths[at]
                _choose(outputs, choice // 2, choice % 2, vector, change)
            for negative in range(outputs.negatives):
                other = draw(outputs.noise, random_bits(bits, negative))
                if other != word:
                    _choose(outputs, other, 0, vector, change)
            add_row(vector, 0, change, 0, len(change), float32(rate))


@inline
def _choose(outputs: FrozenOutputs, row: int, label: int, vector: Floats, change: Floats) -> None:
    """Add the gradient of one logistic choice to `change`."""
    output, products = outputs.rows[row], splat(0)
    for d in range(0, len(vector), LANES):
        products += load(vector, d) * load(output, d)
    error = label - 1 / (1 + math.exp(-total(products) - outputs.biases[row]))
    add_row(change, 0, output, 0, len(vector), float32(error))
