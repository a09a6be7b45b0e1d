"""The step that follows each token back to the characters and the word that it comes from."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import FULL, Scratch
from firth.subword.pipeline.block import PieceBlock, TokenSpans


class TracedTokens(NamedTuple):
    """For each token: its id, the characters of its text that it covers, and its word."""

    ids: Ids
    starts: Offsets
    ends: Offsets
    words: Offsets
    added: Array
    offsets: Offsets
    """The first token of each text."""
    word_counts: Offsets
    """For each text."""

    def head(self, tokens: int, texts: int) -> "TracedTokens":
        """A copy of so many first tokens and texts."""
        ids, starts, ends, words, added, offsets, word_counts = self
        by_token = [column[:tokens].copy() for column in (ids, starts, ends, words, added)]
        return TracedTokens._make(
            [*by_token, offsets[: texts + 1].copy(), word_counts[:texts].copy()]
        )


_KINDS = np.int32, np.int64, np.int64, np.int64, np.bool_, np.int64, np.int64


def join_traced(blocks: list[TracedTokens]) -> TracedTokens:
    """The tokens of several blocks of texts as those of one."""
    if len(blocks) == 1:
        return blocks[0]
    empty = [np.empty(0, kind) for kind in _KINDS]
    by_lengths = (block._replace(offsets=np.diff(block.offsets)) for block in blocks)
    traced = TracedTokens._make(map(np.concatenate, zip(empty, *by_lengths, strict=True)))
    return traced._replace(offsets=offsets_from(traced.offsets))


def bind_trace(scratch: Scratch, source: PieceBlock, tokens: TokenSpans) -> TracedTokens:
    traced = TracedTokens._make(map(scratch.array, _KINDS))
    scratch.add(_trace, source, tokens, traced)
    return traced


@kernel
def _trace(arguments: Pinned) -> int:
    (_, origins, spans, rows), tokens, traced = unpin(arguments)
    if tokens.offsets[spans.offsets[rows.counts[1]]] + rows.counts[1] > len(traced.ids):
        return FULL
    count = traced.offsets[0] = 0
    for text in range(rows.counts[0]):
        word = 0
        for row in range(rows.firsts[text], rows.firsts[text + 1]):
            if rows.tokens[row] >= 0:
                first, last = rows.extents[2 * row], rows.extents[2 * row + 1]
                _set(traced, count, rows.tokens[row], first, last, word, True)
                count, word = count + 1, word + 1
            for span in range(spans.offsets[row], spans.offsets[row + 1]):
                for token in range(tokens.offsets[span], tokens.offsets[span + 1]):
                    first, last = origins[tokens.starts[token]], origins[tokens.ends[token] - 1]
                    _set(traced, count, tokens.ids[token], first, last, word, False)
                    count += 1
                word += spans.starts[span] < spans.ends[span]
        traced.offsets[text + 1], traced.word_counts[text] = count, word
    return count


@inline
def _set(
    traced: TracedTokens, at: int, token: int, first: int, last: int, word: int, added: bool
) -> None:
    traced.ids[at], traced.starts[at], traced.ends[at] = token, first, last + 1
    traced.words[at], traced.added[at] = word, added
