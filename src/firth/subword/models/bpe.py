"""Byte-pair encoding, over bytes or characters."""

import reprlib
from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

import numpy as np

from firth.arrays import PADDING, Array, Ids
from firth.core.intern import InternTable
from firth.core.ragged import Ragged
from firth.core.strings import Strings, padded
from firth.core.trie import build_trie
from firth.native.runner import Scratch
from firth.subword.alphabet import ALPHABET, raw_strings
from firth.subword.description import JsonObject
from firth.subword.models.base import (
    Sampling,
    SubwordModel,
    byte_ids,
    piece_strings,
    read_vocabulary,
    required_id,
)
from firth.subword.models.fragments import Fragments
from firth.subword.models.merging import Merges, bind_merging, merge_words
from firth.subword.models.pairs import NO_MERGE
from firth.subword.models.spelling import CONTINUES, ENDS_WORD, FORMS, Symbols
from firth.subword.models.unlisted import UnlistedCharacters
from firth.subword.pipeline.block import PieceBlock, TokenSpans


class BPE(SubwordModel):
    def __init__(self, node: JsonObject, special: Collection[str], byte_level: bool) -> None:
        self.vocabulary, ids = read_vocabulary(node)
        self.dropout = node.get("dropout", float, 0)
        if not 0 <= self.dropout <= 1:
            raise node.error("dropout", f"must be from 0 to 1, not {self.dropout}")
        first, characters = int(ids.max(initial=-1)) + 1, _read_unlisted(node, self.vocabulary)
        self.unlisted = dict(enumerate(characters, first))
        """The characters that merge and are not pieces, by ids that never leave the model."""
        known = self.vocabulary
        if characters:
            known = known | {character: number for number, character in self.unlisted.items()}
            known, ids = read_vocabulary(JsonObject({"vocab": known}, node.path))
        pieces = list(known)
        strings = piece_strings(node, "vocab", pieces)
        symbols = self._symbols = _symbols(node, known, pieces)
        self._left_over = UnlistedCharacters.of(characters, first, symbols) if characters else None
        plain = len(symbols.prefix) == len(symbols.suffix) == PADDING and symbols.final < 0
        self.lefts, self.rights, results = _read_merges(node, strings, ids)
        self.results = results

        by_byte = np.array([self.vocabulary.get(character, -1) for character in ALPHABET])
        missing = np.flatnonzero(by_byte < 0).tolist()
        self.has_all_bytes = not missing
        has_stand_in = symbols.unknown >= 0 or symbols.byte_ids.max() >= 0
        self.reads_bytes = byte_level and plain and not (missing and has_stand_in)

        ranks = _read_ranks(node, len(results))
        merges = Merges.of(self.lefts, self.rights, results, ranks)
        self._merges = self._byte_merges = merges
        self._bytes = Symbols.of_bytes(by_byte).with_byte_merges(merges.pairs)
        tokens, usable = raw_strings(strings) if self.reads_bytes else (strings, ids >= 0)
        if node.get("ignore_merges", bool, False):
            usable &= ~np.isin(ids, [self.vocabulary.get(piece, -1) for piece in special])
            wholes = np.where(usable & ~self.reaches(tokens, self.reads_bytes, ids), ids, -1)
            self._merges = merges._replace(wholes=build_trie(strings, wholes))
            self._byte_merges = merges._replace(wholes=build_trie(tokens, wholes))

        if self.reads_bytes:
            self.fragments = Fragments.of(tokens, missing, ranks[:0], self._byte_merges.wholes)
        elif plain:
            listed = symbols.ids * (symbols.ids <= first)
            self.fragments = Fragments.of(tokens, [], listed, self._merges.wholes)

    def bind(
        self, scratch: Scratch, source: PieceBlock, raw: bool, chance: Sampling | None
    ) -> TokenSpans:
        tokens = bind_merging(scratch, *self._tables(raw), source, chance)
        return self._left_over.bind(scratch, source, tokens) if self._left_over else tokens

    def merge_all(self, words: Strings, raw: bool, floor: int) -> Ragged:
        """The ids of pre-tokenized words, each merged until it has `floor` tokens or no merge."""
        return merge_words(*self._tables(raw), words, floor)

    def reaches(self, tokens: Strings, raw: bool, ids: Array) -> Array:
        """Which tokens, as words, are encoded as themselves."""
        merged = self.merge_all(tokens, raw, floor=1)
        firsts = np.append(merged.values, 0)[merged.offsets[:-1]]
        reached: Array = (merged.lengths == 1) & (firsts == ids)
        return reached

    def merges_as(self, lefts: Array, rights: Array) -> bool:
        """Whether the model has all these merges, and in this order."""
        own = {
            pair: rank
            for rank, pair in enumerate(zip(self.lefts.tolist(), self.rights.tolist(), strict=True))
        }
        ranks = [own.get(pair, -1) for pair in zip(lefts.tolist(), rights.tolist(), strict=True)]
        return -1 not in ranks and ranks == sorted(ranks)

    def _tables(self, raw: bool) -> tuple[Merges, Symbols]:
        return (self._byte_merges, self._bytes) if raw else (self._merges, self._symbols)


