"""Each trainer against a slow and obvious version of itself."""

import math
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.subword.training.counts import WordCounts
from firth.subword.training.merges import best_merges
from firth.subword.training.substrings import frequent_substrings
from firth.subword.training.symbol_row import BARRIER, lay_out
from firth.subword.training.unigram import LEAST_USES, CandidatePieces, Pruner, next_size

counts = st.integers(1, 4) | st.integers(1, 10**6)
word_counts = st.dictionaries(st.text("abé字", min_size=1, max_size=9), counts, min_size=1)


def counted(words):
    return WordCounts(Strings.encode(list(words)), np.array(list(words.values())))


def slow_merges(words, symbols, min_count, longest, by_likelihood):
    lengths = [1] * symbols
    while True:
        pairs, uses = Counter(), Counter()
        for word, count in words:
            for pair in pairwise(word):
                if BARRIER not in pair and lengths[pair[0]] + lengths[pair[1]] <= longest:
                    pairs[pair] += count
            for symbol in word:
                uses[symbol] += count
        ranked = [
            (-count / (float(uses[left]) * uses[right] if by_likelihood else 1), left, right)
            for (left, right), count in pairs.items()
            if count >= min_count
        ]
        if not ranked:
            return
        _, left, right = min(ranked)
        yield [left, right, pairs[left, right]]
        for word, _ in words:
            for at in range(len(word)):
                if word[at : at + 2] == [left, right]:
                    word[at : at + 2] = [len(lengths)]
        lengths.append(lengths[left] + lengths[right])


@pytest.mark.parametrize("by_likelihood", [False, True])
@given(
    words=st.lists(st.tuples(st.lists(st.integers(BARRIER, 3), max_size=90), counts), min_size=1),
    limit=st.integers(1, 300),
    min_count=st.integers(1, 3),
    longest=st.integers(1, 40),
)
def test_merges(by_likelihood, words, limit, min_count, longest):
    rows, weights = zip(*words, strict=True)
    row = lay_out(Ragged.from_rows(rows, np.int32), np.array(weights))
    found = best_merges(row, np.ones(4), limit, min_count, longest, by_likelihood, id).tolist()
    words = [(list(word), count) for word, count in words]
    assert found == list(islice(slow_merges(words, 4, min_count, longest, by_likelihood), limit))


def slow_substrings(words, alphabet, most, longest, min_count):
    uses = Counter()
    for word, count in words.items():
        for start in range(len(word)):
            for end in range(start + 2, min(start + longest, len(word)) + 1):
                if set(word[start:end]) <= set(alphabet):
                    uses[word[start:end]] += count
    inner = {part for s in uses for part in (s[1:], s[:-1]) if uses.get(part) == uses[s]}
    kept = [s for s in uses if uses[s] >= min_count and s not in inner]
    kept.sort(key=lambda s: (-uses[s] * len(s), s.encode()))
    return {s.encode(): uses[s] for s in kept[:most]}


@given(word_counts, st.integers(0, 40), st.integers(1, 6), st.integers(1, 3))
def test_substrings(words, most, longest, min_count):
    arguments = list("ab字"), most, longest, min_count
    assert frequent_substrings(counted(words), *arguments) == slow_substrings(words, *arguments)


def splits(text, pieces):
    if not text:
        yield ()
    for size in range(1, len(text) + 1):
        if text[:size] in pieces:
            yield from ((text[:size], *rest) for rest in splits(text[size:], pieces))


def slow_prune(words, uses, size, by_likelihood):
    def probabilities():
        total = sum(max(count, LEAST_USES) for count in uses.values())
        return {piece: max(count, LEAST_USES) / total for piece, count in uses.items()}

    def weights(text):
        return {split: math.prod(chances[p] for p in split) for split in splits(text, chances)}

    def loss(piece):
        others = sum(weight for split, weight in weights(piece).items() if len(split) > 1)
        if not others:
            return math.inf
        return uses[piece] * (math.log(chances[piece] / others) if by_likelihood else 1)

    while True:
        chances, uses = probabilities(), dict.fromkeys(uses, 0.0)
        for word, count in words.items():
            ways = weights(word)
            for split, weight in ways.items():
                for piece in split:
                    uses[piece] += count * weight / sum(ways.values())
        chances = probabilities()
        if len(uses) <= size:
            return chances
        kept = sorted(uses, key=loss, reverse=True)[: next_size(len(uses), size)]
        uses = {piece: uses[piece] for piece in uses if piece in kept}


def pruned(words, uses, size, by_likelihood=False, samples=0):
    required = np.array([len(piece) == 1 for piece in uses])
    pieces, free = Strings.encode(list(uses)), np.full(len(uses), np.nan)
    seeds = CandidatePieces(pieces, np.array(list(uses.values()), float), required, free)
    kept = Pruner(counted(words), by_likelihood, samples, 0, 2).prune(
        seeds, size, lambda amount: None
    )
    return dict(zip(kept.pieces.decode(), np.exp(kept.scores), strict=True))


def random_corpus(seed):
    random = np.random.default_rng(seed)
    letters = [random.choice(list("abé字"), random.integers(1, 8)) for _ in range(40)]
    words = {"".join(word): int(random.integers(1, 1000)) for word in letters}
    seeds = frequent_substrings(counted(words), list("abé字"), 50, 4, 1)
    return words, dict.fromkeys("abé字", 3000) | {s.decode(): n for s, n in seeds.items()}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("by_likelihood", [False, True])
def test_pruning(seed, by_likelihood):
    words, uses = random_corpus(seed)
    job = words, uses, 4 + 2 * seed, by_likelihood
    assert pruned(*job) == pytest.approx(slow_prune(*job), rel=1e-4)


def test_sampled_splits_approach_the_exact_counts():
    words, uses = random_corpus(0)
    exact, sampled = (pruned(words, uses, len(uses), samples=k) for k in (0, 1000))
    assert sampled != exact
    assert sampled == pytest.approx(exact, abs=0.003)
