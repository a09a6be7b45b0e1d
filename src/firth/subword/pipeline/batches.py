"""Running a pipeline over many texts, a block at a time, on threads."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

import numpy as np

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.ragged import Ragged
from firth.core.sampling import stream_seed
from firth.core.strings import Strings
from firth.core.workers import available_cores, map_shards
from firth.errors import InputError
from firth.subword.pipeline.block import CLOSES, OPENS
from firth.subword.pipeline.safe_splits import divide_long
from firth.subword.pipeline.texts import LENGTH, MARKS, TEXT_COST, WHOLE, Texts
from firth.subword.pipeline.trace import KINDS, Traced
from firth.subword.pipeline.workers import Mode, Pipeline, SurrogateError, Worker

Result = TypeVar("Result")

# A block's buffers stay in the processor's cache. A job is several, because a thread that has to
# wait for the GIL falls asleep, and waking it can take longer than a block.
BLOCK = 32_000
_JOB = 16 * BLOCK


def encode_texts(
    pipeline: Pipeline, mode: Mode, texts: Texts, threads: int, seed: int = 0, strength: float = 0
) -> Ragged:
    sampling = mode.goal == "sample"
    if 0 < texts.cost <= BLOCK and not sampling:
        with _naming_surrogates(texts), pipeline.worker(mode) as worker:
            count = worker.run(texts.table)
            ids, offsets = worker.output
            return Ragged.trusted(ids[:count].copy(), offsets[: len(texts) + 1].copy())
    spare: list[Ids] = []  # Memory that has been touched is cheaper than new.

    def encode(worker: Worker, table: Array, first: int) -> tuple[Ids, Offsets]:
        if sampling:
            worker.chance.seed[0], worker.chance.strength[0] = stream_seed(seed, first), strength
        count = worker.run(table, sys.maxsize if sampling else BLOCK)
        try:
            ids = spare.pop()
        except IndexError:
            ids = np.empty(0, np.int32)
        if len(ids) < count:
            ids = np.empty(2 * count, np.int32)
        ids[:count] = worker.output.ids[:count]
        return ids, worker.output.offsets[1 : len(table) + 1].copy()

    with _naming_surrogates(texts):
        parts, _ = divide_long(pipeline, mode, texts)
        lengths = parts.table[:, LENGTH]
        values, offsets = np.empty(0, np.int32), np.zeros(len(parts) + 1, np.int64)
        count = done = 0
        for ids, ends in _map_jobs(pipeline, mode, parts, threads, encode):
            total, read = count + int(ends[-1]), done + len(ends)
            if total > len(values):
                # Pages that stay untouched cost nothing, so guess high.
                rate = total / (lengths[:read].sum() + read)
                rest = int(2 * rate * (lengths[read:].sum() + len(parts) - read))
                known, values = values[:count], np.empty(total + rest, np.int32)
                values[:count] = known
            values[count:total] = ids[: total - count]
            np.add(ends, count, out=offsets[done + 1 : read + 1])
            spare.append(ids)
            count, done = total, read
    values.resize(count, refcheck=False)
    return Ragged(values, offsets if parts is texts else _of_documents(parts, offsets))


def trace_texts(pipeline: Pipeline, mode: Mode, texts: Texts, threads: int) -> Traced:
    def trace(worker: Worker, table: Array, _: int) -> Traced:
        count = worker.run(table)
        return worker.traced.head(count, len(table))

    with _naming_surrogates(texts):
        parts, bases = divide_long(pipeline, mode, texts)
        blocks = list(_map_jobs(pipeline, mode, parts, threads, trace))
    empty = [np.empty(0, kind) for kind in KINDS]
    by_lengths = (block._replace(offsets=np.diff(block.offsets)) for block in blocks)
    traced = Traced._make(map(np.concatenate, zip(empty, *by_lengths, strict=True)))
    lengths = traced.offsets
    if parts is texts:
        return traced._replace(offsets=offsets_from(lengths))
    words = offsets_from(traced.word_counts)
    before = words[:-1] - np.maximum.accumulate(words[:-1] * (parts.table[:, MARKS] & OPENS))
    shifts = np.repeat(bases, lengths)
    return traced._replace(
        starts=traced.starts + shifts,
        ends=traced.ends + shifts,
        words=traced.words + np.repeat(before, lengths),
        offsets=_of_documents(parts, offsets_from(lengths)),
        word_counts=np.diff(_of_documents(parts, words)),
    )


def trace_text(pipeline: Pipeline, mode: Mode, text: str) -> Traced:
    """As `trace_texts`, but sooner if the text is short."""
    if len(text) < BLOCK:
        with pipeline.worker(mode) as worker:
            if (
                worker.capacity
                and (count := worker.enter(worker.address, 0, id(text) + WHOLE)) >= 0
            ):
                return worker.traced.head(count, 1)
    return trace_texts(pipeline, mode, Texts.of([text], WHOLE), available_cores())


def _map_jobs(
    pipeline: Pipeline,
    mode: Mode,
    texts: Texts,
    threads: int,
    function: Callable[[Worker, Array, int], Result],
) -> Iterator[Result]:
    """Call `function` with each job's rows of the table, and the number of its first."""

    def run(job: tuple[int, int]) -> Result:
        with pipeline.worker(mode) as worker:
            return function(worker, texts.table[job[0] : job[1]], job[0])

    if texts.cost <= BLOCK:
        return iter([run((0, len(texts)))] if len(texts) else [])
    costs = np.cumsum(texts.table[:, LENGTH] + TEXT_COST)
    # Random choices follow the jobs, so with those the threads must not.
    size = min(max(costs[-1] // (4 * threads), BLOCK), _JOB) if mode.goal == "ids" else BLOCK
    cuts = np.searchsorted(costs, np.arange(size, costs[-1], size), "right").tolist()
    jobs = list(pairwise(sorted({0, *cuts, len(texts)})))
    return map_shards(run, jobs, min(threads, len(jobs)))


def _of_documents(parts: Texts, offsets: Offsets) -> Offsets:
    return offsets[np.r_[True, parts.table[:, MARKS] & CLOSES > 0]]


@contextmanager
def _naming_surrogates(texts: Texts) -> Iterator[None]:
    try:
        yield
    except SurrogateError:
        for index in range(len(texts)):
            try:
                Strings.encode([texts[index]])
            except InputError as error:
                raise InputError(f"text {index}: {error}" if len(texts) > 1 else error) from None
        raise
