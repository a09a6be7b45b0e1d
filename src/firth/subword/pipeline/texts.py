"""The first step: copying texts, from wherever they lie, into a block of UTF-8."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import uint64

from firth.arrays import Array
from firth.core.strings import Strings
from firth.native.cpython import is_string, most_bytes, string_layout, write_utf8
from firth.native.intrinsics import prefetch
from firth.native.jit import kernel
from firth.native.pinning import Pinned, array_at, unpin
from firth.subword.pipeline.block import (
    CLOSES,
    FIRST,
    FULL,
    LIMIT,
    MESSAGE,
    NEXT,
    OPENS,
    SURROGATE,
    TABLE,
    TEMPLATE,
    TEXTS,
    Block,
    Workspace,
    has_room,
)

WHOLE = OPENS | CLOSES
ALL_MARKS = WHOLE | TEMPLATE

# The columns of a table of texts.
ADDRESS, LENGTH, WIDTH, MARKS = range(4)

TEXT_COST = 8
"""A text takes about as long as this many characters, besides its own."""

_AHEAD, _AHEAD_BYTES = 3, 2048


@dataclass(frozen=True, eq=False)
class Texts:
    """Where texts lie in memory, and the objects that keep them there."""

    table: Array
    owner: Any
    cost: int
    """Their characters, plus TEXT_COST for each."""

    @classmethod
    def of(cls, texts: Iterable[str] | Strings, marks: int) -> Self:
        if isinstance(texts, Strings):
            table = np.zeros((len(texts), 4), np.int64)
            table[:, ADDRESS] = texts.data.ctypes.data + texts.offsets[:-1]
            table[:, LENGTH], table[:, MARKS] = np.diff(texts.offsets), marks
            return cls(
                table, texts, int(texts.offsets[-1] - texts.offsets[0]) + TEXT_COST * len(table)
            )
        if isinstance(texts, str | bytes):
            raise TypeError(
                f"expected many texts, not one {type(texts).__name__}: put it in a list"
            )
        # Not a tuple, whose items the garbage collector would visit.
        objects = np.fromiter(texts, object, len(texts) if isinstance(texts, list | tuple) else -1)
        table = np.empty((len(objects), 4), np.int64)
        if (cost := _locate(objects.ctypes.data, table, marks)) < 0:
            raise TypeError(f"text {~cost} must be a str, not {type(objects[~cost]).__name__}")
        return cls(table, objects, cost)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, index: int) -> Any:
        if isinstance(self.owner, Strings):
            start, end = self.owner.offsets[index : index + 2]
            return str(self.owner.data[start:end].data, "utf-8")
        return self.owner[index]


@kernel
def _locate(address: int, table: Array, marks: int) -> int:
    """Return the cost, or the complement of the first index that holds no string."""
    objects, cost = array_at(address, len(table), np.int64), 0
    for text in range(len(table)):
        prefetch(array_at(objects[min(text + 16, len(table) - 1)], 64, np.uint8), 24)
        if not is_string(objects[text]):
            return ~text
        table[text, ADDRESS], table[text, LENGTH], table[text, WIDTH] = string_layout(objects[text])
        table[text, MARKS] = marks
        cost += table[text, LENGTH] + TEXT_COST
    return cost


def bind_texts(space: Workspace) -> Block:
    block = Block(*space.text(), space.spans(), space.rows(space.array(np.uint8)))
    space.add(_load, space.inbox, np.zeros(4, np.int64), block)
    return block


@kernel
def _load(arguments: Pinned) -> int:
    inbox, table, block = unpin(arguments)
    data, origins, spans, rows = block
    if inbox[MESSAGE]:
        table[ADDRESS], table[LENGTH], table[WIDTH] = string_layout(inbox[MESSAGE] & ~ALL_MARKS)
        table[MARKS], inbox[TEXTS], inbox[NEXT] = inbox[MESSAGE] & ALL_MARKS, 1, 0
    else:
        table = array_at(
            inbox[TABLE] + 32 * inbox[NEXT], 4 * (inbox[TEXTS] - inbox[NEXT]), np.int64
        )
    count, cost = 1, table[LENGTH]
    while 4 * count < len(table):
        cost += table[4 * count + LENGTH] + TEXT_COST
        if cost > inbox[LIMIT]:
            break
        count += 1
    inbox[FIRST], inbox[NEXT] = inbox[NEXT], inbox[NEXT] + count
    rows.counts[0] = rows.counts[1] = count
    at = 0
    for text in range(count):
        length, width = table[4 * text + LENGTH], table[4 * text + WIDTH]
        if not has_room(block, at + most_bytes(length, width)):
            return FULL
        ahead = 4 * (text + _AHEAD)
        if ahead < len(table):
            size = min(table[ahead + LENGTH] * max(table[ahead + WIDTH], 1), _AHEAD_BYTES)
            for line in range(0, size + 64, 64):
                prefetch(array_at(table[ahead + ADDRESS], size, np.uint8), line)
        end = write_utf8(table[4 * text + ADDRESS], length, width, data, at)
        if end < 0:
            return SURROGATE
        spans.starts[text], spans.ends[text], spans.offsets[text] = at, end, text
        rows.firsts[text], rows.marks[text], rows.tokens[text] = text, table[4 * text + MARKS], -1
        if len(origins):
            character = -1
            for byte in range(at, end):
                character += data[uint64(byte)] & 0xC0 != 0x80
                origins[uint64(byte)] = character
        at = end
    spans.offsets[count] = rows.firsts[count] = count
    return 0
