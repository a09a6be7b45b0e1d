"""The step that replaces characters by looking each up in a table.

Most normalizers are such a table, but for a few characters whose fate depends on their neighbours.
The kernel lists the runs around those, Python rewrites them, and the kernel then patches them in.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Bytes, Ids, Offsets
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.unicode import CODE_POINTS
from firth.core.utf8 import read_character
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, NEEDS_HELP, Scratch, ScratchFullError
from firth.native.simd_int import copy_bytes
from firth.subword.pipeline.block import PieceBlock, fits, new_rewritten, set_origins, span_count

Rewritten = list[tuple[str, int]]
"""Characters, each with the index of the one that it comes from."""

# An entry has the replacement's size in its low byte, and its offset in the pool in the high half.
REPLACED = 1 << 8
SPACED = 1 << 9  # Gets a space on each side.
ATTACHED = 1 << 10  # A run never starts here.
HARD = 1 << 11  # Its run needs Python.
HARD_IF_SHORT = 1 << 12  # The same, if it has under six bytes together with the one before.
LEADS = 1 << 13  # A run never ends here.
# Canonical combining classes of the first and last character of a decomposition.
FIRST_CLASS_SHIFT, LAST_CLASS_SHIFT = 16, 24

_IN_CONTEXT = ATTACHED | HARD | HARD_IF_SHORT | LEADS


class _CharacterMap(NamedTuple):
    entries: Offsets
    pool: Bytes
    bytewise: bool
    drifts: bool


class _Patches(NamedTuple):
    state: Offsets
    """The number of runs, and whether their patches are ready."""
    runs: Offsets
    """Their starts and ends, in turn."""
    data: Bytes
    sources: Ids
    """For each byte of a patch, the byte of its run that it comes from."""
    offsets: Offsets


@dataclass(frozen=True, eq=False)
class Translate:
    table: _CharacterMap
    rewrite: Callable[[str], Rewritten] | None

    @classmethod
    def build(
        cls,
        replacements: Mapping[int, str],
        flags: Iterable[tuple[Array | list[int], Array | int]] = (),
        rewrite: Callable[[str], Rewritten] | None = None,
        *,
        bytewise: bool = False,
        drifts: bool = False,
    ) -> Self:
        """Tabulate the replacements.

        `flags` are set on their code points; REPLACED alone drops a character.

        With `drifts`, a run at the start of a span can move the origins of all that follows.
        """
        replacements = {point: chr(point) for point in range(128)} | dict(replacements)
        points, pool = np.array(list(replacements)), Strings.encode(list(replacements.values()))
        sizes = np.diff(pool.offsets)
        entries = np.zeros(CODE_POINTS, np.int64)
        too_long = sizes > np.where(points < 128, 8, 255)
        entries[points] = pool.offsets[:-1] << 32 | np.where(too_long, HARD, REPLACED | sizes)
        for chosen, bits in flags:
            entries[chosen] |= bits
        return cls(_CharacterMap(entries, pool.data, bytewise, drifts), rewrite)

    def alone(self, character: str) -> str:
        """What the table makes of a character."""
        entry = int(self.table.entries[ord(character)])
        if entry & REPLACED:
            return str(self.table.pool[entry >> 32 :][: entry & 0xFF].data, "utf-8")
        return f" {character} " if entry & SPACED else character

    def bind(self, scratch: Scratch, source: PieceBlock) -> PieceBlock:
        times = int(self.rewrite is not None)
        buffers = (scratch.array(kind, times) for kind in (np.uint8, np.int32, np.int64))
        patches = _Patches(np.zeros(2, np.int64), scratch.array(np.int64, 2 * times), *buffers)
        target = new_rewritten(scratch, source)
        helper = partial(self._patch, source, patches, len(source.origins) > 0)
        scratch.add(_translate, self.table, source, patches, target, helper=helper)
        return target

    def _patch(self, source: PieceBlock, patches: _Patches, tracking: bool) -> None:
        assert self.rewrite
        bounds = patches.runs[: 2 * patches.state[0]].reshape(-1, 2).tolist()
        data = source.data[: bounds[-1][1]].tobytes()
        numbers: dict[bytes, int] = {}
        order = np.array([numbers.setdefault(data[a:b], len(numbers)) for a, b in bounds])
        runs = [(text, self.rewrite(text)) for text in map(bytes.decode, numbers)]
        made = Strings.encode(["".join(pair[0] for pair in pairs) for _, pairs in runs]).take(order)
        if (size := made.offsets[-1]) > len(patches.data):
            raise ScratchFullError
        patches.data[:size], patches.offsets[: len(order) + 1] = made.data[:size], made.offsets
        if tracking:
            sources = Ragged.from_rows((_byte_sources(*run) for run in runs), np.int32)
            patches.sources[:size] = sources.take(order).values
        patches.state[1] = True


def _byte_sources(text: str, pairs: Rewritten) -> list[int]:
    byte_at = list(accumulate((len(character.encode()) for character in text), initial=0))
    return [byte_at[index] for character, index in pairs for _ in character.encode()]


@kernel
def _translate(arguments: Pinned) -> int:
    table, source, patches, target = unpin(arguments)
    data, out, tracking = source.data, target.data, len(target.origins) > 0
    ready, patches.state[1] = patches.state[1], False
    at = runs = 0
    for span in range(span_count(source)):
        read, end = source.spans.starts[span], source.spans.ends[span]
        run_start = read
        run_at = target.spans.starts[span] = at
        last_class = last_size = 0
        while read < end:
            if not fits(target, at + 1024):
                return FULL
            if data[uint64(read)] < 0x80 and not tracking:
                begun, stop = read, min(end, read + 120)
                read, at = _translate_ascii(table, data, read, stop, out, at)
                if read > begun:
                    run_start, last_class, last_size = read - 1, 0, 1
                    run_at = at - (table.entries[data[uint64(run_start)]] & 0xFF)
                    continue
            point, size = read_character(data, read)
            if table.bytewise:
                point, size = uint64(data[uint64(read)]), 1
            entry = table.entries[point]
            if not entry & ATTACHED:
                run_start, run_at = read, at
            if entry & _IN_CONTEXT and (
                entry & HARD
                or (entry & HARD_IF_SHORT and last_size + size < 6)
                or 0 < entry >> FIRST_CLASS_SHIFT & 0xFF < last_class
            ):
                drifts = table.drifts and tracking and run_start == source.spans.starts[span]
                read, at = end if drifts else _run_end(table, data, read, end), run_at
                patches.runs[2 * runs], patches.runs[2 * runs + 1] = run_start, read
                if ready:
                    first, last = patches.offsets[runs], patches.offsets[runs + 1]
                    if not fits(target, at + last - first):
                        return FULL
                    for byte in range(first, last):
                        out[at] = patches.data[byte]
                        set_origins(target, at, at + 1, source, run_start + patches.sources[byte])
                        at += 1
                runs += 1
                continue
            made = _put(table, entry, data, read, size, out, at)
            set_origins(target, at, at + made, source, read)
            read, at = read + size, at + made
            last_class, last_size = entry >> LAST_CLASS_SHIFT & 0xFF, size
        target.spans.ends[span] = at
    patches.state[0] = runs
    return NEEDS_HELP if runs and not ready else 0


@inline
def _translate_ascii(
    table: _CharacterMap, data: Bytes, read: int, stop: int, out: Bytes, at: int
) -> tuple[int, int]:
    while read < stop:
        byte = data[uint64(read)]
        entry = table.entries[byte]
        if byte >= 0x80 or entry & _IN_CONTEXT:
            break
        copy_bytes(out, at, table.pool, entry >> 32, 8)
        read, at = read + 1, at + (entry & 0xFF)
    return read, at


@inline
def _put(
    table: _CharacterMap, entry: int, data: Bytes, read: int, size: int, out: Bytes, at: int
) -> int:
    """Write what a character becomes, and return its size."""
    if entry & REPLACED:
        for done in range(0, entry & 0xFF, 16):
            copy_bytes(out, at + done, table.pool, (entry >> 32) + done, 16)
        return entry & 0xFF
    spaces = int64(entry & SPACED != 0)
    out[uint64(at)] = 32
    copy_bytes(out, at + spaces, data, read, 4)
    out[uint64(at + spaces + size)] = 32
    return int(size + 2 * spaces)


@inline
def _run_end(table: _CharacterMap, data: Bytes, at: int, end: int) -> int:
    held = True
    while at < end:
        point, size = read_character(data, at)
        if not (held or table.entries[point] & ATTACHED):
            break
        at, held = at + size, table.entries[point] & LEADS != 0
    return min(at, end)
