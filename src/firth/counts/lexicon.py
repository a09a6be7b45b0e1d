"""The terms of a fitted model, kept as bytes until someone asks for Python's strings."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numba import uint64
from numpy.lib.stride_tricks import sliding_window_view

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets, offsets_from
from firth.core.intern import InternTable
from firth.core.strings import Strings, padded
from firth.io import storage
from firth.native.jit import kernel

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


def spelled(strings: Strings, ids: Array, end: bytes = b"") -> Strings:
    """`strings.take(ids)` with no temporary for each byte, and with `end` after each string."""
    ids = ids.astype(np.int32, copy=False)
    offsets = offsets_from(strings.offsets[ids + 1] - strings.offsets[ids] + len(end))
    data = np.zeros(offsets[-1] + PADDING, np.uint8)
    _spell(ids, strings.data, strings.offsets, ord(end) if end else -1, data)
    return Strings(data, offsets)


@kernel
def _spell(ids: Ids, data: Bytes, offsets: Offsets, end: int, result: Bytes) -> None:
    size = 0
    for string in ids:
        for at in range(offsets[string], offsets[string + 1]):
            result[uint64(size)] = data[uint64(at)]
            size += 1
        if end >= 0:
            result[size] = end
            size += 1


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
    rest = spelled(strings, order[tied]).to_bytes()
    order[tied] = order[tied][sorted(range(len(rest)), key=rest.__getitem__)]
    return order
