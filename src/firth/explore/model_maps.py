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
from firth.text.languages import detect_language
from firth.text.stop_words import stop_list
from firth.vectors import Vectors
from firth.vectors.measures import unit

COLOURS = 12
"""As many as the page's palette has."""
_CASE_SAMPLE = 5000
_GENERAL_WORDS = 400
"""About this many of a language's commonest words say little of any subject."""
_FIRST_IDEOGRAPH = "\u2e80"


class ModelMaps:
    _pca_lock = threading.Lock()

    def __init__(self, name: str, vectors: Vectors, labels: Mapping[str, str]) -> None:
        if not len(vectors):
            raise InputError(f"{name} has no words")
        self.name, self.vectors = name, vectors
        self.labels = labels_by_id(vectors, labels, name)
        self.order = lru_cache(8)(self._order)
        self._pca = lru_cache(8)(lambda size: layout.pca(self.rows(size), 3))
        self._clusters = lru_cache(8)(
            lambda size: layout.clusters(
                self.rows(size), self.words(size), COLOURS, self.order(size)
            )
        )

    @cached_property
    def counts(self) -> Array | None:
        """None for fillers too: one number throughout, or gensim's countdown to 1."""
        counts = self.vectors.counts
        if counts is None or (counts[-1] <= 1 and counts[0] == counts[-1] == counts.max()):
            return None
        is_countdown = len(counts) > 3 and (np.diff(counts) == -1).all()
        return None if is_countdown else counts

    @cached_property
    def is_cased(self) -> bool:
        """A model in lower case may still have a few marks such as NUM."""
        words = self.vectors.words[:_CASE_SAMPLE]
        return 100 * sum(word != word.lower() for word in words) > len(words)

    def ids(self, size: int) -> Array:
        """The words on a map of this size: those with a label, and then the most frequent."""
        labelled = np.array(sorted(self.labels), np.int64)
        others = np.setdiff1d(np.arange(min(size, len(self.vectors))), labelled, assume_unique=True)
        return np.sort(np.concatenate([labelled, others])[:size])

    def words(self, size: int) -> list[str]:
        words = self.vectors.words
        return [words[i] for i in self.ids(size).tolist()]

    def _order(self, size: int) -> Array:
        """The order in which to name a map's words: function words and numbers come last."""
        language = detect_language(" ".join(self.vectors.words[:_GENERAL_WORDS]))
        stop_words = stop_list(language, long=True)
        common = min(_GENERAL_WORDS, len(self.vectors) // 50)
        is_dull = [
            number < common or word.lower() in stop_words or not _is_telling(word)
            for number, word in zip(self.ids(size).tolist(), self.words(size), strict=True)
        ]
        return np.argsort(is_dull, kind="stable")

    def rows(self, size: int) -> Array:
        self.vectors.check_finite()
        return unit(self.vectors.rows(self.ids(size)))

    def pca(self, size: int) -> layout.Projection:
        with self._pca_lock:
            return self._pca(size)

    def clusters(self, size: int) -> layout.Groups:
        with layout.clustering:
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


def _is_telling(word: str) -> bool:
    is_long = len(word) > 2 or word >= _FIRST_IDEOGRAPH
    return is_long and word[0].isalpha() and not any(map(str.isdigit, word))
