"""Inputs in which a word is a weighted sum of its own row and its n-grams' rows."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Floats, Ids, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.models.sgd.interfaces import gather, prefetch_input, scatter
from firth.models.sgd.rows import add_row, clear_row, prefetch_row
from firth.models.sgd.table import TableView, offset_of, use
from firth.native.jit import implements


class Subwords(NamedTuple):
    """Word `w` has the rows and weights from `offsets[w]` up to `offsets[w + 1]`.

    Its weights sum to 1 and, as in fastText, each of its rows gets its whole gradient. Unlike
    there, a repeated n-gram gets it once, or a frequent `aaaaaaaa` would make training diverge.
    """

    table: TableView
    rows: Ids
    weights: Floats
    offsets: Offsets


def share_rows(pieces: Ragged, weights: Array, counts: Offsets) -> tuple[Ragged, Floats, Ids]:
    """Give one row to all the pieces that occur in exactly the same words.

    Such pieces always get the same gradient, so this changes no result, and it saves more than half
    of the memory and of the traffic. `pieces` are numbered without gaps, and each use has a weight.
    Returns each word's rows, their weights, and each piece's row. Rows are by falling frequency.

    If `<ca` and `cat` occur only in "cat" and "cats", they share a row and add their weights,
    while `ts>`, which "cat" lacks, does not.
    """
    words = np.repeat(np.arange(len(pieces)), pieces.lengths)
    marks = np.random.default_rng(0).integers(2**64, size=len(pieces), dtype=np.uint64)
    signatures = np.zeros(pieces.values.max() + 1, np.uint64)
    np.add.at(signatures, pieces.values, marks[words])
    _, leaders, groups = np.unique(signatures, return_index=True, return_inverse=True)
    frequencies = np.bincount(pieces.values, counts[words])[leaders]
    ranks = np.argsort(np.argsort(-frequencies, kind="stable")).astype(np.int32)

    piece_rows = ranks[groups]
    rows = piece_rows[pieces.values]
    keys = words * len(leaders) + rows
    _, firsts, entries = np.unique(keys, return_index=True, return_inverse=True)
    firsts.sort()  # Keeps the order of a word's pieces.
    merged = np.bincount(entries, weights)[entries[firsts]].astype(np.float32)
    offsets = offsets_from(np.bincount(words[firsts], minlength=len(pieces)))
    return Ragged(rows[firsts], offsets), merged, piece_rows


@implements(prefetch_input, Subwords)
def _prefetch_rows(inputs: Subwords, word: int) -> None:
    table = inputs.table
    for at in range(inputs.offsets[word], inputs.offsets[word + 1]):
        prefetch_row(table.values, offset_of(table, inputs.rows[uint64(at)]), table.stride)


@implements(gather, Subwords)
def _sum_rows(inputs: Subwords, word: int, target: Floats, row: int) -> None:
    table = inputs.table
    clear_row(target, row, table.stride)
    for at in range(inputs.offsets[word], inputs.offsets[word + 1]):
        source, weight = use(table, inputs.rows[uint64(at)]), inputs.weights[uint64(at)]
        add_row(target, row, table.values, source, table.stride, weight)


@implements(scatter, Subwords)
def _move_rows(inputs: Subwords, word: int, changes: Floats, row: int) -> None:
    table = inputs.table
    for at in range(inputs.offsets[word], inputs.offsets[word + 1]):
        add_row(
            table.values, offset_of(table, inputs.rows[uint64(at)]), changes, row, table.stride, 1
        )
