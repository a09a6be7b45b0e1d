"""Starting a classifier's word rows from vectors that were learned elsewhere."""

from dataclasses import replace

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Floats
from firth.core.strings import Strings
from firth.errors import InputError
from firth.models.classifier.features import Features
from firth.models.classifier.model import Model
from firth.models.classifier.task import ClassifierTask
from firth.vectors import Vectors
from firth.vectors.measures import unit

_LENGTH = 3.0
"""Longer vectors teach the outputs sooner, but a text of one word must not throw them off."""


class Pretrained:
    """Only directions are taken: the classifier has its own weight for each word."""

    def __init__(self, vectors: Vectors, corpus: EncodedCorpus, features: Features) -> None:
        vectors.check_finite()
        self._vectors, self._features, self._words = vectors, features, features.words.decode()
        # Under a rule that lower-cases, "Paris" stands in for a "paris" that the vectors lack.
        forms = corpus.rule.normalize(vectors.words)
        self._ids = dict(zip(reversed(forms), range(len(forms) - 1, -1, -1), strict=True))
        self._ids.pop("", None)
        self._rarest = np.log1p(np.float32(len(corpus.documents)))
        rows = features.spellings.lengths @ corpus.vocabulary.counts + len(features.phrases.values)
        self._scale = _LENGTH * float(rows / corpus.tokens)  # N-grams dilute words in a mean.

    def fill(self, task: ClassifierTask, freeze: bool) -> None:
        vectors, words = self._vectors, self._words[:-1]
        keys = [word if word in vectors else self._ids.get(word, word) for word in words]
        found = [
            place
            for place, key in enumerate(keys)
            if vectors.ngrams is not None or isinstance(key, int) or key in vectors
        ]
        if not found:
            raise InputError("the vectors have none of the words of the texts")
        rows = self._features.rows[found]
        weights = self._features.weights[rows, None]
        task.inputs.matrix[rows, : vectors.dim] = self._rows([keys[i] for i in found]) * weights
        if freeze:
            task.gains[rows] *= -1

    def with_other_words(self, model: Model) -> Model:
        """Add the words that no training text had, which is much of what vectors are good for."""
        seen = set(self._words)
        words = [word for word in reversed(self._ids) if word not in seen and word.isprintable()]
        rows = self._rows([word if word in self._vectors else self._ids[word] for word in words])
        rows = np.pad(rows * self._rarest, [(0, 0), (0, model.outputs.shape[1] - rows.shape[1])])
        return replace(
            model,
            words=Strings.encode(self._words + words),
            word_rows=np.concatenate([model.word_rows[:], rows]),
            word_weights=np.r_[model.word_weights, np.full(len(words), self._rarest)],
        )

    def _rows(self, keys: list[str | int]) -> Floats:
        return unit(self._vectors.lookup(keys)) * np.float32(self._scale)
