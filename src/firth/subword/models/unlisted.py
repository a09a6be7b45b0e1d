"""Characters that merge into pieces of a BPE without being pieces themselves.

SentencePiece asks only that the result of a merge be a piece, so an extended vocabulary can have
`▁🙂` and no `🙂`. Such a character merges under an id past the vocabulary's. If it is left over, it
becomes what any unknown character does.
"""

from typing import NamedTuple, Self

import numpy as np

from firth.arrays import Ids, Offsets
from firth.core.strings import Strings
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.subword.models.spelling import Symbols
from firth.subword.pipeline.block import PieceBlock, TokenSpans, add_token, new_tokens, span_count


class UnlistedCharacters(NamedTuple):
    first: int
    """The id of the first."""
    offsets: Offsets
    byte_ids: Ids
    """For each of their bytes, the id that it falls back to, or -1."""
    unknown: int

    @classmethod
    def of(cls, characters: list[str], first: int, symbols: Symbols) -> Self:
        strings = Strings.encode(characters)
        byte_ids = symbols.byte_ids[strings.data].astype(np.int32)
        return cls(first, strings.offsets, byte_ids, symbols.unknown)

    def bind(self, scratch: Scratch, source: PieceBlock, merged: TokenSpans) -> TokenSpans:
        tokens = new_tokens(scratch)
        scratch.add(_replace_left_over, self, source, merged, tokens)
        return tokens


@kernel
def _replace_left_over(arguments: Pinned) -> int:
    unlisted, source, merged, tokens = unpin(arguments)
    count = tokens.offsets[0] = 0
    for span in range(span_count(source)):
        for at in range(merged.offsets[span], merged.offsets[span + 1]):
            token, start, end = merged.ids[at], merged.starts[at], merged.ends[at]
            if token >= unlisted.first:
                index, token = token - unlisted.first, unlisted.unknown
                spelled = unlisted.byte_ids[unlisted.offsets[index] : unlisted.offsets[index + 1]]
                if spelled[0] >= 0:
                    for n in range(len(spelled)):
                        count = add_token(tokens, count, spelled[n], start + n, start + n + 1)
                    continue
            follows = count > tokens.offsets[span] and tokens.ids[count - 1] == token
            if follows and token == unlisted.unknown:
                tokens.ends[count - 1] = end
            else:
                count = add_token(tokens, count, token, start, end)
        tokens.offsets[span + 1] = count
    return 0
