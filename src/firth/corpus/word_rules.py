"""What may stand for a word rule. A corpus carries one, and `firth.rules` reads it."""

import os
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class MakesWordRule(Protocol):
    """A `Tokenizer`, recognised without importing Numba."""

    def word_rule(self) -> Any: ...


class SegmentsText(Protocol):
    """A `Segmenter`."""

    def segment(self, text: str) -> list[str]: ...


class DescribesWords(Protocol):
    """An `Analyzer` or a `Splitter`."""

    def settings(self) -> dict[str, Any]: ...


WordRuleLike = (
    str | MakesWordRule | SegmentsText | DescribesWords | Mapping[str, Any] | os.PathLike[str]
)
