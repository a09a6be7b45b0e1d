"""Arrays in the compact form in which segments hold them, in memory as in files."""

from typing import Any

import numpy as np
from numba import int64, uint64

from firth.arrays import PADDING, Array, Offsets, offsets_from
from firth.core.strings import Strings
from firth.io.storage import Part, Stored
from firth.native.jit import inline

VERSION = 2


def as_stored(part: Part) -> Stored:
    """What was just built, as if it were loaded, so that there is one way to read both."""
    arrays = {name: read_only(array) for name, array in part.arrays.items()}
    return Stored("the index", VERSION, part.metadata, arrays)


def read_only(array: Array) -> Array:
    """A view like a mapped array, so that a kernel compiles once for both."""
    view = array.view()
    view.flags.writeable = False
    return view


def narrowed(numbers: Array) -> Array:
    """Whole numbers from 0, in the narrowest type that holds them."""
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))


def stored_numbers(stored: Stored, name: str, size: int | None, end: int) -> Array:
    """What `narrowed` gave, checked to lie in `range(end)`."""
    found = stored.arrays.get(name)
    dtype: Any = found.dtype if found is not None and found.dtype.kind == "u" else np.uint8
    return stored.indices(name, dtype, [size], end)


def stored_offsets(stored: Stored, name: str, rows: int | None) -> Offsets:
    """The offsets into the padded bytes `name`, whose rows have the sizes `name.sizes`."""
    size = len(stored.array(name, np.uint8, [None])) - PADDING
    offsets = offsets_from(stored_numbers(stored, f"{name}.sizes", rows, size + 1))
    if offsets[-1] != size:
        raise stored.damaged(f"the sizes in its array {name!r} do not add up")
    return offsets


def string_columns(name: str, strings: Strings) -> dict[str, Array]:
    """A copy of the strings, for `stored_strings`."""
    data = strings.data[strings.offsets[0] : strings.offsets[-1]]
    sizes, padding = np.diff(strings.offsets), np.zeros(PADDING, np.uint8)
    return {name: np.concatenate([data, padding]), f"{name}.sizes": narrowed(sizes)}


def stored_strings(stored: Stored, name: str, rows: int | None = None) -> Strings:
    offsets = stored_offsets(stored, name, rows)
    return Strings(stored.arrays[name], offsets)


def as_bits(mask: Array) -> Array:
    """A mask as words of 64 bits."""
    words = np.zeros(-(-len(mask) // 64), np.uint64)
    words.view(np.uint8)[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    return words


@inline
def has_bit(words: Array, index: int) -> int:
    """An entry of the mask that `as_bits` packed."""
    bit: int = int64(words[uint64(index >> 6)] >> uint64(index & 63) & uint64(1))
    return bit
