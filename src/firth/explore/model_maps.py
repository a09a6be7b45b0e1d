"""One model, with the maps that have been made of it."""

import threading
from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import chain, islice

import numpy as np

from firth.arrays import Array
from firth.errors import InputError
from firth.explore import layout
from firth.explore.labels import grouped, labels_by_id
from firth.vectors import Vectors
from firth.vectors.measures import unit

COLOURS = 12
"""As many as the page's palette has."""


class ModelMaps:
    _pca_lock, _clusters_lock = threading.Lock(), threading.Lock()

    def __init__(self, name: str, vectors: Vectors, labels: Mapping[str, str]) -> None:
        if not len(vectors):
            raise InputError(f"{name} has no words")
        self.name, self.vectors = name, vectors
        self.labels = labels_by_id(vectors, labels, name)
        self._pca = lru_cache(8)(lambda size: layout.pca(self.rows(size), 3))
        self._clusters = lru_cache(8)(
            lambda size: layout.clusters(self.rows(size), self.words(size), COLOURS)
        )

    def ids(self, size: int) -> Array:
        """The words on a map of this size: those with a label, and then the most frequent."""
        labelled = np.array(sorted(self.labels), np.int64)
        others = np.setdiff1d(np.arange(min(size, len(self.vectors))), labelled, assume_unique=True)
        return np.sort(np.concatenate([labelled, others])[:size])

    def words(self, size: int) -> list[str]:
        words = self.vectors.words
        return [words[i] for i in self.ids(size).tolist()]

    def rows(self, size: int) -> Array:
        self.vectors.check_finite()
        return unit(self.vectors.rows(self.ids(size)))

    def pca(self, size: int) -> layout.Projection:
        with self._pca_lock:
            return self._pca(size)

    def clusters(self, size: int) -> layout.Groups:
        self.pca(size)  # Two threads that first import scikit-learn at once can both fail.
        with self._clusters_lock:
            return self._clusters(size)

    def label_groups(self, size: int) -> layout.Groups:
        if not self.labels:
            raise InputError(f"no word of {self.name} has a label: start with --labels FILE")
        return grouped(list(map(self.labels.get, self.ids(size).tolist())), COLOURS)

    def complete(self, text: str, k: int) -> list[str]:
        """The word itself, then those that start with it, then those that hold it, in any case."""
        typed, exact = text.casefold(), self.vectors.find(text)
        starting = (i for i, word in enumerate(self._folded) if word.startswith(typed))
        holding = (i for i, word in enumerate(self._folded) if word.find(typed) > 0)
        others = (i for i in chain(starting, holding) if i != exact)
        found = islice(chain([] if exact is None else [exact], others), k)
        return [self.vectors.words[i] for i in found]

    @cached_property
    def _folded(self) -> list[str]:
        return list(map(str.casefold, self.vectors.words))
