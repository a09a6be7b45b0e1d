"""How well a topic's words go together in documents."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.native.jit import kernel

MEASURES = ("npmi", "umass", "c_v")

_C_V_WINDOW = 110
_WHOLE_DOCUMENTS = 1 << 40
_EPSILON = 1e-12
_TOKENS_A_CALL = 1 << 20
_PAIRS_A_PASS = 1 << 24


class _Entries(NamedTuple):
    """Where each word stands among the topics' words: at `topic * k + rank`."""

    offsets: Offsets
    positions: Offsets
    covered: Offsets
    """At each position, the number of the first window after the word's latest use."""


def coherence(documents: Ragged, tops: Array, measure: str) -> Array:
    """A figure for each row of `tops`, which has a topic's words, the best first."""
    topics, k = tops.shape
    if k < 2:
        return np.zeros(topics)
    if topics > 1 and topics * k * k > _PAIRS_A_PASS:
        return np.concatenate([coherence(documents, t, measure) for t in np.array_split(tops, 2)])
    width = _C_V_WINDOW if measure == "c_v" else _WHOLE_DOCUMENTS
    together, windows = window_counts(documents, tops, width)
    alone = together.diagonal(axis1=1, axis2=2).clip(1)
    first, second = np.triu_indices(k, 1)
    if measure == "umass":
        return np.asarray(np.log((together[:, first, second] + 1) / alone[:, first]).mean(1))
    joint = together / windows + _EPSILON
    npmi = np.log(alone[:, :, None] / windows * alone[:, None] / windows) / np.log(joint) - 1
    npmi[together == windows] = 1
    if measure == "npmi":
        return np.asarray(np.where(together > 0, npmi, -1)[:, first, second].mean(1))
    whole = npmi.sum(1, keepdims=True)
    lengths = np.linalg.norm(npmi, axis=2) * np.linalg.norm(whole, axis=2)
    return np.asarray(((npmi * whole).sum(2) / lengths.clip(_EPSILON)).mean(1))


def window_counts(documents: Ragged, tops: Array, width: int) -> tuple[Offsets, int]:
    """How many windows hold each pair of a topic's words, and how many there are.

    A window slides by one token. A document that is no longer than it is one window.
    """
    words = tops.ravel()
    offsets = offsets_from(np.bincount(words))
    entries = _Entries(offsets, np.argsort(words), np.zeros(len(words), np.int64))
    later, windows = np.zeros((len(words), tops.shape[1]), np.int64), 0
    for block in documents.blocks(_TOKENS_A_CALL):
        part = documents[block]
        windows = _count_pairs(part.values, part.offsets, width, entries, later, windows)
    square = later.reshape(len(tops), tops.shape[1], -1)
    return square + square.transpose(0, 2, 1) * ~np.eye(tops.shape[1], dtype=bool), windows


@kernel
def _count_pairs(
    words: Array, offsets: Offsets, width: int, entries: _Entries, later: Offsets, windows: int
) -> int:
    """Windows are numbered through the corpus. A pair is counted for the word that comes later."""
    k, covered = later.shape[1], entries.covered
    for row in range(len(offsets) - 1):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        count = max(length - width + 1, 1)
        for at in range(length):
            word = words[uint64(start + at)]
            if word >= len(entries.offsets) - 1:
                continue
            for entry in range(entries.offsets[word], entries.offsets[word + 1]):
                position = entries.positions[uint64(entry)]
                first_new = max(covered[position], windows + max(at - width + 1, 0))
                covered[position] = windows + min(at + 1, count)
                topic = position - position % k
                for rank in range(k):
                    later[position, rank] += max(covered[uint64(topic + rank)] - first_new, 0)
        windows += count
    return windows
