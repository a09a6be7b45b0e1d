"""Tag sets, which give each unit its place in its word (Zhao et al. 2006)."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Bytes, offsets_from


class TagSet(NamedTuple):
    """The tag for each place. In a word of two units, `second` outranks `last` if it is given."""

    alone: str
    first: str
    second: str | None
    inside: str
    last: str

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self)))

    @property
    def begins_word(self) -> Array:
        return np.array([name in (self.alone, self.first) for name in self.names], np.uint8)

    def tags(self, lengths: Array) -> Bytes:
        """The tags of the units of words with these lengths."""
        number = self.names.index
        offsets = offsets_from(lengths[lengths > 0])
        firsts, lasts = offsets[:-1], offsets[1:] - 1
        tags = np.full(offsets[-1], number(self.inside), np.uint8)
        tags[lasts] = number(self.last)
        if self.second:
            tags[firsts[firsts < lasts] + 1] = number(self.second)
        tags[firsts] = np.where(firsts == lasts, number(self.alone), number(self.first))
        return tags


TAG_SETS = {
    "IB": TagSet("B", "B", None, "I", "I"),
    "IBE": TagSet("B", "B", None, "I", "E"),
    "B1B2IE": TagSet("B1", "B1", "B2", "I", "E"),
    "BIES": TagSet("S", "B", None, "I", "E"),
}
