"""Two models: which of their words are the same, and which of those differ most."""

from collections import defaultdict
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.errors import InputError
from firth.explore.model_maps import ModelMaps
from firth.explore.spelling import spelled
from firth.vectors.align import procrustes
from firth.vectors.measures import unit

_USUAL_SHARE = 0.8


class Movement(NamedTuple):
    words: list[str]
    distances: list[float]
    """Cosine distances once one model is rotated onto the other, greatest first."""


class ComparedModel:
    """One side of a comparison. If it `folds`, a word stands for its spellings in any case."""

    def __init__(self, model: ModelMaps, folds: bool) -> None:
        self.vectors, self._counts, self._folds = model.vectors, model.counts, folds

    def key(self, word: str) -> str:
        return word.lower() if self._folds else word

    @cached_property
    def spellings(self) -> dict[str, list[int]]:
        """The ids for each key, the most frequent first."""
        ids = defaultdict(list)
        for number, word in enumerate(self.vectors.words):
            ids[self.key(word)].append(number)
        return dict(ids)

    def word(self, typed: str) -> str:
        """Capitals are taken at their word if the model has them. Else its usual spelling."""
        word = spelled(self.vectors, typed)
        if not self._folds or (word != word.lower() and word in self.vectors):
            return word
        ids = self.spellings.get(word.lower())
        return self.vectors.words[ids[0]] if ids else word

    def is_split(self, key: str) -> bool:
        """Whether the model has the word in lower case, and often with capitals too."""
        ids = self.spellings[key]
        if len(ids) == 1:
            return False
        weights = self._weights(np.array(ids))
        lower = weights[[self.vectors.words[i] == key for i in ids]].sum()
        return bool(0 < lower < _USUAL_SHARE * weights.sum())

    def rows(self, keys: list[str]) -> Array:
        """Each key's spellings, mixed in the proportions in which lower-casing mixes them."""
        self.vectors.check_finite()
        groups = [self.spellings[key] for key in keys]
        ids = np.concatenate(groups)
        weighted = unit(self.vectors.rows(ids)) * self._weights(ids)[:, None].astype(np.float32)
        return np.add.reduceat(weighted, np.cumsum([0, *map(len, groups[:-1])]))

    def _weights(self, ids: Array) -> Array:
        """By Zipf's law, where the file has no counts."""
        return 1 / (ids + 1) if self._counts is None else np.maximum(self._counts[ids], 1)


class Comparison:
    """Beside a model in lower case, `United` in a cased model is the same word as `united`."""

    def __init__(self, first: ModelMaps, second: ModelMaps) -> None:
        self.ignores_case = first.is_cased != second.is_cased
        self.sides = [ComparedModel(model, self.ignores_case) for model in (first, second)]

    def movement(self, among: int) -> Movement:
        """Of the shared words that are most frequent in both, since rare ones move by chance.

        A word such as `kingdom`, whose uses only one model tells apart by case, would seem to move.
        """
        ours, theirs = (side.spellings for side in self.sides)
        shared = [key for key in ours if key in theirs]
        shared.sort(key=lambda key: max(ours[key][0], theirs[key][0]))
        whole = (key for key in shared if not any(side.is_split(key) for side in self.sides))
        words = list(islice(whole, among))
        if len(words) < 3:
            raise InputError(
                f"the models share {len(words)} words, and lining them up takes 3 or more"
            )
        source, target = (side.rows(words) for side in self.sides)
        rotation = procrustes(source, target)
        cosines = np.einsum("nd,nd->n", rotation.of_source(source), rotation.of_target(target))
        order = np.argsort(cosines, kind="stable")
        return Movement([words[i] for i in order], np.maximum(1 - cosines[order], 0).tolist())
