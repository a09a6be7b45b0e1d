"""An inverted index."""

from typing import NamedTuple, Self

import numpy as np

from firth.analysis.analyzer import STOP_BYTE
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Offsets, offsets_from
from firth.counts.csr import Csr
from firth.counts.terms import TermCounts
from firth.io import storage


class InvertedIndex(NamedTuple):
    """Raw counts, so that documents can come and go. It is replaced, never changed."""

    terms: Vocabulary
    postings: Csr
    """A row for each term, and a column for each document."""
    lengths: Offsets
    """The terms of each document, stop words aside."""

    @classmethod
    def of(cls, counts: TermCounts, threads: int) -> Self:
        terms, matrix = counts.terms.strings, counts.matrix
        postings = matrix.transposed(threads)
        lengths = matrix.row_sums()
        for term in np.flatnonzero(terms.data[terms.offsets[:-1]] == STOP_BYTE).tolist():
            uses = postings.rows(slice(term, term + 1))
            lengths[uses.columns] -= uses.values
        return cls(Vocabulary(terms), postings, lengths.astype(np.int64))

    def joined(self, other: "InvertedIndex") -> "InvertedIndex":
        from scipy.sparse import hstack

        terms = Vocabulary(self.terms.strings)
        new_ids = terms.merge(other.terms)
        own, added = self.postings.to_scipy(), other.postings.to_scipy()[np.argsort(new_ids)]
        sizes = np.zeros(len(terms), np.int64)
        sizes[new_ids] = other.postings.lengths
        added = Csr.of(added)._replace(offsets=offsets_from(sizes)).to_scipy()
        own.resize(len(terms), own.shape[1])
        postings = Csr.of(hstack([own, added], "csr"))
        return InvertedIndex(terms, postings, np.r_[self.lengths, other.lengths])

    def keeping(self, kept: Array) -> "InvertedIndex":
        """Only the documents where `kept` is true, and only their terms."""
        offsets, documents, counts, _ = self.postings
        new_ids = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        copy = Csr(offsets.copy(), documents.astype(np.int32), counts.copy(), len(kept))
        postings = copy.renumbered(new_ids, int(kept.sum()))
        used = np.flatnonzero(postings.lengths)
        postings = postings._replace(offsets=offsets_from(postings.lengths[used]))
        return InvertedIndex(self.terms.take(used), postings, self.lengths[kept])

    def arrays(self) -> dict[str, Array]:
        return (
            self.terms.arrays("terms")
            | self.postings.arrays("postings")
            | {"lengths": self.lengths}
        )

    @classmethod
    def restore(cls, stored: storage.Stored) -> Self:
        terms = Vocabulary.restore(stored, "terms")
        lengths = stored.indices("lengths", np.int64, [None], 2**62)
        postings = Csr.restore(stored, "postings", len(terms), len(lengths))
        if len(terms) and not (
            postings.lengths.min() > 0
            and postings.lengths.max() <= len(lengths)
            and 1 <= postings.values.min() <= postings.values.max() < np.inf
        ):
            raise stored.damaged("its postings are impossible")
        return cls(terms, postings, lengths)
