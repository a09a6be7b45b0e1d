"""Reading ids from text. Spaces, commas and a list's brackets may stand between them."""

from collections.abc import Iterator

import numpy as np

from firth.arrays import Bytes, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus.corpus import Corpus
from firth.errors import InputError
from firth.io.streams import display_name
from firth.native.jit import kernel

_SEPARATES = np.isin(np.arange(256), list(b" \t\r\n,[]"))
_TOO_LARGE = 1 << 31


def parse_ids(lines: Strings) -> Ragged:
    """A row for each line, as far as they hold only ids."""
    ids = np.empty(len(lines.data) // 2 + len(lines), np.int32)
    offsets = np.zeros(len(lines) + 1, np.int64)
    count = _parse(lines.data, lines.offsets, ids, offsets)
    return Ragged(ids[: offsets[count]], offsets[: count + 1])


def read_ids(source: str) -> Iterator[Ragged]:
    done = 0
    for block in Corpus(source, format="text").blocks():
        rows = parse_ids(block.texts)
        done += len(rows)
        if len(rows) < len(block.texts):
            line = block.texts.decode()[len(rows)]
            raise InputError(
                f"{display_name(source)}, line {done + 1}: expected ids, not {line[:40]!r}"
            )
        yield rows


@kernel
def _parse(data: Bytes, bounds: Offsets, ids: Ids, offsets: Offsets) -> int:
    count = 0
    for line in range(len(bounds) - 1):
        number = -1
        for byte in data[bounds[line] : bounds[line + 1]]:
            if 48 <= byte < 58:
                count += number < 0
                number = 10 * max(number, 0) + byte - 48
                if number >= _TOO_LARGE:
                    return line
                ids[count - 1] = number
            elif _SEPARATES[byte]:
                number = -1
            else:
                return line
        offsets[line + 1] = count
    return len(bounds) - 1
