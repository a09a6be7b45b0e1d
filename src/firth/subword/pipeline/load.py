"""The first step of a pipeline, which loads texts and makes each a row with one span."""

from collections.abc import Iterable

import numpy as np
from numba import uint64

from firth.arrays import Offsets
from firth.core.strings import Strings
from firth.corpus.texts import as_texts
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.native.text_table import FIRST, NEXT, TextTable, bind_table
from firth.subword.pipeline.block import PieceBlock, new_rows, new_spans

ManyTexts = Iterable[str] | Strings


def locate_texts(texts: ManyTexts, marks: int) -> TextTable:
    if isinstance(texts, Strings):
        return TextTable.of_utf8(texts.data, texts.offsets, marks)
    if isinstance(texts, (str, bytes)):
        raise TypeError(f"expected many texts, not one {type(texts).__name__}: put it in a list")
    return TextTable.of_strings(as_texts(texts), marks)


def bind_load(scratch: Scratch, tracking: bool) -> tuple[PieceBlock, Offsets]:
    """Return the first block, and the cursor that says which of the run's texts it has."""
    data, offsets, marks, cursor = bind_table(scratch)
    origins = scratch.array(np.int32) if tracking else np.empty(0, np.int32)
    block = PieceBlock(data, origins, new_spans(scratch), new_rows(scratch, marks, tracking))
    scratch.add(_make_rows, cursor, offsets, block)
    return block, cursor


@kernel
def _make_rows(arguments: Pinned) -> int:
    cursor, offsets, (data, origins, spans, rows) = unpin(arguments)
    count = rows.counts[0] = rows.counts[1] = cursor[NEXT] - cursor[FIRST]
    for text in range(count):
        start, end = offsets[text], offsets[text + 1]
        spans.starts[text], spans.ends[text], spans.offsets[text] = start, end, text
        rows.firsts[text], rows.tokens[text] = text, -1
        if len(origins):
            character = -1
            for byte in range(start, end):
                character += data[uint64(byte)] & 0xC0 != 0x80
                origins[uint64(byte)] = character
    spans.offsets[count] = rows.firsts[count] = count
    return 0
