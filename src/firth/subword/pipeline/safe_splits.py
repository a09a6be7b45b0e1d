"""Dividing a very long text into parts that can be encoded apart, with the same result."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from firth.arrays import Array, offsets_from
from firth.core.ragged import Ragged
from firth.subword.pipeline.block import CLOSES, OPENS, Block
from firth.subword.pipeline.rewrite import Replace
from firth.subword.pipeline.split import PythonSplit
from firth.subword.pipeline.texts import ADDRESS, LENGTH, MARKS, WIDTH, Texts
from firth.subword.pipeline.workers import Mode, Pipeline

PART = 1 << 16

# Not before a control character: as in tokenizers, dropping a text's first would shift its offsets.
_CANDIDATE = re.compile(r"(?:(?<=[^\W\d])\W|(?<=\S)\s)(?<![\0-\x08\v\x0e-\x1f\x7f-\x9f])")
_REACH = 1 << 14
_CONTEXT = 96
_TRIES = 8


def divide_long(pipeline: Pipeline, mode: Mode, texts: Texts) -> tuple[Texts, Array]:
    """The texts with each long one in parts, and the character at which each row starts."""
    long = np.flatnonzero(texts.table[:, LENGTH] > 2 * PART).tolist()
    if not long:
        return texts, np.zeros(len(texts), np.int64)
    strings = {index: texts[index] for index in long}
    bounds = _Finder(pipeline, mode).parts(strings)
    repeats = np.ones(len(texts), np.int64)
    repeats[long] = list(map(len, bounds.values()))
    table, firsts = np.repeat(texts.table, repeats, axis=0), offsets_from(repeats)
    bases = np.zeros(len(table), np.int64)
    for index, text in strings.items():
        rows = slice(firsts[index], firsts[index + 1])
        parts, (starts, ends) = table[rows], bounds[index].T
        parts[:] = Texts.of([text], parts[0, MARKS]).table
        parts[:, ADDRESS] += starts * np.maximum(parts[:, WIDTH], 1)
        parts[:, LENGTH], bases[rows] = ends - starts, starts
        parts[1:, MARKS] &= ~OPENS
        parts[:-1, MARKS] &= ~CLOSES
    return Texts(table, (texts, strings), texts.cost), bases


class _Finder:
    """A seam is a place that no match of any pattern can span, so what lies far from it cannot
    matter. What lies near it is tried: the pieces must be the same with and without the seam.
    A side with no piece proves nothing, since a run of spaces may be stripped only at a text's end.
    """

    def __init__(self, pipeline: Pipeline, mode: Mode) -> None:
        self._pipeline = pipeline
        self._tracing = mode.goal == "trace"
        self._mode = Mode("split" if self._tracing else "cut", mode.allowed)
        steps = [*pipeline.normalizers, *pipeline.pretokenizers]
        steps = [step.matches if isinstance(step, Replace) else step for step in steps]
        self._splits = [step for step in steps if isinstance(step, PythonSplit)]
        self._context = _CONTEXT + max((len(token.content) for token in pipeline.added), default=0)

    def parts(self, texts: Mapping[int, str]) -> dict[int, Array]:
        """The start and end of each part of each text."""
        searches = [
            (index, self._candidates(text, near))
            for index, text in texts.items()
            for near in _places(len(text))
        ]
        seams: dict[int, list[int]] = {index: [0, len(text)] for index, text in texts.items()}
        for _ in range(_TRIES):
            trials = [(index, at, rest) for index, rest in searches if (at := next(rest, None))]
            gaps = self._gaps([(texts[index], at) for index, at, _ in trials])
            searches = []
            for (index, at, rest), gap in zip(trials, gaps, strict=True):
                if gap is None:
                    searches.append((index, rest))
                else:
                    seams[index] += at, at + gap
        return {index: np.sort(places).reshape(-1, 2) for index, places in seams.items()}

    def _candidates(self, text: str, near: int) -> Iterator[int]:
        for match in _CANDIDATE.finditer(text, near, near + _REACH):
            at = match.start()
            if not any(split.may_join(text[at - 1], text[at]) for split in self._splits):
                yield at

    def _gaps(self, trials: list[tuple[str, int]]) -> Iterator[int | None]:
        """What a seam at each place leaves out: a prepended mark can stand for a space."""
        samples: list[str] = []
        for text, at in trials:
            left, right = text[max(at - self._context, 0) : at], text[at : at + self._context]
            samples += left + right, left, right, right[1:]
        spelled = iter(self._pieces(samples) if samples else ())
        for text, at in trials:
            whole, before, after, after_space = islice(spelled, 4)
            if not (before and after and after_space):
                yield None
            elif before + after == whole:
                yield 0
            elif before + after_space == whole and text[at] == " " and not self._tracing:
                yield 1
            else:
                yield None

    def _pieces(self, samples: list[str]) -> list[bytes]:
        texts = Texts.of(samples, 0)
        with self._pipeline.worker(self._mode) as worker:
            worker.run(texts.table)
            return _spell_out(worker.block)


def _places(length: int) -> range:
    """A seam takes Python some microseconds, so a huge text has larger parts."""
    size = min(max(length // 256, PART), 4 * PART)
    return range(size, length - size // 2, size)


def _spell_out(block: Block) -> list[bytes]:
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
