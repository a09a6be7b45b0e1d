"""A tokenizer's pipeline, and the programs of the kernel runner that carry it out."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from firth.arrays import Array
from firth.errors import InputError
from firth.native.pool import ScratchPool
from firth.native.runner import Program, Scratch, program_pool
from firth.native.text_table import run_on_table
from firth.native.texts import NOT_TEXT
from firth.subword.models.base import Sampling, SubwordModel
from firth.subword.pipeline.added import AddedToken, FindAdded
from firth.subword.pipeline.block import UNKNOWN_TEXT, PieceBlock, PipelineStep
from firth.subword.pipeline.cache import PieceCache
from firth.subword.pipeline.load import bind_load
from firth.subword.pipeline.lookup import bind_lookup, bind_splice
from firth.subword.pipeline.rewrite import Affix
from firth.subword.pipeline.split import PythonSplit
from firth.subword.pipeline.trace import bind_trace

Result = TypeVar("Result")

_MAX_CAPACITY = 2**31 - 1024  # Spans are int32.
_KEPT_MODES = 8


class SurrogateError(Exception):
    """A text of the block has a lone surrogate. The caller knows the texts, and says which."""


class PipelineMode(NamedTuple):
    """What a program is to make of texts.

    The goals `split` and `cut` stop before the model, with a `PieceBlock` as their output. `trace`
    gives `TracedTokens`, and the others give `EncodedIds`.
    """

    goal: Literal["ids", "sample", "trace", "split", "cut"]
    allowed: frozenset[int] = frozenset()
    """The special tokens that may match text."""


@dataclass(eq=False)
class Pipeline:
    """The steps from text to ids. Threads share it, and each borrows a program."""

    normalizers: Sequence[PipelineStep]
    pretokenizers: Sequence[PipelineStep]
    to_visible: PipelineStep | None = None
    """The last step, if it spells bytes in visible characters. Some models do without."""
    model: SubwordModel | None = None
    added: Sequence[AddedToken] = ()
    """The added tokens, each spelled as in the text in which it is looked for."""
    prefix: Sequence[int] = ()
    suffix: Sequence[int] = ()
    _pools: dict[PipelineMode, ScratchPool[Program[Any]]] = field(default_factory=dict, init=False)

    def programs(self, mode: PipelineMode) -> ScratchPool[Program[Any]]:
        if (pool := self._pools.get(mode)) is None:
            for old in list(self._pools)[_KEPT_MODES:]:
                self._pools.pop(old, None)
            # A copy has no pools, so no reference cycle keeps their memory alive.
            bind = partial(_bind, replace(self), mode)
            pool = self._pools.setdefault(mode, program_pool(bind, max_capacity=_MAX_CAPACITY))
        return pool

    def run(
        self,
        mode: PipelineMode,
        rows: Array,
        read: Callable[[Any, int], Result],
        limit: int = sys.maxsize,
        sampling: tuple[int, float] | None = None,
    ) -> Result:
        """Process rows of a `TextTable`. `read` copies from the output, given the number of ids.

        If only ids are wanted, the work can be done in blocks of up to `limit` characters.
        `sampling` is a seed and a strength.
        """
        pool = self.programs(mode)
        program = pool.take()
        if sampling:
            chance = program.scratch.kept[_ThreadState].chance
            chance.seed[0], chance.strength[0] = sampling
        count = run_on_table(program, rows, limit)
        if count == NOT_TEXT:
            raise SurrogateError
        if count == UNKNOWN_TEXT:
            raise InputError("the vocabulary lacks part of a text, and has no unknown token")
        result = read(program.output, count)
        if program.is_worth_keeping:
            pool.give_back(program)
        return result

    def steps(self, mode: PipelineMode) -> list[PipelineStep]:
        """The steps that come before the model, but for `to_visible`."""
        finders: list[list[PipelineStep]] = []
        for normalized in (False, True):
            tokens = [token for token in self.added if token.normalized == normalized]
            wanted = any(not token.special or token.id in mode.allowed for token in tokens)
            finders.append([FindAdded(tokens, mode.allowed)] if wanted else [])
        return [*finders[0], *self.normalizers, *finders[1], *self.pretokenizers]


class _ThreadState(NamedTuple):
    """What a program keeps when its scratch grows."""

    steps: list[PipelineStep]
    cache: PieceCache | None
    chance: Sampling


def _bind(pipeline: Pipeline, mode: PipelineMode, scratch: Scratch) -> Any:
    model, goal = pipeline.model, mode.goal
    if _ThreadState not in scratch.kept:
        cache = None
        if model and goal in ("ids", "sample"):
            cache = PieceCache.empty(model.id_bounds[1], enabled=goal == "ids")
        scratch.kept[_ThreadState] = _ThreadState(pipeline.steps(mode), cache, Sampling.none())
    (*steps,), cache, chance = scratch.kept[_ThreadState]
    raw = bool(model and model.reads_bytes and (model.has_all_bytes or goal != "trace"))
    if pipeline.to_visible and not raw and goal != "split":
        steps.append(pipeline.to_visible)
    early = _cached_after(steps) if cache else len(steps)
    if early == len(steps) and model and model.fragments and goal in ("ids", "cut"):
        steps.append(model.fragments)
        early += 1

    block, cursor = bind_load(scratch, tracking=goal == "trace")
    block = _bind_steps(scratch, steps[:early], block)
    if not model or goal in ("split", "cut"):
        return block
    if not cache:
        return bind_trace(scratch, block, model.bind(scratch, block, raw, None))
    prefix, suffix = (np.array(ids, np.int32) for ids in (pipeline.prefix, pipeline.suffix))
    missed, hits = bind_lookup(scratch, block, cache, prefix, suffix)
    block = _bind_steps(scratch, steps[early:], missed)
    tokens = model.bind(scratch, block, raw, chance if goal == "sample" else None)
    return bind_splice(scratch, cursor, cache, missed, hits, block, tokens)


def _bind_steps(scratch: Scratch, steps: Sequence[PipelineStep], block: PieceBlock) -> PieceBlock:
    unsplit = None
    for step in steps:
        if isinstance(step, PythonSplit):
            unsplit = unsplit or block
        if isinstance(step, Affix) and unsplit and unsplit.data is block.data:
            block = step.bind(scratch, block, unsplit)
        else:
            block = step.bind(scratch, block)
    return block


def _cached_after(steps: Sequence[PipelineStep]) -> int:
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
