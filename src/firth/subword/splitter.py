"""The normalizer and pre-tokenizer of a description, without its model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from firth.arrays import offsets_from
from firth.core.blocks import WordBlock
from firth.core.strings import Strings, padded
from firth.subword.description import JsonObject
from firth.subword.normalizers import normalizer_steps, visible_bytes
from firth.subword.pipeline.block import WHOLE, PieceBlock
from firth.subword.pipeline.load import locate_texts
from firth.subword.pipeline.programs import Pipeline, PipelineMode
from firth.subword.pipeline.split import PythonSplit
from firth.subword.pretokenizers import pretokenizer_steps


def text_pipeline(description: JsonObject) -> Pipeline:
    steps = pretokenizer_steps(description)
    last = steps.pop() if steps and steps[-1] is visible_bytes() else None
    return Pipeline(normalizer_steps(description), steps, last)


class PreTokenizer:
    """Normalizes and splits texts into the pieces that a model would see. Threads may share it."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        self._description, self._pipeline = description, text_pipeline(JsonObject(description))

    def __reduce__(self) -> tuple[Any, ...]:
        return PreTokenizer, (self._description,)

    def split(self, texts: Strings) -> WordBlock:
        """The pieces of each text.

        After a final ByteLevel, the pieces are raw bytes, not its visible characters.
        """
        return split_texts(self._pipeline, texts)


def split_texts(pipeline: Pipeline, texts: Strings) -> WordBlock:
    """The pieces of texts, by a pipeline that has no added tokens."""
    rows = locate_texts(texts, WHOLE).rows
    data, starts, ends, offsets = pipeline.run(
        PipelineMode("split"), rows, lambda block, _: _copied(block)
    )
    if not pipeline.pretokenizers or not isinstance(pipeline.pretokenizers[-1], PythonSplit):
        kept = starts < ends
        starts, ends, offsets = starts[kept], ends[kept], offsets_from(kept)[offsets]
    return WordBlock(data, starts, ends, offsets)


def _copied(block: PieceBlock) -> WordBlock:
    offsets = block.spans.offsets[: block.rows.counts[1] + 1].copy()
    starts, ends = (edges[: offsets[-1]].astype(np.int64) for edges in block.spans[:2])
    return WordBlock(padded(block.data[: ends[-1] if len(ends) else 0].data), starts, ends, offsets)


def normalize_texts(pipeline: Pipeline, texts: list[str]) -> list[str]:
    """Texts as rewritten by a pipeline that has only normalizers."""
    data, starts, ends, offsets = split_texts(pipeline, Strings.encode(texts))
    return [
        str(data[starts[first] : ends[first]].data, "utf-8") if size else ""
        for first, size in zip(offsets, np.diff(offsets), strict=False)
    ]
