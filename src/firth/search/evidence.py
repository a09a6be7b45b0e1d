"""How far each term of a query shows that a text has the query's word, in some form.

A text matches if the evidence of the terms that it has adds up to ENOUGH. A word or a part of one
is enough by itself, and a piece (see `text/variants.py`) is not: `xylophone` must not find every
text with `one`.
"""

import numpy as np

from firth.analysis.analyzer import STOP_BYTE, Analyzer
from firth.analysis.encoder import CorpusRunner
from firth.analysis.steps import Terms, bind_terms
from firth.arrays import Floats
from firth.core.word_types import Tokens
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch, untouched
from firth.native.texts import TextBuffer

ENOUGH = 1.0
PIECE_MARK = "*"
"""Starts a 4-gram, and ends a prefix."""
_PIECE_BYTE = ord(PIECE_MARK)
_SHARE_OF_GRAMS = 0.34
"""Earlier ones count for more, since unrelated words share their endings."""
_SHARE_OF_STEM = 0.55


class QueryTerms:
    def __init__(self, analyzer: Analyzer) -> None:
        self._runner = CorpusRunner(analyzer, _bind)

    def of(self, query: str) -> dict[str, float]:
        """The terms that count, each with its evidence."""
        return self._runner.map([query], _read, 1)[0]


def bind_evidence(scratch: Scratch, terms: Terms) -> Floats:
    """For each token. A stop word has none, unless its query has no other word."""
    evidence = untouched(len(terms.tokens.ids), np.float32)
    scratch.add(_assess, terms.words.starts, terms.words.ends, terms.tokens, evidence)
    return evidence


def _bind(analyzer: Analyzer, scratch: Scratch, texts: TextBuffer) -> tuple[Tokens, Floats]:
    terms = bind_terms(analyzer, scratch, texts)
    return terms.tokens, bind_evidence(scratch, terms)


def _read(output: tuple[Tokens, Floats], count: int) -> dict[str, float]:
    (ids, offsets, (data, starts, ends, _), _), evidence = output
    ids, found = ids[: offsets[count]], dict[str, float]()
    columns = starts[ids].tolist(), ends[ids].tolist(), evidence[: len(ids)].tolist()
    for start, end, amount in zip(*columns, strict=True):
        term = str(data.data[start:end], errors="surrogateescape")
        if amount > found.get(term, 0):
            found[term] = amount
    return found


@kernel
def _assess(arguments: Pinned) -> int:
    """The terms of one word have the same span, and its stem is the first."""
    starts, ends, tokens, evidence = unpin(arguments)
    for query in range(len(tokens.offsets) - 1):
        first, last, has_others = tokens.offsets[query], tokens.offsets[query + 1], False
        for token in range(first, last):
            has_others |= _spelling(tokens, token)[0] != STOP_BYTE
        while first < last:
            stop, grams = first + 1, 0
            while stop < last and starts[stop] == starts[first] and ends[stop] == ends[first]:
                stop, grams = stop + 1, grams + (_spelling(tokens, stop)[0] == _PIECE_BYTE)
            needed, stem = _SHARE_OF_GRAMS * grams * (grams + 1) / 2, _spelling(tokens, first)[2]
            for token in range(first, stop):
                initial, final, size = _spelling(tokens, token)
                if initial == STOP_BYTE and has_others:
                    evidence[token] = 0
                elif initial == _PIECE_BYTE and token > first:
                    evidence[token], grams = grams / needed, grams - 1
                elif final == _PIECE_BYTE and token > first:
                    evidence[token] = (size - 1) / (_SHARE_OF_STEM * stem)
                else:
                    evidence[token] = ENOUGH
            first = stop
    return 0


@inline
def _spelling(tokens: Tokens, token: int) -> tuple[int, int, int]:
    """The first and the last byte of a token's term, and its size."""
    data, starts, ends, _ = tokens.types
    start, end = starts[tokens.ids[token]], ends[tokens.ids[token]]
    return data[start], data[end - 1], end - start
