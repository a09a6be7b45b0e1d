import numpy as np
import pytest

from firth.subword.description import MAX_ID
from firth.subword.models.pairs import NO_MERGE, build_pairs, tabulate_merges


@pytest.mark.parametrize("count", [0, 1, 7, 5000, 200_000])
def test_the_table_agrees_with_a_dictionary(count):
    generator = np.random.default_rng(count)
    ids = np.r_[0:280, generator.integers(280, MAX_ID, 19), MAX_ID].astype(np.int32)
    lefts, rights = generator.choice(ids, (2, count))
    merges = {pair: n for n, pair in enumerate(zip(lefts.tolist(), rights.tolist(), strict=True))}
    expected = [merges.get((a, b), NO_MERGE) for b in ids.tolist() for a in ids.tolist()]
    assert tabulate_merges(build_pairs(lefts, rights), ids).tolist() == expected
