"""Topics by latent Dirichlet allocation (Blei et al. 2003), on scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats
from firth.core.estimator import Estimator
from firth.core.progress import progress_bar
from firth.core.topk import top_k
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.counts.csr import Sparse
from firth.counts.terms import TermCounter
from firth.counts.tfidf import Tfidf
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.io import storage
from firth.io.files import Location
from firth.models.settings.topics import LDASettings
from firth.rules import analyzer_for, stored_rule
from firth.vectors import Vectors

KIND = "lda"
VERSION = 2
MAX_TOPICS = 10_000
_STORED_SETTINGS = ("topics", "epochs", "alpha", "eta", "min_df", "max_df", "max_terms", "seed")
_BATCHES = 100
_LEAST_BATCH, _MOST_BATCH = 256, 4096


@dataclass(eq=False, repr=False)
class LDA(LDASettings, Estimator):
    """The topics of documents, by latent Dirichlet allocation.

    After `fit`, `documents_` has each document's mix of topics, and in `vectors_` a word's
    vector is its probability under each topic. Topics are numbered by falling share of the text.
    """

    def fit(self, documents: CorpusLike, y: object = None) -> Self:
        self._check_settings()
        documents = as_corpus(documents)
        analyzer = analyzer_for(
            documents,
            "topics",
            words=self.words,
            language=self.language,
            stop_words=self.stop_words,
        )
        shared = ("ngrams", "min_df", "max_df", "max_terms", "threads", "progress")
        settings = {name: getattr(self, name) for name in shared}
        settings |= {"words": analyzer.word_rule, "stop_words": analyzer.stop_words}
        counter = Tfidf(idf="none", norm=None, dtype="float64", **settings)
        counts = counter.fit_transform(documents)
        uses = np.asarray(counts.sum(0), np.int64).ravel()
        ranked = np.argsort(-uses, kind="stable")
        counts, weights = counts[:, ranked], self._fitted(counts)[:, ranked]
        mixes = self._mixes(weights, counts)
        sizes = np.asarray(counts.sum(1)).ravel() @ mixes
        order = np.argsort(-sizes, kind="stable")
        terms = counter.counter_.vocabulary.take(ranked)
        self._hold(counter.analyzer_, terms, weights[order], uses[ranked])
        self._incidence: Sparse | None = counts.astype(bool).tocsc()
        self.documents_: Floats = mixes[:, order].astype(np.float32)
        self.shares_ = sizes[order] / sizes.sum()
        return self

    def fit_transform(self, documents: CorpusLike, y: object = None) -> Floats:
        return self.fit(documents).documents_

    def transform(self, documents: CorpusLike) -> Floats:
        """Each document's mix of topics. One with no known word has them all equally."""
        counts = self._counter.count(documents, self.threads)[0].to_scipy()
        return self._mixes(self._weights, counts).astype(np.float32)

    def save(self, location: Location) -> None:
        """Store the topics and all that `transform` needs, but nothing of single documents."""
        assert self.vectors_.counts is not None
        arrays = {"weights": self._weights, "counts": self.vectors_.counts, "shares": self.shares_}
        settings = {name: getattr(self, name) for name in _STORED_SETTINGS}
        metadata = {"analyzer": self._counter.analyzer.settings(), "settings": settings}
        storage.save(location, KIND, VERSION, arrays | self._counter.arrays(), metadata)

    @classmethod
    def load(cls, location: Location) -> Self:
        stored = storage.load(location, KIND, VERSION)
        analyzer, terms = stored_rule(stored, "analyzer"), Vocabulary.restore(stored, "terms")
        model = cls(words=analyzer.word_rule, stop_words=sorted(analyzer.stop_words) or None)
        model.set_params(ngrams=analyzer.ngrams, **stored.field("settings", dict))._check_settings()
        weights = stored.array("weights", np.float64, [model.topics, len(terms)])
        if not weights.size or not 0 < weights.min() <= weights.max() < 1e100:
            raise stored.damaged("its weights are not all positive numbers")
        model._hold(analyzer, terms, weights, stored.array("counts", np.int64, [len(terms)]))
        model.shares_, model._incidence = stored.array("shares", np.float64, [model.topics]), None
        return model

    def top_words(self, k: int = 10) -> list[list[tuple[str, float]]]:
        """Each topic's k likeliest words, with their probabilities."""
        words, matrix = self.vectors_.words, self.vectors_.matrix
        return [
            [(words[word], float(matrix[word, topic])) for word in top.tolist()]
            for topic, top in enumerate(self._top(k))
        ]

    def coherence(self, k: int = 10, measure: str = "npmi") -> Array:
        """For each topic, how well its k likeliest words go together in the fitted documents.

        This is the mean over pairs of `npmi`, from -1 to 1 (Lau et al. 2014), or of `umass`
        (Mimno et al. 2011).
        """
        check_integer("k", k, 2)
        check_choice("measure", measure, ("npmi", "umass"))
        tops = self._top(k)
        if self._incidence is None:
            raise InputError("coherence needs the fitted documents, which a saved model lacks")
        return np.array([_coherence(self._incidence[:, top], measure) for top in tops])

    def _hold(self, analyzer: Analyzer, terms: Vocabulary, weights: Array, counts: Array) -> None:
        self._counter, self._weights = TermCounter(analyzer, terms), weights
        self.vectors_ = Vectors(
            terms.words,
            (weights / weights.sum(1, keepdims=True)).T,
            counts=counts,
            rule=analyzer.word_rule,
            info={"method": "lda", "settings": {"topics": self.topics, "epochs": self.epochs}},
        )

    def _top(self, k: int) -> list[Array]:
        check_integer("k", k, 1)
        return [top_k(column, k) for column in self.vectors_.matrix.T]

    def _check_settings(self) -> None:
        check_integer("topics", self.topics, 1, MAX_TOPICS)
        check_integer("epochs", self.epochs, 1)
        check_integer("seed", self.seed, 0, 2**32 - 1)
        thread_count(self.threads)
        for name, prior in {"alpha": self.alpha, "eta": self.eta}.items():
            if prior is not None:
                check_number(name, prior, 1e-6, 1)

    def _solver(self, topics: int, **settings: Any) -> Any:
        from sklearn.decomposition import LatentDirichletAllocation

        priors = {"doc_topic_prior": self.alpha, "topic_word_prior": self.eta}
        return LatentDirichletAllocation(topics, random_state=self.seed, **priors, **settings)

    def _mixes(self, weights: Array, counts: Sparse) -> Array:
        from scipy.special import digamma

        if not counts.shape[0]:
            return np.zeros((0, len(weights)))
        model = self._solver(len(weights))
        model.components_, model.doc_topic_prior_ = weights, self.alpha or 1 / len(weights)
        expected_logs = digamma(weights) - digamma(weights.sum(1, keepdims=True))
        model.exp_dirichlet_component_ = np.exp(expected_logs)
        mixes: Array = model.transform(counts.astype(np.float64))
        return mixes

    def _fitted(self, counts: Sparse) -> Array:
        """Each topic's weights of words, by online variational Bayes (Hoffman et al. 2010)."""
        if counts.shape[1] < 2:
            raise InputError("topics need at least 2 terms: lower min_df, or give more text")
        documents, generator = counts.shape[0], np.random.default_rng(self.seed)
        # Every batch pays for a pass over all topics' words, so a large corpus takes large ones.
        size = min(max(documents // _BATCHES, _LEAST_BATCH), _MOST_BATCH)
        model = self._solver(self.topics, batch_size=size, total_samples=documents)
        with progress_bar("Training", self.epochs * documents, self.progress) as advance:
            for _ in range(self.epochs):
                order = generator.permutation(documents)
                for batch in np.array_split(order, -(-documents // size)):
                    model.partial_fit(counts[batch])
                    advance(len(batch))
        weights: Array = model.components_
        return weights


def _coherence(incidence: Sparse, measure: str) -> float:
    """A topic's coherence, from which documents have each of its words, the likeliest first."""
    together = (incidence.T.astype(np.int64) @ incidence).toarray()
    first, second = np.triu_indices(len(together), 1)
    both, alone = together[first, second], together.diagonal()
    if measure == "umass":
        return float(np.log((both + 1) / alone[first]).mean())
    joint, shares = both / incidence.shape[0], alone / incidence.shape[0]
    scores = np.where(both > 0, 1.0, -1.0)
    some = (joint > 0) & (joint < 1)
    scores[some] = np.log((shares[first] * shares[second])[some]) / np.log(joint[some]) - 1
    return float(scores.mean())
