"""A segmenter as the splitter of a word rule, which a saved model can hold whole."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from firth.arrays import Array
from firth.core.blocks import WordBlock
from firth.errors import InputError
from firth.io.storage import Stored
from firth.segment.segmenter import VERSION, Segmenter
from firth.text.normalization import Normalizer
from firth.text.splitters import Splitter

if TYPE_CHECKING:
    from firth.native.runner import Scratch
    from firth.native.texts import TextBuffer

SEGMENTED_FORMS = Normalizer("lowercase", "compose", "drop-symbols")
"""As under the default rule, words are in lower case and punctuation is no word."""

_NAME = "the model's segmenter"


class SegmenterSplitter(Splitter):
    """Holds what a segmenter's file would. Looking a word up never needs to build the segmenter."""

    def __init__(
        self, version: int, settings: dict[str, Any], arrays: Mapping[str, Array] = {}
    ) -> None:
        self._stored = Stored(_NAME, version, dict(settings), dict(arrays))

    @classmethod
    def of(cls, segmenter: Segmenter) -> Self:
        splitter = cls(VERSION, segmenter.model_.settings, segmenter.model_.arrays())
        splitter._segmenter = segmenter.with_words([])
        return splitter

    def bind(self, scratch: "Scratch", texts: "TextBuffer") -> WordBlock:
        return self._segmenter.model_.bind(scratch, texts)

    def settings(self) -> dict[str, Any]:
        stored = self._stored
        return {"kind": "segmenter", "version": stored.version, "settings": stored.metadata}

    def arrays(self) -> dict[str, Array]:
        return self._stored.arrays

    def __reduce__(self) -> tuple[Any, ...]:
        return SegmenterSplitter, (self._stored.version, self._stored.metadata, self.arrays())

    @cached_property
    def _segmenter(self) -> Segmenter:
        if (version := self._stored.version) not in range(1, VERSION + 1):
            raise InputError(f"{_NAME} has version {version} of its format: upgrade firth")
        return Segmenter.restore(self._stored)
