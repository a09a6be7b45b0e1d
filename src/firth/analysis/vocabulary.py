"""The vocabulary: distinct words, their ids and their counts."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from firth.arrays import Array, Bytes, Ids, Offsets, grown
from firth.core.strings import Strings, alphabetical, padded
from firth.io import storage

if TYPE_CHECKING:
    from firth.core.intern import InternTable

MinCount = int | Callable[[int], int]
"""A count, or a function that chooses one from the number of tokens."""


class Vocabulary:
    """Distinct words, numbered from 0, with a count for each.

    Kernels need the words as UTF-8 in a hash table, and Python as strings in a dictionary. Each
    form is made when it is first asked for, so counting makes no strings and a query loads no
    Numba. Any thread may read a vocabulary that no longer grows.
    """

    def __init__(
        self, words: list[str] | Strings | None = None, counts: Array | None = None
    ) -> None:
        if isinstance(words, Strings):
            self.strings = words
        else:
            self.words = words or []
        self._size = len(words or ())
        self._counts = np.zeros(self._size, np.int64) if counts is None else counts

    def __len__(self) -> int:
        return self._size

    @property
    def counts(self) -> Offsets:
        return self._counts[: self._size]

    @cached_property
    def words(self) -> list[str]:
        return self.strings.decode("surrogateescape")

    @cached_property
    def strings(self) -> Strings:
        return Strings.encode(self.words, "surrogateescape")

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(self._size), strict=True))

    @cached_property
    def table(self) -> "InternTable":
        from firth.core.intern import InternTable

        table = InternTable(max(self._size + 1, 1024))
        table.add_strings(self.strings)
        return table

    def find(self, words: Strings) -> Ids:
        """The id of each word, or -1."""
        return self.table.find_strings(words)

    def add(self, data: Bytes, starts: Offsets, ends: Offsets) -> Ids:
        """The id of each span of a padded buffer. A new word gets the next."""
        ids = self.table.add(data, starts, ends)
        self.strings, self._size = self.table.strings, len(self.table)
        self._counts = grown(self._counts, self._size)
        for stale in ("words", "ids"):
            vars(self).pop(stale, None)
        return ids

    def count(self, ids: Array, uses: Array | int = 1) -> None:
        np.add.at(self._counts, ids, uses)

    def merge(self, other: "Vocabulary") -> Ids:
        """Add another's words and counts, and return the id here of each of its words."""
        data, offsets = other.strings.data, other.strings.offsets
        self.count(ids := self.add(data, offsets[:-1], offsets[1:]), other.counts)
        return ids

    def plus(self, other: "Vocabulary") -> "Vocabulary":
        """The words and counts of both, which stay as they are."""
        total = Vocabulary()
        total.merge(self)
        total.merge(other)
        return total

    def take(self, ids: Array) -> "Vocabulary":
        """A new vocabulary of the words with these distinct ids, in that order."""
        return Vocabulary(self.strings.take(ids), self.counts[ids])

    def ranked(
        self, min_count: MinCount = 1, max_words: int | None = None, keep: Sequence[str] = ()
    ) -> tuple["Vocabulary", Ids]:
        """The frequent words by falling count, and the rank of every word here, or -1.

        Ties are in code point order, whatever the order of the corpus. The words in `keep` need
        only one use.
        """
        least = min_count(int(self.counts.sum())) if callable(min_count) else min_count
        is_kept = self.counts >= max(least, 1)
        if len(keep):
            found = self.find(Strings.encode(keep, "surrogateescape"))
            is_kept[found[found >= 0]] = self.counts[found[found >= 0]] > 0
        order = alphabetical(self.strings, np.flatnonzero(is_kept))
        order = order[np.argsort(-self.counts[order], kind="stable")][:max_words]
        ranks = np.full(self._size, -1, np.int32)
        ranks[order] = np.arange(len(order))
        return self.take(order), ranks

    def arrays(self, name: str) -> dict[str, Array]:
        """The words, without their counts, for a stored file."""
        return storage.string_arrays(name, self.strings)

    @classmethod
    def restore(cls, stored: storage.Stored, name: str) -> Self:
        words = stored.strings(name)
        return cls(Strings(padded(words.data.data), words.offsets.copy()))

    def __reduce__(self) -> tuple[Any, ...]:
        """The table is four times the size of its words, and is quicker to fill than to send."""
        words = vars(self).get("words") or self.strings.take(np.arange(self._size))
        return Vocabulary, (words, self.counts)
