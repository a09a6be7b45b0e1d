"""Turning ids into text: by copying from a table, where the decoders allow one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, repeat
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.strings import Strings, padded
from firth.errors import InputError
from firth.native.cpython import read_integers
from firth.native.jit import inline, kernel
from firth.native.pinning import Call, Pinned, unpin
from firth.native.simd_int import copy_bytes
from firth.subword.alphabet import raw
from firth.subword.decoders import (
    FIRST,
    LAST,
    SPACED,
    Decoder,
    PieceWise,
    SentencePiece,
    fallback_byte,
    fuse,
    join_bytes,
    read_fallback,
)

# An entry has a piece's place in the pool in its high half, then these flags, then its size.
_SPECIAL = 1 << 31
_IRREGULAR = 1 << 30  # The id is unknown, or its text depends on its neighbours.
_SIZE = _IRREGULAR - 1
_SHORT_IDS = 1 << 13
_FEW_IDS = 1000  # Below this, a list is made sooner than arrays are set up.
_BYTES_PER_ID = 8


class _Table(NamedTuple):
    entries: Offsets
    """A row of ids for each mix of FIRST and LAST."""
    pool: Bytes


class _Short:
    """Memory for decoding one list at a time."""

    def __init__(self, table: _Table) -> None:
        out = bytearray(_BYTES_PER_ID * _SHORT_IDS)
        arguments = table, np.empty(_SHORT_IDS + 1, np.int32), np.frombuffer(out, np.uint8)
        self.call, self.out = Call(_decode_list, arguments, extra=2), out
        self.enter, self.address = self.call.enter, self.call.address


class Decoding:
    def __init__(
        self, decoders: Sequence[Decoder], pieces: Mapping[int, str], special: Collection[int]
    ) -> None:
        self._decoders, self._pieces, self._special = decoders, pieces, special
        self._table, self._after, self._errors = _tabulate(decoders, pieces, special)
        self._idle: list[_Short] = []

    def decode(self, ids: Any, skip_special: bool) -> str:
        if isinstance(ids, np.ndarray) and ids.ndim == 1 and len(ids) < _FEW_IDS:
            ids = ids.tolist()
        if type(ids) is list and len(ids) <= _SHORT_IDS:
            try:
                short = self._idle.pop()
            except IndexError:
                short = _Short(self._table)
            size = short.enter(short.address, id(ids), skip_special)
            data = short.out[:size] if size >= 0 else None
            self._idle.append(short)
            if data is not None:
                try:
                    text = data.decode("utf-8", self._errors)
                    return self._finish(text) if self._after else text
                except UnicodeDecodeError:
                    pass
        array = _as_array(ids)
        return self.decode_rows(Ragged.trusted(array, np.array([0, len(array)])), skip_special)[0]

    def decode_rows(self, rows: Ragged, skip_special: bool) -> list[str]:
        ids, offsets = _as_array(rows.values), np.ascontiguousarray(rows.offsets, np.int64)
        if offsets[0] < 0 or offsets[-1] > len(ids) or (np.diff(offsets) < 0).any():
            raise InputError("the offsets of the rows do not fit their ids")
        ends, irregular = np.zeros(len(offsets), np.int64), np.empty(len(rows), bool)
        out = np.empty(_BYTES_PER_ID * len(ids) + 64, np.uint8)
        while not _decode_rows(self._table, ids, offsets, skip_special, out, ends, irregular):
            out = np.empty(ends[-1] + 64, np.uint8)
        view, errors = out.data, self._errors
        try:
            texts = [
                str(view[start:end], "utf-8", errors) for start, end in pairwise(ends.tolist())
            ]
        except UnicodeDecodeError:
            texts = [
                str(view[start:end], "utf-8", "replace") for start, end in pairwise(ends.tolist())
            ]
            irregular |= ["\ufffd" in text for text in texts]
        if self._after:
            texts = list(map(self._finish, texts))
        for row in np.flatnonzero(irregular).tolist():
            texts[row] = self.by_definition(rows[row].tolist(), skip_special)
        return texts

    @cached_property
    def inner_texts(self) -> Mapping[int, str]:
        """The ids that always add the same visible text when they follow other text."""
        inner, _, last, _ = self._table.entries.reshape(4, -1)
        if self._after or (inner != last).any():
            return {}
        ids, pool = np.flatnonzero(inner & (_SPECIAL | _IRREGULAR) == 0), self._table.pool.tobytes()
        spans = zip((inner[ids] >> 32).tolist(), (inner[ids] & _SIZE).tolist(), strict=True)
        texts = (pool[at : at + size].decode(errors="replace") for at, size in spans)
        pairs = zip(ids.tolist(), texts, strict=True)
        return {number: text for number, text in pairs if text.strip() and "\ufffd" not in text}

    def by_definition(self, ids: list[int], skip_special: bool) -> str:
        try:
            pieces = [self._pieces[n] for n in ids if not (skip_special and n in self._special)]
        except KeyError as error:
            place = ids.index(error.args[0])
            raise InputError(
                f"the id {error} at position {place} is not in the vocabulary"
            ) from None
        for decoder in self._decoders:
            pieces = decoder(pieces)
        return "".join(pieces)

    def _finish(self, text: str) -> str:
        pieces = [text]
        for decoder in self._after:
            pieces = decoder(pieces)
        return "".join(pieces)


def spaced(names: Sequence[str]) -> Decoding:
    """Writes each id as its name, with spaces between."""
    return Decoding([SPACED], dict(enumerate(names)), ())


def _as_array(ids: Any) -> Ids:
    if type(ids) is list:
        array = np.empty(len(ids), np.int32)
        if _read_list(id(ids), array) == len(array) and array.min(initial=0) >= 0:
            return array
    array = np.asarray(ids if hasattr(ids, "__len__") else list(ids))
    if array.ndim != 1 or (len(array) and array.dtype.kind not in "iu"):
        if array.ndim == 1 and all(isinstance(item, Integral) for item in ids):
            raise InputError(f"the id {max(ids, key=abs)} is not in the vocabulary")
        raise TypeError("expected a flat sequence of whole numbers; decode_batch takes many")
    if array.dtype != np.int32 and len(array):
        farthest = max(int(array.min()), int(array.max()), key=abs)
        if abs(farthest) >= 1 << 31:
            raise InputError(f"the id {farthest} is not in the vocabulary")
    return np.require(array, np.int32, ["C", "W"])


def _tabulate(
    decoders: Sequence[Decoder], pieces: Mapping[int, str], special: Collection[int]
) -> tuple[_Table, Sequence[Decoder], str]:
    """The table, the decoders that follow it, and how to treat invalid bytes."""
    joins = [n for n, decoder in enumerate(decoders) if decoder in (fuse, join_bytes)]
    stop = min(joins, default=len(decoders))
    before, after = decoders[:stop], decoders[stop + 1 :]
    as_bytes: Callable[[str], bytes] = raw if joins and decoders[stop] is join_bytes else str.encode
    cares = 0
    for decoder in before:
        cares |= (
            decoder.cares
            if isinstance(decoder, PieceWise)
            else FIRST * isinstance(decoder, SentencePiece)
        )

    ids, size = np.fromiter(pieces, np.int64, len(pieces)), max(pieces, default=0) + 1
    entries = np.full((4, size), _IRREGULAR)
    pools: list[memoryview] = []
    for place in range(4):
        if place & ~cares:
            entries[place] = entries[place & cares]
            continue
        texts, irregular = _spell(before, list(pieces.values()), place, as_bytes)
        strings = Strings.from_bytes(texts)
        starts = strings.offsets[:-1] + sum(map(len, pools))
        entries[place, ids] = starts << 32 | np.diff(strings.offsets)
        entries[place, ids[irregular]] = _IRREGULAR
        pools.append(strings.data.data)
    entries[:, list(special)] |= _SPECIAL
    return (
        _Table(entries.ravel(), padded(*pools)),
        after,
        "replace" if as_bytes is raw else "strict",
    )


def _spell(
    decoders: Sequence[Decoder], pieces: list[str], place: int, as_bytes: Callable[[str], bytes]
) -> tuple[list[bytes], list[int]]:
    """The bytes of each piece at a place in a text, and the pieces for which that is not enough."""
    fallbacks: dict[int, bytes] = {}
    irregular: list[int] = []
    for decoder in decoders:
        irregular += fallbacks  # A later decoder would see their whole run.
        if decoder is read_fallback or isinstance(decoder, SentencePiece):
            fallbacks = {n: byte for n, byte in enumerate(map(fallback_byte, pieces)) if byte}
        if isinstance(decoder, PieceWise | SentencePiece):
            pieces = list(map(decoder.rewrite, pieces, repeat(place)))
        elif decoder is not read_fallback:
            irregular += range(len(pieces))
        if isinstance(decoder, SentencePiece) and place & FIRST:
            irregular += [n for n, piece in enumerate(pieces) if not piece]
    texts = list(map(as_bytes, pieces))
    for index, byte in fallbacks.items():
        texts[index] = byte
    return texts, irregular + list(fallbacks) * (as_bytes is raw)


@kernel
def _read_list(address: int, target: Ids) -> int:
    return int(read_integers(address, target))


@kernel
def _decode_list(arguments: Pinned, address: int, skip_special: int) -> int:
    table, ids, out = unpin(arguments)
    size = _copy_pieces(table, ids, 0, read_integers(address, ids), skip_special != 0, out, 0)
    return size if size + 16 <= len(out) else -1


@kernel
def _decode_rows(
    table: _Table,
    ids: Ids,
    offsets: Offsets,
    skip: bool,
    out: Bytes,
    ends: Offsets,
    irregular: Array,
) -> bool:
    """Return whether the text fitted."""
    for row in range(len(offsets) - 1):
        end = _copy_pieces(table, ids, offsets[row], offsets[row + 1], skip, out, ends[row])
        ends[row + 1], irregular[row] = max(end, ends[row]), end < 0
    return bool(ends[len(ends) - 1] + 16 <= len(out))


@inline
def _copy_pieces(
    table: _Table, ids: Ids, first: int, stop: int, skip: bool, out: Bytes, at: int
) -> int:
    """Return where the text ends, even if that is past the buffer, or -1 at an irregular id."""
    size, skipped = len(table.entries) // 4, _SPECIAL * skip
    while first < stop and 0 <= ids[stop - 1] < size and table.entries[ids[stop - 1]] & skipped:
        stop -= 1
    place = FIRST
    for index in range(first, stop):
        token = ids[uint64(index)]
        if uint64(token) >= uint64(size):
            return -1
        entry = table.entries[uint64((place + LAST * (index == stop - 1)) * size + token)]
        if entry & (skipped | _IRREGULAR):
            if entry & skipped:
                continue
            return -1
        length, place = entry & _SIZE, 0
        if at + length + 16 <= len(out):
            copy_bytes(out, at, table.pool, entry >> 32, 16)
            if length > 16:
                copy_bytes(out, at, table.pool, entry >> 32, length)
        at += length
    return at
