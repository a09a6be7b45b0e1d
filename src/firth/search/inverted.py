"""The inverted index of one segment: for each term, its documents and its counts in them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Self

import numpy as np

from firth.analysis.analyzer import STOP_BYTE, Analyzer
from firth.analysis.encoder import encode_growing
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Ids, Offsets, offsets_from
from firth.core.strings import Strings
from firth.counts.csr import Csr, count_rows
from firth.errors import InputError
from firth.io.storage import Part, Stored
from firth.search.columns import (
    as_stored,
    narrowed,
    stored_numbers,
    stored_offsets,
    stored_strings,
    string_columns,
)
from firth.search.postings import BLOCK, Postings, pack, unpack


class InvertedIndex:
    """Raw counts, so that documents can come and go. Each array is checked on first use."""

    def __init__(self, stored: Stored, documents: int) -> None:
        self.stored, self.documents = stored, documents

    @classmethod
    def of_texts(
        cls, analyzer: Analyzer, blocks: Iterable[Strings], threads: int, expected: int = 0
    ) -> Self:
        """`expected` is a guess at the number of postings."""
        terms = Vocabulary()
        blocks_of_ids = encode_growing(analyzer, blocks, terms, threads)
        return cls._of_rows(
            terms, (count_rows(ids, len(terms)) for ids in blocks_of_ids), threads, expected
        )

    @classmethod
    def merged(cls, parts: Iterable[tuple["InvertedIndex", Array]], threads: int) -> Self:
        """The documents of each index where its mask is true, and only their terms."""
        terms = Vocabulary()

        def rows() -> Iterator[Csr]:
            for index, kept in parts:
                postings = index.unpacked(kept)
                used, new_ids = (
                    np.flatnonzero(postings.lengths),
                    np.zeros(postings.height, np.int32),
                )
                new_ids[used] = terms.merge(index.terms.take(used))
                counts = postings.transposed(threads)
                yield counts._replace(columns=new_ids[counts.columns])

        return cls._of_rows(terms, rows(), threads)

    @classmethod
    def of_version_1(cls, stored: Stored) -> Self:
        terms = Vocabulary.restore(stored, "terms")
        lengths = stored.indices("lengths", np.int64, [None], 2**31)
        postings = Csr.restore(stored, "postings", len(terms), len(lengths))
        rises = np.diff(postings.columns, prepend=-1) > 0
        if len(terms) and not (
            postings.lengths.min() > 0
            and 1 <= postings.values.min() <= postings.values.max() < 2**31
            and (rises | np.isin(np.arange(len(rises)), postings.offsets)).all()
        ):
            raise stored.damaged("its postings are impossible")
        return cls._packed(terms, postings, lengths, 1)

    @classmethod
    def _of_rows(
        cls, terms: Vocabulary, rows: Iterable[Csr], threads: int, expected: int = 0
    ) -> Self:
        counts = Csr.gathered(rows, 0, expected=expected)
        postings, lengths = counts._replace(width=len(terms)).transposed(threads), counts.row_sums()
        del counts
        strings = terms.strings
        for term in np.flatnonzero(strings.data[strings.offsets[:-1]] == STOP_BYTE).tolist():
            uses = postings.rows(slice(term, term + 1))
            lengths[uses.columns] -= uses.values
        return cls._packed(terms, postings, lengths, threads)

    @classmethod
    def _packed(cls, terms: Vocabulary, postings: Csr, lengths: Array, threads: int) -> Self:
        data, sizes = pack(postings, threads)
        arrays = string_columns("terms", terms.strings) | {
            "postings": data,
            "postings.sizes": narrowed(sizes),
            "frequencies": narrowed(postings.lengths),
            "lengths": narrowed(lengths),
        }
        return cls(as_stored(Part(arrays, {})), len(lengths))

    @cached_property
    def terms(self) -> Vocabulary:
        strings = stored_strings(self.stored, "terms")
        return Vocabulary(Strings(strings.data.copy(), strings.offsets))

    @cached_property
    def lengths(self) -> Ids:
        """The terms of each document, stop words aside."""
        return stored_numbers(self.stored, "lengths", self.documents, 2**31).astype(np.int32)

    @cached_property
    def total_length(self) -> int:
        return int(self.lengths.sum())

    @cached_property
    def postings(self) -> Postings:
        stored, terms = self.stored, len(self.terms)
        starts = stored_offsets(stored, "postings", terms)
        frequencies = stored_numbers(stored, "frequencies", terms, self.documents + 1)
        if (frequencies > BLOCK * np.diff(starts)).any():
            raise self.damaged()
        return Postings(stored.arrays["postings"], starts, frequencies.astype(np.int32))

    @cached_property
    def first_blocks(self) -> Offsets:
        """The number of each term's first block, among all blocks."""
        return offsets_from(-(-self.postings.frequencies // BLOCK))

    def unpacked(self, kept: Array) -> Csr:
        """A row for each term, and a column for each document where `kept` is true."""
        matrix = unpack(self.postings, offsets_from(self.postings.frequencies), self.documents)
        if matrix is None:
            raise self.damaged()
        new_ids = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        return matrix.renumbered(new_ids, int(kept.sum()))

    def damaged(self) -> InputError:
        return self.stored.damaged("its postings are impossible")
