"""Arrays for a neural model: texts or pairs in their template, cut to length and padded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from firth.arrays import Array, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.errors import InputError, check_choice, check_integer
from firth.subword.pipeline.trace import TracedTokens
from firth.subword.templates import TemplateItem

Direction = Literal["right", "left"]
Strategy = Literal["longest_first", "only_first", "only_second"]


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """Each array has a row for each text, or for each window if overflow is kept."""

    ids: Array
    attention_mask: Array
    type_ids: Array
    sequence_ids: Array
    """0 in the first text, 1 in the second, and -1 at template tokens and padding."""
    sources: Array
    """The text that each row comes from."""
    truncated: Array
    """How many of its texts' tokens each row lacks."""
    offsets: Array | None = None
    """The start and end, in characters, of each token."""
    word_ids: Array | None = None


class InputRows(NamedTuple):
    """Rows of any lengths. In `inputs`, the arrays that have an entry for each token are flat."""

    inputs: ModelInputs
    bounds: Offsets


class TokenWindow(NamedTuple):
    """For each row, a range of one side's tokens."""

    starts: Offsets
    lengths: Offsets


@dataclass(frozen=True)
class Truncation:
    max_length: int | None
    strategy: Strategy
    side: Direction
    overflow: bool
    stride: int

    def __post_init__(self) -> None:
        check_choice("truncate", self.strategy, ["longest_first", "only_first", "only_second"])
        check_choice("truncate_side", self.side, ["right", "left"])
        check_integer("stride", self.stride, 0)
        if self.max_length is not None:
            check_integer("max_length", self.max_length, 1)
        elif self.overflow or self.stride:
            raise InputError("overflow and stride need a max_length")

    def windows(self, sides: Sequence[Offsets], fixed: int) -> tuple[Offsets, list[TokenWindow]]:
        """Each row's text and windows, given each side's offsets and the template's size."""
        lengths = [np.diff(offsets) for offsets in sides]
        kept = lengths if self.max_length is None else self._kept(lengths, self.max_length - fixed)
        sources, counts = np.arange(len(lengths[0])), np.ones(len(lengths[0]), np.int64)
        sliding, steps = int(self.strategy == "only_second"), counts
        if self.overflow or self.stride:
            if len(sides) == 2 and self.strategy == "longest_first":
                raise InputError(
                    "to keep a pair's overflow, set truncate to only_first or only_second"
                )
            extra = lengths[sliding] - kept[sliding]
            if ((extra > 0) & (kept[sliding] <= self.stride)).any():
                raise InputError(
                    f"stride must be under the {kept[sliding][extra > 0].min()} tokens that fit"
                )
            steps = np.maximum(kept[sliding] - self.stride, 1)
            counts = 1 - (-extra // steps)
            sources = np.repeat(sources, counts)
        moved = (np.arange(len(sources)) - offsets_from(counts)[sources]) * steps[sources]
        windows = []
        for index, offsets in enumerate(sides):
            skipped, total = moved * (index == sliding), lengths[index][sources]
            size = np.minimum(kept[index][sources], total - skipped)
            start = skipped if self.side == "right" else total - skipped - size
            windows.append(TokenWindow(offsets[sources] + start, size))
        return sources, windows

    def _kept(self, lengths: list[Offsets], budget: int) -> list[Offsets]:
        if budget < 1:
            raise InputError(
                f"max_length {self.max_length} leaves no room beside the template's tokens"
            )
        if len(lengths) == 1:
            if self.strategy == "only_second":
                raise InputError("truncate='only_second' needs pairs")
            return [np.minimum(lengths[0], budget)]
        first, second = lengths
        if self.strategy == "longest_first":
            short = np.minimum(np.minimum(first, second), budget // 2)
            short = np.where(first + second <= budget, np.minimum(first, second), short)
            long = np.minimum(np.maximum(first, second), budget - short)
            return [np.where(first > second, long, short), np.where(first > second, short, long)]
        cut, other = (first, second) if self.strategy == "only_first" else (second, first)
        if (failing := np.flatnonzero((other >= budget) & (cut + other > budget))).size:
            raise InputError(
                f"pair {failing[0]} cannot be cut to max_length with {self.strategy}: "
                f"its other text alone has {other[failing[0]]:,} tokens"
            )
        cut = np.minimum(cut, budget - other)
        return [cut, other] if self.strategy == "only_first" else [other, cut]


@dataclass(frozen=True)
class Padding:
    id: int | None
    length: int | None
    multiple: int
    side: Direction

    def __post_init__(self) -> None:
        check_choice("pad_side", self.side, ["right", "left"])
        check_integer("pad_multiple", self.multiple, 1)
        for name, value in (("pad_to", self.length), ("pad_id", self.id)):
            check_integer(name, 0 if value is None else value, 0)

    def widths(self, lengths: Offsets) -> Offsets:
        """Of rows with so many tokens. One that is too long keeps its length."""
        width = -(-(self.length or int(lengths.max(initial=0))) // self.multiple) * self.multiple
        if self.id is None and (lengths < width).any():
            raise InputError("this tokenizer has no padding token; set pad_id")
        return np.maximum(lengths, width)


def assemble(
    items: Sequence[TemplateItem],
    sides: Sequence[TracedTokens | Ragged],
    truncation: Truncation,
    padding: Padding,
) -> ModelInputs:
    inputs, bounds = lay_out_rows(items, sides, truncation, padding)
    rows, width = len(bounds) - 1, int(np.diff(bounds).max(initial=padding.length or 0))
    if padding.length is not None and rows:
        longest = int(np.diff(offsets_from(inputs.attention_mask)[bounds]).max())
        if longest > padding.length:
            raise InputError(f"a row has {longest:,} tokens, more than pad_to; set max_length too")
    matrices = {
        name: flat.reshape(rows, width, *flat.shape[1:])
        for name, flat in vars(inputs).items()
        if flat is not None and name not in ("sources", "truncated")
    }
    return replace(inputs, **matrices)


def lay_out_rows(
    items: Sequence[TemplateItem],
    sides: Sequence[TracedTokens | Ragged],
    truncation: Truncation,
    padding: Padding | None,
) -> InputRows:
    contents = [item.content for item in items]
    if sorted(c for c in contents if isinstance(c, str)) != ["A", "B"][: len(sides)]:
        raise InputError("this tokenizer's template has no place for a pair of texts")
    fixed = len(items) - len(sides)
    sources, windows = truncation.windows([side.offsets for side in sides], fixed)
    used = sum((window.lengths for window in windows), np.zeros(len(sources), np.int64))
    totals = sum(np.diff(side.offsets)[sources] for side in sides)
    bounds = offsets_from(padding.widths(used + fixed) if padding else used + fixed)
    size = int(bounds[-1])

    ids = np.full(size, (padding and padding.id) or 0, np.int64)
    mask, type_ids = np.zeros(size, np.int64), np.zeros(size, np.int64)
    sequence_ids = np.full(size, -1, np.int8)
    traced = isinstance(sides[0], TracedTokens)
    offsets = np.zeros((size, 2), np.int64) if traced else None
    words = np.full(size, -1, np.int64) if traced else None
    at = bounds[1:] - used - fixed if padding and padding.side == "left" else bounds[:-1]
    for content, type_id in items:
        if isinstance(content, int):
            targets, at = at, at + 1
            ids[targets] = content
        else:
            index = "AB".index(content)
            side, (starts, lengths) = sides[index], windows[index]
            targets = np.repeat(at - offsets_from(lengths)[:-1], lengths) + np.arange(lengths.sum())
            tokens, at = targets + np.repeat(starts - at, lengths), at + lengths
            ids[targets] = (side.ids if isinstance(side, TracedTokens) else side.values)[tokens]
            sequence_ids[targets] = index
            if isinstance(side, TracedTokens) and offsets is not None and words is not None:
                offsets[targets, 0], offsets[targets, 1] = side.starts[tokens], side.ends[tokens]
                words[targets] = side.words[tokens]
        mask[targets] = 1
        if type_id:
            type_ids[targets] = type_id
    inputs = ModelInputs(ids, mask, type_ids, sequence_ids, sources, totals - used, offsets, words)
    return InputRows(inputs, bounds)