def _symbols(node: JsonObject, vocabulary: Mapping[str, int], pieces: list[str]) -> Symbols:
    prefix = node.get("continuing_subword_prefix", str, "")
    suffix = node.get("end_of_word_suffix", str, "")
    final = unknown = -1
    if node.get("detached_suffix", bool, False):
        final, suffix = required_id(node, "end_of_word_suffix", vocabulary, suffix), ""
    if vocabulary and (token := node.get("unk_token", str, "")):
        unknown = required_id(node, "unk_token", vocabulary, token)

    longest = len(prefix) + 1 + len(suffix)
    short = [piece for piece in pieces if len(piece) <= longest]
    found = {0: 0}
    for form in range(FORMS):
        before, after = prefix * bool(form & CONTINUES), suffix * bool(form & ENDS_WORD)
        for piece in short:
            if len(piece) == len(before) + 1 + len(after):
                character = piece[len(before)]
                if piece == before + character + after:
                    found[FORMS * ord(character) + form] = vocabulary[piece] + 1
    ids = np.zeros(max(found) + 1, np.int32)
    ids[list(found)] = list(found.values())
    marks = padded(prefix.encode()), padded(suffix.encode())
    fuse = node.get("fuse_unk", bool, False)
    return Symbols(ids, False, byte_ids(node, vocabulary), *marks, unknown, fuse, final)


def _read_merges(node: JsonObject, pieces: Strings, ids: Ids) -> list[Ids]:
    """The left, right and resulting id of each merge."""
    merges = node.get("merges", list)
    if len(merges) >= NO_MERGE:
        raise node.error("merges", f"has more than {NO_MERGE - 1:,} entries")
    halves = joined = _halves(node, merges)
    if prefix := node.get("continuing_subword_prefix", str, "").encode():
        starts, ends = halves.offsets[:-1].copy(), halves.offsets[1:]
        starts[1::2] = np.minimum(starts[1::2] + len(prefix), ends[1::2])
        joined = Strings.gather(halves.data, starts, ends)
    wholes = Strings(joined.data, joined.offsets[::2].copy())
    table = InternTable(len(pieces))
    table.add_strings(pieces)
    found = np.column_stack([table.find_strings(halves).reshape(-1, 2), table.find_strings(wholes)])
    if found.min(initial=0) < 0:
        index, column = np.argwhere(found < 0)[0].tolist()
        named = halves[2 * index :][:2].decode() + wholes[index:][:1].decode("replace")
        raise node.error(
            f"merges[{index}]",
            f"is {reprlib.repr(merges[index])}, but {named[column]!r} is not in the vocabulary",
        )
    return [ids[column] for column in found.T]


def _halves(node: JsonObject, merges: list[Any]) -> Strings:
    """The left and right pieces in turn, of merges that are all strings, or all pairs."""
    kinds = set(map(type, merges))
    if kinds == {str}:
        lines = piece_strings(node, "merges", merges)
        spaces, before = np.flatnonzero(lines.data == ord(" ")), np.arange(len(merges) + 1)
        if np.array_equal(spaces.searchsorted(lines.offsets), before):  # Each has one space.
            offsets = np.empty(2 * len(merges) + 1, np.int64)
            offsets[::2], offsets[1::2] = lines.offsets - before, spaces - before[:-1]
            return Strings(np.delete(lines.data, spaces), offsets)
    elif kinds <= {list, tuple} and set(map(len, merges)) <= {2}:
        return piece_strings(node, "merges", list(chain.from_iterable(merges)))
    for index, merge in enumerate(merges):
        pair = merge.split(" ") if isinstance(merge, str) else merge
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise node.error(f"merges[{index}]", f"must be two pieces, not {reprlib.repr(merge)}")
    raise node.error("merges", "mixes strings and pairs")


def _read_unlisted(node: JsonObject, vocabulary: Mapping[str, int]) -> list[str]:
    """firth's own field, for SentencePiece's extended vocabularies."""
    characters = node.get("unlisted", list, [])
    for character in characters:
        if not isinstance(character, str) or len(character) != 1 or character in vocabulary:
            raise node.error("unlisted", "must hold only characters that are not in the vocabulary")
    if characters:
        required_id(node, "unk_token", vocabulary, node.get("unk_token", str))
    return characters


def _read_ranks(node: JsonObject, merges: int) -> Ids:
    """firth's own field, for SentencePiece's pieces of equal score."""
    ranks = node.get("merge_ranks", list, [])
    if len(ranks) not in (0, merges) or not all(type(r) is int and 0 <= r < merges for r in ranks):
        raise node.error("merge_ranks", "must have a rank for each merge")
    return np.array(ranks, np.int32)
