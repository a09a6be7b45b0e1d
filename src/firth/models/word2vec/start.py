"""Training that goes on from existing vectors."""

from collections.abc import Iterable

import numpy as np

from firth.analysis.vocabulary import Vocabulary
from firth.arrays import Array, Floats
from firth.vectors import Vectors

_RAREST_USES = 5


class WarmStart:
    """How a corpus's vocabulary lines up with the vectors that training starts from.

    Training sees only the new text, and would forget the old. So an old word ends between its old
    vector and its trained one, by the new text's share of all its uses.
    """

    def __init__(
        self, vectors: Vectors, frozen: bool | Iterable[str], vocabulary: Vocabulary
    ) -> None:
        vectors.check_finite()
        self.vectors = vectors
        self._vocabulary = vocabulary
        old_ids = {word: old_id for old_id, word in enumerate(vectors.words)}
        self._old_ids = np.array([old_ids.get(word, -1) for word in vocabulary.words])
        self.is_old = self._old_ids >= 0
        if frozen is True:
            self.is_frozen = self.is_old
        else:
            self.is_frozen = np.isin(self._old_ids, [] if frozen is False else vectors.ids(frozen))
        old_uses, new_uses = _uses(vectors), vocabulary.counts
        self._shares = new_uses / (new_uses + np.where(self.is_old, old_uses[self._old_ids], 0))
        self.overall_share = float(new_uses.sum() / (new_uses.sum() + old_uses.sum()))

    @property
    def guesses(self) -> Floats:
        """What the old n-grams make of the new words, or zeros."""
        words = self._vocabulary.words
        return self.vectors.from_ngrams([words[i] for i in np.flatnonzero(~self.is_old)])

    @property
    def rows(self) -> Floats:
        """The vectors of the vocabulary's old words."""
        return self.vectors.rows(self._old_ids[self.is_old])

    def merged(self, trained: Floats) -> tuple[Vocabulary, Floats]:
        """Every old word under its old id, and then the new words."""
        old, is_new = self.vectors, ~self.is_old
        learned = self.is_old & ~self.is_frozen
        matrix = np.concatenate([old.matrix, trained[is_new]])
        moved = self._old_ids[learned]
        matrix[moved] += self._shares[learned, None] * (trained[learned] - matrix[moved])
        old_counts = np.zeros(len(old), np.int64) if old.counts is None else old.counts
        counts = np.concatenate([old_counts, self._vocabulary.counts[is_new]])
        counts[self._old_ids[self.is_old]] += self._vocabulary.counts[self.is_old]
        new_words = [self._vocabulary.words[i] for i in np.flatnonzero(is_new)]
        return Vocabulary([*old.words, *new_words], counts), matrix


def _uses(vectors: Vectors) -> Array:
    """The words' counts. Files without them list words by frequency, so Zipf's law stands in."""
    if vectors.counts is not None:
        return vectors.counts.clip(0)
    return _RAREST_USES * len(vectors) / np.arange(1, len(vectors) + 1)
