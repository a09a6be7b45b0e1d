"""Many strings as one buffer of UTF-8, the form in which kernels read text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from firth.arrays import PADDING, Array, Bytes, Offsets, offsets_from
from firth.errors import InputError

_MANY = 100
_SORTED_BY_NUMPY = 24


def padded(*parts: bytes | bytearray | memoryview) -> Bytes:
    """The parts joined, then PADDING zeros, so that a kernel may load a whole vector anywhere."""
    return np.frombuffer(bytearray().join([*parts, bytes(PADDING)]), np.uint8)


@dataclass(frozen=True, eq=False)
class Strings:
    """String `i` is `data[offsets[i]:offsets[i + 1]]`.

    For a kernel to read it, `data` must extend PADDING bytes past the last offset.
    """

    data: Bytes
    offsets: Offsets

    @classmethod
    def from_bytes(cls, items: Sequence[bytes]) -> Self:
        return cls(padded(*items), offsets_from(np.fromiter(map(len, items), np.int64, len(items))))

    @classmethod
    def encode(cls, texts: Sequence[str], errors: str = "strict") -> Self:
        try:
            return cls.from_bytes([str.encode(text, "utf-8", errors) for text in texts])
        except UnicodeEncodeError as error:
            excerpt = error.object[max(0, error.start - 20) : error.end + 20]
            raise InputError(
                f"a text has a lone surrogate at character {error.start}, in {excerpt!r}: "
                "it was cut or wrongly decoded"
            ) from None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice) -> "Strings":
        """A view of consecutive strings."""
        first, stop, _ = rows.indices(len(self))
        return Strings(self.data, self.offsets[first : stop + 1])

    @classmethod
    def gather(cls, data: Bytes, starts: Offsets, ends: Offsets) -> Self:
        """A copy of these spans of a buffer."""
        from firth.core.gather import gather_spans

        return cls(*gather_spans(data, starts, ends))

    def take(self, indices: Array) -> "Strings":
        """A copy of the strings with these indices."""
        return Strings.gather(self.data, self.offsets[indices], self.offsets[1:][indices])

    def to_bytes(self) -> list[bytes]:
        data = self.data[self.offsets[0] : self.offsets[-1]].tobytes()
        bounds = (self.offsets - self.offsets[0]).tolist()
        return [data[start:end] for start, end in pairwise(bounds)]

    def decode(self, errors: str = "strict") -> list[str]:
        data, ends = self.data[self.offsets[0] : self.offsets[-1]], self.offsets[1:]
        if len(self) > _MANY and len(data) < _MANY * len(self) and data.all():
            # Many short strings are decoded in one call, around a character that none has.
            joined = np.insert(data, ends - self.offsets[0], 0)
            return str(joined.data, "utf-8", errors).split("\0")[:-1]
        return [item.decode("utf-8", errors) for item in self.to_bytes()]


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
