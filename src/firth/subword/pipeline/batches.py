"""Running a pipeline over many texts, a block at a time, on threads."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from firth.arrays import Ids, Offsets, offsets_from
from firth.core.ragged import Ragged, row_blocks
from firth.core.sampling import stream_seed
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.errors import InputError
from firth.native.pool import ScratchPool
from firth.native.text_table import LENGTH, TAG, TEXT_COST, TextTable
from firth.subword.pipeline.block import CLOSES, OPENS
from firth.subword.pipeline.lookup import EncodedIds
from firth.subword.pipeline.programs import Pipeline, PipelineMode, SurrogateError
from firth.subword.pipeline.safe_splits import divide_long
from firth.subword.pipeline.trace import TracedTokens, join_traced

Result = TypeVar("Result")

# A block's buffers stay in the processor's cache. A job is several, because a thread that has to
# wait for the GIL falls asleep, and waking it can take longer than a block.
BLOCK = 32_000
_JOB = 16 * BLOCK
_LONE_JOB = 5 * _JOB
"""One thread takes this much as one job: it is a block of a corpus, beside which others run."""
_BLOCKS_A_THREAD = 12  # Starting a thread takes about as long as finding the ids of this many.
_NO_IDS = np.empty(0, np.int32)


class _EncodingJob(NamedTuple):
    """The rows of a table that a thread takes at once."""

    first: int
    stop: int
    progress: float
    """The share of the table's cost that lies before `stop`."""


def encode_texts(
    pipeline: Pipeline,
    mode: PipelineMode,
    texts: TextTable,
    threads: int,
    seed: int = 0,
    strength: float = 0,
) -> Ragged:
    buffers: ScratchPool[Ids] = ScratchPool(lambda: _NO_IDS)

    def encode(job: _EncodingJob) -> tuple[_EncodingJob, Ids, Offsets]:
        def read(output: EncodedIds, count: int) -> tuple[_EncodingJob, Ids, Offsets]:
            if len(ids := buffers.take()) < count:
                ids = np.empty(2 * count, np.int32)
            ids[:count] = output.ids[:count]
            return job, ids, output.offsets[1 : len(rows) + 1].copy()

        rows = segments.rows[job.first : job.stop]
        if mode.goal == "sample":
            sampling = stream_seed(seed, job.first), strength
            return pipeline.run(mode, rows, read, sys.maxsize, sampling)
        return pipeline.run(mode, rows, read, BLOCK)

    try:
        segments, _ = divide_long(pipeline, mode, texts)
        values, offsets = np.empty(0, np.int32), np.zeros(len(segments) + 1, np.int64)
        count = 0
        for job, ids, ends in _map_jobs(encode, mode, segments, threads, _LONE_JOB):
            total = count + int(ends[-1])
            if total > len(values):
                # Pages that stay untouched cost nothing, so guess high.
                rest = int(2 * total * (1 / job.progress - 1))
                known, values = values[:count], np.empty(total + rest, np.int32)
                values[:count] = known
            values[count:total] = ids[: total - count]
            np.add(ends, count, out=offsets[job.first + 1 : job.stop + 1])
            buffers.give_back(ids)
            count = total
    except SurrogateError as error:
        _name_surrogate(texts, error)
    values.resize(count, refcheck=False)
    offsets = offsets if segments is texts else _of_documents(segments, offsets)
    return Ragged.trusted(values, offsets)


def visit_ids(
    pipeline: Pipeline,
    mode: PipelineMode,
    texts: TextTable,
    threads: int,
    visit: Callable[[int, int, EncodedIds, int], None],
) -> None:
    """Call `visit(first, stop, output, count)` with the ids of each run of texts, on any thread.

    The ids are still in the processor's cache, and no array of them all is made.
    """

    def run(job: _EncodingJob) -> None:
        pipeline.run(mode, texts.rows[job.first : job.stop], partial(visit, *job[:2]), BLOCK)

    try:
        for _ in _map_jobs(run, mode, texts, threads):
            pass
    except SurrogateError as error:
        _name_surrogate(texts, error)


def trace_texts(
    pipeline: Pipeline, mode: PipelineMode, texts: TextTable, threads: int
) -> TracedTokens:
    def trace(job: _EncodingJob) -> TracedTokens:
        rows = segments.rows[job.first : job.stop]
        return pipeline.run(mode, rows, partial(TracedTokens.head, texts=len(rows)))

    try:
        segments, bases = divide_long(pipeline, mode, texts)
        traced = join_traced(list(_map_jobs(trace, mode, segments, threads)))
    except SurrogateError as error:
        _name_surrogate(texts, error)
    if bases is None:
        return traced
    lengths, words = np.diff(traced.offsets), offsets_from(traced.word_counts)
    before = words[:-1] - np.maximum.accumulate(words[:-1] * (segments.rows[:, TAG] & OPENS))
    shifts = np.repeat(bases, lengths)
    return traced._replace(
        starts=traced.starts + shifts,
        ends=traced.ends + shifts,
        words=traced.words + np.repeat(before, lengths),
        offsets=_of_documents(segments, traced.offsets),
        word_counts=np.diff(_of_documents(segments, words)),
    )


def _map_jobs(
    function: Callable[[_EncodingJob], Result],
    mode: PipelineMode,
    texts: TextTable,
    threads: int,
    lone_job: int = 0,
) -> Iterator[Result]:
    size = BLOCK  # Random choices follow the jobs, so with those the threads must not.
    if mode.goal == "ids":
        threads = min(threads, 1 + texts.cost // (_BLOCKS_A_THREAD * BLOCK))
        size = min(texts.cost // (4 * threads), _JOB) if threads > 1 else _JOB
        if threads == 1 and texts.cost <= lone_job:
            size = lone_job
    jobs = _cut_jobs(texts, size)
    return map_shards(function, jobs, min(threads, len(jobs)) or 1)


def _cut_jobs(texts: TextTable, size: int) -> list[_EncodingJob]:
    """Jobs that each cost about `size`."""
    if texts.cost <= size:  # Adding up the costs would take longer than a short text.
        return [_EncodingJob(0, len(texts), 1)] if texts.cost else []
    costs = offsets_from(texts.rows[:, LENGTH] + TEXT_COST)
    blocks = row_blocks(costs, size)
    return [_EncodingJob(rows.start, rows.stop, costs[rows.stop] / costs[-1]) for rows in blocks]


def _of_documents(segments: TextTable, offsets: Offsets) -> Offsets:
    return offsets[np.r_[True, segments.rows[:, TAG] & CLOSES > 0]]


def _name_surrogate(texts: TextTable, unnamed: SurrogateError) -> NoReturn:
    for index in range(len(texts)):
        try:
            Strings.encode([texts[index]])
        except InputError as error:
            raise InputError(f"text {index}: {error}" if len(texts) > 1 else error) from None
    raise unnamed
