"""Inputs of which some words do not learn."""

from typing import Any, NamedTuple

from firth.arrays import Array, Floats
from firth.models.sgd.interfaces import gather, prefetch_input, scatter
from firth.native.jit import implements


class PartlyFrozen(NamedTuple):
    """Inputs that drop the changes to the words that `is_frozen` marks."""

    inputs: Any
    is_frozen: Array


@implements(prefetch_input, PartlyFrozen)
def _prefetch(frozen: PartlyFrozen, word: int) -> None:
    prefetch_input(frozen.inputs, word)


@implements(gather, PartlyFrozen)
def _gather(frozen: PartlyFrozen, word: int, target: Floats, row: int) -> None:
    gather(frozen.inputs, word, target, row)


@implements(scatter, PartlyFrozen)
def _scatter(frozen: PartlyFrozen, word: int, changes: Floats, row: int) -> None:
    if not frozen.is_frozen[word]:
        scatter(frozen.inputs, word, changes, row)
