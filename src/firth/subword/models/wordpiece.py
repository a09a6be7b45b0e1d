"""WordPiece, which takes the longest piece again and again, and its limit: whole words."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numba import uint64

from firth.arrays import PADDING, Bytes
from firth.core.strings import padded
from firth.core.trie import ROOT, Trie, build_trie, longest_match, walk
from firth.native.jit import kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.subword.description import JsonObject
from firth.subword.models.base import (
    Sampling,
    SubwordModel,
    piece_strings,
    read_vocabulary,
    required_id,
)
from firth.subword.pipeline.block import (
    UNKNOWN_TEXT,
    PieceBlock,
    TokenSpans,
    add_token,
    new_tokens,
    span_count,
)

_NO_LIMIT = 2**62


class _WordPieceVocabulary(NamedTuple):
    trie: Trie
    prefix: Bytes
    unknown: int
    max_characters: int
    whole_words: bool


class WordPiece(SubwordModel):
    def __init__(self, node: JsonObject, special: Collection[str], whole_words: bool) -> None:
        self.vocabulary, ids = read_vocabulary(node)
        ids[np.isin(ids, [self.vocabulary.get(piece, -1) for piece in special])] = -1
        unknown = node.get("unk_token", str)
        # An empty model, and a closed list of words, may do without.
        if self.vocabulary and not whole_words:
            required_id(node, "unk_token", self.vocabulary, unknown)
        self._table = _WordPieceVocabulary(
            build_trie(piece_strings(node, "vocab", list(self.vocabulary)), ids),
            padded(node.get("continuing_subword_prefix", str, "##").encode()),
            self.vocabulary.get(unknown, -1),
            _NO_LIMIT
            if whole_words
            else node.integer("max_input_chars_per_word", 100, 0, _NO_LIMIT),
            whole_words,
        )

    def bind(
        self, scratch: Scratch, source: PieceBlock, raw: bool, chance: Sampling | None
    ) -> TokenSpans:
        tokens = new_tokens(scratch)
        scratch.add(_encode, self._table, source, tokens)
        return tokens


@kernel
def _encode(arguments: Pinned) -> int:
    table, source, tokens = unpin(arguments)
    data = source.data
    continuing = walk(table.trie, ROOT, table.prefix, 0, len(table.prefix) - PADDING)
    count = tokens.offsets[0] = 0
    for span in range(span_count(source)):
        start, end = source.spans.starts[span], source.spans.ends[span]
        characters = 0
        if end - start > table.max_characters:
            for byte in range(start, end):
                characters += data[uint64(byte)] & 0xC0 != 0x80
        at, node = start, uint64(ROOT)
        while at < end and characters <= table.max_characters:
            piece, stop = longest_match(table.trie, node, data, at, end)
            if piece < 0 or (table.whole_words and stop < end):
                break
            count, at, node = add_token(tokens, count, piece, at, stop), stop, continuing
        if at < end:
            if table.unknown < 0:
                return UNKNOWN_TEXT
            count = add_token(tokens, tokens.offsets[span], table.unknown, start, end)
        tokens.offsets[span + 1] = count
    return 0
