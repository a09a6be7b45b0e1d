"""float32 matrices as decimal text, in whole-array steps, with no kernel to compile or load."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from firth.arrays import Array, Floats
from firth.core.thread_limits import allowed_threads
from firth.core.workers import map_shards
from firth.vectors.table import VectorTable

_BLOCK_VALUES = 1 << 15
_DECIMALS = 12
_POWERS = 10.0 ** np.arange(_DECIMALS + 1)
# A number's text, in which zero bytes stand for the characters that it does not need.
_NUMBER_TEXT = np.dtype(
    [("sign", "u1"), ("whole", "S4"), ("point", "u1"), ("decimals", "S4", 3), ("end", "u1")]
)


def decimal_rows(
    table: VectorTable, rows: int, separator: str
) -> Iterator[tuple[slice, list[bytes]]]:
    """The first rows as lines, in blocks. Each number reads back as the same float32."""
    step = max(1, _BLOCK_VALUES // table.dim)
    blocks = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    return map_shards(
        lambda block: (block, _lines(table.rows(block), separator)), blocks, allowed_threads()
    )


def _lines(matrix: Floats, separator: str) -> list[bytes]:
    values = matrix.ravel()
    sizes = np.abs(values)
    usual = ((sizes >= 1.0001e-4) & (sizes < 9999)) | (sizes == 0)
    high, low = np.divmod(_shortest(np.where(usual, sizes, 1)), 10**8)
    whole, first = np.divmod(high.astype(np.uint32), 10**4)
    second, third = np.divmod(low.astype(np.uint32), 10**4)

    wholes, leading, later = _digit_tables()
    texts = np.empty(len(values), _NUMBER_TEXT)
    texts["sign"] = np.signbit(values) * np.uint8(ord("-"))
    texts["whole"] = wholes.take(whole)
    texts["point"] = ord(".")
    texts["decimals"][:, 0] = leading.take(first + (low == 0) * np.uint32(10**4))
    texts["decimals"][:, 1] = later.take(second + (third == 0) * np.uint32(10**4))
    texts["decimals"][:, 2] = later[10**4 :].take(third)
    texts.view(f"S{_NUMBER_TEXT.itemsize}")[~usual] = [str(value) for value in values[~usual]]
    texts["end"] = ord(separator)
    texts["end"][matrix.shape[1] - 1 :: matrix.shape[1]] = ord("\n")
    characters = texts.view(np.uint8)
    return characters.compress(characters != 0).tobytes().splitlines(keepends=True)


def _shortest(sizes: Floats) -> Array:
    """In units of the last decimal, the value with the fewest digits that rounds to each size."""
    exact = sizes.astype(np.float64)
    exponents = np.floor(np.log10(np.where(exact == 0, 1, exact))).astype(np.intp)
    scales = _POWERS.take(8 - exponents)
    nine_digits = exact * scales
    shortest = np.rint(nine_digits)  # Nine digits always suffice.
    for dropped in (10, 100, 1000):  # Fewer than six digits are six that end in zeros.
        rounded = np.rint(nine_digits / dropped) * dropped
        shortest += (rounded - shortest) * ((rounded / scales).astype(np.float32) == sizes)
    units: Array = (shortest * (_POWERS[-1] / scales)).astype(np.int64)
    return units


@cache
def _digit_tables() -> tuple[Array, Array, Array]:
    """Four digits at a time: of the whole part, of the first decimals and of later ones.

    The second half of a table of decimals is for a number's last digits, which drop their zeros.
    """
    full = np.strings.zfill(np.arange(10**4).astype("S4"), 4)
    later = np.concatenate([full, np.strings.rstrip(full, b"0")])
    leading = later.copy()
    leading[10**4] = b"0"
    return np.arange(10**4).astype("S4"), leading, later
