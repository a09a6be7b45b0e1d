"""Workers: a pipeline's steps, bound to memory that one thread uses at a time."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from firth.arrays import Array, Ids
from firth.errors import InputError
from firth.native.pinning import Chain
from firth.subword.models.base import Chance, Model
from firth.subword.pipeline.added import AddedToken, FindAdded
from firth.subword.pipeline.block import (
    FULL,
    NEEDS_HELP,
    SURROGATE,
    TABLE,
    Block,
    OutOfRoomError,
    Step,
    Workspace,
)
from firth.subword.pipeline.cache import Cache
from firth.subword.pipeline.lookup import Output, bind_lookup, bind_splice
from firth.subword.pipeline.rewrite import Affix
from firth.subword.pipeline.split import PythonSplit
from firth.subword.pipeline.texts import LENGTH, WIDTH, bind_texts
from firth.subword.pipeline.trace import Traced, bind_trace

MAX_CAPACITY = 2**31 - 1024

_FIRST_CAPACITY = 1 << 14
_BATCH_CAPACITY = 1 << 20
_KEPT_CAPACITY = 1 << 23
_KEPT_MODES = 8


class SurrogateError(Exception):
    """A text of the block has one. The caller knows the texts, and says which."""


class Mode(NamedTuple):
    """`split` and `cut` stop before the model, and `trace` follows characters through it."""

    goal: Literal["ids", "sample", "trace", "split", "cut"]
    allowed: frozenset[int] = frozenset()
    """The special tokens that may match text."""


@dataclass(eq=False)
class Pipeline:
    normalizers: Sequence[Step]
    pretokenizers: Sequence[Step]
    to_visible: Step | None = None
    """The last step, if it spells bytes in visible characters. Some models do without."""
    model: Model | None = None
    added: Sequence[AddedToken] = ()
    """With their content as it stands in the text in which they are looked for."""
    prefix: Sequence[int] = ()
    suffix: Sequence[int] = ()
    _idle: dict[Mode, list["Worker"]] = field(default_factory=dict)

    def idle(self, mode: Mode) -> list["Worker"]:
        """A list's `pop` and `append` are atomic, so there is no lock for a fork to copy."""
        if mode not in self._idle:
            for old in list(self._idle)[_KEPT_MODES:]:
                self._idle.pop(old, None)
        return self._idle.setdefault(mode, [])

    @contextmanager
    def worker(self, mode: Mode) -> Iterator["Worker"]:
        idle = self.idle(mode)
        try:
            worker = idle.pop()
        except IndexError:
            worker = Worker(self, mode)
        yield worker
        if worker.capacity <= _KEPT_CAPACITY:
            idle.append(worker)

    def steps(self, mode: Mode) -> list[Step]:
        """All that comes before the model, but for `to_visible`."""
        finders: list[list[Step]] = []
        for normalized in (False, True):
            tokens = [token for token in self.added if token.normalized == normalized]
            wanted = any(not token.special or token.id in mode.allowed for token in tokens)
            finders.append([FindAdded(tokens, mode.allowed)] if wanted else [])
        return [*finders[0], *self.normalizers, *finders[1], *self.pretokenizers]


class Worker:
    """After `run`, `block` holds the pieces, and `output` or `traced` the tokens."""

    block: Block
    traced: Traced
    output: Output
    ids: Any
    """A memoryview of the output's ids, which makes a short list sooner than NumPy does."""
    enter: Callable[[int, int, int], int]

    def __init__(self, pipeline: Pipeline, mode: Mode) -> None:
        self._goal, self._model, self._to_visible = mode.goal, pipeline.model, pipeline.to_visible
        self._steps = pipeline.steps(mode)
        self._edges: list[Ids] = [
            np.array(ids, np.int32) for ids in (pipeline.prefix, pipeline.suffix)
        ]
        self._cache = Cache.empty(mode.goal == "ids") if mode.goal in ("ids", "sample") else None
        self.chance = Chance.none()
        self.capacity = 0

    def run(self, table: Array, limit: int = sys.maxsize) -> int:
        """Process rows of a table of texts, and return the number of ids.

        If only ids are wanted, this can be done in blocks of up to `limit` characters.
        """
        result = self._start(table, limit) if self.capacity else FULL
        while result < 0:
            if result == NEEDS_HELP:
                result = self._help()
            elif result == FULL:
                self._grow(table)
                result = self._start(table, limit)
            elif result == SURROGATE:
                raise SurrogateError
            else:
                raise InputError("the vocabulary lacks part of a text, and has no unknown token")
        return result

    def _start(self, table: Array, limit: int) -> int:
        self._space.inbox[TABLE:] = table.ctypes.data, len(table), limit, 0, 0
        return self.enter(self.address, 0, 0)

    def _help(self) -> int:
        call = self._chain.stopped_at
        try:
            self._space.helpers[call]()
        except OutOfRoomError:
            return FULL
        return self.enter(self.address, call + (self._space.calls[call] is None), 0)

    def _grow(self, table: Array) -> None:
        size = int(table[:, LENGTH] @ np.minimum(table[:, WIDTH] + 1, 4)) + 4 * len(table)
        if max(size, self.capacity) >= MAX_CAPACITY:
            raise InputError("a text has more than 2 GB with no place at which to divide it")
        wanted = max(2 * self.capacity, size + size // 4 + 2048)
        least = _FIRST_CAPACITY if wanted <= _FIRST_CAPACITY else _BATCH_CAPACITY
        self.capacity = min(max(wanted, least), MAX_CAPACITY)
        space = self._space = Workspace(self.capacity, self._goal == "trace")
        self._bind(space, bind_texts(space))
        self._chain = Chain(space.calls, space.inbox)
        self.enter, self.address = self._chain.enter, self._chain.address

    def _bind(self, space: Workspace, block: Block) -> None:
        model, goal = self._model, self._goal
        raw = bool(model and model.reads_bytes and (model.has_all_bytes or goal != "trace"))
        steps = list(self._steps)
        if self._to_visible and not raw and goal != "split":
            steps.append(self._to_visible)
        early = _cached_after(steps) if self._cache else len(steps)
        if early == len(steps) and model and model.fragments and goal in ("ids", "cut"):
            steps.append(model.fragments)
            early += 1
        for step in steps[:early]:
            block = step.bind(space, block)
        self.block = block
        if not model or goal in ("split", "cut"):
            return
        if not self._cache:
            self.traced = bind_trace(space, block, model.bind(space, block, raw, None))
            return
        missed, draft = bind_lookup(space, block, self._cache, *self._edges)
        block = missed
        for step in steps[early:]:
            block = step.bind(space, block)
        tokens = model.bind(space, block, raw, self.chance if goal == "sample" else None)
        self.output = bind_splice(space, self._cache, missed, draft, block, tokens)
        self.ids = self.output.ids.data


def _cached_after(steps: Sequence[Step]) -> int:
    """How many steps come before the cache.

    What follows a split depends on each piece alone. So when words are rewritten after they were
    split, as Metaspace does, the cache can go first and spare the known ones that work.
    """
    for index in range(1, len(steps)):
        affixes = [step for step in steps[index:] if isinstance(step, Affix)]
        marks_words = affixes and affixes[0] is steps[index] and affixes[0].text != " "
        by_position = any(affix.only_first for affix in affixes)
        if isinstance(steps[index - 1], PythonSplit) and marks_words and not by_position:
            return index
    return len(steps)
