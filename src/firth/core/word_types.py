"""The step that numbers distinct words (types), so that later work is done once for each.

A scratch keeps its types from block to block, as a cache. When it is full, the program starts
again in a new scratch, so every array that has an entry for each type is emptied with it.
"""

import mmap
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from firth.arrays import PADDING, Array, Bytes, Ids, Offsets, aligned_zeros
from firth.core.blocks import WordBlock
from firth.core.intern import Store, intern_spans
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import NEEDS_HELP, RebindError, Scratch, untouched

_SPANS_A_TYPE = 8
"""A first table suits its scratch, as a larger one would have to find all forms again."""
_CACHED_TYPES = 1 << 19
"""A full table of this size, some 40 MB with its forms, is emptied and not enlarged."""
_MAPPED_TYPES = 1 << 18
_BYTES_A_TYPE = 16


class Types(NamedTuple):
    """Type `i`, of `size[0]`, is `data[starts[i]:ends[i]]`. No later block changes it."""

    data: Bytes
    starts: Offsets
    ends: Offsets
    size: Offsets

    @classmethod
    def like(cls, other: "Types") -> "Types":
        """Scratch for another string of each of these types."""
        starts, ends = (untouched(len(other.starts), np.int64) for _ in range(2))
        return cls(untouched(2 * len(other.data), np.uint8), starts, ends, np.zeros(1, np.int64))

    def take(self, types: Array) -> WordBlock:
        return WordBlock(self.data, self.starts[types], self.ends[types], np.array([0, len(types)]))


class Tokens(NamedTuple):
    """Text `t` has the words `ids[offsets[t]:offsets[t + 1]]`, as numbers among `types`."""

    ids: Ids
    offsets: Offsets
    types: Types
    known: Offsets
    """The number of types before this block."""


def bind_types(scratch: Scratch, words: WordBlock) -> Tokens:
    suiting = min(1 << (len(words.starts) // _SPANS_A_TYPE).bit_length(), _CACHED_TYPES)
    size = max(scratch.kept.get(Types, 0), suiting)
    data = untouched(_BYTES_A_TYPE * size + scratch.capacity + PADDING, np.uint8)
    table = Store(_empty_slots(size), data, untouched(size + 1, np.int64))
    table.offsets[0] = 0
    types = Types(data, table.offsets[:-1], table.offsets[1:], np.zeros(1, np.int64))
    ids = untouched(len(words.starts), np.int32)
    tokens = Tokens(ids, words.offsets, types, np.zeros(1, np.int64))
    scratch.add(_number, table, words, tokens, helper=lambda: start_afresh(scratch, tokens))
    return tokens


def _empty_slots(size: int) -> Array:
    """A large table is mapped by itself: in the heap, each that is dropped would leave a hole."""
    if size < _MAPPED_TYPES:
        return aligned_zeros((4 * size,), np.uint64)
    memory = mmap.mmap(-1, 32 * size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # Only Linux has these, and look-ups are far apart.
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.uint64)


def start_afresh(scratch: Scratch, tokens: Tokens) -> None:
    """What a helper calls when there is no more memory for types."""
    size = len(tokens.types.starts)
    if size < _CACHED_TYPES:
        scratch.kept[Types] = min(4 * size, _CACHED_TYPES)
    elif not tokens.known[0]:
        scratch.kept[Types] = 2 * size
    raise RebindError


@kernel
def _number(arguments: Pinned) -> int:
    table, (data, starts, ends, offsets), tokens = unpin(arguments)
    ids, count = tokens.ids[: offsets[-1]], tokens.types.size
    tokens.known[0] = count[0]
    done, count[0] = intern_spans(table, count[0], True, data, starts, ends, ids, 0)
    return 0 if done == len(ids) else NEEDS_HELP
