"""Starting a classifier's word rows from vectors that were learned elsewhere."""

from dataclasses import replace

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.arrays import Floats
from firth.core.strings import Strings
from firth.errors import InputError
from firth.models.classifier.features import Features
from firth.models.classifier.model import Model
from firth.models.classifier.task import OUTPUT_LENGTH, ClassifierTask
from firth.vectors import Vectors
from firth.vectors.measures import unit

_FEW_WORDS = 100


class Pretrained:
    """Only directions are taken: the classifier has its own weight for each word."""

    def __init__(self, vectors: Vectors, corpus: EncodedCorpus, features: Features) -> None:
        vectors.check_finite()
        self._vectors, self._features, self._words = vectors, features, features.words.decode()
        # Under a rule that lower-cases, "Paris" stands in for a "paris" that the vectors lack.
        forms = corpus.rule.normalize(vectors.words)
        self._ids = dict(zip(reversed(forms), range(len(forms) - 1, -1, -1), strict=True))
        self._ids.pop("", None)
        self._frequencies = np.bincount(features.documents.values)
        words = self._words[:-1]
        keys = [word if word in vectors else self._ids.get(word, word) for word in words]
        found = [
            place
            for place, key in enumerate(keys)
            if vectors.ngrams is not None or isinstance(key, int) or key in vectors
        ]
        if not found:
            raise InputError("the vectors have none of the words of the texts")
        self._known = features.rows[found]
        directions = unit(vectors.lookup([keys[i] for i in found]))
        # What all words share would add up, and grow with the length of a text.
        shares = 1 / np.expm1(features.rarities[self._known])
        self._centre = shares @ directions / shares.sum() * (len(found) > _FEW_WORDS)
        self._directions = directions - self._centre

    def fill(self, task: ClassifierTask, weights: Floats, freeze: bool) -> None:
        features, squares = self._features, weights.astype(float) ** 2
        # N-grams dilute words in a text's vector.
        uses = np.repeat(self._frequencies, features.spellings.lengths)
        spelt = squares[features.spellings.values] * uses
        of_words = spelt[features.kinds[features.spellings.values] == 0].sum()
        dilution = (spelt.sum() + squares[features.phrases.values].sum()) / of_words
        self._scale = np.float32(OUTPUT_LENGTH * np.sqrt(dilution))
        rows = self._directions * (self._scale * weights[self._known, None])
        task.inputs.matrix[self._known, : self._vectors.dim] = rows
        if freeze:
            task.gains[self._known] *= -1

    def with_other_words(self, model: Model, weight: float) -> Model:
        """Add the words that no training text had, which is much of what vectors are good for."""
        seen = set(self._words)
        words = [word for word in reversed(self._ids) if word not in seen and word.isprintable()]
        keys = [word if word in self._vectors else self._ids[word] for word in words]
        rows = (unit(self._vectors.lookup(keys)) - self._centre) * (self._scale * weight)
        rows = np.pad(rows, [(0, 0), (0, model.outputs.shape[1] - rows.shape[1])])
        return replace(
            model,
            words=Strings.encode(self._words + words),
            word_rows=np.concatenate([model.word_rows[:], rows], dtype=np.float32),
            word_weights=np.r_[model.word_weights, np.full(len(words), weight, np.float32)],
        )
