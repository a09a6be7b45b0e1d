"""A sparse matrix with a word for each row and column, and the questions that it answers."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array
from firth.core.strings import Strings
from firth.core.topk import top_k
from firth.core.workers import thread_count
from firth.corpus.word_rules import WordRuleLike
from firth.counts.association import Association, rewritten
from firth.counts.csr import Csr, Sparse
from firth.counts.nearest import row_lengths, row_products
from firth.errors import InputError, check_choice, check_integer, check_many, check_number
from firth.io import storage
from firth.io.files import Location
from firth.io.mapped import FileWatch
from firth.io.memory_size import DEFAULT_MEMORY, memory_bytes
from firth.rules import stored_rule, word_rule
from firth.vectors.keys import Keys
from firth.vectors.measures import divided, unit
from firth.vectors.vectors import Neighbours

KIND = "word-matrix"
VERSION = 2
METRICS = ("cosine", "dot", "distance", "orthogonality")


class WordMatrix:
    """A sparse matrix of words by contexts, to query and to weigh.

    >>> counts = WordMatrix([[4, 1], [3, 1], [0, 5]], ["cat", "dog", "car"], ["pet", "fast"])
    >>> counts["car", "fast"], counts.most_similar("cat", 1)[0][0]
    (5.0, 'dog')

    `memory` and `threads` apply to the matrices that are made from this one.
    """

    def __init__(
        self,
        matrix: ArrayLike | Sparse,
        words: Iterable[str],
        contexts: Iterable[str],
        *,
        rule: WordRuleLike | None = None,
        memory: str | int = DEFAULT_MEMORY,
        threads: int | None = None,
    ) -> None:
        from scipy.sparse import csr_matrix

        self.rule = None if rule is None else word_rule(rule)
        self._rows = Keys(words, self.rule)
        self._columns = self._rows if contexts is words else Keys(contexts, self.rule)
        self._matrix: Sparse = csr_matrix(matrix, dtype=np.float32)
        self._file = FileWatch(self._matrix.data, self._matrix.indices, self._matrix.indptr)
        if self.matrix.shape != (shape := (len(self.words), len(self.contexts))):
            raise InputError(f"these words need a matrix of shape {shape}, not {self.matrix.shape}")
        self._budget, self._threads = memory_bytes(memory), thread_count(threads)
        self._associations: dict[str, Association] = {}

    @property
    def matrix(self) -> Sparse:
        """The cells, as a SciPy CSR matrix of float32."""
        self._file.check()
        return self._matrix

    @property
    def words(self) -> list[str]:
        """The word of each row."""
        return self._rows.words

    @property
    def contexts(self) -> list[str]:
        """The word of each column."""
        return self._columns.words

    def find(self, word: str) -> int | None:
        """The row of a word, as it is written or else as the word rule normalizes it, or None."""
        return self._rows.find(word)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.find(word) is not None

    def __getitem__(self, key: str | tuple[str, str]) -> Any:
        """The entry of a word and a context, or a word's whole row as a dense vector."""
        if isinstance(key, str):
            return self.matrix[_index_of(self._rows, key)].toarray()[0]
        return float(self.matrix[_index_of(self._rows, key[0]), _index_of(self._columns, key[1])])

    def __repr__(self) -> str:
        rows, columns = self.matrix.shape
        return f"WordMatrix({rows:,} words, {columns:,} contexts, {self.matrix.nnz:,} cells)"

    def most_similar(self, word: str, k: int = 10, *, metric: str = "cosine") -> Neighbours:
        """The k words whose rows are nearest. `orthogonality` is 1 - |cosine|, lowest first."""
        check_integer("k", k, 1)
        check_choice("metric", metric, METRICS)
        row, vector, lengths = _index_of(self._rows, word), self[word].astype(float), self._lengths
        scores = row_products(self._csr, vector, self._threads)
        if metric == "distance":
            scores = np.sqrt(np.maximum(lengths**2 + lengths[row] ** 2 - 2 * scores, 0))
        elif metric != "dot":
            scores = divided(scores, lengths * lengths[row])
            scores = scores if metric == "cosine" else 1 - np.abs(scores)
        others = np.delete(np.arange(len(scores)), row)
        found = others[top_k(scores[others] * (1 if metric in ("cosine", "dot") else -1), k)]
        return [(self.words[other], float(scores[other])) for other in found.tolist()]

    def collocates(
        self, word: str, k: int = 10, *, measure: str | None = None, min_count: float = 0
    ) -> Neighbours:
        """The k contexts with the greatest entries, or the greatest of a measure of `weighted`.

        `min_count` leaves out smaller entries, whose PMI is mostly chance.
        """
        check_integer("k", k, 1)
        index = _index_of(self._rows, word)
        self._file.check()
        row = scored = self._csr.rows(slice(index, index + 1))
        if measure is not None:
            if measure not in self._associations:
                self._associations[measure] = Association(self._counts, measure)
            scored = self._associations[measure].of_rows(slice(index, index + 1))
            row = row.without_zeros()
        kept = np.argsort(row.columns, kind="stable")  # Ties go to the lower column.
        kept = kept[row.values[kept] >= min_count] if min_count else kept
        columns, scores = row.columns[kept], scored.values[kept]
        return [(self.contexts[columns[at]], float(scores[at])) for at in top_k(scores, k)]

    def correlations(self, words: Iterable[str], method: str = "pearson") -> Array:
        """A square matrix of `pearson` or `spearman` correlations of these words' rows."""
        from scipy.stats import rankdata

        check_choice("method", method, ("pearson", "spearman"))
        check_many("words", words)
        rows = self.matrix[[_index_of(self._rows, word) for word in words]].toarray().astype(float)
        rows = rankdata(rows, axis=1) if method == "spearman" else rows
        centred = unit(rows - rows.mean(1, keepdims=True))
        correlations: Array = centred @ centred.T
        return correlations

    def weighted(
        self, measure: str = "ppmi", *, smoothing: float = 1.0, shift: float = 1.0
    ) -> "WordMatrix":
        """Counts as `pmi` in bits, `ppmi`, `npmi`, `correlation` or `llr`. An unseen pair stays 0.

        `smoothing` raises the contexts' counts to a power such as 0.75, and `shift` takes its own
        logarithm from each PMI (Levy et al. 2015).
        """
        self._file.check()
        return self._rewritten(Association(self._counts, measure, smoothing, shift).of_rows)

    def above(self, threshold: float, *, binary: bool = True) -> "WordMatrix":
        """1 for each nonzero entry over a threshold, or without `binary` the entry itself."""
        check_number("threshold", threshold, -np.inf, np.inf)
        self._file.check()
        return self._rewritten(lambda rows: _above(self._csr.rows(rows), threshold, binary))

    def significant(self, level: float = 0.01) -> "WordMatrix":
        """1 for each pair that is more common than chance, by a G² test at this level."""
        from scipy.special import chdtri

        check_number("level", level, 1e-300, 1)
        self._file.check()
        ratios, critical = Association(self._counts, "llr"), chdtri(1, level)
        return self._rewritten(lambda rows: _above(ratios.of_rows(rows), critical, True))

    def save(self, location: Location) -> None:
        """Write the matrix, its words and its word rule to one file."""
        arrays = self._csr.arrays("cells")
        for name, words in {"words": self.words, "contexts": self.contexts}.items():
            arrays |= storage.string_arrays(name, Strings.encode(words))
        metadata = {} if self.rule is None else {"rule": self.rule.settings()}
        arrays |= {} if self.rule is None else self.rule.arrays()
        storage.save(location, KIND, VERSION, arrays, metadata)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open a saved matrix, memory-mapped."""
        stored = storage.load(location, KIND, VERSION)
        words, contexts = (stored.strings(name).decode("replace") for name in ("words", "contexts"))
        matrix = Csr.restore(stored, "cells", len(words), len(contexts)).to_scipy()
        rule = stored_rule(stored) if "rule" in stored.metadata else None
        return cls(matrix, words, contexts, rule=rule)

    @property
    def _csr(self) -> Csr:
        return Csr.of(self.matrix)

    @property
    def _counts(self) -> Csr:
        values = self.matrix.data
        if not 0 <= values.min(initial=1) <= values.max(initial=1) < np.inf:
            raise InputError("association is measured on counts, and these values are not counts")
        return self._csr if values.all() else self._csr.without_zeros()

    @cached_property
    def _lengths(self) -> Array:
        return row_lengths(self._csr)

    def _rewritten(self, rewrite: Callable[[slice], Csr]) -> "WordMatrix":
        matrix = rewritten(self._csr, rewrite, self._budget // 4, self._threads).to_scipy()
        settings: dict[str, Any] = {"memory": self._budget, "threads": self._threads}
        return WordMatrix(matrix, self.words, self.contexts, rule=self.rule, **settings)


def _index_of(keys: Keys, word: str) -> int:
    if (index := keys.find(word)) is None:
        raise keys.unknown(word)
    return index


def _above(matrix: Csr, threshold: float, binary: bool) -> Csr:
    passes = (matrix.values > threshold) & (matrix.values != 0)
    return matrix._replace(values=passes.astype(np.float32) if binary else matrix.values * passes)
