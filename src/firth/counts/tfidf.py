"""Term-document matrices with TF-IDF weights."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from firth.analysis.analyzer import Analyzer
from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Offsets
from firth.core.estimator import Estimator
from firth.core.executor import ClusterLike
from firth.core.ragged import Ragged
from firth.core.workers import thread_count
from firth.corpus.corpus import Corpus, CorpusLike, as_corpus
from firth.corpus.word_rules import WordRuleLike
from firth.counts.csr import Csr, Sparse
from firth.counts.nearest import nearest_rows, top_entries
from firth.counts.term_totals import total_terms
from firth.counts.terms import TermCounter, TermLimits, count_terms
from firth.counts.weights import Weighting
from firth.counts.word_matrix import WordMatrix
from firth.errors import InputError, check_choice
from firth.io import storage
from firth.io.files import Location
from firth.rules import analyzer_for, stored_rule
from firth.text.stop_words import StopWords

KIND = "tfidf"
VERSION = 2
_DTYPES = ("float32", "float64")


@dataclass(eq=False, repr=False, kw_only=True)
class Tfidf(Estimator):
    """A row for each document and a column for each term, in alphabetical order.

    >>> Tfidf(idf="none", norm=None).fit_transform(["red fox", "red red owl"]).toarray().tolist()
    [[1.0, 0.0, 1.0], [0.0, 1.0, 2.0]]

    The default weights are scikit-learn's. Below, a term has the count f in a document, and is in
    n of the N documents.

    Parameters
    ----------
    words
        The word rule, such as `stem`. By default, that of the corpus.
    language
        A code or an English name. By default that of the corpus, or found from a sample.
    stop_words
        A language, `auto` for that of the corpus, or a list of words to leave out.
    ngrams
        The most words in a term, or the fewest and the most.
    bigrams
        Also count pairs of characters in scripts without spaces.
    min_df, max_df
        Limits on n, as a number (an int) or a share (a float) of the documents.
    max_terms
        Keep at most this many of the most used terms.
    tf
        `raw` f, `binary` 1, `power` f^tf_power, `share` f/length, `log` log(1 + f), `sublinear`
        1 + log f, or `augmented` tf_floor + (1 - tf_floor)·f/(the document's greatest f).
    idf
        `sklearn` log((1 + N)/(1 + n)) + 1, `none` 1, `plain` log(N/n), `plus-one` log(N/n) + 1,
        `smooth` log(N/(1 + n)) + 1, `max` log((the document's greatest n)/(1 + n)), or
        `probabilistic` log((N - n)/n).
    norm
        `l2` or `l1` scales each row to length 1, and None leaves it.
    tf_power, tf_floor
        The constants of `power` and of `augmented`.
    log_base
        The base of every logarithm in `tf` and `idf`.
    dtype
        `float32` or `float64`.
    threads
        By default, every core.
    progress
        Show progress on standard error.
    cluster
        Count on a Dask client, at a scheduler's address, or on a `local` cluster.
    """

    words: WordRuleLike | None = None
    language: str | None = None
    stop_words: StopWords = None
    ngrams: int | tuple[int, int] = 1
    bigrams: bool = False
    min_df: float = 1
    max_df: float = 1.0
    max_terms: int | None = None
    tf: str = "raw"
    idf: str = "sklearn"
    norm: str | None = "l2"
    tf_power: float = 0.5
    tf_floor: float = 0.5
    log_base: float = math.e
    dtype: DTypeLike = "float32"
    threads: int | None = None
    cluster: ClusterLike = None
    progress: bool = False

    def fit(self, documents: CorpusLike, y: None = None) -> Self:
        """Learn `terms_`, their `document_frequencies_` and their `idf_`."""
        weighting, corpus = self._checked_weighting(), as_corpus(documents)
        analyzer = self._analyzer(corpus)
        terms, frequencies, count = total_terms(
            corpus, analyzer, self._limits(), self.threads, self.progress, self.cluster
        )
        self._learn(analyzer, weighting, Vocabulary(terms.strings), frequencies, count)
        return self

    def fit_transform(self, documents: CorpusLike, y: None = None) -> Sparse:
        """`fit` and `transform` in one pass over the text."""
        return self._weighted(*self._fit_counts(documents))

    def transform(self, documents: CorpusLike) -> Sparse:
        """Weights under the learned terms and IDF. Other terms are left out."""
        return self._weighted(*self.counter_.count(documents, self.threads, self.cluster))

    @property
    def terms_(self) -> list[str]:
        """The term of each column."""
        return self.counter_.vocabulary.words

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term."""
        return self.counter_.vocabulary.ids

    def get_feature_names_out(self, input_features: None = None) -> Array:
        """`terms_` as an array, for scikit-learn."""
        return np.array(self.terms_, object)

    def keywords(self, documents: CorpusLike, k: int = 10) -> list[list[tuple[str, float]]]:
        """Each document's k terms of greatest weight."""
        terms = self.terms_
        columns, weights = top_entries(Csr.of(self.transform(documents)), k)
        return [
            [(terms[column], weight) for column, weight in zip(*row, strict=True)]
            for row in zip(columns.tolist(), weights.tolist(), strict=True)
        ]

    def similar(self, queries: CorpusLike, matrix: Sparse, k: int = 10) -> tuple[Ragged, Ragged]:
        """The rows of `matrix` with the greatest cosine to each text: indices and cosines."""
        if matrix.shape[1] != len(self.idf_):
            raise InputError("the matrix must come from this Tfidf's fit_transform or transform")
        return nearest_rows(self.transform(queries), matrix, k)

    def word_matrix(self, documents: CorpusLike) -> WordMatrix:
        """The transpose of `transform`, in which a term's row is its vector."""
        matrix = self.transform(documents).T.tocsr()
        columns = list(map(str, range(matrix.shape[1])))
        return WordMatrix(matrix, self.terms_, columns, rule=self.analyzer_.word_rule)

    def save(self, location: Location) -> None:
        """Write the terms, their frequencies, the weighting and the word rule to one file."""
        arrays = self.counter_.arrays() | {"frequencies": self.document_frequencies_}
        metadata = {
            "analyzer": self.analyzer_.settings(),
            "weighting": asdict(self.weighting_),
            "documents": self.documents_,
            "dtype": np.dtype(self.dtype).name,
            "limits": self._limits()._asdict(),
        }
        storage.save(location, KIND, VERSION, arrays, metadata)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open what `save` wrote."""
        stored = storage.load(location, KIND, VERSION).in_memory()
        analyzer, terms = stored_rule(stored, "analyzer"), Vocabulary.restore(stored, "terms")
        model = cls(
            words=analyzer.word_rule,
            language=analyzer.language,
            stop_words=sorted(analyzer.stop_words) or None,
            ngrams=analyzer.ngrams,
            bigrams=analyzer.bigrams,
            dtype=stored.field("dtype", str),
        ).set_params(**stored.field("weighting", dict), **stored.field("limits", dict))
        documents = stored.field("documents", int)
        frequencies = stored.indices("frequencies", np.int64, [len(terms)], documents + 1)
        if not frequencies.all():
            raise stored.damaged("it has a term that no document holds")
        model._learn(analyzer, model._checked_weighting(), terms, frequencies, documents)
        return model

    def _analyzer(self, corpus: Corpus) -> Analyzer:
        return analyzer_for(
            corpus,
            "tfidf",
            words=self.words,
            language=self.language,
            stop_words=self.stop_words,
            bigrams=self.bigrams,
            ngrams=self.ngrams,
        )

    def _fit_counts(self, documents: CorpusLike) -> tuple[Csr, Array]:
        """As `fit`, but keep the counts of each document."""
        weighting, corpus = self._checked_weighting(), as_corpus(documents)
        analyzer = self._analyzer(corpus)
        table, cells = count_terms(
            corpus, analyzer, self.threads, self.progress, cluster=self.cluster
        )
        terms = table.strings
        del table  # Its slots are as large as all that follows.
        frequencies, uses = cells.column_totals()
        kept = self._limits().chosen(terms, frequencies, uses, cells.height)
        self._learn(
            analyzer, weighting, Vocabulary(terms.take(kept)), frequencies[kept], cells.height
        )
        columns = np.full(len(terms), -1, np.int32)
        columns[kept] = np.arange(len(kept))
        lengths = self._lengths(cells)
        return cells.renumbered(columns, len(kept)), lengths

    def _learn(
        self,
        analyzer: Analyzer,
        weighting: Weighting,
        terms: Vocabulary,
        frequencies: Offsets,
        documents: int,
    ) -> None:
        self.analyzer_, self.weighting_ = analyzer, weighting
        self.counter_ = TermCounter(analyzer, terms)
        self.document_frequencies_, self.documents_ = frequencies, documents
        self.idf_ = weighting.inverse_frequencies(frequencies, documents)

    def _checked_weighting(self) -> Weighting:
        self._limits().check()
        check_choice("dtype", getattr(self.dtype, "__name__", str(self.dtype)), _DTYPES)
        return Weighting(**{field.name: getattr(self, field.name) for field in fields(Weighting)})

    def _limits(self) -> TermLimits:
        return TermLimits(self.min_df, self.max_df, self.max_terms)

    def _lengths(self, counts: Csr) -> Array:
        """Each document's terms before any are left out. Only one variant needs them."""
        return counts.row_sums() if self.weighting_.tf == "share" else np.zeros(counts.height)

    def _weighted(self, counts: Csr, lengths: Array) -> Sparse:
        cells = counts._replace(values=counts.values.astype(self.dtype, copy=False))
        threads = thread_count(self.threads)
        self.weighting_.apply(cells, lengths, self.document_frequencies_, self.idf_, threads)
        return cells.to_scipy()
