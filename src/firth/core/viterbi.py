"""The best sequence of tags under scores for single tags and for pairs of neighbours."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Bytes, Floats
from firth.native.jit import inline


class Viterbi(NamedTuple):
    """The scores and scratch memory of a Viterbi search: flat tables with a column for each tag."""

    tags: int
    transitions: Floats
    """The score from a row's tag to a column's. A last row is the start, a last column the end."""
    scores: Floats
    """Emission scores, which the caller fills: a row for each position. -inf forbids a tag."""
    totals: Array
    links: Bytes


def make_viterbi(transitions: Array, size: int) -> Viterbi:
    """Scratch memory for sequences of up to `size` positions, and at most 255 tags."""
    tags = len(transitions) - 1
    scores, links = np.empty(size * tags, np.float32), np.empty(size * tags, np.uint8)
    return Viterbi(tags, transitions.astype(np.float32).ravel(), scores, np.empty(2 * tags), links)


@inline
def best_tags(viterbi: Viterbi, path: Bytes) -> None:
    """Fill `path` with the best tags for as many positions. Ties go to the lower tag."""
    tags, transitions, scores, totals, links = viterbi
    size = len(path)
    for tag in range(tags if size else 0):
        totals[tag] = transitions[tags * (tags + 1) + tag] + scores[tag]
    for step in range(1, size + 1):
        old, new = (~step & 1) * tags, (step & 1) * tags
        # The step past the last position has one tag, the end.
        for after in range(tags) if step < size else range(tags, tags + 1):
            best, source = -np.inf, 0
            for before in range(tags):
                total = totals[uint64(old + before)]
                total += transitions[uint64(before * (tags + 1) + after)]
                source = before if total > best else source
                best = total if total > best else best
            if step < size:
                totals[uint64(new + after)] = best + scores[uint64(step * tags + after)]
                links[uint64(step * tags + after)] = source
            else:
                path[size - 1] = source
    for step in range(size - 1, 0, -1):
        path[uint64(step - 1)] = links[uint64(step * tags + path[uint64(step)])]
