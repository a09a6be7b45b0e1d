"""The characters that tokens cover, as the library that owns the file reports them."""

import numpy as np

from firth.arrays import Ids, Offsets
from firth.core.workers import thread_count
from firth.native.jit import kernel
from firth.native.text_table import TextTable
from firth.subword.alphabet import SPACE, count_blanks
from firth.subword.compiled import AllowSpecial, CompiledTokenizer
from firth.subword.pipeline.batches import trace_texts
from firth.subword.pipeline.block import WHOLE
from firth.subword.pipeline.load import ManyTexts, locate_texts
from firth.subword.pipeline.programs import PipelineMode
from firth.subword.pipeline.rewrite import Affix
from firth.subword.pipeline.trace import TracedTokens
from firth.subword.pipeline.translate import Translate


def align(
    compiled: CompiledTokenizer,
    given: ManyTexts,
    allow_special: AllowSpecial = False,
    threads: int | None = None,
) -> TracedTokens:
    """The tokens of texts, without the template's, each with its characters and its word."""
    mode, texts = PipelineMode("trace", compiled.allowed(allow_special)), locate_texts(given, WHOLE)
    traced = trace_texts(compiled.pipeline, mode, texts, thread_count(threads))
    if compiled.dialect == "sentencepiece":
        _tile(compiled, texts, traced)
    for spares_first in compiled.trims:
        _trim(compiled, texts, traced, spares_first)
    return traced


def _tile(compiled: CompiledTokenizer, texts: TextTable, traced: TracedTokens) -> None:
    """Widen the offsets until they cover the text.

    In SentencePiece a token ends where the next starts, and the last where the text does.
    """
    rows = np.flatnonzero(np.diff(traced.offsets))
    firsts, lasts = traced.offsets[rows], traced.offsets[rows + 1] - 1
    ends = traced.ends[lasts]
    traced.ends[:-1] = traced.starts[1:]
    steps = compiled.words.normalizers
    normalized = steps[0].alone if steps and isinstance(steps[0], Translate) else str
    adds_prefix = any(isinstance(step, Affix) for step in steps)
    # Stripped spaces belong to no token, but the characters that were dropped beside them do.
    for row, first, last, end in zip(rows.tolist(), firsts, lasts, ends.tolist(), strict=True):
        text, start = texts[row], 0
        while end < len(text) and not normalized(text[end]).startswith((" ", SPACE)):
            end += 1
        while start < traced.starts[first] and normalized(text[start]) == " ":
            start += 1
        traced.ends[last] = end
        if adds_prefix:
            traced.starts[first] = start


def _trim(
    compiled: CompiledTokenizer, texts: TextTable, traced: TracedTokens, spares_first: bool
) -> None:
    """Leave out the spaces at the edges of byte-level tokens."""
    blanks = compiled.blanks.take(traced.ids, axis=0)
    if len(added := traced.added.nonzero()[0]):
        rows = (np.searchsorted(traced.offsets, added, "right") - 1).tolist()
        sources = {row: texts[row] for row in set(rows)}
        spans = zip(rows, traced.starts[added], traced.ends[added], strict=True)
        blanks[added] = count_blanks([sources[row][start:end] for row, start, end in spans])
    _narrow(traced.starts, traced.ends, traced.offsets, blanks, spares_first)


@kernel
def _narrow(
    starts: Offsets, ends: Offsets, firsts: Offsets, blanks: Ids, spares_first: bool
) -> None:
    for text in range(len(firsts) - 1):
        for token in range(firsts[text], firsts[text + 1]):
            leading, trailing = blanks[token, 0], blanks[token, 1]
            if not (
                spares_first and leading == 1 and (token == firsts[text] or starts[token] == 0)
            ):
                starts[token] = min(starts[token] + leading, ends[token])
            if ends[token] >= trailing:
                ends[token] = max(ends[token] - trailing, starts[token])
