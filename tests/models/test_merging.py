import numpy as np
import pytest

from firth.core.workers import merge_tree
from firth.models.sgd.merging import DIRECTIONS, RowChanges, TableReplica

RATE = 0.05


def merged(start, steps, rate_factor):
    """The table that every copy ends with, and the rows that travelled from each."""
    copies = [TableReplica(start.copy()) for _ in steps]
    for copy, step in zip(copies, steps, strict=True):
        copy.table += step
    changes = [copy.changes(RATE) for copy in copies]
    total, travelled = merge_tree(changes, RowChanges.plus), [own.rows.copy() for own in changes]
    for copy in copies:
        copy.merge(total, rate_factor, boost=1)
        assert np.array_equal(copy.table, copies[0].table)
        assert not len(copy.changes(RATE).rows)
    return copies[0].table, travelled


@pytest.mark.parametrize(("workers", "rate_factor"), [(1, 1), (2, 1), (5, 2.5), (8, 4)])
def test_the_merge_follows_its_formula_and_only_changed_rows_travel(workers, rate_factor):
    generator = np.random.default_rng(workers)
    start = generator.normal(size=(300, 128)).astype(np.float32)
    sizes = 10 ** generator.uniform(-2, 0.5, (workers, 300, 1))
    is_changed = generator.random((workers, 300, 1)) < 0.4
    steps = (generator.normal(size=(workers, 300, 128)) * sizes * is_changed).astype(np.float32)
    table, travelled = merged(start, steps, rate_factor)

    pulls = np.square(steps, dtype=float).sum(2, keepdims=True) / (RATE * DIRECTIONS)
    gains = -np.expm1(-pulls.sum(0) / rate_factor) / (-np.expm1(-pulls)).sum(0).clip(1e-30)
    rounding = 0.02 * gains * abs(steps).max(2, keepdims=True).sum(0)
    assert (abs(table - start - gains * steps.sum(0)) <= rounding).all()
    assert [*map(list, travelled)] == [[*np.flatnonzero(mask)] for mask in is_changed]


def test_small_changes_are_summed_and_large_ones_averaged():
    steps = np.ones((4, 2, 16), np.float32) * np.float32([[1e-3], [10]])
    table, _ = merged(np.zeros((2, 16), np.float32), steps, rate_factor=1)
    assert table[:, 0] == pytest.approx([4e-3, 10], rel=1e-3)
