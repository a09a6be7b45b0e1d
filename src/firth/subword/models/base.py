"""What the models share: their interface, and the reading of a vocabulary."""

import reprlib
from abc import ABC, abstractmethod
from array import array
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Bytes, Ids, Offsets, offsets_from
from firth.core.strings import Strings, padded
from firth.native.runner import Scratch
from firth.subword.alphabet import BYTE_PIECES
from firth.subword.description import MAX_ID, JsonObject
from firth.subword.pipeline.block import PieceBlock, PipelineStep, TokenSpans


class Sampling(NamedTuple):
    """How to draw a segmentation at random. Both are set anew for each job."""

    seed: Offsets
    strength: Array
    """BPE's dropout, or Unigram's exponent."""

    @classmethod
    def none(cls) -> "Sampling":
        return cls(np.zeros(1, np.int64), np.zeros(1))


class SubwordModel(ABC):
    """The step that turns each pre-tokenized piece into tokens."""

    vocabulary: Mapping[str, int]
    listed: Sequence[str] | None = None
    """The pieces by id, if the file lists them so. A list may name a piece twice."""
    reads_bytes = False
    """Whether it can take raw bytes in place of the visible alphabet."""
    has_all_bytes = False
    fragments: PipelineStep | None = None
    """Cuts long pieces where that cannot change their ids, so that the cache can hold them."""

    @abstractmethod
    def bind(
        self, scratch: Scratch, source: PieceBlock, raw: bool, chance: Sampling | None
    ) -> TokenSpans:
        """Add the model's kernel. `raw` says that the block has raw bytes."""

    def pieces(self) -> dict[int, str]:
        if self.listed is not None:
            return dict(enumerate(self.listed))
        return dict(zip(self.vocabulary.values(), self.vocabulary, strict=True))

    @cached_property
    def id_bounds(self) -> tuple[int, int]:
        """The number of pieces, and one more than the largest id."""
        if self.listed is not None:
            return len(self.listed), len(self.listed)
        return len(self.vocabulary), max(self.vocabulary.values(), default=-1) + 1


def read_vocabulary(node: JsonObject) -> tuple[dict[str, int], Ids]:
    """The `vocab` field, and its ids in order."""
    vocabulary = node.get("vocab", dict)
    values = vocabulary.values()
    try:
        ids = np.frombuffer(array("i", list(values)), np.int32)
    except (TypeError, OverflowError):
        ids = np.array([-1], np.int32)
    if ids.min(initial=0) < 0 or ids.max(initial=0) > MAX_ID:
        for piece, number in vocabulary.items():
            name = f"vocab[{reprlib.repr(piece)}]"
            JsonObject({name: number}, node.path).integer(name)
    if (uses := np.bincount(ids)).max(initial=0) > 1:
        first, second, *_ = (p for p, number in vocabulary.items() if number == uses.argmax())
        raise node.error("vocab", f"gives the id {uses.argmax()} to both {first!r} and {second!r}")
    return vocabulary, ids


def required_id(node: JsonObject, name: str, vocabulary: Mapping[str, int], piece: str) -> int:
    if piece not in vocabulary:
        raise node.error(name, f"is {reprlib.repr(piece)}, which is not in the vocabulary")
    return vocabulary[piece]


def byte_ids(node: JsonObject, vocabulary: Mapping[str, int]) -> Ids:
    """The id that each byte falls back to, or -1."""
    pieces = BYTE_PIECES if node.get("byte_fallback", bool, False) else [None] * 256
    return np.array([vocabulary.get(piece, -1) for piece in pieces], np.int32)  # type: ignore[arg-type]


def piece_strings(node: JsonObject, name: str, pieces: list[str]) -> Strings:
    """The pieces as UTF-8, without a Python object for each."""
    try:
        data: Bytes = padded("".join(pieces).encode())
    except (TypeError, UnicodeEncodeError):
        for piece in pieces:
            if not isinstance(piece, str):
                raise node.error(name, f"has {reprlib.repr(piece)} for a piece") from None
            node.check_text(f"{name}[{piece!r}]", piece)
    characters = offsets_from(np.fromiter(map(len, pieces), np.int64, len(pieces)))
    return Strings(data, np.flatnonzero(data & 0xC0 != 0x80)[characters])
