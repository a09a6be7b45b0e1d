"""A segmenter as a word rule, which a saved model can hold whole."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np

from firth.core.blocks import WordBlock
from firth.core.strings import Strings
from firth.errors import InputError
from firth.io.storage import Stored
from firth.segment.segmenter import VERSION, Segmenter
from firth.text.rules import DEFAULT_WORDS

# A stored model's description, of which the rule is part, may have 100 MB.
_MAX_CHARACTERS = 90_000_000
_NAME = "the model's segmenter"


@dataclass(frozen=True, repr=False)
class SegmentedWords:
    """As the default rule does, this lower-cases words and drops punctuation."""

    version: int
    settings: dict[str, Any]
    arrays: str
    """An .npz file in base 64. Queries never need to unpack it."""

    @classmethod
    def of(cls, segmenter: Segmenter) -> Self:
        file, model = io.BytesIO(), segmenter.model_
        np.savez(file, **model.arrays())  # type: ignore[arg-type]
        arrays = base64.b64encode(file.getbuffer()).decode()
        if len(arrays) > _MAX_CHARACTERS:
            raise InputError("this segmenter is too large to store in a model: segment text first")
        rule = cls(VERSION, model.settings, arrays)
        vars(rule)["_segmenter"] = segmenter.with_words([])
        return rule

    def split(self, texts: Strings) -> WordBlock:
        return self._segmenter.model_.split(texts)

    def words(self, text: str) -> list[str]:
        return self._segmenter.segment(text)

    def normalize(self, words: list[str]) -> list[str]:
        return [w if any(map(str.isalnum, w)) else "" for w in DEFAULT_WORDS.normalize(words)]

    def describe(self) -> dict[str, Any]:
        fields = {"version": self.version, "settings": self.settings, "arrays": self.arrays}
        return {"kind": "segmenter", **fields}

    def __hash__(self) -> int:
        return hash(self.arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return SegmentedWords, (self.version, self.settings, self.arrays)

    @cached_property
    def _segmenter(self) -> Segmenter:
        if self.version not in range(1, VERSION + 1):
            raise InputError(f"{_NAME} has version {self.version} of its format: upgrade firth")
        try:
            arrays = dict(np.load(io.BytesIO(base64.b64decode(self.arrays)), allow_pickle=False))
        except (TypeError, ValueError, EOFError, BadZipFile):
            raise InputError(f"{_NAME} is damaged") from None
        return Segmenter.restore(Stored(_NAME, self.version, self.settings, arrays))
