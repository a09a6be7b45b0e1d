"""The characters that tokens cover, as the library that owns the file reports them."""

import numpy as np

from firth.core.arrays import Array
from firth.subword.decoders import SPACE
from firth.subword.parts import Parts
from firth.subword.pipeline.batches import Traced, trace_texts
from firth.subword.pipeline.rewrite import Affix
from firth.subword.pipeline.texts import Texts
from firth.subword.pipeline.translate import Translate
from firth.subword.pipeline.workers import Mode

_BLANKS = "Ġ \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def align(parts: Parts, texts: Texts, allowed: frozenset[int], threads: int) -> Traced:
    traced = trace_texts(parts.pipeline, Mode("trace", allowed), texts, threads)
    if parts.dialect == "sentencepiece":
        _tile(parts, texts, traced)
    for spares_first in parts.trims:
        _trim(parts, texts, traced, spares_first)
    return traced


def _tile(parts: Parts, texts: Texts, traced: Traced) -> None:
    """In SentencePiece a token ends where the next starts, and the last where the text does."""
    rows = np.flatnonzero(np.diff(traced.offsets))
    firsts, lasts = traced.offsets[rows], traced.offsets[rows + 1] - 1
    ends = traced.ends[lasts]
    traced.ends[:-1] = traced.starts[1:]
    steps = parts.words.normalizers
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


def _trim(parts: Parts, texts: Texts, traced: Traced, spares_first: bool) -> None:
    """Leave out the spaces at the edges of byte-level tokens."""
    used = np.flatnonzero(np.bincount(traced.ids))
    blanks = np.zeros((2, parts.size), np.int32)
    blanks[:, used] = _blanks([parts.pieces[number] for number in used.tolist()])
    leading, trailing = blanks[0].take(traced.ids), blanks[1].take(traced.ids)
    starts, ends = traced.starts, traced.ends

    added = np.flatnonzero(traced.added)
    rows = np.searchsorted(traced.offsets, added, "right") - 1
    sources = {row: texts[row] for row in set(rows.tolist())}
    matched = [
        sources[row][starts[at] : ends[at]] for row, at in zip(rows.tolist(), added, strict=True)
    ]
    leading[added], trailing[added] = _blanks(matched)

    if spares_first:
        is_first = starts == 0
        is_first[traced.offsets[:-1][np.diff(traced.offsets) > 0]] = True
        leading[is_first & (leading == 1)] = 0
    np.minimum(starts + leading, ends, out=starts)
    np.copyto(ends, np.maximum(ends - trailing, starts), where=ends >= trailing)


def _blanks(pieces: list[str]) -> Array:
    counts = [(len(p) - len(p.lstrip(_BLANKS)), len(p) - len(p.rstrip(_BLANKS))) for p in pieces]
    return np.array(counts, np.int32).reshape(-1, 2).T
