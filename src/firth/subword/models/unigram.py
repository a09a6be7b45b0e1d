"""The Unigram model: the split whose pieces have the greatest product of probabilities.

The search is Viterbi's, over the pieces that a trie finds at each position. With the log
probabilities a: -2, b: -3, c: -3, ab: -4 and bc: -3, the best splits of the prefixes of "abc" are:

    a      a                  -2
    ab     ab    (a b: -5)    -4
    abc    a bc  (ab c: -7)   -5

A character that no piece covers scores UNKNOWN_PENALTY under the rarest piece.
"""

import reprlib
from collections.abc import Collection
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from firth.arrays import Array, Bytes, Ids
from firth.core.lattice import (
    Independent,
    Lattice,
    PieceLexicon,
    Ranking,
    best_path,
    find_edges,
    make_lattice,
    make_lexicon,
    make_ranking,
    make_trellis,
    normalize_edges,
    rank_paths,
    ranked_path,
    sample_path,
)
from firth.core.sampling import random_bits
from firth.core.strings import padded
from firth.core.trie import build_trie
from firth.errors import InputError
from firth.native.jit import inline, kernel
from firth.native.pinning import Pinned, unpin
from firth.native.runner import Scratch
from firth.subword.description import MAX_ID, JsonObject
from firth.subword.models.base import Sampling, SubwordModel, byte_ids, piece_strings
from firth.subword.models.json_floats import as_parsed
from firth.subword.pipeline.block import (
    UNKNOWN_TEXT,
    PieceBlock,
    TokenSpans,
    add_token,
    new_tokens,
    span_count,
)

UNKNOWN_PENALTY = 10


class _UnigramVocabulary(NamedTuple):
    lexicon: PieceLexicon
    unknown: int
    byte_ids: Ids
    bytes_apart: bool
    """Whether a byte's token stands for that byte, or for all of the unknown text."""


class Unigram(SubwordModel):
    def __init__(self, node: JsonObject, special: Collection[str]) -> None:
        pieces, scores = _read_pieces(node)
        ids = np.arange(len(scores), dtype=np.int32)
        strings = piece_strings(node, "vocab", pieces)
        self.listed, self.has_infinite_score = pieces, bool(np.isinf(scores).any())
        self.vocabulary = dict(zip(pieces, range(len(pieces)), strict=True))
        ids[[self.vocabulary[piece] for piece in special if piece in self.vocabulary]] = -1

        # SentencePiece adds in float32, keeps some pieces out of its trie, and favours the user's.
        exact = node.fields.get("dialect") == "sentencepiece"
        ordinary = np.ones(len(scores), bool)
        if exact:
            scores = scores.astype(np.float32)
            hidden, favoured = (_ids(node, name, len(scores)) for name in ("hidden", "favoured"))
            ids[hidden] = -1
            ordinary[hidden + favoured] = False
            scores[favoured] = 0.1 * (np.diff(strings.offsets)[favoured] - 1)
        else:
            scores = as_parsed(scores)
        lowest = scores[ordinary].min() if ordinary.any() else 0
        lexicon = make_lexicon(build_trie(strings, ids), scores, lowest - UNKNOWN_PENALTY)
        unknown = -1
        if node.fields.get("unk_id") is not None:
            unknown = node.integer("unk_id", high=len(scores) - 1)
        self._table = _UnigramVocabulary(lexicon, unknown, byte_ids(node, self.vocabulary), exact)

    def bind(
        self, scratch: Scratch, source: PieceBlock, raw: bool, chance: Sampling | None
    ) -> TokenSpans:
        lexicon, path, tokens = self._table.lexicon, new_tokens(scratch), new_tokens(scratch)
        if chance:
            lattice = make_lattice(lexicon, scratch.capacity)
            scratch.add(_sample, self._table, source, lattice, chance, path, tokens)
        else:
            scratch.add(
                _encode, self._table, source, make_trellis(lexicon, scratch.capacity), path, tokens
            )
        return tokens

    def best_splits(self, word: bytes, count: int) -> list[tuple[list[int], float]]:
        """The ids and the log probability of the best splits of a pre-tokenized word."""
        lattice, scratch = make_lattice(self._table.lexicon, len(word)), Scratch(len(word), 0, {})
        ranking, path, tokens = (
            make_ranking(len(lattice.ids), count),
            new_tokens(scratch),
            new_tokens(scratch),
        )
        data = padded(word)
        found, edges = _rank(self._table.lexicon, data, len(word), lattice, ranking, Independent())
        splits = []
        for rank in range(found):
            size = _ranked(self._table, data, len(word), lattice, ranking, rank, path, tokens)
            if size < 0:
                raise InputError("the vocabulary lacks a character, and has no unknown token")
            splits.append((tokens.ids[:size].tolist(), float(ranking.totals[edges, rank])))
        return splits


