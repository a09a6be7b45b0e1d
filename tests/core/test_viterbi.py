from itertools import pairwise, product

import numpy as np
import pytest

from firth import InputError
from firth.core.arrays import offsets_from
from firth.core.viterbi import viterbi


@pytest.mark.parametrize("tags", [1, 2, 4, 5])
def test_against_every_sequence(tags):
    random = np.random.default_rng(tags)
    offsets = offsets_from(np.array([0, 1, 5, 0, 2, 4]))
    scores, transitions = random.normal(size=(12, tags)), random.normal(size=(tags + 1, tags + 1))
    scores[::3, 1:2] = -np.inf
    path = viterbi(scores, transitions, offsets)
    for start, end in pairwise(offsets):
        best = max(
            product(range(tags), repeat=end - start),
            key=lambda way, start=start: (
                sum(scores[start + at, tag] for at, tag in enumerate(way))
                + sum(transitions[pair] for pair in pairwise([tags, *way, tags]))
            ),
        )
        assert tuple(path[start:end]) == best


def test_shapes_are_checked():
    with pytest.raises(InputError, match="transitions"):
        viterbi(np.zeros((2, 3)), np.zeros((3, 3)), np.array([0, 2]))
    with pytest.raises(InputError, match="offsets"):
        viterbi(np.zeros((2, 3)), np.zeros((4, 4)), np.array([0, 3]))
