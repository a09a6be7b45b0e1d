"""Vectors for phrases, sentences and documents, composed of their words' vectors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from firth.arrays import Array, Floats
from firth.core.embedding_bag import weighted_sums
from firth.core.estimator import Estimator
from firth.core.ragged import Ragged
from firth.corpus.corpus import CorpusLike, as_corpus
from firth.corpus.texts import listed_texts
from firth.errors import InputError, check_choice, check_number
from firth.io import storage
from firth.io.files import Location
from firth.vectors.composition import Composer, LookUp
from firth.vectors.formats import native
from firth.vectors.measures import divided, lengths, unit
from firth.vectors.vectors import Vectors, check_vectors

KIND, VERSION = "sentence vectors", 1
METHODS = ("mean", "product", "idf", "sif")
_LOG_RANGE = 87  # Of float32, either way.
_LEAST_SAMPLE = 100
"""Fewer texts or words share a direction by their subject, and not as all text does."""
_ROWS_A_BLOCK = 1 << 12


@dataclass(eq=False, repr=False)
class SentenceVectors(Estimator):
    """Composes a vector for each text from those of its words.

    Each is a float32 row. Unknown words are skipped, and a text with no known word gets zeros.

    >>> vectors = Vectors(["red", "fox"], [[1, 0], [0, 3]])
    >>> SentenceVectors(vectors, "mean").transform(["A red fox.", ""]).tolist()
    [[0.5, 1.5], [0.0, 0.0]]

    Parameters
    ----------
    vectors
        The word vectors. Their word rule, if they have one, splits the texts.
    method
        `sif` (Arora et al. 2017); `mean`; `product`, element by element (Mitchell and Lapata 2010);
        or `idf`, the mean weighted by inverse document frequency, which needs `fit`.
    normalize
        Scale each result to length 1.
    smoothing
        SIF weighs a word with a share p of the text by a / (a + p), for this a.
    threads
        By default, every core.
    """

    vectors: Vectors
    method: str = "sif"
    normalize: bool = False
    smoothing: float = 1e-3
    threads: int | None = None

    def fit(self, X: CorpusLike, y: None = None) -> Self:
        """Learn the weights of `idf`, or the direction that `sif` removes, from these texts."""
        self._check()
        if self.method in ("idf", "sif"):
            self.fit_transform(X)
        self.dim_ = self.vectors.dim
        return self

    def fit_transform(self, X: CorpusLike, y: None = None) -> Floats:
        """Learn `weights_`, with a last one for unseen words, and SIF's `common_` direction."""
        self._check()
        corpus = as_corpus(X).repeatable()
        texts = corpus if listed_texts(X) is None else X
        if self.method in ("idf", "sif"):
            self.weights_ = self._weights(texts)
        rows = self._composed(texts)
        if self.method == "sif":
            is_enough = np.count_nonzero(rows.any(1)) >= _LEAST_SAMPLE
            self.common_ = _main_direction(rows) if is_enough else self._typical_direction()
        self.dim_ = self.vectors.dim
        return self._finished(rows)

    def transform(self, X: CorpusLike) -> Floats:
        """A float32 row for each text. One text of tokens goes in a list of its own."""
        self._assume_typical_text()
        return self._finished(self._composed(X))

    def save(self, location: Location) -> None:
        """Store the word vectors too, so that the file is all that `transform` needs."""
        storage.save(location, KIND, VERSION, *self.stored())

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open a saved encoder. Its word vectors are memory-mapped."""
        return cls.restore(storage.load(location, KIND, VERSION))

    def stored(self) -> storage.Part:
        self._check()
        self._assume_typical_text()
        learned = {"weights": self.weights_} if self.method in ("idf", "sif") else {}
        if self.method == "sif":
            learned["common"] = self.common_
        settings = {name: getattr(self, name) for name in ("method", "normalize", "smoothing")}
        return storage.Part(learned, {"settings": settings}).holding(
            "vectors", native.stored(self.vectors)
        )

    @classmethod
    def restore(cls, stored: storage.Stored) -> Self:
        vectors = Vectors(**native.restore(stored.part("vectors"))._asdict())
        encoder = cls(vectors).set_params(**stored.field("settings", dict))
        encoder._check()
        if encoder.method in ("idf", "sif"):
            encoder.weights_ = stored.array("weights", np.float64, [len(vectors) + 1])
        if encoder.method == "sif":
            encoder.common_ = stored.array("common", np.float32, [vectors.dim])
        encoder.dim_ = vectors.dim
        return encoder

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_composer"}

    def __sklearn_clone__(self) -> Self:
        """The word vectors never change, so clones share them."""
        return type(self)(**self.get_params())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.method == "idf"
        return tags

    def _check(self) -> None:
        check_vectors(self.vectors)
        check_choice("method", self.method, METHODS)
        check_number("smoothing", self.smoothing, 1e-12, 1e6)

    def _assume_typical_text(self) -> None:
        """SIF needs no `fit`, as the word vectors tell what their text was like."""
        if self.method == "sif" and "common_" not in vars(self):
            self._check()
            self.weights_ = self._sif_weights(self._typical_counts())
            self.common_ = self._typical_direction()

    def _typical_counts(self) -> Array:
        """The model's counts, or else those of Zipf's law, as files list frequent words first."""
        counts = self.vectors.counts
        if counts is None or not counts.any():
            return np.append(1 / np.arange(3, len(self.vectors) + 3), 0)
        return np.append(counts, 0)

    def _typical_direction(self) -> Floats:
        """The direction of a long text's vector."""
        if len(self.vectors) < _LEAST_SAMPLE:
            return np.zeros(self.vectors.dim, np.float32)
        shares, total = self._typical_counts() * self.weights_, np.zeros(self.vectors.dim)
        for block in _blocks(ids := np.arange(len(self.vectors))):
            total += shares[ids[block]] @ self.vectors.rows(ids[block])
        return unit(total).astype(np.float32)

    def _weights(self, texts: CorpusLike) -> Array:
        vectors = self.vectors
        if self.method == "sif" and vectors.counts is not None and vectors.counts.any():
            return self._sif_weights(self._typical_counts())
        counts, documents = np.zeros(len(vectors) + 1), 0
        finder = Composer(vectors, None, False, sums_rows=False)
        for ids, uses, rows in finder.bags(texts, self._uses, self.threads):
            counts[ids] += uses
            documents += rows
        if self.method == "idf":
            return np.log((1 + documents) / (1 + counts)) + 1
        return self._sif_weights(counts if documents >= _LEAST_SAMPLE else self._typical_counts())

    def _sif_weights(self, counts: Array) -> Array:
        weights: Array = self.smoothing / (self.smoothing + counts / (counts.sum() or 1))
        return weights

    def _uses(self, ids: Ragged, look_up: LookUp) -> tuple[Array, Array, int]:
        """A block's known words, how many of its tokens or texts each has, and its texts."""
        words = ids.values[is_known := ids.values >= 0]
        if self.method == "idf":
            texts = np.repeat(np.arange(len(ids)), ids.lengths)[is_known]
            pairs = np.sort(texts << 32 | words)
            words = pairs[np.diff(pairs, prepend=-1) > 0] & 0xFFFFFFFF
        return *np.unique(words, return_counts=True), len(ids)

    def _composed(self, texts: CorpusLike) -> Floats:
        method, composer = self.method, vars(self).get("_composer")
        weights = self.weights_ if method in ("idf", "sif") else None
        if not (
            composer
            and composer.vectors is self.vectors
            and composer.weights is weights
            and self._composed_by == method
        ):
            self._check()
            composer = self._composer = Composer(
                self.vectors, weights, method == "sif", sums_rows=method != "product"
            )
            self._composed_by: str = method
        if method == "product":
            return np.concatenate(composer.bags(texts, self._products, self.threads))
        return composer.means(texts, self.threads)

    def _products(self, ids: Ragged, look_up: LookUp) -> Floats:
        """By logarithms, since a long product leaves the range of any float."""
        table, bags = look_up(ids)

        def sums(values: Array) -> Floats:
            return weighted_sums(values, bags, None, np.ones(len(bags)), 1)

        logs = sums(np.log(np.abs(np.where(table, table, 1))))
        logs[(bags.lengths == 0)[:, None] | (sums(table == 0) > 0)] = -np.inf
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


def _main_direction(rows: Floats) -> Floats:
    blocks = (rows[block].astype(np.float64) for block in _blocks(rows))
    spectrum, axes = np.linalg.eigh(sum(block.T @ block for block in blocks))
    # Texts that all point one way would be left with nothing.
    is_varied = spectrum[:-1].sum() > 1e-9 * spectrum[-1]
    direction: Floats = (axes[:, -1] * is_varied).astype(np.float32)
    return direction


def _blocks(rows: Array) -> list[slice]:
    return [slice(start, start + _ROWS_A_BLOCK) for start in range(0, len(rows), _ROWS_A_BLOCK)]