def _read_pieces(node: JsonObject) -> tuple[list[str], Array]:
    entries = node.get("vocab", list)
    if len(entries) > MAX_ID + 1:
        raise node.error("vocab", f"has more than {MAX_ID + 1:,} pieces")
    try:
        scores = list(map(itemgetter(1), entries))
        if set(map(type, scores)) <= {int, float} and set(map(len, entries)) <= {2}:
            numbers = np.array(scores, np.float64)
            if not np.isnan(numbers).any():
                return list(map(itemgetter(0), entries)), numbers
    except (TypeError, LookupError, OverflowError):
        pass
    index = next(index for index, entry in enumerate(entries) if not _is_entry(entry))
    raise node.error(
        f"vocab[{index}]", f"must be a piece and its score, not {reprlib.repr(entries[index])}"
    )


def _is_entry(entry: Any) -> bool:
    if not isinstance(entry, list | tuple) or len(entry) != 2:
        return False
    return type(entry[1]) in (int, float) and abs(entry[1]) < 1e308


def _ids(node: JsonObject, name: str, size: int) -> list[int]:
    ids = node.get(name, list, [])
    if not all(type(number) is int and 0 <= number < size for number in ids):
        raise node.error(name, f"must hold only ids under {size:,}")
    return ids


@kernel
def _encode(arguments: Pinned) -> int:
    table, source, trellis, path, tokens = unpin(arguments)
    count = tokens.offsets[0] = 0
    for span in range(span_count(source)):
        start, end = source.spans.starts[span], source.spans.ends[span]
        size = best_path(table.lexicon, source.data, start, end, trellis, path.ids, path.ends, 0)
        count = tokens.offsets[span + 1] = _add_path(
            table, source.data, start, path, size, tokens, count
        )
        if count < 0:
            return UNKNOWN_TEXT
    return 0


@kernel
def _sample(arguments: Pinned) -> int:
    table, source, lattice, chance, path, tokens = unpin(arguments)
    count = tokens.offsets[0] = 0
    for span in range(span_count(source)):
        start, end = source.spans.starts[span], source.spans.ends[span]
        find_edges(table.lexicon, source.data, start, end, lattice)
        normalize_edges(lattice, end - start, chance.strength[0])
        size = sample_path(
            lattice, start, end, random_bits(chance.seed[0], span), path.ids, path.ends, 0
        )
        count = tokens.offsets[span + 1] = _add_path(
            table, source.data, start, path, size, tokens, count
        )
        if count < 0:
            return UNKNOWN_TEXT
    return 0


@kernel
def _rank(
    lexicon: PieceLexicon,
    data: Bytes,
    size: int,
    lattice: Lattice,
    ranking: Ranking,
    model: Independent,
) -> tuple[int, int]:
    edges = find_edges(lexicon, data, 0, size, lattice)
    return rank_paths(model, lattice, size, ranking), edges


@kernel
def _ranked(
    table: _UnigramVocabulary,
    data: Bytes,
    size: int,
    lattice: Lattice,
    ranking: Ranking,
    rank: int,
    path: TokenSpans,
    tokens: TokenSpans,
) -> int:
    pieces = ranked_path(lattice, 0, size, ranking, rank, path.ids, path.ends, 0)
    return _add_path(table, data, 0, path, pieces, tokens, 0)


@inline
def _add_path(
    table: _UnigramVocabulary,
    data: Bytes,
    start: int,
    path: TokenSpans,
    size: int,
    tokens: TokenSpans,
    count: int,
) -> int:
    """Append a path's pieces as tokens, and return the new count.

    A run of unknown characters becomes its bytes, or one token, or the result -1.
    """
    for step in range(size):
        piece, end = path.ids[uint64(step)], int64(path.ends[uint64(step)])
        if piece >= 0 and piece != table.unknown:
            count = add_token(tokens, count, piece, start, end)
        elif step + 1 < size and (path.ids[step + 1] < 0 or path.ids[step + 1] == table.unknown):
            continue
        else:
            at = start
            while at < end and table.byte_ids[data[at]] >= 0:
                first, last = (at, at + 1) if table.bytes_apart else (start, end)
                add_token(tokens, count + at - start, table.byte_ids[data[at]], first, last)
                at += 1
            if at < end and table.unknown < 0:
                return -1
            count = (
                count + at - start
                if at == end
                else add_token(tokens, count, table.unknown, start, end)
            )
        start = end
    return count
