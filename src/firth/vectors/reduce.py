"""Fewer dimensions for any vectors or count matrix."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias, overload, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from firth.analysis.analyzer import Analyzer
from firth.arrays import Array
from firth.core.estimator import Estimator, unstored
from firth.core.thread_limits import limited_threads
from firth.errors import FirthWarning, InputError, check_choice, check_integer
from firth.io import storage
from firth.io.files import Location
from firth.vectors.ngrams import NGrams
from firth.vectors.reduce_methods import (
    LABELLED,
    METHODS,
    NONLINEAR,
    Projection,
    ReductionProblem,
    densified,
)
from firth.vectors.sparse_coding import MAX_FACTORS, sparse_codes
from firth.vectors.vectors import Vectors

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

KIND = "reduction"
VERSION = 1

RowLabels = Mapping[str, Any] | Sequence[Any] | Array | None


BareRows: TypeAlias = "ArrayLike | sparray | spmatrix"


@runtime_checkable
class WordRows(Protocol):
    """A row for each word, as `Vectors` and a `WordMatrix` have."""

    @property
    def words(self) -> list[str]: ...
    @property
    def matrix(self) -> Any: ...
    @property
    def rule(self) -> Analyzer | None: ...
    def find(self, word: str) -> int | None: ...


@dataclass(eq=False, repr=False)
class Reduction(Estimator):
    """A map to fewer dimensions.

    Takes `Vectors` or a `WordMatrix` to `Vectors`, and a dense or sparse matrix to an array.

    After `fit`, `components_` has a row for each new dimension, or for a selection `columns_` has
    the old ones that stay. `shares_` has each one's share of the variance, if the method says.

    Parameters
    ----------
    method
        `pca`, `svd` (not centred), `factor` analysis, `ica`, `fisher` (needs labels), `select` the
        columns of greatest variance or, given labels, F-score, or `forward` search for the columns
        that best tell the labels. `autoencoder` needs PyTorch, and takes the tanh of its map.
        `sparse` makes each row a sum of a few factors, of which there may be more than columns.
    dim
        How many dimensions to keep.
    seed
        Seeds every random choice.
    threads
        By default, every core.
    """

    method: str = "pca"
    dim: int = 2
    seed: int = 0
    threads: int | None = unstored(None)

    def fit(self, X: "WordRows | BareRows", y: RowLabels = None) -> Self:
        """`y` has a label for each row, or maps some words to labels: only those are fitted."""
        check_choice("method", self.method, METHODS)
        check_integer("seed", self.seed, 0, 2**32 - 1)
        rows, labels = _labelled(X, y if self.method in LABELLED else None)
        if rows.shape[0] < 2:
            raise InputError(f"a reduction needs at least 2 rows, not {rows.shape[0]}")
        most = rows.shape[1] if self.method in LABELLED else min(rows.shape)
        if self.method == "sparse":
            most = min(rows.shape[0], MAX_FACTORS)
        check_integer("dim", self.dim, 1, most)
        try:
            with np.errstate(all="ignore"), limited_threads(self.threads, scipy=True):
                found = METHODS[self.method](ReductionProblem(rows, labels, self.dim, self.seed))
        except InputError:
            raise
        except (ValueError, IndexError) as error:
            raise InputError(f"{self.method} cannot fit these rows: {error}") from None
        if found.components is not None and not np.isfinite(found.components).all():
            raise InputError(f"the rows vary in fewer than {self.dim} ways: lower dim")
        self._hold(found, rows.shape[1])
        return self

    @overload
    def transform(self, X: WordRows) -> Vectors: ...
    @overload
    def transform(self, X: BareRows) -> Array: ...
    def transform(self, X: "WordRows | BareRows") -> Vectors | Array:
        """Apply the fitted map to any rows with the same columns."""
        rows = _rows(X)
        if rows.shape[1] != self.n_features_in_:
            raise InputError(f"the map takes {self.n_features_in_} columns, not {rows.shape[1]}")
        if not isinstance(X, WordRows):
            return self._mapped(rows)
        info = {"method": self.method, "settings": {"dim": self.dim, "seed": self.seed}}
        if not isinstance(X, Vectors):
            return Vectors(X.words, self._mapped(rows), rule=X.rule, info=info)
        info |= {"reduced_from": X.info} if X.info else {}
        return X.with_matrix(self._mapped(rows), self._mapped_ngrams(X.ngrams), info)

    @overload
    def fit_transform(self, X: WordRows, y: RowLabels = None) -> Vectors: ...
    @overload
    def fit_transform(self, X: BareRows, y: RowLabels = None) -> Array: ...
    def fit_transform(self, X: "WordRows | BareRows", y: RowLabels = None) -> Vectors | Array:
        """`fit`, and then `transform` the same rows."""
        return self.fit(X, y).transform(X)

    def save(self, location: Location) -> None:
        """Store the fitted map."""
        found = Projection(self.components_, self.offset_, self.shares_, self.columns_)
        arrays = {name: array for name, array in found._asdict().items() if array is not None}
        settings = {"method": self.method, "dim": self.dim, "seed": self.seed}
        metadata = {"settings": settings, "width": self.n_features_in_}
        storage.save(location, KIND, VERSION, arrays, metadata)

    @classmethod
    def load(cls, location: Location) -> Self:
        """Open a saved map."""
        stored = storage.load(location, KIND, VERSION).in_memory()
        model = cls().set_params(**stored.field("settings", dict))
        width = stored.field("width", int)
        check_choice("method", model.method, METHODS)
        check_integer("dim", model.dim, 1, MAX_FACTORS if model.method == "sparse" else width)
        if "columns" in stored.arrays:
            found = Projection(columns=stored.indices("columns", np.int64, [model.dim], width))
        else:
            components = stored.array("components", np.float32, [model.dim, width])
            offset = stored.array("offset", np.float32, [model.dim])
            found = Projection(components, offset, stored.arrays.get("shares"))
        model._hold(found, width)
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.sparse = True
        tags.input_tags.string = False
        return tags

    def _mapped(self, rows: Any) -> Array:
        if self.components_ is None:
            return densified(rows[:, self.columns_], self.method).astype(np.float32)
        with limited_threads(self.threads):
            if self.method == "sparse":
                assert self.offset_ is not None
                return sparse_codes(densified(rows, "sparse"), self.components_, self.offset_)
            reduced = np.asarray(rows @ self.components_.T)
        reduced += self.offset_
        reduced = reduced.astype(np.float32, copy=False)
        return np.tanh(reduced) if self.method == "autoencoder" else reduced

    def _mapped_ngrams(self, ngrams: NGrams | None) -> NGrams | None:
        if ngrams is not None and self.method in NONLINEAR:
            message = f"{self.method} cannot map n-grams, so unseen words get no vector: pca can"
            warnings.warn(message, FirthWarning, stacklevel=3)
            return None
        return None if ngrams is None else ngrams.mapped(self._mapped)

    def _hold(self, found: Projection, width: int) -> None:
        self.components_, self.offset_, self.shares_ = (
            None if array is None else np.nan_to_num(array).astype(np.float32)
            for array in found[:3]
        )
        self.columns_ = None if found.columns is None else found.columns.astype(np.int64)
        self.n_features_in_ = width


def _rows(source: Any) -> Any:
    from scipy.sparse import issparse

    if isinstance(source, Vectors):
        source.check_finite()
        return source.matrix
    matrix = source.matrix if isinstance(source, WordRows) else source
    try:
        rows = matrix.tocsr() if issparse(matrix) else np.asarray(matrix)
        rows = rows if rows.dtype in (np.float32, np.float64) else rows.astype(np.float64)
    except (TypeError, ValueError):
        rows = None
    if rows is None or rows.ndim != 2:
        raise InputError("expected Vectors, a WordMatrix, or a matrix of numbers")
    if not np.isfinite(rows.data if issparse(rows) else rows).all():
        raise InputError("the rows hold NaN or infinity")
    return rows


def _labelled(source: Any, labels: RowLabels) -> tuple[Any, Array | None]:
    rows = _rows(source)
    if labels is None:
        return rows, None
    if isinstance(labels, Mapping):
        if not isinstance(source, WordRows):
            raise InputError("a bare matrix has no words: give a label for each row")
        known = {word: at for word in labels if (at := source.find(word)) is not None}
        if unknown := len(labels) - len(known):
            message = f"{unknown:,} of the {len(labels):,} labelled words are unknown, and left out"
            warnings.warn(message, FirthWarning, stacklevel=3)
        rows, labels = rows[list(known.values())], [labels[word] for word in known]
    if len(labels) != rows.shape[0]:
        raise InputError(f"there are {len(labels):,} labels for {rows.shape[0]:,} rows")
    if not 2 <= len(np.unique(np.asarray(labels))) < len(labels):
        raise InputError("the labels must have at least 2 classes, and more rows than classes")
    return rows, np.asarray(labels)
