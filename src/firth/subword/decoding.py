"""Turning ids into text: by copying from a table, where the decoders allow one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import repeat
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.strings import Strings, padded
from firth.errors import InputError
from firth.native.id_rows import bind_id_rows, readable, run_on_csr, run_on_rows
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, NEEDED_BYTES, Scratch, program_pool
from firth.native.simd_int import copy_bytes
from firth.native.string_list import bind_string_list
from firth.native.texts import TextBuffer
from firth.subword.alphabet import fallback_byte, raw
from firth.subword.decoders import (
    FIRST,
    LAST,
    SPACED,
    Decoder,
    PieceWise,
    SentencePiece,
    fuse,
    join_bytes,
    read_fallback,
)

# An entry has a piece's offset in the pool in its high half, then these flags, then its size.
_SPECIAL = 1 << 31
_IRREGULAR = 1 << 30  # The id is unknown, or its text depends on its neighbours.
_SIZE = _IRREGULAR - 1
_BLOCK_IDS, _BLOCK_ROWS = 1 << 16, 1 << 8


class _PieceTexts(NamedTuple):
    entries: Offsets
    """A row of ids for each mix of FIRST and LAST."""
    pool: Bytes


class Decoding:
    """Decodes rows of ids. A kernel does all but the irregular ones, which go `by_definition`.

    `breaks` are the ids, with their texts, after which decoding starts as at the start of a text.
    """

    def __init__(
        self,
        decoders: Sequence[Decoder],
        pieces: Mapping[int, str],
        special: Collection[int],
        breaks: Mapping[int, str],
    ) -> None:
        self._decoders, self._pieces, self._special = decoders, pieces, special
        self._breaks = breaks
        self._table, self._after, errors = _tabulate(decoders, pieces, special)
        self._table.entries.reshape(4, -1)[:, list(breaks)] |= _IRREGULAR
        self._programs = [
            program_pool(partial(_bind, self._table, errors, skip)) for skip in (False, True)
        ]

    def decode(self, ids: Any, skip_special: bool) -> str:
        row = ids if type(ids) is list else readable(_as_array(ids))
        return self._decode_block((row,), skip_special)[0]

    def decode_batch(self, rows: Ragged | Iterable[Any], skip_special: bool) -> list[str]:
        blocks = _csr_blocks(rows) if isinstance(rows, Ragged) else _tuple_blocks(rows)
        texts: list[str] = []
        for block in blocks:
            texts += self._decode_block(block, skip_special)
        return texts

    def _decode_block(self, rows: tuple[Any, ...] | Ragged, skip_special: bool) -> list[str]:
        pool = self._programs[skip_special]
        program = pool.take()
        if isinstance(rows, tuple):
            irregular = run_on_rows(program, rows)
        else:
            irregular = run_on_csr(program, rows.values, rows.offsets)
        texts = program.output()
        if program.is_worth_keeping:
            pool.give_back(program)
        if not (irregular or self._after):
            return texts
        return [
            self.by_definition(_as_array(rows[row]).tolist(), skip_special)
            if text is None
            else _apply(self._after, [text])
            for row, text in enumerate(texts)
        ]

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
        texts: list[str] = []
        pieces: list[str] = []
        for index, number in enumerate(ids):
            if number not in self._pieces:
                raise InputError(f"the id {number} at position {index} is not in the vocabulary")
            if skip_special and number in self._special:
                continue
            if number in self._breaks:
                texts += self.join(pieces), self._breaks[number]
                pieces = []
            else:
                pieces.append(self._pieces[number])
        return "".join([*texts, self.join(pieces)])

    def join(self, pieces: list[str]) -> str:
        """The text of some pieces."""
        return _apply(self._decoders, pieces)


def _apply(decoders: Sequence[Decoder], pieces: list[str]) -> str:
    for decoder in decoders:
        pieces = decoder(pieces)
    return "".join(pieces)


def spaced(names: Sequence[str]) -> Decoding:
    """Writes each id as its name, with spaces between."""
    return Decoding([SPACED], dict(enumerate(names)), (), {})


def _tuple_blocks(rows: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    block: list[Any] = []
    for row in rows:
        if len(block) == _BLOCK_ROWS:
            yield tuple(block)
            block.clear()
        # A copy, since an iterator may change a row to make the next.
        block.append(row.copy() if type(row) is list else readable(_as_array(row).copy()))
    yield tuple(block)


def _csr_blocks(rows: Ragged) -> Iterator[Ragged]:
    _as_array(rows.values)
    return map(rows.__getitem__, rows.blocks(_BLOCK_IDS))


def _as_array(ids: Any) -> Array:
    """The ids as a flat array of integers, or an error that says why they are not one."""
    array = np.asarray(ids if hasattr(ids, "__len__") else list(ids))
    if array.ndim != 1 or (len(array) and array.dtype.kind not in "iu"):
        if array.ndim == 1 and all(isinstance(item, Integral) for item in ids):
            raise InputError(f"the id {max(ids, key=abs)} is not in the vocabulary")
        raise TypeError("expected a flat sequence of whole numbers; decode_batch takes many")
    return array


def _tabulate(
    decoders: Sequence[Decoder], pieces: Mapping[int, str], special: Collection[int]
) -> tuple[_PieceTexts, Sequence[Decoder], str]:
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
    for position in range(4):
        if position & ~cares:
            entries[position] = entries[position & cares]
            continue
        texts, irregular = _spell(before, list(pieces.values()), position, as_bytes)
        strings = Strings.from_bytes(texts)
        starts = strings.offsets[:-1] + sum(map(len, pools))
        entries[position, ids] = starts << 32 | np.diff(strings.offsets)
        entries[position, ids[irregular]] = _IRREGULAR
        pools.append(strings.data.data)
    entries[:, list(special)] |= _SPECIAL
    return (
        _PieceTexts(entries.ravel(), padded(*pools)),
        after,
        "replace" if as_bytes is raw else "strict",
    )


def _spell(
    decoders: Sequence[Decoder], pieces: list[str], position: int, as_bytes: Callable[[str], bytes]
) -> tuple[list[bytes], list[int]]:
    """The bytes of each piece at a position in a text, and those for which that is not enough."""
    fallbacks: dict[int, bytes] = {}
    irregular: list[int] = []
    for decoder in decoders:
        irregular += fallbacks  # A later decoder would see their whole run.
        if decoder is read_fallback or isinstance(decoder, SentencePiece):
            fallbacks = {n: byte for n, byte in enumerate(map(fallback_byte, pieces)) if byte}
        if isinstance(decoder, PieceWise | SentencePiece):
            pieces = list(map(decoder.rewrite, pieces, repeat(position)))
        elif decoder is not read_fallback:
            irregular += range(len(pieces))
        if isinstance(decoder, SentencePiece) and position & FIRST:
            irregular += [n for n, piece in enumerate(pieces) if not piece]
    texts = list(map(as_bytes, pieces))
    for index, byte in fallbacks.items():
        texts[index] = byte
    return texts, irregular + list(fallbacks) * (as_bytes is raw)


def _bind(
    table: _PieceTexts, errors: str, skip_special: bool, scratch: Scratch
) -> Callable[[], list[Any]]:
    rows, irregular = bind_id_rows(scratch), scratch.per_text(np.bool_)
    texts = TextBuffer(scratch.array(np.uint8), scratch.offsets())
    scratch.add(_copy_rows, scratch.header, table, rows, skip_special, texts, irregular)
    return bind_string_list(scratch, texts, irregular, errors)


@kernel
def _copy_rows(arguments: Pinned) -> int:
    header, table, (ids, offsets), skip, (out, ends), irregular = unpin(arguments)
    for row in range(len(offsets) - 1):
        end = _copy_pieces(table, ids, offsets[row], offsets[row + 1], skip, out, ends[row])
        ends[row + 1], irregular[row] = max(end, ends[row]), end < 0
    header[NEEDED_BYTES] = ends[len(ends) - 1] + 16
    return FULL if header[NEEDED_BYTES] > len(out) else 0


@inline
def _copy_pieces(
    table: _PieceTexts, ids: Ids, first: int, stop: int, skip: bool, out: Bytes, at: int
) -> int:
    """Return where the text ends, even if that is past the buffer, or -1 at an irregular id."""
    size, skipped = len(table.entries) // 4, _SPECIAL * skip
    while first < stop and 0 <= ids[stop - 1] < size and table.entries[ids[stop - 1]] & skipped:
        stop -= 1
    position = FIRST
    for index in range(first, stop):
        token = ids[uint64(index)]
        if uint64(token) >= uint64(size):
            return -1
        entry = table.entries[uint64((position + LAST * (index == stop - 1)) * size + token)]
        if entry & (skipped | _IRREGULAR):
            if entry & skipped:
                continue
            return -1
        length, position = entry & _SIZE, 0
        if at + length + 16 <= len(out):
            copy_bytes(out, at, table.pool, entry >> 32, 16)
            if length > 16:
                copy_bytes(out, at, table.pool, entry >> 32, length)
        at += length
    return at
