"""What every kind of benchmark is given, and what it returns."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from firth.core.arrays import Array
from firth.evaluate.sheets import Sheet
from firth.vectors import Vectors


class Lexicon:
    """A model as benchmarks see it: its first words, in any letter case, as gensim compares them.

    Of words that differ only in case, the first stands for all.
    """

    def __init__(self, vectors: Vectors, restrict: int) -> None:
        self.vectors = vectors
        forms = list(map(str.upper, vectors.words[:restrict]))
        self._ids = dict(zip(reversed(forms), range(len(forms) - 1, -1, -1), strict=True))
        self.first_variant = np.fromiter(map(self._ids.__getitem__, forms), np.int64, len(forms))

    def __len__(self) -> int:
        return len(self.first_variant)

    def ids(self, rows: list[tuple[str, ...]], width: int) -> Array:
        """The id of each word of each row, or -1."""
        words = [word for row in rows for word in row]
        known = {word: self._id(word) for word in set(words)}
        return np.fromiter(map(known.__getitem__, words), np.int64).reshape(-1, width)

    def _id(self, word: str) -> int:
        found = self._ids.get(word.upper())
        if found is None:
            found = self._ids.get(unicodedata.normalize("NFC", word).upper())
        if found is None and (normalized := self.vectors.find(word)) is not None:
            return int(self.first_variant[normalized]) if normalized < len(self) else -1
        return -1 if found is None else found


@dataclass(frozen=True)
class Settings:
    """The choices that only some kinds of benchmark have."""

    analogy_method: str = "3cosadd"


@dataclass(frozen=True)
class Score:
    """One model's result on one benchmark. A figure is None if too few items are covered."""

    kind: str
    items: int
    covered: int
    figures: dict[str, float | None]
    """The main figure comes first."""
    sections: dict[str, "Score"] = field(default_factory=dict)

    @property
    def coverage(self) -> float:
        return self.covered / self.items if self.items else 0.0

    def __getitem__(self, figure: str) -> float | None:
        return self.figures[figure]

    def to_dict(self) -> dict[str, Any]:
        counts = {"items": self.items, "covered": self.covered, "coverage": self.coverage}
        sections = {name: score.to_dict() for name, score in self.sections.items()}
        result = {"kind": self.kind, **self.figures, **counts}
        return result | {"sections": sections} if sections else result


class Benchmark(Protocol):
    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """The benchmark in this file, or None if it is of another kind."""

    def score(self, lexicon: Lexicon, settings: Settings) -> Score: ...
