import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth.core import lattice as lattices
from firth.core.lattice import BOUNDARY, UNKNOWN, Independent, make_lexicon, transition
from firth.core.strings import Strings, padded
from firth.core.trie import ROOT, build_trie, longest_match
from firth.errors import InputError
from firth.native.jit import implements, kernel

UNKNOWN_SCORE = -9.0
texts = st.text("abé字", max_size=8)
# Whole scores make ties, and their sums are exact.
dictionaries = st.dictionaries(st.text("abé字", min_size=1, max_size=3), st.integers(-4, -1))


class Bigrams(NamedTuple):
    table: np.ndarray


@implements(transition, Bigrams)
def bigram_transition(model, previous, piece):
    return model.table[previous, piece]


@kernel
def match(trie, data, end):
    return longest_match(trie, ROOT, data, 0, end)


best_path = kernel(lattices.best_path)
find_edges = kernel(lattices.find_edges)
normalize_edges = kernel(lattices.normalize_edges)
add_expected_counts = kernel(lattices.add_expected_counts)
sample_path = kernel(lattices.sample_path)
rank_paths = kernel(lattices.rank_paths)
ranked_path = kernel(lattices.ranked_path)


class Case:
    """A text that starts one byte into its buffer, and every split of it."""

    def __init__(self, pieces, text, dtype=np.float64):
        self.pieces, self.text = pieces, text
        trie = build_trie(Strings.encode(list(pieces)))
        self.lexicon = make_lexicon(trie, np.array(list(pieces.values()), dtype), UNKNOWN_SCORE)
        self.size = len(text.encode())
        self.span = padded(b"a", text.encode(), b"a"), 1, 1 + self.size
        self.output = np.empty(self.size, np.int32), np.empty(self.size, np.int64), 0
        self.lattice = lattices.make_lattice(self.lexicon, self.size)
        self.edges = find_edges(self.lexicon, *self.span, self.lattice)

    def splits(self, text=None):
        text = self.text if text is None else text
        if not text:
            yield ()
        for size in range(1, len(text) + 1):
            if size == 1 or text[:size] in self.pieces:
                yield from ((text[:size], *rest) for rest in self.splits(text[size:]))

    def score(self, split):
        return sum(self.pieces.get(piece, UNKNOWN_SCORE) for piece in split)

    def ids(self, split):
        return [list(self.pieces).index(p) if p in self.pieces else UNKNOWN for p in split]

    def read(self, count):
        ids, ends, _ = self.output
        split = tuple(bytes(self.span[0][a:b]).decode() for a, b in pairwise([1, *ends[:count]]))
        assert ids[:count].tolist() == self.ids(split)
        return split

    def best(self):
        trellis = lattices.make_trellis(self.lexicon, self.size)
        return self.read(best_path(self.lexicon, *self.span, trellis, *self.output))


@given(st.lists(st.binary(max_size=4) | st.text("ab", max_size=6).map(str.encode)), st.binary())
def test_the_trie_finds_the_longest_prefix(keys, tail):
    trie = build_trie(Strings.from_bytes(keys))
    ids = {key: index for index, key in enumerate(keys) if key}
    for text in [tail, *(key + tail for key in keys), *(key[:-1] for key in keys)]:
        prefixes = [key for key in ids if text.startswith(key)]
        longest = max(prefixes, key=len, default=b"")
        assert match(trie, padded(text), len(text)) == (ids.get(longest, -1), len(longest))
        assert len(prefixes) <= trie.nesting


def test_a_sparse_trie_outgrows_its_first_slots():
    random = np.random.default_rng(0)
    keys = [bytes([a, b]) for a in range(256) for b in random.choice(256, 60, replace=False)]
    ids = np.arange(len(keys)) - 1
    trie = build_trie(Strings.from_bytes(keys), ids)
    assert [match(trie, padded(key), 2)[0] for key in keys] == ids.tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(pieces=dictionaries, text=texts)
def test_the_best_path_prefers_long_last_pieces(dtype, pieces, text):
    case = Case(pieces, text, dtype)
    assert case.best() == max(case.splits(), key=lambda s: (case.score(s), [*map(len, s[::-1])]))


def test_float32_totals_keep_their_digits_in_a_long_text():
    pieces = {"a": -5e4, "b": -1.0, "bb": -2.125}
    assert Case(pieces, "a" * 999 + "bb", np.float32).best()[-2:] == ("b", "b")


def test_scores_may_be_infinite_but_must_be_numbers():
    assert Case({"a": -math.inf}, "aa").best() == ("a", "a")
    with pytest.raises(InputError, match="piece 1 is not a number"):
        Case({"a": -1, "b": math.nan}, "")


@given(dictionaries, texts)
def test_expected_counts_sum_over_every_split(pieces, text):
    case = Case(pieces, text)
    weights = {split: math.exp(0.5 * case.score(split)) for split in case.splits()}
    total = sum(weights.values())
    expected = np.zeros(len(pieces) + 1)
    for split, weight in weights.items():
        np.add.at(expected, case.ids(split), 3 * weight / total)
    counts = np.zeros_like(expected)
    assert normalize_edges(case.lattice, case.size, 0.5) == pytest.approx(math.log(total))
    add_expected_counts(case.lattice, case.size, 3.0, counts)
    assert counts == pytest.approx(expected)


def test_samples_follow_the_weights():
    case = Case({"a": -1, "字": -1, "a字": -1.5, "字a": -3, "a字a": -2}, "a字a")
    total = math.exp(normalize_edges(case.lattice, case.size, 1.0))
    drawn = Counter(
        case.read(sample_path(case.lattice, *case.span[1:], seed, *case.output))
        for seed in range(5000)
    )
    for split in case.splits():
        assert drawn[split] / 5000 == pytest.approx(math.exp(case.score(split)) / total, abs=0.02)


@given(dictionaries, texts, st.integers(1, 6), st.booleans())
def test_ranked_paths_are_the_best_ones(pieces, text, paths, bigrams):
    case = Case(pieces, text)
    table = np.random.default_rng(0).integers(-3, 3, (len(pieces) + 2,) * 2).astype(float)
    model = Bigrams(table) if bigrams else Independent(0.5)

    def score(split):
        pairs = pairwise([BOUNDARY, *case.ids(split), BOUNDARY])
        return case.score(split) + (sum(table[p] for p in pairs) if bigrams else len(split) / 2)

    ranking = lattices.make_ranking(case.edges, paths)
    found = rank_paths(model, case.lattice, case.size, ranking)
    splits = [
        case.read(ranked_path(case.lattice, *case.span[1:], ranking, rank, *case.output))
        for rank in range(found)
    ]
    assert len(set(splits)) == found
    assert list(map(score, splits)) == sorted(map(score, case.splits()), reverse=True)[:paths]
    assert ranking.totals[case.edges, :found].tolist() == list(map(score, splits))
