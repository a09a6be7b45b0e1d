"""Strings as JSON writes them."""

import json

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Bytes, Offsets
from firth.core.strings import Strings
from firth.native.jit import kernel

_LONGEST = len(r"\u0000")
_ESCAPES = np.array(
    [json.dumps(chr(byte))[1:-1].encode() if byte < 0x7F else bytes([byte]) for byte in range(256)],
    f"S{_LONGEST}",
)
_LENGTHS = np.strings.str_len(_ESCAPES).astype(np.uint8)
_QUOTE = ord('"')


def quoted(strings: Strings) -> Strings:
    """As `json.dumps` with `ensure_ascii=False`."""
    size = int(strings.offsets[-1] - strings.offsets[0])
    data = np.empty(_LONGEST * size + 2 * len(strings) + PADDING, np.uint8)
    offsets = np.zeros(len(strings) + 1, np.int64)
    _quote(strings.data, strings.offsets, _ESCAPES.view(np.uint8), _LENGTHS, data, offsets)
    return Strings(data, offsets)


@kernel
def _quote(
    data: Bytes, offsets: Offsets, escapes: Bytes, lengths: Bytes, result: Bytes, ends: Offsets
) -> None:
    at = 0
    for row in range(len(offsets) - 1):
        result[at] = _QUOTE
        at += 1
        for byte in data[offsets[row] : offsets[row + 1]]:
            if lengths[byte] == 1:
                result[uint64(at)] = byte
                at += 1
            else:
                for index in range(lengths[byte]):
                    result[at] = escapes[_LONGEST * byte + index]
                    at += 1
        result[at] = _QUOTE
        at += 1
        ends[row + 1] = at
