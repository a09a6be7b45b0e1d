"""word2vec's binary format: a header line, then for each word its bytes, a space and float32s."""

from collections.abc import Iterator

import numpy as np

from firth.errors import InputError
from firth.io.files import Location
from firth.io.streams import open_output
from firth.vectors.formats.contents import (
    BLOCK_BYTES,
    Contents,
    Header,
    from_rows,
    unspaced_words,
)
from firth.vectors.measures import lengths
from firth.vectors.table import VectorTable

MAX_WORD_BYTES = 1 << 20

_ROWS_A_WRITE = 1024


def read(blocks: Iterator[bytes], name: str, header: Header, limit: int | None) -> Contents:
    wanted, width = min(header.rows, limit or header.rows), 4 * header.dim
    keys: list[bytes] = []
    numbers = bytearray()  # It grows with what is read, whatever the header promises.
    data, start = b"", 0
    while len(keys) < wanted:
        if not (block := next(blocks, b"")):
            raise header.cut_off(name, f"only {len(keys):,}")
        data, start = data[start:] + block, 0
        view, last_space = memoryview(data), max(0, len(data) - width)
        for _ in range(wanted - len(keys)):
            space = data.find(b" ", start, last_space)
            if space < 0:
                break
            key = data[start:space].lstrip(b"\n")  # word2vec.c ends rows with a line feed.
            if not key and _is_space_word(data[space + 1 : space + width + 2], width):
                key, space = b" ", space + 1
            start = space + 1 + width
            keys.append(key)
            numbers += view[space + 1 : start]
        if len(keys) < wanted and len(data) - start > MAX_WORD_BYTES + width:
            raise InputError(f"{name} is damaged: word {len(keys) + 1:,} is over 1 MB long")
    if wanted != limit and (data[start:] + next(blocks, b"")).strip():
        raise InputError(
            f"{name} has more than the {header.rows:,} words of dim {header.dim:,} that its first "
            "line promises; that line is wrong, or a word holds a space"
        )
    contents = from_rows(name, keys, numbers, header.dim)
    if not (finite := np.isfinite(lengths(contents.matrix[:]))).all():
        word = contents.words[finite.argmin()]
        raise InputError(
            f"{name}: the vector of {word!r} holds NaN, infinity or too large a number"
        )
    return contents


def _is_space_word(following: bytes, width: int) -> bool:
    """Whether a row that starts with a space belongs to the word " " rather than to ""."""
    if following[0] != ord(" ") or len(following) <= width:
        return False
    # Floats that are read one byte off have random exponents, far from that of 1.
    exponents = [np.frombuffer(following, "<i4", width // 4, shift) >> 23 & 255 for shift in (0, 1)]
    as_empty, as_space = (np.abs(exponent - 127).sum() for exponent in exponents)
    return bool(as_space < as_empty)


def write(table: VectorTable, location: Location) -> None:
    keys = unspaced_words(table.words)
    step = min(_ROWS_A_WRITE, BLOCK_BYTES // (4 * table.dim))
    with open_output(location) as output:
        output.write(b"%d %d\n" % (len(table), table.dim))
        for start in range(0, len(table), step):
            block = slice(start, start + step)
            rows = zip(keys[block], table.rows(block).astype("<f4", copy=False), strict=True)
            output.write(b"".join([b"%b %b\n" % (key, row.tobytes()) for key, row in rows]))
