"""Topics by latent Dirichlet allocation (Blei et al. 2003), on scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from firth.core.arrays import Array, Floats
from firth.core.errors import InputError, check_choice, check_integer, check_number
from firth.core.estimator import Estimator
from firth.core.progress import progress_bar
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike
from firth.corpus.rules import WordRuleLike
from firth.counts.cells import Sparse
from firth.counts.nearest import best
from firth.counts.stop_words import StopWords
from firth.counts.tfidf import Tfidf
from firth.vectors import Vectors

MAX_TOPICS = 10_000
_BATCHES = 100
_LEAST_BATCH, _MOST_BATCH = 256, 4096


@dataclass(eq=False, repr=False)
class LDA(Estimator):
    """After `fit`, `documents_` has each document's mix of topics, and in `vectors_` a word's
    vector is its probability under each topic. Topics are numbered by falling share of the text.

    Parameters
    ----------
    epochs
        Passes over the documents.
    alpha, eta
        The priors of a document's topics and of a topic's words. By default, 1 / topics.
    words, stop_words, ngrams, min_df, max_df, max_terms
        As for `Tfidf`.
    """

    topics: int = 20
    epochs: int = 10
    alpha: float | None = None
    eta: float | None = None
    words: WordRuleLike | None = None
    stop_words: StopWords = "english-long"
    ngrams: int | tuple[int, int] = 1
    min_df: float = 2
    max_df: float = 1.0
    max_terms: int | None = 50_000
    seed: int = 0
    threads: int | None = None
    progress: bool = False

    def fit(self, documents: CorpusLike, y: object = None) -> Self:
        self._check_settings()
        shared = ("words", "stop_words", "ngrams", "min_df", "max_df", "max_terms", "threads")
        settings = {name: getattr(self, name) for name in (*shared, "progress")}
        counter = Tfidf(idf="none", norm=None, dtype="float64", **settings)
        counts = counter.fit_transform(documents)
        model = self._fitted(counts)
        mixes = model.transform(counts)
        sizes = np.asarray(counts.sum(1)).ravel() @ mixes
        self._counter, self._model, self._order = counter, model, np.argsort(-sizes, kind="stable")
        self._holders = counts.astype(bool).tocsc()
        self.documents_: Floats = mixes[:, self._order].astype(np.float32)
        self.shares_ = sizes[self._order] / sizes.sum()
        weights = model.components_[self._order]
        self.vectors_ = Vectors(
            counter.terms_,
            (weights / weights.sum(1, keepdims=True)).T,
            counts=np.asarray(counts.sum(0), np.int64).ravel(),
            rule=counter.analyzer_.rule,
            info={"method": "lda", "settings": {"topics": self.topics, "epochs": self.epochs}},
        )
        return self

    def fit_transform(self, documents: CorpusLike, y: object = None) -> Floats:
        return self.fit(documents).documents_

    def transform(self, documents: CorpusLike) -> Floats:
        """Each document's mix of topics. One with no known word has them all equally."""
        topics = self.vectors_.dim
        counts = self._counter.transform(documents)
        mixes = self._model.transform(counts) if counts.shape[0] else np.zeros((0, topics))
        ordered: Floats = mixes[:, self._order].astype(np.float32)
        return ordered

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
        return np.array([_coherence(self._holders[:, top], measure) for top in self._top(k)])

    def _top(self, k: int) -> list[Array]:
        check_integer("k", k, 1)
        return [best(column, np.arange(len(column)), k) for column in self.vectors_.matrix.T]

    def _check_settings(self) -> None:
        check_integer("topics", self.topics, 1, MAX_TOPICS)
        check_integer("epochs", self.epochs, 1)
        check_integer("seed", self.seed, 0, 2**32 - 1)
        thread_count(self.threads)
        for name, prior in {"alpha": self.alpha, "eta": self.eta}.items():
            if prior is not None:
                check_number(name, prior, 1e-6, 1)

    def _fitted(self, counts: Sparse) -> Any:
        """Online variational Bayes (Hoffman et al. 2010), which needs the documents shuffled."""
        from sklearn.decomposition import LatentDirichletAllocation

        if counts.shape[1] < 2:
            raise InputError("topics need at least 2 terms: lower min_df, or give more text")
        documents, generator = counts.shape[0], np.random.default_rng(self.seed)
        # Every batch pays for a pass over all topics' words, so a large corpus takes large ones.
        size = min(max(documents // _BATCHES, _LEAST_BATCH), _MOST_BATCH)
        model = LatentDirichletAllocation(
            self.topics,
            doc_topic_prior=self.alpha,
            topic_word_prior=self.eta,
            batch_size=size,
            total_samples=documents,
            random_state=self.seed,
        )
        with progress_bar("Training", self.epochs * documents, self.progress) as advance:
            for _ in range(self.epochs):
                order = generator.permutation(documents)
                for batch in np.array_split(order, -(-documents // size)):
                    model.partial_fit(counts[batch])
                    advance(len(batch))
        return model


def _coherence(holders: Sparse, measure: str) -> float:
    """`holders` says which documents hold each word, the likeliest word first."""
    together = (holders.T.astype(np.int64) @ holders).toarray()
    first, second = np.triu_indices(len(together), 1)
    both, alone = together[first, second], together.diagonal()
    if measure == "umass":
        return float(np.log((both + 1) / alone[first]).mean())
    joint, shares = both / holders.shape[0], alone / holders.shape[0]
    scores = np.where(both > 0, 1.0, -1.0)
    some = (joint > 0) & (joint < 1)
    scores[some] = np.log((shares[first] * shares[second])[some]) / np.log(joint[some]) - 1
    return float(scores.mean())
