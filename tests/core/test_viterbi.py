from itertools import pairwise, product

import numpy as np
import pytest

from firth.core.viterbi import best_tags, make_viterbi
from firth.native.jit import kernel


@kernel
def decode(viterbi, path):
    best_tags(viterbi, path)


@pytest.mark.parametrize("tags", [1, 2, 4, 5])
@pytest.mark.parametrize("size", [0, 1, 2, 5])
def test_against_every_sequence(tags, size):
    random = np.random.default_rng(tags)
    scores, transitions = random.normal(size=(5, tags)), random.normal(size=(tags + 1, tags + 1))
    scores[::3, 1:2] = -np.inf
    viterbi, path = make_viterbi(transitions, 5), np.empty(size, np.uint8)
    viterbi.scores[:] = scores.ravel()
    decode(viterbi, path)
    assert tuple(path) == max(
        product(range(tags), repeat=size),
        key=lambda way: (
            scores[range(size), list(way)].sum()
            + sum(transitions[pair] for pair in pairwise([tags, *way, tags]))
        ),
    )
