"""Dividing a very long text into segments that can be encoded apart, with the same result."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

import numpy as np

from firth.arrays import Array, offsets_from
from firth.core.ragged import Ragged
from firth.native.text_table import LENGTH, TAG, TextTable
from firth.subword.pipeline.block import CLOSES, OPENS, PieceBlock
from firth.subword.pipeline.programs import Pipeline, PipelineMode
from firth.subword.pipeline.rewrite import Replace
from firth.subword.pipeline.split import PythonSplit
from firth.subword.pipeline.trace import TracedTokens
from firth.subword.pipeline.translate import Translate

SEGMENT = 1 << 16

# In tokenizers, a control character that is dropped from a text's start shifts all its offsets.
_CONTROL = r"[\0-\x08\v\x0e-\x1f\x7f-\x9f]"
_CANDIDATE = re.compile(rf"(?:(?<=[^\W\d])\W|(?<=\S)\s)(?<!{_CONTROL})")
_REACH = 1 << 14
_CONTEXT = 96
_TRIES = 8


def divide_long(
    pipeline: Pipeline, mode: PipelineMode, texts: TextTable
) -> tuple[TextTable, Array | None]:
    """The texts with each long one in segments, and if any is, the first character of each row."""
    longest = 2 * SEGMENT
    long = np.flatnonzero(texts.rows[:, LENGTH] > longest).tolist() if texts.cost > longest else []
    if not long:
        return texts, None
    strings = {index: texts[index] for index in long}
    bounds = _SafeSplitFinder(pipeline, mode).segments(strings)
    segments, firsts = texts.sliced({index: (strings[index], bounds[index]) for index in long})
    bases = np.zeros(len(segments), np.int64)
    for index in long:
        rows = slice(firsts[index], firsts[index + 1])
        bases[rows], marks = bounds[index][:, 0], segments.rows[rows, TAG]
        marks[1:] &= ~OPENS
        marks[:-1] &= ~CLOSES
    return segments, bases


class _SafeSplitFinder:
    """Finds safe splits: positions that no match of any pattern can span.

    What lies far from such a position cannot matter. What lies near it is tried: the pieces must be
    the same with and without the split. A side with no piece proves nothing, since a run of spaces
    may be stripped only at a text's end.
    """

    def __init__(self, pipeline: Pipeline, mode: PipelineMode) -> None:
        self._pipeline = pipeline
        self._tracing = mode.goal == "trace"
        self._mode = PipelineMode("split" if self._tracing else "cut", mode.allowed)
        steps = [*pipeline.normalizers, *pipeline.pretokenizers]
        steps = [step.matches if isinstance(step, Replace) else step for step in steps]
        self._splits = [step for step in steps if isinstance(step, PythonSplit)]
        self._context = _CONTEXT + max((len(token.content) for token in pipeline.added), default=0)
        self._may_drift = self._tracing and any(
            isinstance(step, Translate) and step.table.drifts for step in steps
        )

    def segments(self, texts: Mapping[int, str]) -> dict[int, Array]:
        """The start and end of each segment of each text."""
        searches = [
            (index, self._candidates(text, near))
            for index, text in texts.items()
            if not (self._may_drift and self._drifts(text))
            for near in _targets(len(text))
        ]
        cuts: dict[int, list[int]] = {index: [0, len(text)] for index, text in texts.items()}
        for _ in range(_TRIES):
            trials = [(index, at, rest) for index, rest in searches if (at := next(rest, None))]
            gaps = self._gaps([(texts[index], at) for index, at, _ in trials])
            searches = []
            for (index, at, rest), gap in zip(trials, gaps, strict=True):
                if gap is None:
                    searches.append((index, rest))
                else:
                    cuts[index] += at, at + gap
        return {index: np.sort(positions).reshape(-1, 2) for index, positions in cuts.items()}

    def _drifts(self, text: str) -> bool:
        """Whether offsets may be shifted from some point on, which no trial near a split shows."""
        ends = tuple(token.content for token in self._pipeline.added)
        return any(
            not (at := match.start())
            or text[max(at - self._context, 0) : at].rstrip().endswith(ends)
            for match in re.finditer(_CONTROL, text)
        )

    def _candidates(self, text: str, near: int) -> Iterator[int]:
        for match in _CANDIDATE.finditer(text, near, near + _REACH):
            at = match.start()
            if not any(split.may_join(text[at - 1], text[at]) for split in self._splits):
                yield at

    def _gaps(self, trials: list[tuple[str, int]]) -> Iterator[int | None]:
        """What a split at each position leaves out: a prepended mark can stand for a space."""
        samples: list[str] = []
        for text, at in trials:
            left, right = text[max(at - self._context, 0) : at], text[at : at + self._context]
            samples += left + right, left, right, right[1:]
        spelled = iter(self._pieces(samples) if samples else ())
        aligned = self._keep_offsets(samples) if self._tracing and samples else [True] * len(trials)
        for (text, at), keeps_offsets in zip(trials, aligned, strict=True):
            whole, before, after, after_space = islice(spelled, 4)
            if not (before and after and after_space and keeps_offsets):
                yield None
            elif before + after == whole:
                yield 0
            elif before + after_space == whole and text[at] == " " and not self._tracing:
                yield 1
            else:
                yield None

    def _keep_offsets(self, samples: list[str]) -> list[bool]:
        """For each trial, whether its two sides give their tokens the offsets that the whole does.

        Equal pieces do not prove it: a mark may stand for a space, or be prepended in its place.
        """
        mode, texts = self._mode._replace(goal="trace"), TextTable.of_strings(samples, 0)
        traced = self._pipeline.run(mode, texts.rows, partial(TracedTokens.head, texts=len(texts)))
        spans = np.split(np.column_stack([traced.starts, traced.ends]), traced.offsets[1:-1])
        return [
            np.array_equal(spans[n], np.r_[spans[n + 1], spans[n + 2] + len(samples[n + 1])])
            for n in range(0, len(samples), 4)
        ]

    def _pieces(self, samples: list[str]) -> list[bytes]:
        texts = TextTable.of_strings(samples, 0)
        return self._pipeline.run(self._mode, texts.rows, lambda block, _: _spell_out(block))


def _targets(length: int) -> range:
    """The positions near which to look for splits.

    A split takes Python some microseconds, so a huge text has larger segments.
    """
    size = min(max(length // 256, SEGMENT), 4 * SEGMENT)
    return range(size, length - size // 2, size)


def _spell_out(block: PieceBlock) -> list[bytes]:
    """Each text as numbers: bytes, with a mark on the first of a piece, and added tokens."""
    data, _, (starts, ends, offsets), rows = block
    texts, row_count = rows.counts
    offsets, tokens = offsets[: row_count + 1], rows.tokens[:row_count]
    starts, sizes = starts[: offsets[-1]], ends[: offsets[-1]] - starts[: offsets[-1]]
    bounds = offsets_from(sizes)
    items = data[np.repeat(starts - bounds[:-1], sizes) + np.arange(bounds[-1])].astype(np.int32)
    items[bounds[:-1][sizes > 0]] += 256
    added, row_bounds = tokens >= 0, bounds[offsets]
    items = np.insert(items, row_bounds[:-1][added], ~tokens[added])
    text_bounds = (row_bounds + offsets_from(added))[rows.firsts[: texts + 1]]
    return [row.tobytes() for row in Ragged(items, text_bounds)]
