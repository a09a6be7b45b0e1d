"""Training texts as lists of rows: one for each word, and one for each bucket of n-grams in use."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numba import uint64

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Array, Floats, Ids, Offsets, offsets_from
from firth.core.ngram_hash import END_OF_LINE
from firth.core.ragged import Ragged
from firth.core.renumber import drop_negative, renumber
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.io.spool import Spool, spooled
from firth.models.classifier.hashing import Hashing, word_hashes
from firth.native.jit import inline, kernel

_TOKENS_A_BLOCK = 1 << 20
_FULL_TALLY = 255


class Weighting(NamedTuple):
    """A feature's weight is that of its kind, times a power of its inverse frequency."""

    power: float
    word: float
    phrase: float
    character: float

    def unseen(self, texts: int) -> tuple[float, float, float]:
        """The weights of a word, a word n-gram and a character n-gram that no text had."""
        rarity = float(np.log1p(texts) ** self.power)
        return self.word * rarity, self.phrase * rarity, self.character * rarity


@dataclass(frozen=True, eq=False)
class Features:
    """A word n-gram counts once in a text, and a word once more each time that its uses double.

    Those that are too rare for a row of their own share a row of zeros for each kind, so that they
    weigh in a text as unseen ones will.
    """

    words: Strings
    """Those with a row of their own."""
    used: Ids
    """The buckets with a row."""
    rows: Ids
    """The row of each of `words`, then of each of `used`, and then the three shared rows."""
    kinds: Array
    """For each row: 0 for a word, 1 for a word n-gram and 2 for a character n-gram."""
    rarities: Floats
    """For each row, the logarithm of its inverse frequency."""
    documents: Ragged
    """For each text, its words, as often as they count."""
    spellings: Ragged
    """For each word of the corpus, its own row and those of its character n-grams."""
    phrases: Ragged
    """For each text, the rows of its word n-grams."""
    end_row: int

    @classmethod
    def of(
        cls, corpus: EncodedCorpus, hashing: Hashing, has_row: Array, min_count: int, threads: int
    ) -> Self:
        """`has_row` marks words. For several threads, rows are in order of falling count."""
        words, texts = corpus.vocabulary.words, int(np.count_nonzero(corpus.documents.lengths))
        strings = Strings.encode([*words, END_OF_LINE])
        characters = hashing.of_characters(strings)[:-1]
        bucket_counts = np.zeros(hashing.buckets, np.uint32)
        documents, counts, phrases = _counted_features(
            corpus.documents, word_hashes(strings), hashing, bucket_counts, threads
        )
        has_phrases = bucket_counts > 0
        np.add.at(bucket_counts, characters.values, np.repeat(counts, characters.lengths))
        used = np.flatnonzero(bucket_counts >= min_count).astype(np.int32)

        # Every text ends with this word, so it gets a row below whether it is written or not.
        is_end = np.arange(len(words)) == (words.index(END_OF_LINE) if END_OF_LINE in words else -1)
        kept = np.flatnonzero(has_row & ~is_end)
        own_words = strings.take(np.append(kept, len(words)))
        row_counts = np.r_[counts[kept], texts, bucket_counts[used], 1, 1, 1].astype(np.float32)
        kinds = np.r_[np.zeros(len(own_words)), 2 - has_phrases[used], 0, 1, 2].astype(np.uint8)
        rarities = np.log1p(np.float32(texts) / row_counts)
        rows = np.arange(len(kinds), dtype=np.int32)
        if threads > 1:
            row_counts[-3:] = texts
            order = np.argsort(-np.log2(row_counts).astype(np.int8), kind="stable")
            rows[order], kinds, rarities = rows.copy(), kinds[order], rarities[order]

        rare_word, rare_phrase, rare_character = rows[-3:]
        word_rows = np.full(len(words), rare_word, np.int32)
        word_rows[kept] = rows[: len(kept)]
        bucket_rows = bucket_counts.view(np.int32)  # Fresh memory is slow to touch.
        bucket_rows.fill(rare_phrase)
        bucket_rows[used] = rows[len(own_words) : -3]
        spelt = renumber(characters, bucket_rows).values
        spelt[spelt == rare_phrase] = rare_character
        spellings = Ragged(
            np.insert(spelt, characters.offsets[:-1][~is_end], word_rows[~is_end]),
            characters.offsets + offsets_from(~is_end),
        )
        phrases, end_row = renumber(phrases, bucket_rows), int(rows[len(kept)])
        return cls(own_words, used, rows, kinds, rarities, documents, spellings, phrases, end_row)

    def weights(self, weighting: Weighting) -> Floats:
        """For each row."""
        by_kind = np.array(weighting[1:], np.float32)
        return by_kind[self.kinds] * self.rarities ** np.float32(weighting.power)

    def most_rows(self) -> int:
        """At least as many rows as the longest text has."""
        most = self.documents.lengths.max() * int(self.spellings.lengths.max())
        most = min(most, len(self.spellings.values) * _FULL_TALLY.bit_length())
        return int(most + self.phrases.lengths.max()) + 1


