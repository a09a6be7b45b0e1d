"""Many strings as one buffer of UTF-8, the form in which kernels read text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from firth.arrays import PADDING, Array, Bytes, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.errors import InputError

_MANY = 100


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

    def take(self, indices: Array) -> "Strings":
        """A copy of the strings with these indices."""
        rows = Ragged.trusted(self.data, self.offsets).take(indices)
        return Strings(padded(rows.values.data), rows.offsets)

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
