"""Training texts as lists of rows: one for each word, and one for each bucket of n-grams in use."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Array, Floats, Ids, offsets_from
from firth.core.ngram_hash import END_OF_LINE
from firth.core.ragged import Ragged
from firth.core.renumber import renumber
from firth.core.strings import Strings
from firth.core.workers import map_shards
from firth.io.spool import Spool
from firth.models.classifier.hashing import Hashing, word_hashes

_TOKENS_A_BLOCK = 1 << 20
_CHARACTER_WEIGHT = 0.35
"""A word has several character n-grams, which would otherwise drown it."""


@dataclass(frozen=True, eq=False)
class Features:
    words: Strings
    """Those with a row of their own."""
    used: Ids
    """The buckets with a row."""
    rows: Ids
    """The row of each of `words`, and then of each of `used`."""
    weights: Floats
    """For each row. A rare feature says more than a common one."""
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
        words, counts = corpus.vocabulary.words, corpus.vocabulary.counts
        strings = Strings.encode([*words, END_OF_LINE])
        texts = np.count_nonzero(corpus.documents.lengths)
        characters = hashing.of_characters(strings)[:-1]
        bucket_counts = np.zeros(hashing.buckets, np.uint32)
        phrases = _word_ngrams(
            corpus.documents, word_hashes(strings), hashing, bucket_counts, threads
        )
        has_phrases = bucket_counts > 0
        np.add.at(
            bucket_counts, characters.values, np.repeat(np.uint32(counts), characters.lengths)
        )
        used = np.flatnonzero(bucket_counts >= min_count).astype(np.int32)

        # Every text ends with this word, so it gets a row below whether it is written or not.
        is_end = np.arange(len(words)) == (words.index(END_OF_LINE) if END_OF_LINE in words else -1)
        kept = np.flatnonzero(has_row & ~is_end)
        own_words = strings.take(np.append(kept, len(words)))
        row_counts = np.r_[counts[kept], texts, bucket_counts[used]]
        weights = np.log1p(texts / row_counts).astype(np.float32)
        weights[len(kept) + 1 :][~has_phrases[used]] *= _CHARACTER_WEIGHT
        rows = np.arange(len(weights), dtype=np.int32)
        if threads > 1:
            order = np.argsort(-np.log2(row_counts).astype(np.int8), kind="stable")
            rows[order], weights = rows.copy(), weights[order]

        end_row = int(rows[len(kept)])
        word_rows = np.full(len(words), end_row, np.int32)
        word_rows[kept] = rows[: len(kept)]
        bucket_rows = bucket_counts.view(np.int32)  # Fresh memory is slow to touch.
        bucket_rows.fill(-1)
        bucket_rows[used] = rows[len(kept) + 1 :]
        characters, has_row = renumber(characters, bucket_rows), has_row | is_end
        spellings = Ragged(
            np.insert(characters.values, characters.offsets[:-1][has_row], word_rows[has_row]),
            characters.offsets + offsets_from(has_row),
        )
        phrases = renumber(phrases, bucket_rows)
        return cls(own_words, used, rows, weights, spellings, phrases, end_row)

    def most_rows(self, documents: Ragged) -> int:
        """How many rows the longest text has."""
        most, sizes = 0, self.spellings.lengths
        for block in documents.blocks(_TOKENS_A_BLOCK):
            texts = documents[block]
            spelt = np.diff(offsets_from(sizes[texts.values])[texts.offsets])
            most = max(most, int((spelt + self.phrases[block].lengths).max()))
        return most + 1


def _word_ngrams(
    documents: Ragged, hashes: Array, hashing: Hashing, counts: Array, threads: int
) -> Ragged:
    """The buckets of each text, which are also added to `counts`."""

    def hashed(block: slice) -> Ragged:
        texts = documents[block]
        return hashing.of_words(Ragged(hashes.take(texts.values), texts.offsets))

    with Spool(np.int32) as buckets, Spool(np.int64) as offsets:
        offsets.append(np.zeros(1))
        for found in map_shards(hashed, documents.blocks(_TOKENS_A_BLOCK), threads):
            np.add.at(counts, found.values, np.uint32(1))
            offsets.append(len(buckets) + found.offsets[1:])
            buckets.append(found.values)
        return Ragged(buckets.map(), offsets.map())
