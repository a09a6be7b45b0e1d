"""Topics by latent Dirichlet allocation (Blei et al. 2003)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats
from firth.core.progress import progress_bar
from firth.core.workers import map_shards, thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.counts.csr import count_rows
from firth.counts.terms import TermCounter
from firth.errors import InputError, check_integer, check_number
from firth.io import storage
from firth.io.files import Location
from firth.models.settings.topics import LDASettings
from firth.models.topics.base import TopicModel
from firth.models.topics.inference import CollapsedInference, VariationalInference
from firth.models.topics.sampler import GibbsSampler
from firth.rules import stored_rule
from firth.vectors import Vectors

KIND = "lda"
VERSION = 3
_STORED_SETTINGS = (
    *("topics", "epochs", "alpha", "eta", "keep_numbers"),
    *("min_df", "max_df", "max_terms", "seed"),
)
_SWEEPS_AN_EPOCH = 12
_BLOCK_ENTRIES = 1 << 15
_TYPICAL_WORDS = 10
"""A document that is much shorter says too little to be typical, however pure it is."""


@dataclass(eq=False, repr=False)
class LDA(LDASettings, TopicModel):
    """The topics of documents, by latent Dirichlet allocation.

    After `fit`, `documents_` has each document's mix of topics and `labels_` its main one, or -1
    if it has no known word. In `vectors_`, a word's vector is its probability under each topic.
    Topics are numbered by falling share of the text.
    """

    def fit(self, documents: CorpusLike, y: None = None) -> Self:
        """Find the topics, and each document's mix of them."""
        self._check_settings()
        analyzer, terms, ids = self._read(as_corpus(documents))
        if len(terms) < 2:
            raise InputError("topics need at least 2 terms: lower min_df, or give more text")
        threads, sweeps = thread_count(self.threads), self.epochs * _SWEEPS_AN_EPOCH
        sampler = GibbsSampler(ids, len(terms), self.topics, self.alpha, self.eta, self.seed)
        with progress_bar("Training", sweeps, self.progress) as advance:
            weights, alpha = sampler.run(sweeps, threads, advance)
        sizes = weights.sum(0) - sampler.eta * len(terms)
        order = np.argsort(-sizes, kind="stable")
        self._hold(analyzer, terms, weights.T[order], terms.counts, alpha[order])
        self._ids, self.shares_ = ids, sizes[order].clip(0) / sizes.sum()
        self.documents_: Floats = np.empty((len(ids), self.topics), np.float32)

        def infer(block: slice) -> None:
            self.documents_[block] = self._infer(count_rows(ids[block], len(terms)))

        list(map_shards(infer, ids.blocks(_BLOCK_ENTRIES), threads))
        self.labels_ = np.where(ids.lengths > 0, self.documents_.argmax(1), -1).astype(np.int32)
        return self

    def fit_transform(self, documents: CorpusLike, y: None = None) -> Floats:
        """`fit`, and return `documents_`."""
        return self.fit(documents).documents_

    def transform(self, documents: CorpusLike) -> Floats:
        """Each document's mix of topics. One with no known word has them all equally."""
        self._words()  # Raises if nothing has been fitted.
        counts, threads = self._counter.count(documents, self.threads)[0], self.threads
        blocks = [counts.rows(block) for block in counts.blocks(_BLOCK_ENTRIES)] or [counts]
        return np.concatenate(list(map_shards(self._infer, blocks, thread_count(threads))))

    def save(self, location: Location) -> None:
        """Store the topics and all that `transform` needs, but nothing of single documents."""
        assert self.vectors_.counts is not None
        arrays = {"weights": self._weights, "counts": self.vectors_.counts, "shares": self.shares_}
        if self._alpha is not None:
            arrays["alpha"] = self._alpha
        settings = {name: getattr(self, name) for name in _STORED_SETTINGS}
        metadata = {"analyzer": self._counter.analyzer.settings(), "settings": settings}
        storage.save(location, KIND, VERSION, arrays | self._counter.arrays(), metadata)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Read what `save` wrote."""
        stored = storage.load(location, KIND, VERSION).in_memory()
        analyzer, terms = stored_rule(stored, "analyzer"), Vocabulary.restore(stored, "terms")
        model = cls(
            words=analyzer.word_rule,
            language=analyzer.language,
            stop_words=sorted(analyzer.stop_words) or None,
            keep_numbers=True,  # Unless the file has this setting.
            ngrams=analyzer.ngrams,
        )
        model.set_params(**stored.field("settings", dict))._check_settings()
        weights, alpha = stored.array("weights", np.float64, [model.topics, len(terms)]), None
        if "alpha" in stored.arrays:
            alpha = stored.array("alpha", np.float32, [model.topics])
        for numbers in (weights, weights if alpha is None else alpha):
            if not numbers.size or not 1e-20 < numbers.min() <= numbers.max() < 1e20:
                raise stored.damaged("its weights are not all positive numbers")
        model._hold(analyzer, terms, weights, stored.array("counts", np.int64, [len(terms)]), alpha)
        model.shares_ = stored.array("shares", np.float64, [model.topics])
        return model

    def _hold(
        self,
        analyzer: Analyzer,
        terms: Vocabulary,
        weights: Array,
        counts: Array,
        alpha: Floats | None,
    ) -> None:
        """Topics that were fitted by variational Bayes have no `alpha` of their own."""
        self._counter, self._weights, self._alpha = TermCounter(analyzer, terms), weights, alpha
        probabilities = (weights / weights.sum(1, keepdims=True)).T
        self._infer = (
            VariationalInference(weights, self.alpha or 1 / len(weights))
            if alpha is None
            else CollapsedInference(probabilities, alpha)
        )
        self.vectors_ = Vectors(
            terms.words,
            probabilities,
            counts=counts,
            rule=analyzer.word_rule,
            info={"method": "lda", "settings": {"topics": self.topics, "epochs": self.epochs}},
        )

    def _words(self) -> tuple[list[str], Array]:
        return self.vectors_.words, self.vectors_.matrix

    def _typicality(self, topic: int) -> Array:
        lengths = self._fitted_ids("typical_documents").lengths
        scores = self.documents_[:, topic] * lengths / (lengths + _TYPICAL_WORDS)
        return np.where(lengths > 0, scores, -np.inf)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_integer("epochs", self.epochs, 1)
        for name, prior in {"alpha": self.alpha, "eta": self.eta}.items():
            if prior is not None:
                check_number(name, prior, 1e-6, 1)
