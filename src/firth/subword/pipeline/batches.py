"""Running a pipeline over many texts, a block at a time, on threads."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from firth.core.arrays import Array, Ids, Offsets, offsets_from
from firth.core.errors import InputError
from firth.core.ragged import Ragged
from firth.core.sampling import stream_seed
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.subword.pipeline.block import CLOSES, OPENS
from firth.subword.pipeline.seams import divide_long
from firth.subword.pipeline.texts import LENGTH, MARKS, TEXT_COST, Texts
from firth.subword.pipeline.workers import Mode, Pipeline, SurrogateError, Worker

Result = TypeVar("Result")

# A block's buffers stay in the processor's cache. A job is several, because a thread that has to
# wait for the GIL falls asleep, and waking it can take longer than a block.
BLOCK = 32_000
_JOB = 16 * BLOCK


def encode_texts(
    pipeline: Pipeline, mode: Mode, texts: Texts, threads: int, seed: int = 0, strength: float = 0
) -> Ragged:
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

    sampling = mode.goal == "sample"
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


class Traced(NamedTuple):
    """For each token: its id, the characters of its text that it covers, and its word."""

    ids: Ids
    starts: Offsets
    ends: Offsets
    words: Offsets
    added: Array
    offsets: Offsets
    """The first token of each text."""


def trace_texts(pipeline: Pipeline, mode: Mode, texts: Texts, threads: int) -> Traced:
    with _naming_surrogates(texts):
        parts, bases = divide_long(pipeline, mode, texts)
        blocks = list(_map_jobs(pipeline, mode, parts, threads, _trace))
    empty = (
        np.empty(0, np.int32),
        *np.empty((3, 0), np.int64),
        np.empty(0, bool),
        *np.empty((2, 0), np.int64),
    )
    ids, starts, ends, words, added, lengths, word_counts = map(
        np.concatenate, zip(empty, *blocks, strict=True)
    )
    if parts is texts:
        return Traced(ids, starts, ends, words, added, offsets_from(lengths))
    before = offsets_from(word_counts)[:-1]
    before -= np.maximum.accumulate(before * (parts.table[:, MARKS] & OPENS))
    shifts = np.repeat(bases, lengths)
    words += np.repeat(before, lengths)
    return Traced(
        ids,
        starts + shifts,
        ends + shifts,
        words,
        added,
        _of_documents(parts, offsets_from(lengths)),
    )


def _trace(worker: Worker, table: Array, _: int) -> tuple[Array, ...]:
    worker.run(table)
    (_data, origins, spans, rows), tokens = worker.block, worker.tokens
    row_count, firsts = rows.counts[1], rows.firsts[: len(table) + 1]
    row_spans = spans.offsets[: row_count + 1]
    span_tokens = tokens.offsets[: row_spans[-1] + 1]
    count = span_tokens[-1]
    is_added = rows.tokens[:row_count] >= 0
    added, added_before = np.flatnonzero(is_added), offsets_from(is_added)
    words_before = offsets_from(spans.starts[: row_spans[-1]] < spans.ends[: row_spans[-1]])
    row_words = words_before[row_spans] + added_before
    text_words = np.repeat(row_words[firsts[:-1]], np.diff(firsts))
    span_words = words_before[:-1] + np.repeat(added_before[:-1] - text_words, np.diff(row_spans))
    columns = (
        (tokens.ids[:count], rows.tokens[added]),
        (origins.take(tokens.starts[:count]), rows.places[2 * added]),
        (origins.take(tokens.ends[:count] - 1) + 1, rows.places[2 * added + 1] + 1),
        (np.repeat(span_words, np.diff(span_tokens)), row_words[added] - text_words[added]),
        (np.zeros(count, bool), True),
    )
    places = span_tokens[row_spans[added]]
    merged = [np.insert(own, places, more) if len(added) else own.copy() for own, more in columns]
    lengths = np.diff(span_tokens[row_spans[firsts]] + added_before[firsts])
    return *merged, lengths, np.diff(row_words[firsts])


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

    if not len(texts):
        return iter(())
    costs = np.cumsum(texts.table[:, LENGTH] + TEXT_COST)
    if costs[-1] <= BLOCK:
        return iter([run((0, len(texts)))])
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
