"""The blocks of text that readers produce and word rules consume."""

from dataclasses import dataclass
from typing import NamedTuple

from firth.arrays import Bytes, Offsets
from firth.core.strings import Strings

BLOCK_BYTES = 1 << 21
TOKEN_END = b"\xff"
"""Follows each token in the text of a token list. UTF-8 never has this byte."""


@dataclass(frozen=True, eq=False)
class TextBlock:
    """About BLOCK_BYTES of consecutive documents, as valid UTF-8 with their line ends.

    If `unfinished`, the last document was cut and goes on as the first of the next block.
    """

    texts: Strings
    unfinished: bool = False


class WordBlock(NamedTuple):
    """Documents as words: word `i` is `data[starts[i]:ends[i]]`, in a padded buffer.

    Document `d` has the words from `offsets[d]` up to `offsets[d + 1]`.
    """

    data: Bytes
    starts: Offsets
    ends: Offsets
    offsets: Offsets

    def decode(self, errors: str = "strict") -> list[str]:
        """The words of all documents, in one list."""
        data, spans = (
            self.data.tobytes(),
            zip(self.starts.tolist(), self.ends.tolist(), strict=True),
        )
        return [data[start:end].decode("utf-8", errors) for start, end in spans]
