"""The step that follows each token back to the characters and the word that it comes from."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Ids, Offsets
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.subword.pipeline.block import FULL, Block, Tokens, Workspace


class Traced(NamedTuple):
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

    def head(self, tokens: int, texts: int) -> "Traced":
        """A copy of the start."""
        ids, starts, ends, words, added, offsets, word_counts = self
        by_token = [column[:tokens].copy() for column in (ids, starts, ends, words, added)]
        return Traced._make([*by_token, offsets[: texts + 1].copy(), word_counts[:texts].copy()])


KINDS = np.int32, np.int64, np.int64, np.int64, np.bool_, np.int64, np.int64


def bind_trace(space: Workspace, source: Block, tokens: Tokens) -> Traced:
    traced = Traced._make(map(space.array, KINDS))
    space.add(_trace, source, tokens, traced)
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
                first, last = rows.places[2 * row], rows.places[2 * row + 1]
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
    traced: Traced, at: int, token: int, first: int, last: int, word: int, added: bool
) -> None:
    traced.ids[at], traced.starts[at], traced.ends[at] = token, first, last + 1
    traced.words[at], traced.added[at] = word, added
