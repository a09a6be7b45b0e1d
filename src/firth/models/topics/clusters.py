"""Topics as clusters of documents' vectors, named by their distinctive words."""

import warnings
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from firth.arrays import Array, Floats, Ids
from firth.core.ragged import Ragged
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.counts.csr import BLOCK_ENTRIES, count_rows
from firth.errors import InputError
from firth.models.topics.base import TopicModel
from firth.vectors.encoders import EncoderLike, as_encoder, as_rows
from firth.vectors.measures import unit

_FITTED_ROWS, _ROWS_A_CLUSTER = 20_000, 50
_MOST_STEPS = 30


@dataclass(eq=False, repr=False)
class TopicClusters(TopicModel):
    """Clusters documents by meaning, and names each cluster by its distinctive words.

    After `fit`, `labels_` has each document's cluster, or -1 if its vector is zero. Clusters are
    numbered by falling share of the documents, and there are fewer if documents are few or alike.

    Parameters
    ----------
    topics
        The most clusters.
    vectors
        A sentence model or word vectors, their file, folder or hub name, or each document's row.
    words, language, stop_words, keep_numbers, ngrams, min_df, max_df, max_terms
        Which words may name a cluster, as for `LDA`.
    """

    vectors: EncoderLike | Array | None = field(default=None, kw_only=True)
    min_df: float = field(default=1, kw_only=True)

    def fit(self, documents: CorpusLike, y: None = None) -> Self:
        """Cluster the documents, and weigh the words of each cluster."""
        self._check_settings()
        if self.vectors is None:
            raise InputError("clusters need vectors: a model, or a row for each document")
        corpus = as_corpus(documents).repeatable()
        _, terms, self._ids = self._read(corpus)
        if isinstance(self.vectors, np.ndarray) or hasattr(self.vectors, "columns"):
            rows = as_rows(self.vectors, "vectors")
        else:
            rows = as_encoder(self.vectors, lambda: corpus).transform(corpus)
        if len(rows) != len(self._ids):
            raise InputError(f"there are {len(self._ids):,} documents, but {len(rows):,} vectors")
        self.labels_, self._cosines = _clustered(rows, self.topics, self.seed, self.threads)
        sizes = np.bincount(self.labels_[self.labels_ >= 0])
        self.shares_ = sizes / sizes.sum()
        self._terms = terms.words
        self.weights_ = _distinctiveness(self._ids, len(terms), self.labels_, sizes)
        return self

    def fit_predict(self, documents: CorpusLike, y: None = None) -> Ids:
        """`fit`, and return `labels_`."""
        return self.fit(documents).labels_

    def _words(self) -> tuple[list[str], Array]:
        weights = self.weights_
        return self._terms, weights

    def _typicality(self, topic: int) -> Array:
        return np.where(self.labels_ == topic, self._cosines, -np.inf)


def _clustered(rows: Floats, most: int, seed: int, threads: int | None) -> tuple[Ids, Floats]:
    """By k-means on directions: each row's cluster, and its cosine to the centre of that."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    usable = np.flatnonzero(rows.any(1))
    if not len(usable):
        raise InputError("no document has a vector: the model knows none of their words")
    size = min(len(usable), max(_FITTED_ROWS, _ROWS_A_CLUSTER * most))
    sample = unit(rows[np.sort(np.random.default_rng(seed).choice(usable, size, replace=False))])
    # What all documents of a collection share would otherwise make them all look alike.
    mean = sample.mean(0)
    means = KMeans(min(most, size), max_iter=_MOST_STEPS, random_state=seed)
    # Equal rows leave clusters empty, with a warning.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(thread_count(threads)):
        centres = unit(means.fit(unit(sample - mean)).cluster_centers_)
    labels, cosines = np.full(len(rows), -1, np.int32), np.zeros(len(rows), np.float32)
    for block in np.array_split(usable, len(usable) * len(centres) // (1 << 22) + 1):
        scores = unit(unit(rows[block]) - mean) @ centres.T
        labels[block], cosines[block] = scores.argmax(1), scores.max(1)
    order = np.argsort(-np.bincount(labels[usable]), kind="stable")
    labels[usable] = np.argsort(order)[labels[usable]]
    return labels, cosines


def _distinctiveness(documents: Ragged, terms: int, labels: Ids, sizes: Array) -> Floats:
    """For each term and cluster, p log(p / q): its part in the cluster's divergence from the rest.

    p and q are the shares of the documents inside and outside that have the term.
    """
    counts = np.zeros((terms, len(sizes) + 1), np.float32)  # The last column is for the label -1.
    for block in documents.blocks(max(BLOCK_ENTRIES, terms)):
        present = count_rows(documents[block], terms)
        np.add.at(counts, (present.columns, present.spread(labels[block])), np.float32(1))
    inside = counts[:, :-1]
    outside = (inside.sum(1, keepdims=True) - inside + 0.5) / (sizes.sum() - sizes + 1)
    shares = inside / sizes
    return np.asarray(shares * np.log((shares / outside).clip(1)), np.float32)
