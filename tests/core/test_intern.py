import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from firth.core.intern import InternTable
from firth.core.strings import Strings

# Few distinct bytes and lengths around the inline limit give near misses.
KEYS = st.lists(st.lists(st.sampled_from(b"\0a\xff"), max_size=20).map(bytes))


@given(KEYS, KEYS, KEYS)
def test_the_table_acts_like_a_dict(first, second, sought):
    table, twin = InternTable(expected=1), {}
    for keys in (first, second):
        ids = table.add_strings(Strings.from_bytes(keys))
        assert ids.tolist() == [twin.setdefault(key, len(twin)) for key in keys]
    sought = sought + first
    assert table.find_strings(Strings.from_bytes(sought)).tolist() == [
        twin.get(key, -1) for key in sought
    ]
    assert table.strings.to_bytes() == list(twin)


def test_many_keys_with_a_long_common_prefix_stay_apart():
    keys = Strings.encode([f"{'x' * (n % 40)}{n}" for n in range(100_000)])
    table = InternTable()
    for _ in range(2):
        assert np.array_equal(table.add_strings(keys), np.arange(100_000))