@inline
def counts_again(tallies: Array, word: int) -> bool:
    """Tally a use of a word, and say whether it is the 1st, 2nd, 4th and so on up to the 128th."""
    uses = min(tallies[uint64(word)] + 1, _FULL_TALLY)
    tallies[uint64(word)] = uses
    return bool(uses & (uses - 1) == 0)


@inline
def is_new(marks: Array, item: int) -> bool:
    """Set an item's bit, and say whether it was clear."""
    byte, bit = uint64(item >> 3), 1 << (item & 7)
    was_clear = marks[byte] & bit == 0
    marks[byte] |= bit
    return bool(was_clear)


def _counted_features(
    documents: Ragged, hashes: Array, hashing: Hashing, bucket_counts: Array, threads: int
) -> tuple[Ragged, Array, Ragged]:
    """Each text's words, how many texts have each, and each text's buckets, which are counted."""
    counts = np.zeros(len(hashes) - 1, np.uint32)

    def listed(block: slice) -> tuple[Ragged, Array, Ragged]:
        texts, holders = documents[block].copy(), np.zeros_like(counts)
        buckets = hashing.of_words(Ragged(hashes.take(texts.values), texts.offsets))
        _thin_repeats(texts.values, texts.offsets, np.zeros(len(counts), np.uint8), holders)
        _negate_repeats(buckets.values, buckets.offsets, np.zeros(hashing.buckets // 8 + 1, "u1"))
        return drop_negative(texts), holders, drop_negative(buckets)

    with Spool(np.int32) as values, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1))

        def counted(words: Ragged, holders: Array, buckets: Ragged) -> Ragged:
            np.add(counts, holders, out=counts)
            np.add.at(bucket_counts, buckets.values, np.uint32(1))
            offsets.append(len(values) + buckets.offsets[1:])
            values.append(buckets.values)
            return words

        blocks = map_shards(listed, documents.blocks(_TOKENS_A_BLOCK), threads)
        words = spooled(counted(*block) for block in blocks)
        return words, counts, Ragged(values.map(), offsets.map())


@kernel
def _thin_repeats(words: Ids, offsets: Offsets, tallies: Array, holders: Array) -> None:
    """Negate the uses that do not count, and add up how many texts hold each word."""
    for text in range(len(offsets) - 1):
        for at in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            word = words[at]
            holders[uint64(word)] += tallies[uint64(word)] == 0
            words[at] = word if counts_again(tallies, word) else -1
        for at in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            tallies[uint64(max(words[at], 0))] = 0


@kernel
def _negate_repeats(values: Ids, offsets: Offsets, marks: Array) -> None:
    for row in range(len(offsets) - 1):
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            values[at] = values[at] if is_new(marks, values[at]) else -1
        for at in range(uint64(offsets[row]), uint64(offsets[row + 1])):
            marks[uint64(max(values[at], 0) >> 3)] = 0
