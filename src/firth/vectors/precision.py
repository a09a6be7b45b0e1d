"""Matrices that are stored in fewer bits than float32, and read as float32."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from firth.arrays import Array, Floats
from firth.errors import InputError, check_choice
from firth.io.storage import Stored

PRECISIONS = ("float32", "float16", "int8")

_BLOCK_NUMBERS = 1 << 20
# What a row's largest number becomes. float16 is scaled too, so no row overflows or vanishes.
_PEAKS = {"float16": 1, "int8": 127}


@dataclass(frozen=True, eq=False)
class Narrow:
    """Row `i` is `codes[i] * scales[i]`. Indexing decodes only the rows that it asks for."""

    codes: Array
    scales: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice | int) -> Floats:
        codes = self.codes[rows]
        decoded = _widened(codes) if codes.dtype == np.float16 else codes.astype(np.float32)
        decoded *= self.scales[rows][..., None]
        return decoded


Matrix = Floats | Narrow


def _widened(halves: Array) -> Floats:
    """Finite float16 as float32, by moving its bits: five times as fast as NumPy's cast."""
    bits = halves.view(np.int16).astype(np.int32)
    bits <<= 13
    bits &= ~np.int32(0x70000000)  # Copies of the sign.
    numbers: Floats = bits.view(np.float32)
    numbers *= np.float32(2.0**112)  # The gap between the biases of the two exponents.
    return numbers


def stored_numbers(matrix: Matrix) -> Array:
    return matrix.codes if isinstance(matrix, Narrow) else matrix


def precision_of(matrix: Matrix) -> str:
    return matrix.codes.dtype.name if isinstance(matrix, Narrow) else "float32"


def matrix_blocks(matrix: Matrix) -> list[slice]:
    """Slices that cover a matrix a few megabytes at a time."""
    step = max(1, _BLOCK_NUMBERS // matrix.shape[1])
    return [slice(start, start + step) for start in range(0, max(len(matrix), 1), step)]


def selected(matrix: Matrix, rows: Array | slice) -> Matrix:
    """Some rows, in the precision that they have."""
    if isinstance(matrix, Narrow):
        return Narrow(matrix.codes[rows], matrix.scales[rows])
    return matrix[rows]


def with_precision(matrix: Matrix, precision: str | None) -> Matrix:
    """The nearest matrix in this precision."""
    if precision is None or precision == precision_of(matrix):
        return matrix
    check_choice("precision", precision, PRECISIONS)
    if precision == "float32":
        return matrix[:]
    narrow = Narrow(np.empty(matrix.shape, precision), np.empty(len(matrix), np.float32))
    for block in matrix_blocks(matrix):
        rows = matrix[block]
        scales = np.maximum(np.abs(rows).max(1) / _PEAKS[precision], np.finfo(np.float32).tiny)
        if not np.isfinite(scales).all():
            raise InputError("the model is damaged: it holds NaN or infinity")
        scaled = rows / scales[:, None]
        narrow.codes[block] = np.rint(scaled) if precision == "int8" else scaled
        narrow.scales[block] = scales
    return narrow


def matrix_arrays(name: str, matrix: Matrix) -> dict[str, Array]:
    if isinstance(matrix, Narrow):
        return {name: matrix.codes, f"{name}.scales": matrix.scales}
    return {name: matrix}


def stored_matrix(stored: Stored, name: str, rows: int | None, dim: int | None) -> Matrix:
    """Read back and validate the matrix that `matrix_arrays` gave."""
    if f"{name}.scales" not in stored.arrays:
        return stored.array(name, np.float32, [rows, dim])
    is_int8 = name in stored.arrays and stored.arrays[name].dtype == np.int8
    dtype: Any = np.int8 if is_int8 else np.float16
    codes = stored.array(name, dtype, [rows, dim])
    return Narrow(codes, stored.array(f"{name}.scales", np.float32, [len(codes)]))
