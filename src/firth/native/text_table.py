"""A table of where texts lie in memory, and the first step of a program that reads from one.

`texts.py` loads a batch whole. A table can be divided among threads, even within one string, and a
run takes its rows a block at a time, so that a long job stays in cache and never needs the GIL.
"""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from firth.arrays import PADDING, Array, Bytes, Offsets, offsets_from
from firth.native.cpython import (
    acquire_gil,
    gc_untrack,
    is_string,
    most_bytes,
    release_gil,
    string_layout,
    tuple_item,
    write_utf8,
)
from firth.native.intrinsics import prefetch
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, array_at, unpin
from firth.native.runner import FULL, MESSAGE, NEEDED_BYTES, Program, Scratch
from firth.native.texts import NOT_TEXT

# The columns of a table. A tag is three bits that the caller attaches to a text.
_ADDRESS, LENGTH, _WIDTH, TAG = range(4)
_TAG_BITS = 7  # They are free in an object's address.

# The entries of a cursor. The current block has the rows from FIRST up to NEXT, of ROWS in all.
_TABLE, _LIMIT, ROWS, FIRST, NEXT = range(5)

TEXT_COST = 8
"""A text takes about as long as this many characters, besides its own."""

_AHEAD, _AHEAD_BYTES = 3, 2048
_MANY = 1000


@dataclass(eq=False, slots=True)
class TextTable:
    """A row for each text, and the objects that keep the texts alive."""

    rows: Array
    cost: int
    """The texts' characters, plus TEXT_COST for each."""
    _owner: Any

    @classmethod
    def of_strings(cls, texts: Iterable[str], tag: int) -> Self:
        objects = tuple(texts)  # Unlike a list, it cannot change meanwhile.
        rows = np.empty((len(objects), 4), np.int64)
        # The garbage collector would stop every thread to visit each string of our copy.
        untrack = objects is not texts and len(objects) > _MANY
        if (cost := _locate(id(objects), rows, tag, untrack)) < 0:
            raise TypeError(f"text {~cost} must be a str, not {type(objects[~cost]).__name__}")
        return cls(rows, cost, objects)

    @classmethod
    def of_utf8(cls, data: Bytes, offsets: Offsets, tag: int) -> Self:
        rows = np.zeros((len(offsets) - 1, 4), np.int64)
        rows[:, _ADDRESS] = data.ctypes.data + offsets[:-1]
        rows[:, LENGTH], rows[:, TAG] = np.diff(offsets), tag
        return cls(rows, int(offsets[-1] - offsets[0]) + TEXT_COST * len(rows), [data, offsets])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Any:
        if isinstance(self._owner, list):
            data, offsets = self._owner
            return str(data[offsets[index] : offsets[index + 1]].data, "utf-8")
        return self._owner[index]

    def sliced(self, slices: Mapping[int, tuple[str, Array]]) -> tuple["TextTable", Offsets]:
        """Replace some rows, each by slices of a string, given as rows of start and end.

        Return the new table, which is only for running on, and where each old row starts in it.
        """
        repeats = np.ones(len(self), np.int64)
        repeats[list(slices)] = [len(bounds) for _, bounds in slices.values()]
        rows, firsts = np.repeat(self.rows, repeats, axis=0), offsets_from(repeats)
        for index, (text, bounds) in slices.items():
            own, (starts, ends) = rows[firsts[index] : firsts[index + 1]], bounds.T
            own[:] = TextTable.of_strings([text], own[0, TAG]).rows
            own[:, _ADDRESS] += starts * np.maximum(own[:, _WIDTH], 1)
            own[:, LENGTH] = ends - starts
        return TextTable(rows, self.cost, [self, slices]), firsts


class TableBlock(NamedTuple):
    """The block's text `t` is `data[offsets[t]:offsets[t + 1]]`. Each text leaves a byte spare."""

    data: Bytes
    offsets: Offsets
    tags: Bytes
    cursor: Offsets


