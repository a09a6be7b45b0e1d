"""The best sequence of tags under scores for single tags and for pairs of neighbours."""

import numpy as np
from numba import uint64

from firth.core.arrays import Array, Bytes, Floats, Offsets
from firth.core.errors import InputError
from firth.core.jit import kernel

MAX_TAGS = 255


def viterbi(scores: Array, transitions: Array, offsets: Offsets) -> Bytes:
    """The tag of each position on the best path through its sequence. Ties go to the lower tag.

    `scores[position, tag]` may be -inf to forbid a tag. `transitions[before, after]` has one more
    row and column, for the start and the end. Sequence `s` starts at `offsets[s]`.
    """
    positions, tags = scores.shape
    if not 0 < tags <= MAX_TAGS or transitions.shape != (tags + 1, tags + 1):
        raise InputError(f"cannot decode {tags} tags with transitions of shape {transitions.shape}")
    lengths = np.diff(offsets)
    if offsets[0] != 0 or offsets[-1] != positions or (lengths < 0).any():
        raise InputError(f"the offsets of the sequences must rise from 0 to {positions}")
    path = np.empty(positions, np.uint8)
    links = np.empty((lengths.max(initial=0), tags), np.uint8)
    scores, transitions = (np.require(a, np.float32, ["C", "W"]) for a in (scores, transitions))
    _decode(scores, transitions, offsets, np.empty((2, tags)), links, path)
    return path


@kernel
def _decode(
    scores: Floats, transitions: Floats, offsets: Offsets, totals: Array, links: Bytes, path: Bytes
) -> None:
    tags = uint64(scores.shape[1])
    for sequence in range(len(offsets) - 1):
        start, size = offsets[sequence], offsets[sequence + 1] - offsets[sequence]
        if not size:
            continue
        for tag in range(tags):
            totals[0, tag] = transitions[tags, tag] + scores[start, tag]
        for step in range(1, size + 1):
            old, new = uint64(~step & 1), uint64(step & 1)
            # The step past the last position has one tag, the end.
            for after in range(uint64(0), tags) if step < size else range(tags, tags + uint64(1)):
                best, source = -np.inf, uint64(0)
                for before in range(tags):
                    total = totals[old, before] + transitions[before, after]
                    source = before if total > best else source
                    best = total if total > best else best
                if step < size:
                    totals[new, after] = best + scores[uint64(start + step), after]
                    links[uint64(step), after] = source
                else:
                    path[start + size - 1] = source
        for step in range(size - 1, 0, -1):
            path[uint64(start + step - 1)] = links[uint64(step), path[uint64(start + step)]]
