"""Vectors for phrases, sentences and documents, composed of their words' vectors."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.arrays import Array, Floats
from firth.core.blocks import WordBlock
from firth.core.embedding_bag import as_table, weighted_sum, weighted_sums
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.workers import thread_count
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.counts.csr import Csr
from firth.counts.terms import count_terms
from firth.errors import InputError, check_choice, check_number
from firth.text.rules import CASED_WORDS, DEFAULT_WORDS
from firth.text.short import are_few, word_finder
from firth.vectors import Vectors
from firth.vectors.measures import divided, lengths

METHODS = ("mean", "product", "idf", "sif")
_LOG_RANGE = 87  # Of float32, either way.
_ROWS_A_BLOCK = 1 << 12


class _Bags(NamedTuple):
    """How often each document has each of `words`."""

    words: list[str]
    ids: Array
    """The words' ids in the model, or -1 for those that only have n-grams."""
    cells: Csr


@dataclass(eq=False, repr=False)
class SentenceVectors(Estimator):
    """Composes a vector for each text from those of its words.

    Each is a float32 row. Unknown words are skipped, and a text with no known word gets zeros.

    >>> vectors = Vectors(["red", "fox"], [[1, 0], [0, 3]])
    >>> SentenceVectors(vectors).transform(["A red fox.", ""]).tolist()
    [[0.5, 1.5], [0.0, 0.0]]

    Parameters
    ----------
    method
        `mean`; `product`, element by element (Mitchell and Lapata 2010); `idf`, the mean weighted
        by inverse document frequency; or `sif` (Arora et al. 2017). The last two need `fit`.
    normalize
        Scale each result to length 1.
    smoothing
        SIF weighs a word with a share p of the text by a / (a + p), for this a.
    """

    vectors: Vectors
    method: str = "mean"
    normalize: bool = False
    smoothing: float = 1e-3
    threads: int | None = None

    def fit(self, X: CorpusLike, y: object = None) -> Self:
        self._check()
        if self.method in ("idf", "sif"):
            self.fit_transform(X)
        self.dim_ = self.vectors.dim
        return self

    def fit_transform(self, X: CorpusLike, y: object = None) -> Floats:
        """Learn `weights_`, with a last one for unseen words, and SIF's `common_` direction."""
        bags = self._bags(X)
        if self.method in ("idf", "sif"):
            self.weights_ = self._weights(bags)
        rows = self._composed(bags)
        if self.method == "sif":
            blocks = (rows[block].astype(np.float64) for block in _blocks(rows))
            moments = sum((block.T @ block for block in blocks), np.zeros((rows.shape[1],) * 2))
            spectrum, axes = np.linalg.eigh(moments)
            # Texts that all point one way would be left with nothing.
            is_varied = spectrum[:-1].sum() > 1e-9 * spectrum[-1]
            self.common_ = (axes[:, -1] * is_varied).astype(np.float32)
        self.dim_ = self.vectors.dim
        return self._finished(rows)

    def transform(self, X: CorpusLike) -> Floats:
        if not are_few(X) or self.method == "product":
            return self._finished(self._composed(self._bags(X)))
        rows = [self._compose_one(text) for text in X]
        return self._finished(rows[0] if len(rows) == 1 else np.concatenate(rows))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_finder"}

    def __sklearn_clone__(self) -> Self:
        """The word vectors never change, so clones share them."""
        return type(self)(**self.get_params())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.method in ("idf", "sif")
        return tags

    def _check(self) -> None:
        if not isinstance(self.vectors, Vectors):
            kind = type(self.vectors).__name__
            raise TypeError(f"expected Vectors, not {kind}; Vectors.load reads files")
        check_choice("method", self.method, METHODS)
        check_number("smoothing", self.smoothing, 1e-12, 1e6)
        self.vectors.check_finite()

    def _bags(self, texts: CorpusLike) -> _Bags:
        self._check()
        analyzer = Analyzer(_KnownWords(self.vectors))
        terms, cells = count_terms(as_corpus(texts), analyzer, self.threads)
        words = terms.strings.decode()
        ids = [-1 if (found := self.vectors.find(word)) is None else found for word in words]
        return _Bags(words, np.array(ids, np.int64), cells)

    def _weights(self, bags: _Bags) -> Array:
        cells, counts = bags.cells, np.zeros(len(self.vectors) + 1)
        uses = None if self.method == "idf" else cells.values
        counts[bags.ids] = np.bincount(cells.columns, uses, len(bags.ids))
        if self.method == "sif" and self.vectors.counts is not None and self.vectors.counts.any():
            counts[:-1] = self.vectors.counts
        counts[-1] = 0
        if self.method == "idf":
            return np.log((1 + cells.height) / (1 + counts)) + 1
        weights: Array = self.smoothing / (self.smoothing + counts / max(counts.sum(), 1))
        return weights

    def _composed(self, bags: _Bags) -> Floats:
        cells = bags.cells
        table = self.vectors.lookup(bags.words) if -1 in bags.ids else self.vectors.rows(bags.ids)
        columns, threads = Ragged.trusted(cells.columns, cells.offsets), thread_count(self.threads)
        counts = weights = cells.values.astype(np.float32)
        if self.method == "product":
            return self._products(table, columns, counts, threads)
        if self.method != "mean":
            weights = counts * self.weights_[bags.ids].astype(np.float32)[cells.columns]
        totals = cells.by_row(np.add, counts if self.method == "sif" else weights)
        return weighted_sums(table, columns, weights, 1 / np.where(totals, totals, 1), threads)

    def _compose_one(self, text: str) -> Floats:
        finder: _Finder | None = vars(self).get("_finder")
        if finder is None or finder.vectors is not self.vectors or self.method not in METHODS:
            self._check()
            finder = self._finder = _Finder(self.vectors)
        table, rows, ids = finder.rows(text)
        if self.method == "mean":
            return weighted_sum(table, rows, None, 1 / (len(rows) or 1), False)
        weights = self.weights_.take(ids).astype(np.float32)
        total = len(rows) if self.method == "sif" else float(weights.sum())
        return weighted_sum(table, rows, weights, 1 / (total or 1), False)

    def _products(self, table: Floats, columns: Ragged, counts: Array, threads: int) -> Floats:
        """By logarithms, since a long product leaves the range of any float."""

        def sums(values: Array) -> Floats:
            return weighted_sums(values, columns, counts, np.ones(len(columns)), threads)

        logs = sums(np.log(np.abs(np.where(table, table, 1))))
        logs[(columns.lengths == 0)[:, None] | (sums(table == 0) > 0)] = -np.inf
        tops = np.nan_to_num(logs.max(1, keepdims=True), neginf=0)
        if not self.normalize and (np.abs(tops) > _LOG_RANGE).any():
            raise InputError("a text's product is too large or small for float32: set normalize")
        products: Floats = np.exp(logs - tops if self.normalize else logs)
        products[sums(table < 0) % 2 == 1] *= -1
        return products

    def _finished(self, rows: Floats) -> Floats:
        for block in _blocks(rows) if self.method == "sif" else ():
            rows[block] -= np.outer(rows[block] @ self.common_, self.common_)
        return divided(rows, lengths(rows)[:, None], out=rows) if self.normalize else rows


