"""The steps that put fixed text at the edge of spans, or in place of matches."""

from dataclasses import dataclass
from typing import NamedTuple

from firth.arrays import PADDING, Bytes
from firth.core.hashing import same_bytes
from firth.core.strings import padded
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, Scratch
from firth.native.simd_int import copy_bytes
from firth.subword.pipeline.block import (
    OPENS,
    PieceBlock,
    copy_text,
    fits,
    new_rewritten,
    set_origins,
)
from firth.subword.pipeline.split import Split


class _AffixBytes(NamedTuple):
    text: Bytes
    unless_present: bool
    only_first: bool
    at_end: bool


@dataclass(frozen=True)
class Affix:
    """Puts `text` before each span that is not empty."""

    text: str
    unless_present: bool = False
    """Whether to leave spans that start with the text, or with a space."""
    only_first: bool = False
    """Whether to leave all spans but one at the very start of a document."""
    at_end: bool = False

    def bind(
        self, scratch: Scratch, source: PieceBlock, unsplit: PieceBlock | None = None
    ) -> PieceBlock:
        """`unsplit` is the same text before any split, which says where a document starts."""
        affix = _AffixBytes(
            padded(self.text.encode()), self.unless_present, self.only_first, self.at_end
        )
        target = new_rewritten(scratch, source)
        scratch.add(_attach, affix, source, (unsplit or source).spans, target)
        return target


@kernel
def _attach(arguments: Pinned) -> int:
    affix, source, heads, target = unpin(arguments)
    starts, ends, offsets = source.spans
    size, at, text = len(affix.text) - PADDING, 0, 0
    for row in range(source.rows.counts[1]):
        head = -1
        if affix.only_first and offsets[row] < offsets[row + 1]:
            while source.rows.firsts[text + 1] <= row:
                text += 1
            if source.rows.firsts[text] == row and source.rows.marks[text] & OPENS:
                head = heads.starts[heads.offsets[row]]
        for span in range(offsets[row], offsets[row + 1]):
            start, end = starts[span], ends[span]
            if not fits(target, at + end - start + size):
                return FULL
            wanted = start < end and (start == head or not affix.only_first)
            if affix.unless_present:
                present = size <= end - start and same_bytes(
                    source.data, start, affix.text, 0, size
                )
                wanted &= not present and source.data[start] != 32
            target.spans.starts[span] = at
            if wanted and not affix.at_end:
                at = _insert(target, at, affix.text, source, start)
            at = copy_text(target, at, source, start, end)
            if wanted and affix.at_end:
                at = _insert(target, at, affix.text, source, end - 1)
            target.spans.ends[span] = at
    return 0


@dataclass(frozen=True)
class Replace:
    """Puts `text` in place of each match. For normalizers, whose rows have one span at most."""

    matches: Split
    text: str
    from_first: bool = False
    """Whether the text comes from a match's first character, and not from its last."""

    def bind(self, scratch: Scratch, source: PieceBlock) -> PieceBlock:
        matches, target = self.matches.bind_spans(scratch, source), new_rewritten(scratch, source)
        scratch.add(_replace, padded(self.text.encode()), self.from_first, source, matches, target)
        return target


@kernel
def _replace(arguments: Pinned) -> int:
    text, from_first, source, matches, target = unpin(arguments)
    starts, ends, offsets = source.spans
    at = 0
    for row in range(source.rows.counts[1]):
        for span in range(offsets[row], offsets[row + 1]):
            read, first, last = starts[span], matches.offsets[row], matches.offsets[row + 1]
            if not fits(target, at + ends[span] - read + (last - first) * (len(text) - PADDING)):
                return FULL
            target.spans.starts[span] = at
            for match in range(first, last):
                at = copy_text(target, at, source, read, matches.starts[match])
                read = matches.ends[match]
                origin = matches.starts[match] if from_first else read - 1
                at = _insert(
                    target, at, text, source, min(max(origin, starts[span]), ends[span] - 1)
                )
            at = target.spans.ends[span] = copy_text(target, at, source, read, ends[span])
    return 0


@inline
def _insert(target: PieceBlock, at: int, text: Bytes, source: PieceBlock, origin: int) -> int:
    end = at + len(text) - PADDING
    copy_bytes(target.data, at, text, 0, end - at)
    set_origins(target, at, end, source, origin)
    return end
