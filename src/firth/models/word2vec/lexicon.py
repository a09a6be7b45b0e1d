"""What training knows of the vocabulary beyond its counts: morphemes, and a dictionary's pairs."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.analysis.morphemes import Morphology
from firth.arrays import Ids
from firth.core.ragged import Ragged
from firth.models.settings.vectors import VectorSettings
from firth.models.svd import SVD

_ENDING_BITS = (2.4, 3.0)
"""The entropy of the vocabulary's endings: English has up to 2.3 bits, Spanish 2.7, Russian 4."""


class Morphemes(NamedTuple):
    """Each word's `Inflection`, as numbers. Each kind is numbered without gaps."""

    lemmas: Ids
    stems: Ids
    endings: Ids

    @classmethod
    def of(cls, words: list[str], morphology: Morphology) -> "Morphemes":
        def numbered(keys: tuple[str, ...]) -> Ids:
            numbers: dict[str, int] = {}
            return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)

        found = cls(*map(numbered, zip(*map(morphology.inflection, words), strict=True)))
        # Where words have many forms, even the rarer suffixes only inflect.
        return found._replace(lemmas=found.stems) if found.inflection > 0.5 else found

    @property
    def inflection(self) -> float:
        """From 0 for a language with as few endings as English, to 1 for one such as Russian."""
        shares = np.bincount(self.endings) / len(self.endings)
        return float(np.interp(-shares @ np.log2(shares), _ENDING_BITS, (0, 1)))


@dataclass(frozen=True, eq=False)
class AnnotatedCorpus(EncodedCorpus):
    """It is worked out once, and goes with the vocabulary to every model and worker."""

    morphemes: Morphemes | None = None
    related: Ragged | None = None

    @classmethod
    def of(cls, corpus: EncodedCorpus) -> "AnnotatedCorpus":
        if isinstance(corpus, cls):
            return corpus
        return cls(**{field.name: getattr(corpus, field.name) for field in fields(corpus)})


def topical_svd(settings: VectorSettings) -> SVD:
    """The model that tells which look-alikes are related.

    Its window is wide, as the forms of a word share topics and not grammar. It is an SVD, so that a
    run which resumes, on any threads or cluster, finds the same morphemes again.
    """
    run = {name: getattr(settings, name) for name in ("seed", "threads", "progress")}
    return SVD(dim=100, window=10, iterations=2, **run)
