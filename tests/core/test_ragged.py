import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import InputError, Ragged
from firth.core import renumber
from firth.core.embedding_bag import weighted_sums
from firth.core.ragged import row_blocks

ROWS = st.lists(st.lists(st.integers(0, 5), max_size=6), max_size=8)


def test_lists_and_narrow_offsets_become_the_arrays_that_kernels_read():
    ragged = Ragged([1, 2, 3], np.array([0, 0, 3], np.uint8))
    assert ragged.tolist() == [[], [1, 2, 3]]
    assert ragged.offsets.dtype == np.int64


@pytest.mark.parametrize(
    ("values", "offsets", "message"),
    [
        ([1, 2], [], "from 0 to its 2"),
        ([1, 2], [1, 2], "from 0 to its 2"),
        ([1, 2], [0, 1], "from 0 to its 2"),
        ([1, 2], [0, 3], "from 0 to its 2"),
        ([1, 2], [0, 9, 2], "never fall"),
        ([1, 2], [0.0, 2.0], "whole numbers"),
        ([1, 2], None, "offsets must be one flat array"),
        ([[1], [2]], [0, 2], "values must be one flat array"),
        ([[1], [2, 3]], [0, 2], "from_rows"),
    ],
)
def test_invalid_arrays_are_refused(values, offsets, message):
    with pytest.raises(InputError, match=message):
        Ragged(values, offsets)


@given(ROWS, st.integers(1, 9))
def test_blocks_cover_the_rows_and_pass_their_size_only_by_the_first_row(rows, size):
    ragged = Ragged.from_rows(rows, np.int32)
    blocks = ragged.blocks(size)
    assert [row for block in blocks for row in rows[block]] == rows
    assert all(rows[block] and sum(map(len, rows[block][1:])) <= size for block in blocks)
    assert row_blocks(ragged.offsets + 7, size) == blocks


@given(ROWS, st.lists(st.integers(-1, 3), min_size=6, max_size=6), st.integers(1, 9))
def test_renumbering_drops_ids_with_their_weights(rows, new_ids, step):
    ragged = Ragged.from_rows(rows, np.int32)
    weights = ragged.values.astype(np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(renumber, "_IDS_A_CALL", step)
        found = renumber.renumber(ragged, np.array(new_ids, np.int32), weights)
    kept = [[i for i in row if new_ids[i] >= 0] for row in rows]
    assert found.tolist() == [[new_ids[i] for i in row] for row in kept]
    assert Ragged(weights[: len(found.values)], found.offsets).tolist() == kept


@given(ROWS, st.sampled_from([1, 7, 8, 16, 33, 100]), st.booleans())
def test_bags_are_summed_as_by_a_loop(rows, dim, weighted):
    random, bags = np.random.default_rng(0), Ragged.from_rows(rows, np.int32)
    table, scales = random.normal(size=(6, dim)), random.normal(size=len(rows))
    by_id = random.normal(size=6) if weighted else np.ones(6)
    found = weighted_sums(table, bags, by_id[bags.values] if weighted else None, scales, 2)
    expected = [scale * by_id[bag] @ table[bag] for scale, bag in zip(scales, bags, strict=True)]
    np.testing.assert_allclose(found, np.reshape(expected, (-1, dim)), atol=1e-4)
