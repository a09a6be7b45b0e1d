"""The terms of a fitted model, kept as bytes until someone asks for Python's strings."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from firth.core import storage
from firth.core.arrays import Array, Ids
from firth.core.intern import InternTable
from firth.core.strings import Strings, padded

_SORTED_BY_NUMPY = 24


class Lexicon:
    def __init__(self, strings: Strings) -> None:
        self.strings = strings

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def terms(self) -> list[str]:
        return self.strings.decode("surrogateescape")

    @cached_property
    def columns(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self)), strict=True))

    def find(self, terms: Strings) -> Ids:
        """The place of each term, or -1."""
        return self._table.find_strings(terms)

    def extended(self, terms: Strings) -> tuple["Lexicon", Ids]:
        """A lexicon with these terms too, and their places in it."""
        table = self._new_table()
        places = table.add_strings(terms)
        return Lexicon(table.strings), places

    def arrays(self) -> dict[str, Array]:
        return storage.string_arrays("terms", self.strings)

    @classmethod
    def restore(cls, stored: storage.Stored) -> Self:
        terms = stored.strings("terms")
        return cls(Strings(padded(terms.data.data), terms.offsets.copy()))

    def __getstate__(self) -> dict[str, Any]:
        return {"strings": self.strings}

    @cached_property
    def _table(self) -> InternTable:
        return self._new_table()

    def _new_table(self) -> InternTable:
        table = InternTable(len(self) + 1)
        table.add_strings(self.strings)
        return table


def alphabetical(strings: Strings, ids: Array) -> Array:
    """These ids, in the order of their strings' bytes, which is that of their code points.

    NumPy sorts by a few bytes at a time, and then only what is still tied. Python settles the rest.
    """
    order, tied = ids.copy(), np.arange(len(ids))
    groups = np.zeros(len(ids), np.uint64)
    windows = sliding_window_view(strings.data, 8).view(">u8")[:, 0]
    done = 0
    while done < _SORTED_BY_NUMPY and len(tied):
        step = 4 if done else 8
        members = order[tied]
        ends = strings.offsets[members + 1]
        starts = np.minimum(strings.offsets[members] + done, ends)
        beyond = (8 * (8 - np.minimum(ends - starts, step))).astype(np.uint64)
        keys = windows[starts].astype(np.uint64) >> beyond << beyond
        if done:
            keys = groups << np.uint64(32) | keys >> np.uint64(32)
        ranking = np.argsort(keys)
        order[tied], keys = members[ranking], keys[ranking]
        differs = np.r_[True, keys[1:] != keys[:-1], True]
        unsettled = ~(differs[1:] & differs[:-1])
        tied, groups = tied[unsettled], np.cumsum(differs[:-1], dtype=np.uint64)[unsettled]
        done += step
    rest = strings.take(order[tied]).to_bytes()
    order[tied] = order[tied][sorted(range(len(rest)), key=rest.__getitem__)]
    return order