@dataclass(frozen=True)
class _KnownWords:
    """A model's word rule, under which words that it lacks are dropped.

    A model with no rule has its words looked up as they are written, and then in lower case.
    """

    vectors: Vectors

    def split(self, texts: Strings) -> WordBlock:
        return (self.vectors.rule or CASED_WORDS).split(texts)

    def normalize(self, words: list[str]) -> list[str]:
        vectors = self.vectors
        forms = (vectors.rule or DEFAULT_WORDS).normalize(words)
        pairs = zip(forms, vectors.exact_ids(words), vectors.exact_ids(forms), strict=True)
        known, unseen = vectors.words, vectors.ngrams is not None
        return [known[i] if i >= 0 else form * (j >= 0 or unseen) for form, i, j in pairs]

    def describe(self) -> dict[str, Any]:
        return (self.vectors.rule or DEFAULT_WORDS).describe()


class _Finder:
    """Finds the vectors of the words of one short text."""

    def __init__(self, vectors: Vectors) -> None:
        self.vectors, self._normalize = vectors, _KnownWords(vectors).normalize
        self._words = word_finder(vectors.rule or CASED_WORDS)
        # Narrower numbers are widened only as they are needed.
        self._table = as_table(vectors.matrix) if vectors.precision == "float32" else None

    def rows(self, text: str) -> tuple[Floats, list[int], list[int]]:
        """A table, the words' rows in it, and their ids as `_Bags` has them."""
        vectors, words = self.vectors, self._words(text)
        ids, unseen = vectors.exact_ids(words), []
        if -1 in ids:
            missed = [word for word, found in zip(words, ids, strict=True) if found < 0]
            forms = list(filter(None, self._normalize(missed)))
            more = vectors.exact_ids(forms)
            ids = [found for found in ids + more if found >= 0]
            unseen = [form for form, found in zip(forms, more, strict=True) if found < 0]
        if self._table is not None and not unseen:
            return self._table, ids, ids
        table = as_table(vectors.lookup([*ids, *unseen]))
        return table, list(range(len(table))), ids + [-1] * len(unseen)


def _blocks(rows: Array) -> list[slice]:
    return [slice(start, start + _ROWS_A_BLOCK) for start in range(0, len(rows), _ROWS_A_BLOCK)]