def bind_table(scratch: Scratch) -> TableBlock:
    """Add the loader. The program's last kernel returns AGAIN while the cursor has rows left."""
    cursor = scratch.kept.setdefault(bind_table, np.zeros(NEXT + 1, np.int64))
    cursor[NEXT] = 0  # A run starts over in a new scratch.
    data, tags = scratch.array(np.uint8), scratch.array(np.uint8)
    block = TableBlock(data, scratch.array(np.int64), tags, cursor)
    scratch.add(_load, scratch.header, np.zeros(4, np.int64), block)
    return block


def run_on_table(program: Program[Any], rows: Array, limit: int = sys.maxsize) -> int:
    """Run on consecutive rows of a table, in blocks whose cost is up to `limit`."""
    _point_at(program.scratch.kept[bind_table], rows, limit)
    return program.run(0)


def try_on_text(program: Program[Any], text: str, tag: int) -> int:
    """Enter a program with one string and no table. After a negative result, use a table."""
    return program.enter(program.address, 0, id(text) + tag)


@kernel
def _point_at(cursor: Offsets, rows: Array, limit: int) -> None:
    """A kernel, because NumPy takes four times as long to give an array's address."""
    cursor[_TABLE], cursor[_LIMIT], cursor[ROWS] = rows.ctypes.data, limit, len(rows)
    cursor[FIRST] = cursor[NEXT] = 0


@kernel
def _locate(texts: int, rows: Array, tag: int, untrack: bool) -> int:
    """Return the cost, or the complement of the first index that holds no string."""
    if untrack:
        state = acquire_gil()
        gc_untrack(texts)
        release_gil(state)
    cost = 0
    for text in range(len(rows)):
        prefetch(array_at(tuple_item(texts, min(text + 16, len(rows) - 1)), 64, np.uint8), 24)
        string = tuple_item(texts, text)
        if not is_string(string):
            return ~text
        rows[text, _ADDRESS], rows[text, LENGTH], rows[text, _WIDTH] = string_layout(string)
        rows[text, TAG] = tag
        cost += rows[text, LENGTH] + TEXT_COST
    return cost


@kernel
def _load(arguments: Pinned) -> int:
    """The message is a string's address plus its tag, or 0 for the cursor's table."""
    header, rows, (data, offsets, tags, cursor) = unpin(arguments)
    if header[MESSAGE]:
        rows[_ADDRESS], rows[LENGTH], rows[_WIDTH] = string_layout(header[MESSAGE] & ~_TAG_BITS)
        rows[TAG], cursor[ROWS], cursor[NEXT] = header[MESSAGE] & _TAG_BITS, 1, 0
    else:
        left = cursor[ROWS] - cursor[NEXT]
        rows = array_at(cursor[_TABLE] + 32 * cursor[NEXT], 4 * left, np.int64)
    count = _block_size(rows, cursor[_LIMIT])
    cursor[FIRST], cursor[NEXT] = cursor[NEXT], cursor[NEXT] + count
    at = offsets[0] = 0
    for text in range(count):
        length, width = rows[4 * text + LENGTH], rows[4 * text + _WIDTH]
        if at + most_bytes(length, width) + count + PADDING > len(data):
            header[NEEDED_BYTES] = _needed_bytes(rows)
            return FULL
        ahead = 4 * (text + _AHEAD)
        if ahead < len(rows):
            size = min(rows[ahead + LENGTH] * max(rows[ahead + _WIDTH], 1), _AHEAD_BYTES)
            for line in range(0, size + 64, 64):
                prefetch(array_at(rows[ahead + _ADDRESS], size, np.uint8), line)
        at = write_utf8(rows[4 * text + _ADDRESS], length, width, data, at)
        if at < 0:
            return NOT_TEXT
        offsets[text + 1], tags[text] = at, rows[4 * text + TAG]
    return 0


@inline
def _block_size(rows: Offsets, limit: int) -> int:
    """How many of the first rows fit the limit. The very first always does."""
    count = cost = 0
    while 4 * count < len(rows):
        cost += rows[4 * count + LENGTH] + TEXT_COST
        if count and cost > limit:
            break
        count += 1
    return count


@inline
def _needed_bytes(rows: Offsets) -> int:
    size = 0
    for row in range(0, len(rows), 4):
        size += most_bytes(rows[row + LENGTH], rows[row + _WIDTH]) + 4
    return size
