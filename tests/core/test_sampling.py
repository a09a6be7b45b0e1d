import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth.core.sampling import alias_table, draw, random_bits, shuffled


@numba.njit
def order(size, seed):
    return np.array([shuffled(position, size, seed) for position in range(size)])


@numba.njit
def draws(table, count):
    return np.array([draw(table, random_bits(7, position)) for position in range(count)])


@given(st.lists(st.integers(0, 10**9), min_size=1).filter(any))
def test_an_alias_table_holds_the_probabilities(weights):
    weights = np.array(weights, float)
    thresholds, aliases = alias_table(weights).T
    held = thresholds / 2**32
    np.add.at(held, aliases, 1 - thresholds / 2**32)
    assert held / len(weights) == pytest.approx(weights / weights.sum(), abs=1e-8)


def test_counts_of_99_and_1_are_drawn_as_the_textbook_says():
    drawn = draws(alias_table(np.array([99, 1]) ** 0.75), 10**6)
    assert drawn.mean() == pytest.approx(0.0309, abs=5e-4)


@given(st.integers(1, 3000), st.integers(0, 2**63 - 1))
def test_a_shuffle_visits_everything_once(size, seed):
    assert np.array_equal(np.sort(order(size, seed)), np.arange(size))


def test_a_shuffle_forgets_the_order_and_follows_the_seed():
    first, second = order(100_000, 1), order(100_000, 2)
    series = [np.arange(100_000), first, np.roll(first, 1), second]
    assert np.abs(np.corrcoef(series) - np.eye(4)).max() < 0.02
