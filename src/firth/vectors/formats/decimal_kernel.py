"""The kernel that parses rows of text vectors. What it is not sure of, it leaves to Python."""

import numpy as np

from firth.arrays import Bytes, Floats, Offsets
from firth.native.jit import inline, kernel

_MAX_EXPONENT = 80
_POWERS = np.array([float(f"1e{power}") for power in range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)])
# Four times the error of two roundings, one table entry and the digits that were dropped.
_DOUBT = 2e-15
_ONE = np.uint64(1)
_TEN = np.uint64(10)
_FULL = np.uint64(10**17)
_TAB, _NEWLINE, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n\r +-.09e"


@kernel
def parse_rows(data: Bytes, start: int, matrix: Floats, keys: Offsets) -> tuple[int, int]:
    """Parse lines from `start` into `matrix`, and the spans of their words into `keys`.

    `data` ends with a line feed. Returns the rows filled, and where the first other line starts.
    """
    for row in range(len(matrix)):
        if start == len(data):
            return row, start
        at = np.uint64(start)
        while data[at] > _SPACE:
            at += _ONE
        keys[row, 0], keys[row, 1] = start, at
        if np.int64(at) == start:
            return row, start
        for column in range(matrix.shape[1]):
            if data[at] != _SPACE and data[at] != _TAB:
                return row, start
            matrix[row, column], at, sure = _number(data, at + _ONE)
            if not sure:
                return row, start
        while data[at] == _SPACE or data[at] == _TAB or data[at] == _RETURN:
            at += _ONE
        if data[at] != _NEWLINE:
            return row, start
        start = int(np.int64(at)) + 1
    return len(matrix), start


@inline
def _number(data: Bytes, at: np.uint64) -> tuple[np.float32, np.uint64, bool]:
    """A number, its end, and whether it is certainly the finite float32 that Python would give."""
    negative = data[at] == _MINUS
    first = at + np.uint64(negative)
    digits, at, exponent = _digits(data, first, np.uint64(0))
    sure = at > first
    if data[at] == _POINT:
        first = at + _ONE
        digits, at, dropped = _digits(data, first, digits)
        exponent -= int(np.int64(at - first)) - dropped
    if data[at] | 32 == _E:
        sign = data[at + _ONE]
        first = at + _ONE + np.uint64((sign == _MINUS) | (sign == _PLUS))
        power, at, _ = _digits(data, first, np.uint64(0))
        sure &= at > first
        exponent += int(np.int64(power)) * (-1 if sign == _MINUS else 1)
    if abs(exponent) > _MAX_EXPONENT:
        return np.float32(0), at, False
    value = np.int64(digits) * _POWERS[exponent + _MAX_EXPONENT] * (1.0 - 2.0 * negative)
    low, high = np.float32(value * (1 - _DOUBT)), np.float32(value * (1 + _DOUBT))
    return low, at, bool(sure & (low == high) & (abs(high) < np.inf))


@inline
def _digits(data: Bytes, at: np.uint64, value: np.uint64) -> tuple[np.uint64, np.uint64, int]:
    """Append digits to `value`. Returns it, their end, and how many did not fit."""
    dropped = 0
    while _ZERO <= data[at] <= _NINE:
        if value < _FULL:
            value = value * _TEN + np.uint64(data[at] & 15)
        else:
            dropped += 1
        at += _ONE
    return value, at, dropped
