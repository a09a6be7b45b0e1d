"""Vectors from counts, by truncated SVD: of PPMI (Levy et al. 2015), or LSA (Deerwester 1990)."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike
from firth.counts.association import Association, check_association
from firth.counts.cooccurrence import Context, count_documents
from firth.counts.csr import Csr
from firth.counts.factorization import Factors, truncated_svd
from firth.counts.terms import TermCounter
from firth.counts.weights import Weighting
from firth.errors import FirthWarning, InputError, check_integer, check_number
from firth.io import storage
from firth.io.files import Location
from firth.io.memory_size import memory_bytes
from firth.models.base import VectorModel
from firth.models.counted import context_counts
from firth.models.settings.vectors import FactorSettings, LSASettings, SVDSettings
from firth.rules import stored_rule
from firth.vectors import Vectors

KIND = "lsa"
VERSION = 2


@dataclass(eq=False, repr=False, kw_only=True)
class FactorModel(FactorSettings, VectorModel):
    """A method that factors counts. `singular_values_` has one value for each dimension."""

    def check_settings(self) -> None:
        super().check_settings()
        check_number("eigenvalue_power", self.eigenvalue_power, 0, 2)
        check_integer("iterations", self.iterations, 1, 1000)
        memory_bytes(self.memory)

    def _factored(self, matrix: Csr) -> Factors:
        """The matrix's truncated SVD, with both sides scaled, if it has any rank."""
        factors = self._scaled_factors(matrix)
        if not (rank := np.count_nonzero(factors.values)):
            raise InputError("every weight is zero, so there is nothing to factor: give more text")
        if rank < self.dim:
            message = f"the matrix has rank {rank}, so the last {self.dim - rank} dimensions are 0"
            warnings.warn(message, FirthWarning, stacklevel=5)
        self.singular_values_ = factors.values
        return factors

    def _scaled_factors(self, matrix: Csr) -> Factors:
        threads = thread_count(self.threads)
        left, values, right = truncated_svd(
            matrix, int(self.dim), self.iterations, self.seed, threads, self.progress
        )
        scales = (values**self.eigenvalue_power).astype(np.float32)
        left *= scales
        right *= scales
        return Factors(left, values, right)


@dataclass(eq=False, repr=False, kw_only=True)
class SVD(SVDSettings, FactorModel):
    """Word vectors from the word-word matrix, weighted by positive PMI and reduced by SVD."""

    method = "svd"

    def check_settings(self) -> None:
        super().check_settings()
        Context(self.window, self.side, self.distance)
        check_association("ppmi", self.smoothing, self.shift)

    def view(self, corpus: EncodedCorpus) -> Floats:
        """The matrix alone, for a model that has other views too, so that any rank will do."""
        return self._scaled_factors(self._ppmi(corpus)).left

    def sided_view(self, corpus: EncodedCorpus) -> Floats:
        """As `view`, but a word on the left is another context than the same word on the right."""
        from scipy.sparse import hstack

        sides = [replace(self, side=side)._ppmi(corpus) for side in ("left", "right")]
        blocks = (
            Csr.of(hstack([side.rows(rows).to_scipy() for side in sides], "csr"))
            for rows in sides[0].blocks()
        )
        width, cells = 2 * len(corpus.vocabulary), 2 * len(sides[0].values)
        both = Csr.gathered(blocks, width, memory_bytes(self.memory) // 4, cells)
        return self._scaled_factors(both).left

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        return self._labelled(corpus, self._factored(self._ppmi(corpus)).left)

    def _ppmi(self, corpus: EncodedCorpus) -> Csr:
        budget, threads = memory_bytes(self.memory), thread_count(self.threads)
        context = Context(self.window, self.side, self.distance)
        counts = context_counts(corpus, context, budget, threads, self.progress)
        ppmi = Association(counts, "ppmi", self.smoothing, self.shift)

        def overwrite(rows: slice) -> None:  # A copy would double the peak of memory.
            counts.rows(rows).values[:] = ppmi.of_rows(rows).values

        list(map_shards(overwrite, counts.blocks(), threads))
        return counts


@dataclass(eq=False, repr=False, kw_only=True)
class LSA(LSASettings, FactorModel):
    """Vectors for words and documents, from the weighted term-document matrix.

    `documents_` has a row for each document.
    """

    method = "lsa"

    def check_settings(self) -> None:
        super().check_settings()
        self._weighting()

    def fit_transform(self, documents: CorpusLike, y: None = None) -> Floats:
        """Learn the axes, and give each document its row."""
        return self.fit(documents).documents_

    def transform(self, documents: CorpusLike) -> Floats:
        """Fold documents in. Those that `fit` saw land on their rows of `documents_`."""
        vectors, values = self.vectors_, self.singular_values_
        counts, _ = self._counter.count(documents, self.threads)
        self._weigh(counts)
        inverses = 1 / np.where(values > 0, values, np.inf)
        folded: Floats = counts.to_scipy() @ vectors.matrix * inverses.astype(np.float32)
        return folded

    def save(self, location: Location) -> None:
        """Store all that `transform` needs, which `vectors_.save` does not."""
        arrays = self._counter.arrays() | {
            "matrix": self.vectors_.matrix,
            "singular_values": self.singular_values_,
            "frequencies": self._frequencies,
        }
        metadata = {
            "rule": self._counter.analyzer.settings(),
            "documents": self._documents,
            "settings": self.stored_settings(),
        }
        storage.save(location, KIND, VERSION, arrays, metadata)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open what `save` wrote."""
        stored = storage.load(location, KIND, VERSION).in_memory()
        model = cls().set_params(**stored.field("settings", dict))
        model.check_settings()
        terms, rule = Vocabulary.restore(stored, "terms"), stored_rule(stored)
        documents = stored.field("documents", int)
        matrix = stored.array("matrix", np.float32, [len(terms), model.dim])
        model.vectors_ = Vectors(terms.words, matrix, rule=rule)
        model.singular_values_ = stored.array("singular_values", np.float64, [model.dim])
        frequencies = stored.indices("frequencies", np.int64, [len(terms)], documents + 1)
        model._know(TermCounter(rule, terms), frequencies, documents)
        return model

    def _learn(self, corpus: EncodedCorpus) -> Vectors:
        words, allowance = corpus.vocabulary.words, memory_bytes(self.memory) // 2
        blocks = count_documents(corpus.documents, len(words))
        counts = Csr.gathered(blocks, len(words), allowance, len(corpus.documents.values))
        counter = TermCounter(corpus.rule, corpus.vocabulary)
        self._know(counter, counts.column_totals()[0], counts.height)
        self._weigh(counts)
        factors = self._factored(counts)
        self.documents_ = factors.left
        return self._labelled(corpus, factors.right)

    def _know(self, counter: TermCounter, frequencies: Array, documents: int) -> None:
        self._counter, self._frequencies, self._documents = counter, frequencies, documents

    def _weighting(self) -> Weighting:
        return Weighting(self.tf, self.idf, self.norm)

    def _weigh(self, counts: Csr) -> None:
        weighting, threads = self._weighting(), thread_count(self.threads)
        idf = weighting.inverse_frequencies(self._frequencies, self._documents)
        weighting.apply(counts, counts.row_sums(), self._frequencies, idf, threads)
