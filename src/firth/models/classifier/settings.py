"""A classifier's settings, and how those that are left open follow from the data."""

import math
import os
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.core.estimator import Estimator
from firth.core.workers import thread_count
from firth.distributed.cluster import ClusterLike
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.io.files import Location
from firth.models.base import MAX_DIM
from firth.models.classifier.hashing import MAX_BUCKETS
from firth.models.classifier.labels import Labels
from firth.models.classifier.model import Loss
from firth.rules import WordRuleLike
from firth.vectors import Vectors
from firth.vectors.ngrams import MAX_N

_BOUNDS = {
    "dim": (1, MAX_DIM),
    "epochs": (1,),
    "word_ngrams": (1, MAX_N),
    "min_n": (0, MAX_N),
    "max_n": (0, MAX_N),
    "buckets": (1, MAX_BUCKETS),
    "min_count": (0,),
}
_USUAL_DIM = 128
_USUAL_N = 4
_MANY_UNSEEN = 0.04
_FEW_WORDS = 5
_FEWEST_STEPS, _STEPS_A_LABEL = 10_000, 500
_MOST_SOFTMAX_LABELS = 5000
_MUCH_TEXT = 1_000_000


class Chosen(NamedTuple):
    loss: Loss
    dim: int
    epochs: int
    learning_rate: float
    word_ngrams: int
    min_n: int
    max_n: int
    buckets: int
    min_count: int


@dataclass(eq=False, repr=False, kw_only=True)
class Settings(Estimator):
    loss: Loss | None = None
    dim: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    word_ngrams: int | None = None
    min_n: int | None = None
    max_n: int | None = None
    buckets: int | None = None
    min_count: int | None = None
    words: WordRuleLike | None = None
    vectors: Vectors | Location | None = None
    freeze: bool = False
    seed: int = 0
    reproducible: bool = False
    threads: int | None = None
    cluster: ClusterLike = None
    progress: bool = False

    def check_settings(self) -> None:
        for name, bounds in _BOUNDS.items():
            if (value := getattr(self, name)) is not None:
                check_integer(name, value, *bounds)
        if self.loss is not None:
            check_choice("loss", self.loss, get_args(Loss))
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate, 1e-9, 1e6)
        if self.min_n and self.max_n and self.min_n > self.max_n:
            raise InputError(f"min_n, {self.min_n}, must not be more than max_n, {self.max_n}")
        if not isinstance(self.vectors, Vectors | str | os.PathLike | None):
            raise InputError(f"vectors must be Vectors or a file, not {self.vectors!r:.40}")
        if self.freeze and self.vectors is None:
            raise InputError("freeze keeps pretrained vectors as they are, so it needs vectors")
        check_integer("seed", self.seed, 0)
        thread_count(self.threads)


def choose(given: Settings, corpus: EncodedCorpus, labels: Labels) -> Chosen:
    counts, classes = corpus.vocabulary.counts, len(labels.names)
    usual_loss: Loss = "hierarchical" if classes > _MOST_SOFTMAX_LABELS else "softmax"
    min_n, max_n = _character_lengths(given, corpus)
    word_ngrams = given.word_ngrams or 2
    ngrams = corpus.tokens * (word_ngrams - 1) + 8 * len(counts) * (max_n - min_n + 1)
    steps = max(_FEWEST_STEPS, _STEPS_A_LABEL * classes)
    usual_count = 2 if corpus.tokens > _MUCH_TEXT else 1
    return Chosen(
        loss=given.loss or ("one-vs-all" if labels.listed else usual_loss),
        # Rows start at zero and only ever move along the outputs, so they never leave the space
        # that those span. More dimensions would give the same model, turned.
        dim=int(min(given.dim or _USUAL_DIM, classes)),
        epochs=int(given.epochs or np.clip(math.ceil(steps / labels.known.sum()), 2, 100)),
        learning_rate=float(given.learning_rate or 1),
        word_ngrams=int(word_ngrams),
        min_n=int(min_n),
        max_n=int(max_n),
        buckets=int(given.buckets or 1 << min(max(int(2 * ngrams).bit_length(), 16), 22)),
        min_count=usual_count if given.min_count is None else max(int(given.min_count), 1),
    )


def _character_lengths(given: Settings, corpus: EncodedCorpus) -> tuple[int, int]:
    # The share of tokens that occur once is about the chance that a new token is unseen.
    share_seen_once = np.count_nonzero(corpus.vocabulary.counts == 1) / corpus.tokens
    min_n, max_n = given.min_n, given.max_n
    if max_n is None:
        max_n = max(min_n or 0, _USUAL_N) if min_n or share_seen_once > _MANY_UNSEEN else 0
    if min_n is None:
        # In names and queries, the spelling is all that there is to go by.
        is_terse = corpus.tokens < _FEW_WORDS * len(corpus.documents)
        min_n = min(max_n, 2 if is_terse else _USUAL_N)
    return (max(min_n, 1), max_n) if max_n else (1, 0)
