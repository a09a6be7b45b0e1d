"""Dividing a very long text into parts that can be encoded apart, with the same result."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from firth.core.arrays import Array, offsets_from
from firth.subword.pipeline.block import CLOSES, OPENS
from firth.subword.pipeline.rewrite import Replace
from firth.subword.pipeline.split import PythonSplit
from firth.subword.pipeline.texts import ADDRESS, LENGTH, MARKS, WIDTH, Texts
from firth.subword.pipeline.workers import Mode, Pipeline

PART = 1 << 19

_CANDIDATE = re.compile(r"(?<=[^\W\d])\W|(?<=\S)\s")
_REACH = 1 << 14
_CONTEXT = 96
_TRIES = 8


def divide_long(pipeline: Pipeline, mode: Mode, texts: Texts) -> tuple[Texts, Array]:
    """The texts with each long one in parts, and the character at which each row starts."""
    long = np.flatnonzero(texts.table[:, LENGTH] > 2 * PART).tolist()
    if not long:
        return texts, np.zeros(len(texts), np.int64)
    finder = _Finder(pipeline, mode)
    strings = {index: texts[index] for index in long}
    bounds = {index: np.array(list(finder.parts(text))) for index, text in strings.items()}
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
    return Texts(table, (texts, strings)), bases


class _Finder:
    """A seam is a place that no match of any pattern can span, so what lies far from it cannot
    matter. What lies near it is tried: the pieces must be the same with and without the seam.
    """

    def __init__(self, pipeline: Pipeline, mode: Mode) -> None:
        self._pipeline = pipeline
        self._tracing = mode.goal == "trace"
        self._mode = Mode("split" if self._tracing else "cut", mode.allowed)
        steps = [*pipeline.normalizers, *pipeline.pretokenizers]
        steps = [step.matches if isinstance(step, Replace) else step for step in steps]
        self._splits = [step for step in steps if isinstance(step, PythonSplit)]
        self._context = _CONTEXT + max((len(token.content) for token in pipeline.added), default=0)

    def parts(self, text: str) -> Iterator[tuple[int, int]]:
        start = 0
        for near in range(PART, len(text) - PART // 2, PART):
            if seam := next(self._seams(text, near), None):
                yield start, seam[0]
                start = seam[1]
        yield start, len(text)

    def _seams(self, text: str, near: int) -> Iterator[tuple[int, int]]:
        """Where one part may end and the next begin. A prepended mark can stand for a space."""
        places = (match.start() for match in _CANDIDATE.finditer(text, near, near + _REACH))
        free = (
            at for at in places if not any(s.may_join(*text[at - 1 : at + 1]) for s in self._splits)
        )
        for at in islice(free, _TRIES):
            left, right = text[max(at - self._context, 0) : at], text[at : at + self._context]
            whole, before, after, after_space = self._pieces([left + right, left, right, right[1:]])
            if before + after == whole:
                yield at, at
            elif before + after_space == whole and right[0] == " " and not self._tracing:
                yield at, at + 1

    def _pieces(self, samples: list[str]) -> list[list[bytes | int]]:
        texts = Texts.of(samples, 0)
        with self._pipeline.worker(self._mode) as worker:
            worker.run(texts.table)
            data, _, (starts, ends, offsets), rows = worker.block
            count, firsts = rows.counts[1], rows.firsts[: len(samples) + 1].tolist()
            spans = zip(
                starts[: offsets[count]].tolist(), ends[: offsets[count]].tolist(), strict=True
            )
            content = data[: ends[offsets[count] - 1] if offsets[count] else 0].tobytes()
            pieces = [content[start:end] for start, end in spans]
            by_row = [
                [token] if token >= 0 else pieces[offsets[row] : offsets[row + 1]]
                for row, token in enumerate(rows.tokens[:count].tolist())
            ]
        return [[piece for row in by_row[a:b] for piece in row] for a, b in pairwise(firsts)]
