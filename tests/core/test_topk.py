import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth.core.topk import top_columns, top_k
from firth.counts.csr import Csr
from firth.counts.nearest import top_entries


@pytest.mark.parametrize(("width", "k"), [(40_003, 1), (40_003, 10), (20_000, 700), (5, 9)])
def test_the_highest_scores_of_wide_rows(width, k):
    scores = np.random.default_rng(0).integers(5000, size=(3, width)).astype(np.float32)
    scores[0, -1] = 5000
    expected = np.sort(np.argsort(-scores, 1, kind="stable")[:, :k])
    np.testing.assert_array_equal(top_columns(scores, k), expected)


def test_nan_comes_last():
    assert top_k(np.array([np.nan, -1, np.nan, 2]), 3).tolist() == [3, 1, 0]


@given(st.lists(st.integers(-2, 2), max_size=12), st.integers(1, 14))
def test_the_heap_and_numpy_both_break_ties_as_a_stable_sort(numbers, k):
    scores, size = np.array(numbers, np.float32), len(numbers)
    expected = np.argsort(-scores, kind="stable")[:k].tolist()
    assert top_k(scores, k).tolist() == expected
    backwards = np.arange(size, dtype=np.int32)[::-1].copy()
    row = Csr(np.array([0, size]), backwards, scores[backwards], size)
    assert top_entries(row, k)[0].tolist() == [expected]
