"""How vocabularies spell bytes, spaces and the ends of words."""

import codecs
import re
from itertools import repeat

import numpy as np

from firth.arrays import Array, Ids
from firth.core.strings import Strings, padded

SPACE = "▁"
END_OF_WORD = "</w>"
BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
"""The pieces in which a model with byte fallback spells a character that it lacks."""

_BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_KEPT = {*range(33, 127), *range(161, 173), *range(174, 256)}
_MOVED = [byte for byte in range(256) if byte not in _KEPT]

ALPHABET = "".join(chr(byte if byte in _KEPT else 256 + _MOVED.index(byte)) for byte in range(256))
"""The visible characters in which byte-level vocabularies spell bytes."""
_BYTES = {ord(character): byte for byte, character in enumerate(ALPHABET)}
_BLANKS = "Ġ \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def fallback_byte(piece: str) -> bytes:
    """The byte that a piece such as `<0x0A>` stands for, or nothing."""
    found = len(piece) == 6 and _BYTE_PIECE.match(piece)
    return bytes.fromhex(found[1]) if found else b""


def visible(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def raw(piece: str) -> bytes:
    """The bytes that a piece spells, or its own UTF-8 if it is not all in the alphabet."""
    try:
        return codecs.charmap_encode(piece, "strict", _BYTES)[0]
    except UnicodeEncodeError:
        return piece.encode()


def raw_strings(pieces: Strings) -> tuple[Strings, Array]:
    """The bytes of many pieces, and which are in the alphabet. The others' bytes mean nothing."""
    data = pieces.data[: pieces.offsets[-1]]
    points = np.frombuffer(data.tobytes().decode().encode("utf-32-le"), "<u4")
    table = np.full(max(_BYTES) + 2, -1, np.int16)
    table[list(_BYTES)] = range(256)
    spelled = table.take(points, mode="clip")
    continuing = np.flatnonzero(data & 0xC0 == 0x80)
    offsets = pieces.offsets - np.searchsorted(continuing, pieces.offsets)
    valid = np.ones(len(pieces), bool)
    valid[np.searchsorted(offsets, np.flatnonzero(spelled < 0), "right") - 1] = False
    return Strings(padded(spelled.astype(np.uint8).data), offsets), valid


def count_blanks(pieces: list[str]) -> Ids:
    """For each piece, a row with the number of spaces at its start and at its end."""
    sides = (pieces, *(map(strip, pieces, repeat(_BLANKS)) for strip in (str.lstrip, str.rstrip)))
    whole, left, right = (np.fromiter(map(len, side), np.int32, len(pieces)) for side in sides)
    return np.column_stack([whole - left, whole - right])
