"""The normalizer and pre-tokenizer of a description, without its model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from firth.arrays import offsets_from
from firth.core.blocks import WordBlock
from firth.core.strings import Strings, padded
from firth.subword.description import Part
from firth.subword.normalizers import normalizer_steps, visible_bytes
from firth.subword.pipeline.split import PythonSplit
from firth.subword.pipeline.texts import WHOLE, Texts
from firth.subword.pipeline.workers import Mode, Pipeline
from firth.subword.pretokenizers import pretokenizer_steps


def text_pipeline(description: Part) -> Pipeline:
    steps = pretokenizer_steps(description)
    last = steps.pop() if steps and steps[-1] is visible_bytes() else None
    return Pipeline(normalizer_steps(description), steps, last)


class Splitter:
    """Gives the pieces that a model would see. It is safe across threads."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        self._description, self._pipeline = description, text_pipeline(Part(description))

    def __reduce__(self) -> tuple[Any, ...]:
        return Splitter, (self._description,)

    def split(self, texts: Strings) -> WordBlock:
        """After a final ByteLevel, the pieces are raw bytes, not its visible characters."""
        return split_texts(self._pipeline, texts)


def split_texts(pipeline: Pipeline, texts: Strings) -> WordBlock:
    """The pipeline must have no added tokens."""
    with pipeline.worker(Mode("split")) as worker:
        worker.run(Texts.of(texts, WHOLE).table)
        data, _, (starts, ends, offsets), _ = worker.block
        offsets = offsets[: len(texts) + 1].copy()
        starts, ends = (places[: offsets[-1]].astype(np.int64) for places in (starts, ends))
        data = padded(data[: ends[-1] if len(ends) else 0].data)
    if not pipeline.pretokenizers or not isinstance(pipeline.pretokenizers[-1], PythonSplit):
        kept = starts < ends
        starts, ends, offsets = starts[kept], ends[kept], offsets_from(kept)[offsets]
    return WordBlock(data, starts, ends, offsets)


def normalize_texts(pipeline: Pipeline, texts: list[str]) -> list[str]:
    """The pipeline must have only normalizers."""
    data, starts, ends, offsets = split_texts(pipeline, Strings.encode(texts))
    return [
        str(data[starts[first] : ends[first]].data, "utf-8") if size else ""
        for first, size in zip(offsets, np.diff(offsets), strict=False)
    ]
