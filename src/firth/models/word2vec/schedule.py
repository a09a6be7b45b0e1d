"""How long a cluster's rounds are, and how fast its workers learn in them.

A row settles in some directions long before others, so no one scale suits the sum of its changes.
But if W workers each learn W times as fast, their mean moves as one run would in every direction.
So workers go as near to that as is stable, and the merge's scale makes up the rest.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from firth.models.settings.vectors import Word2VecSettings
from firth.models.sgd.driver import Shard

LEAST_WORKER_TOKENS = 10_000

_MOST_START_FACTOR = 3
# Subword vectors lose accuracy as the rate rises: 7 points at 0.15. A wide window must stay lower.
_HIGHEST_RATE, _HIGHEST_SUBWORD_RATE, _WIDEST_WINDOW = 0.075, 0.06, 10
_ROUNDS_A_FURTHER_WORKER = 14
_TUNED_WORKERS = 8
"""Past this many, rounds and boost stay as they are."""
_BOOST_POWER = 0.11
_CHEAP_TOKENS_A_ROW = 30
"""A thread takes about ten times as long over this many as over exchanging a row."""


class Round(NamedTuple):
    """From one merge to the next."""

    number: int
    shard: Shard
    tokens: int
    """The size of the corpus, in which the shard's positions are counted."""
    rate_factor: float
    """How many times the shard's learning rate the workers use."""
    boost: float
    """Lengthens the merged step, to make up for what workers did not see of each other's."""


@dataclass(frozen=True)
class Schedule:
    model: Word2VecSettings
    tokens: int
    may_raise_rate: bool = True

    @property
    def _shares_rows(self) -> bool:
        return bool(self.model.ngram_lengths or self.model.morphemes)

    @property
    def highest_rate(self) -> float:
        model = self.model
        stable = _HIGHEST_SUBWORD_RATE if self._shares_rows else _HIGHEST_RATE
        stable *= self.may_raise_rate / max(1, model.window / _WIDEST_WINDOW)
        return max(model.learning_rate, min(_MOST_START_FACTOR * model.learning_rate, stable))

    def round_tokens(self, rows: int, workers: int, threads: int) -> int:
        """Rounds are as many as quality needs, and more where they cost little."""
        needed = _ROUNDS_A_FURTHER_WORKER * (min(workers, _TUNED_WORKERS) - 1) / self.model.epochs
        cheap = _CHEAP_TOKENS_A_ROW * rows * max(1, math.log2(workers))
        affordable = self.tokens / threads / max(cheap, 100 * LEAST_WORKER_TOKENS)
        return math.ceil(self.tokens / max(1, math.ceil(needed), round(affordable)))

    def is_start(self, shard: Shard) -> bool:
        return shard.first_rate == self.model.learning_rate

    def rounds(self, shard: Shard, workers: int, first_number: int) -> Iterator[Round]:
        """One round, except at the start, where the copies must agree on their axes early."""
        edges = [shard.first, shard.last]
        while self.is_start(shard) and edges[1] > 2 * LEAST_WORKER_TOKENS * workers:
            edges.insert(1, edges[1] // 2)
        most_factor, boost = workers, min(workers, _TUNED_WORKERS) ** _BOOST_POWER
        if self._shares_rows:  # Subword vectors would sooner learn too little than too much.
            most_factor, boost = max(1, workers - 1), 1
        for number, (first, last) in enumerate(pairwise(edges), first_number):
            portion = shard.between(first, last, shard.seed)
            mean_rate = (portion.first_rate + portion.last_rate) / 2
            rate_factor = min(most_factor, self.highest_rate / mean_rate)
            yield Round(number, portion, self.tokens, rate_factor, boost)
