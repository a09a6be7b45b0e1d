"""Counting words, and ranking them into a vocabulary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import PADDING, Array, Ids, Offsets, grown
from firth.core.blocks import WordBlock
from firth.core.intern import InternTable
from firth.core.strings import Strings
from firth.text.forms import normal_forms
from firth.text.rules import WordRule

MinCount = int | Callable[[int], int]
"""A count, or a function that chooses one from the number of tokens."""

_BATCH = 1 << 16


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words by falling count. Ties are in code point order, whatever the order of the corpus."""

    words: list[str]
    counts: Offsets

    def __len__(self) -> int:
        return len(self.words)


class Tally(NamedTuple):
    """The distinct words of one block with their counts, and each token's place among them."""

    words: Strings
    counts: Offsets
    ids: Ids


def tally(block: WordBlock) -> Tally:
    table = InternTable(min(len(block.starts) // 8, _BATCH))
    ids = table.add(block.data, block.starts, block.ends)
    return Tally(table.strings, np.bincount(ids), ids)


class WordCounter:
    """Sums tallies. Blocks are tallied on any thread, and only their distinct words come here."""

    def __init__(self) -> None:
        self._table = InternTable()
        self._counts = np.zeros(0, np.int64)

    @property
    def words(self) -> Strings:
        return self._table.strings

    @property
    def counts(self) -> Offsets:
        return self._counts[: len(self._table)]

    def add(self, words: Strings, counts: Offsets) -> Ids:
        """Add to the counts of these words, and return their ids."""
        ids = self._table.add_strings(words)
        self._counts = grown(self._counts, len(self._table))
        np.add.at(self._counts, ids, counts)
        return ids

    def plus(self, other: "WordCounter") -> "WordCounter":
        total = WordCounter()
        for counter in (self, other):
            total.add(counter.words, counter.counts)
        return total

    def __reduce__(self) -> tuple[Any, ...]:
        """The table is four times the size of its words, and is quicker to fill than to send."""
        offsets = self.words.offsets
        words = Strings(self.words.data[: offsets[-1] + PADDING], offsets)
        return WordCounter, (), (words, self.counts)

    def __setstate__(self, state: tuple[Strings, Offsets]) -> None:
        self.add(*state)

    def normalized(self, rule: WordRule) -> tuple["WordCounter", Ids]:
        """The counts of the words' normal forms, and the id there of each word here."""
        forms = WordCounter()
        ids = np.empty(len(self._table), np.int32)
        for start in range(0, len(ids), _BATCH):
            batch = slice(start, start + _BATCH)
            words = self.words.take(np.arange(*batch.indices(len(ids))))
            ids[batch] = forms.add(normal_forms(rule, words), self.counts[batch])
        return forms, ids

    def ranked(
        self, min_count: MinCount, max_words: int | None, keep: Sequence[str] = ()
    ) -> tuple[Vocabulary, Ids]:
        """The frequent words, and the rank of every word, or -1.

        The words in `keep` need only one use. The empty word is never kept.
        """
        needed = np.full(
            len(self._table),
            min_count(int(self.counts.sum())) if callable(min_count) else min_count,
        )
        found = self._table.find_strings(Strings.encode(keep, "surrogateescape"))
        needed[found[found >= 0]] = 1
        kept = np.flatnonzero((self.counts >= needed.clip(1)) & (np.diff(self.words.offsets) > 0))
        words = self.words.take(kept).decode()
        order: Array = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
        order = order[np.argsort(-self.counts[kept[order]], kind="stable")][:max_words]
        ranks = np.full(len(self._table), -1, np.int32)
        ranks[kept[order]] = np.arange(len(order))
        return Vocabulary([words[i] for i in order.tolist()], self.counts[kept[order]]), ranks
