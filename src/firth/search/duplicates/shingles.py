"""A text's shingles: the hashes of its word n-grams."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from numba import uint64

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import CorpusRunner
from firth.analysis.steps import bind_terms
from firth.arrays import Array, Offsets
from firth.core.hashing import GOLDEN, hash_bytes, mix
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch, untouched
from firth.native.texts import TextBuffer

Result = TypeVar("Result")

_SPACE = ord(" ")


class Shingler:
    """A text with under `size` words has one shingle, and only a blank text has none."""

    def __init__(self, analyzer: Analyzer, size: int) -> None:
        self._runner = CorpusRunner(analyzer, partial(_bind, size))

    def map(self, texts: Strings, use: Callable[[Ragged], Result]) -> list[Result]:
        """`use(shingles)` for each block of the texts. It must not keep them."""
        return self._runner.map(texts, partial(_read, use), 1)


def _read(use: Callable[[Ragged], Result], output: tuple[Array, Offsets], count: int) -> Result:
    shingles, offsets = output
    return use(Ragged.trusted(shingles[: offsets[count]], offsets[: count + 1]))


def _bind(
    size: int, analyzer: Analyzer, scratch: Scratch, texts: TextBuffer
) -> tuple[Array, Offsets]:
    tokens, done = bind_terms(analyzer, scratch, texts).tokens, np.zeros(1, np.int64)
    hashes = untouched(len(tokens.types.starts), np.uint64)
    output = untouched(len(tokens.ids) + scratch.max_texts, np.uint64), scratch.offsets()
    scratch.add(_shingle, texts.data, texts.offsets, tokens, size, done, hashes, *output)
    return output


@kernel
def _shingle(arguments: Pinned) -> int:
    """An n-gram's hash is a polynomial in those of its words, so it rolls along the text.

    Shingles are odd, as MinHash multiplies them, and 0 would be the least of every hash.
    """
    data, text_offsets, tokens, size, done, hashes, shingles, offsets = unpin(arguments)
    ids, types = tokens.ids, tokens.types
    for new in range(done[0], types.size[0]):
        hashes[new] = hash_bytes(types.data, types.starts[new], types.ends[new])
    done[0], count, leaving = types.size[0], 0, uint64(1)
    for _ in range(size):
        leaving *= GOLDEN
    for text in range(len(offsets) - 1):
        first, stop = tokens.offsets[text], tokens.offsets[text + 1]
        state = uint64(0)
        for token in range(first, min(first + size, stop)):
            state = state * GOLDEN + hashes[uint64(ids[uint64(token)])]
        if first == stop:  # Texts of emoji or signs have no words, and yet differ.
            start, end = text_offsets[text], text_offsets[text + 1]
            while end > start and data[end - 1] <= _SPACE:
                end -= 1
            state = hash_bytes(data, start, end)
        if state:
            shingles[uint64(count)] = mix(state) | uint64(1)
            count += 1
        for token in range(first + size, stop):
            state = state * GOLDEN + hashes[uint64(ids[uint64(token)])]
            state -= leaving * hashes[uint64(ids[uint64(token - size)])]
            shingles[uint64(count)] = mix(state) | uint64(1)
            count += 1
        offsets[text + 1] = count
    return 0
