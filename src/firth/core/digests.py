"""Long hashes of texts, by which copies are found without keeping the texts."""

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Array, Bytes, Offsets
from firth.core.hashing import load_prefix, mix
from firth.core.strings import Strings
from firth.native.jit import kernel

DIGEST_BYTES = 16


def line_digests(texts: Strings, key: Array) -> tuple[Strings, Array]:
    """A digest of each text without the line ends that close it, and which texts are blank.

    `key` is two random 64-bit numbers, without which no text can be made to collide with another.
    """
    data = np.zeros(DIGEST_BYTES * len(texts) + PADDING, np.uint8)
    is_blank = np.empty(len(texts), bool)
    _digest(texts.data, texts.offsets, key, data.view(np.uint64), is_blank)
    return Strings(data, DIGEST_BYTES * np.arange(len(texts) + 1)), is_blank


@kernel
def _digest(data: Bytes, offsets: Offsets, key: Array, digests: Array, is_blank: Array) -> None:
    for row in range(len(is_blank)):
        start, end = offsets[row], offsets[row + 1]
        while end > start and (data[end - 1] == 10 or data[end - 1] == 13):
            end -= 1
        filled = start
        while filled < end and (data[filled] == 32 or 9 <= data[filled] <= 13):
            filled += 1
        is_blank[row] = filled == end
        one, other = mix(key[0] + uint64(end - start)), mix(key[1] + uint64(end - start))
        for at in range(start, end, 8):
            word = load_prefix(data, at, end - at)
            one, other = mix(one ^ word), mix(other + word)
        digests[2 * row], digests[2 * row + 1] = one, other
