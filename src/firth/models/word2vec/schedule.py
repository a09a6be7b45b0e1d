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

from firth.models.sgd.driver import Shard

# Twice this costs subword vectors 7 points of analogy accuracy. A wide window must stay lower.
_HIGHEST_RATE, _WIDEST_WINDOW = 0.075, 10
_MOST_HASTE_AT_START = 3
_ROUNDS_A_WORKER, _MOST_NEEDED_ROUNDS = 12, 96
LEAST_WORKER_TOKENS = 10_000
_TOKENS_A_MERGED_ROW = 15
"""A thread trains on this many in about ten times as long as it takes to exchange a row."""


class Round(NamedTuple):
    """From one merge to the next."""

    number: int
    shard: Shard
    tokens: int
    """The size of the corpus, in which the shard's positions are counted."""
    haste: float
    """How many times the shard's learning rate the workers use."""
    boost: float
    """Lengthens the merged step, to make up for what workers did not see of each other's."""


@dataclass(frozen=True)
class Schedule:
    tokens: int
    epochs: int
    learning_rate: float
    window: int
    may_hasten: bool = True

    @property
    def highest_rate(self) -> float:
        stable = _HIGHEST_RATE / max(1, self.window / _WIDEST_WINDOW) * self.may_hasten
        return max(self.learning_rate, min(_MOST_HASTE_AT_START * self.learning_rate, stable))

    def round_tokens(self, rows: int, workers: int, threads: int) -> int:
        """Rounds are as many as quality needs, and more where they cost little."""
        needed = min(_ROUNDS_A_WORKER * workers, _MOST_NEEDED_ROUNDS) / self.epochs
        cheap = _TOKENS_A_MERGED_ROW * rows * threads * max(1, math.log2(workers))
        shortest = LEAST_WORKER_TOKENS * threads
        rounds = max(needed, self.tokens / max(cheap, 100 * shortest))
        return math.ceil(self.tokens / math.ceil(rounds))

    def is_start(self, shard: Shard) -> bool:
        return shard.first_rate == self.learning_rate

    def rounds(self, shard: Shard, workers: int, first_number: int) -> Iterator[Round]:
        """One round, except at the start, where the copies must agree on their axes early."""
        edges = [shard.first, shard.last]
        while self.is_start(shard) and edges[1] > 2 * LEAST_WORKER_TOKENS * workers:
            edges.insert(1, edges[1] // 2)
        for number, (first, last) in enumerate(pairwise(edges), first_number):
            part = shard.between(first, last, shard.seed)
            haste = min(workers, 2 * self.highest_rate / (part.first_rate + part.last_rate))
            yield Round(number, part, self.tokens, haste, min(workers, 8) ** 0.11)
