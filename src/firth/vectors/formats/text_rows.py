"""Lines of text vectors: a word, then its numbers.

`split_row` defines the format and words the errors. A kernel only hurries through plain rows.
"""

import re
from collections import Counter
from itertools import takewhile
from statistics import median_low
from typing import NamedTuple

import numpy as np

from firth.arrays import Floats
from firth.errors import InputError

_NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)", re.I)
_SHORT_DECIMAL = re.compile(rb"\d+\.(\d\d?)")


class ParsedBlock(NamedTuple):
    """A block's rows. If it has a `problem`, they end there, and `lines` counts those before it."""

    keys: list[bytes]
    matrix: Floats
    lines: int
    problem: str | None


def parse_block(block: bytes, dim: int, use_kernel: bool) -> ParsedBlock:
    """Parse whole lines, the last of which ends with a line feed."""
    data = np.frombuffer(block, np.uint8)
    lines = int(np.count_nonzero(data == ord("\n")))
    matrix = np.empty((min(lines, len(block) // (2 * dim) + 1), dim), np.float32)
    spans = np.empty((len(matrix), 2), np.int64)
    keys: list[bytes] = []
    start = 0
    if use_kernel:
        from firth.vectors.formats.decimal_kernel import parse_rows
    with np.errstate(over="ignore"):
        while start < len(block):
            if use_kernel:
                rows, start = parse_rows(data, start, matrix[len(keys) :], spans)
                keys += [block[first:end] for first, end in spans[:rows].tolist()]
            end = block.find(b"\n", start) + 1 or start
            if (line := block[start:end]).strip():
                try:
                    key, matrix[len(keys)] = split_row(line, dim)
                except InputError as error:
                    return ParsedBlock(
                        keys, matrix[: len(keys)], block.count(b"\n", 0, start), str(error)
                    )
                keys.append(key)
            start = end
    return ParsedBlock(keys, matrix[: len(keys)], lines, None)


def split_row(line: bytes, dim: int) -> tuple[bytes, Floats]:
    """A line's word and vector. The last `dim` fields are the vector."""
    fields = line.rsplit(None, dim)
    if len(fields) > dim:
        key = fields.pop(0).strip()
    elif len(fields) == dim and line[:1].isspace() and _NUMBER.fullmatch(fields[0]):
        key = line[: len(line) - len(line.lstrip()) - 1]  # A word of whitespace, or of nothing.
    else:
        raise _miscounted(line, dim, len(fields) - 1)
    try:
        vector = np.fromiter(map(float, fields), np.float32, dim)
    except ValueError:
        vector = None
    if vector is None or line.find(b"_", line.find(key) + len(key)) >= 0:  # Python reads 1_0.
        field = next(field for field in fields if not _NUMBER.fullmatch(field))
        hint = "; write decimals with a point" if re.fullmatch(rb"-?\d+,\d+", field) else ""
        raise InputError(f"{_quoted(field)} is not a number, and vectors have {dim} of them{hint}")
    if not np.isfinite(vector).all():
        raise InputError(f"{_quoted(fields[np.isfinite(vector).argmin()])} is not a finite float32")
    words = key.split()
    if len(words) > 1 and _NUMBER.fullmatch(words[-1]) and not _ends_phrase(words[-1], fields):
        raise _miscounted(line, dim, _trailing_numbers(line))
    return key, vector


def _ends_phrase(number: bytes, fields: list[bytes]) -> bool:
    """Whether a number is written unlike the vector's, and so belongs to the word before it.

    It does in `route 66 0.1 0.2` and `windows 3.1 0.1234 0.5678`, and not in `a 0.3 0.1 0.2`.
    """
    if number.isdigit():
        return not any(field.lstrip(b"-").isdigit() for field in fields)
    usual = median_low(len(field.partition(b".")[2]) for field in fields)
    short = _SHORT_DECIMAL.fullmatch(number)
    return short is not None and 2 * len(short[1]) < usual


def usual_dim(lines: list[bytes]) -> int:
    """How many numbers most of these rows end with."""
    return Counter(map(_trailing_numbers, lines)).most_common(1)[0][0]


def lacks_words(first_fields: list[bytes]) -> bool:
    """Whether rows that start with these fields are a bare matrix."""
    return all(_NUMBER.fullmatch(field) for field in first_fields) and (
        2 * sum(b"." in field for field in first_fields) > len(first_fields)
    )


def _trailing_numbers(line: bytes) -> int:
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, line.split()[:0:-1]))


def _miscounted(line: bytes, dim: int, found: int) -> InputError:
    return InputError(f"expected a word and {dim} numbers, but found {found} in {_quoted(line)}")


def _quoted(text: bytes) -> str:
    shown = text.strip().decode(errors="replace")
    return repr(shown if len(shown) <= 40 else shown[:40] + "...")
