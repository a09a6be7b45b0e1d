"""What every kind of benchmark is given, and what it returns."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from firth.arrays import Array
from firth.core.filtering import row_counts
from firth.core.ragged import Ragged
from firth.corpus.corpus import Corpus
from firth.evaluate.sheets import Sheet
from firth.evaluate.statistics import Statistic
from firth.vectors import Vectors
from firth.vectors.measures import unit

Statistics = Sequence[Statistic | None]


_NO_WORDS = Vectors([], np.empty((0, 1), np.float32))


class BenchmarkLexicon:
    """A model as benchmarks see it: its first words, in any letter case, as gensim compares them.

    Of words that differ only in case, the first stands for all. With `unseen`, other words get
    the vectors of their n-grams as they are asked for, and ids from `len(self)` on.
    """

    def __init__(self, model: Any, restrict: int, unseen: bool) -> None:
        self._model, self.has_words = model, isinstance(model, Vectors)
        """A text encoder has none, and is scored only by the kinds that take encoders."""
        self.vectors = vectors = model if self.has_words else _NO_WORDS
        self._with_unseen = unseen and vectors.ngrams is not None
        self._unseen_ids: dict[str, int] = {}
        self._unseen_rows = np.empty((0, vectors.dim), np.float32)
        forms = list(map(str.upper, vectors.words[:restrict]))
        self._ids = dict(zip(reversed(forms), range(len(forms) - 1, -1, -1), strict=True))
        self.first_variant = np.fromiter(map(self._ids.__getitem__, forms), np.int64, len(forms))

    def __len__(self) -> int:
        return len(self.first_variant)

    def ids(self, words: Sequence[str]) -> Array:
        """The id of each word, or -1."""
        known = {word: self.id(word) for word in dict.fromkeys(words)}
        if self._with_unseen:
            lacking = [word for word, found in known.items() if found < 0]
            self._add_unseen([word for word in lacking if word not in self._unseen_ids])
            known |= {word: self._unseen_ids[word] for word in lacking}
        return np.fromiter(map(known.__getitem__, words), np.int64, len(words))

    def rows_of_ids(self, rows: Sequence[Sequence[str]]) -> Ragged:
        words = Ragged.from_rows(rows, object)
        return Ragged(self.ids(words.values.tolist()), words.offsets)

    def knows_all(self, rows: Sequence[Sequence[str]]) -> Array:
        ids = self.rows_of_ids(rows)
        known: Array = row_counts(ids.values < 0, ids.offsets) == 0
        return known

    def id(self, word: str) -> int:
        """A word's id among the model's own words, or -1."""
        found = self._ids.get(word.upper())
        if found is None:
            found = self._ids.get(unicodedata.normalize("NFC", word).upper().replace(" ", "_"))
        if found is None and (normalized := self.vectors.find(word)) is not None:
            return int(self.first_variant[normalized]) if normalized < len(self) else -1
        return -1 if found is None else found

    def rows(self, ids: Array) -> Array:
        is_unseen = ids >= len(self)
        rows = self.vectors.rows(np.where(is_unseen, 0, ids))
        rows[is_unseen] = self._unseen_rows[ids[is_unseen] - len(self)]
        return rows

    def directions(self, ids: Array) -> Array:
        return unit(self.rows(ids).astype(np.float64))

    def text_directions(self, *groups: list[str]) -> list[Array]:
        """A unit row for each text. Word vectors are composed by SIF, fitted to the first group."""
        from firth.vectors.encoders import as_encoder

        encoder = as_encoder(self._model, lambda: Corpus.from_texts(groups[0]))
        return [unit(encoder.transform(texts)) for texts in groups]

    def text_cosines(self, pairs: Sequence[Sequence[str]]) -> Array:
        (rows,) = self.text_directions([text for pair in pairs for text in pair])
        cosines: Array = np.einsum("pd,pd->p", rows[::2], rows[1::2])
        return cosines

    def nearness(self, first: Array, second: Array, metric: str = "cosine") -> Array:
        """The cosine, or the negated distance, of each pair of ids."""
        result = np.empty(len(first), np.float32)
        for start in range(0, len(first), 1024):
            one, other = first[start : start + 1024], second[start : start + 1024]
            if metric == "cosine":
                near = np.einsum("pd,pd->p", self.directions(one), self.directions(other))
            else:
                gaps = self.rows(one).astype(np.float64) - self.rows(other)
                near = -np.linalg.norm(gaps, axis=1)
            result[start : start + 1024] = near
        return result

    def _add_unseen(self, words: list[str]) -> None:
        if words:
            rows, first = self.vectors.from_ngrams(words), len(self) + len(self._unseen_rows)
            ids = np.where(rows.any(1), first + np.arange(len(words)), -1)
            self._unseen_ids.update(zip(words, ids.tolist(), strict=True))
            self._unseen_rows = np.vstack([self._unseen_rows, rows])


@dataclass(frozen=True)
class ScoringSettings:
    analogy_method: str = "3cosadd"
    metric: str = "cosine"
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Trial:
    """One model's turn at a benchmark."""

    lexicon: BenchmarkLexicon
    items: Array
    """The positions of the items to score: at least one, and all covered by every rival."""
    rivals: Sequence[BenchmarkLexicon]
    """All the models that are being compared, this one too."""
    settings: ScoringSettings

    def shuffled(self, rows: Array) -> Array:
        """The rows in a random order, which is the same for every model."""
        return np.random.default_rng([self.settings.seed, 1]).permutation(rows)

    def folds(self, keys: Array, count: int) -> Array:
        """A fold for each key. Equal keys share one, so that no copy of a test item is learned."""
        distinct, key_ids = np.unique(keys, return_inverse=True)
        order = np.random.default_rng([self.settings.seed, 2]).permutation(len(distinct))
        return order[key_ids] % count


class Benchmark(ABC):
    """A benchmark that has been read, as `load_benchmarks` gives it."""

    kind: ClassVar[str]
    figures: ClassVar[tuple[str, ...]]
    """The names of what `measure` returns. The main figure comes first."""
    takes_encoders: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """The benchmark in this file, or None if it is of another kind."""

    @abstractmethod
    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        """Whether the model has the words of each item."""

    @abstractmethod
    def measure(self, trial: Trial) -> Statistics:
        """A statistic for each figure, or None where there are too few items for it."""

    def units(self) -> Array | None:
        """A number for each item, equal for items that stand or fall together. None if none do."""
        return None

    def section_names(self) -> Sequence[str]:
        """Each item's section, if the benchmark has any."""
        return ()


def numbered(names: Sequence[object]) -> Array:
    """Each name's index among the distinct ones, in order of first use."""
    indexes: dict[object, int] = {}
    return np.array([indexes.setdefault(name, len(indexes)) for name in names], np.int64)
