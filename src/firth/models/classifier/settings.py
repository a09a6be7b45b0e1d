"""Checks a classifier's settings, and chooses from the data those that are left open."""

import math
import os
from typing import NamedTuple, get_args

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.core.workers import thread_count
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.models.base import MAX_TRAINED_DIM
from firth.models.classifier.hashing import MAX_FEATURE_BUCKETS
from firth.models.classifier.labels import Labels
from firth.models.settings.classifier import ClassifierSettings, Loss
from firth.vectors import Vectors
from firth.vectors.ngrams import MAX_N

_BOUNDS = {
    "dim": (1, MAX_TRAINED_DIM),
    "epochs": (1,),
    "word_ngrams": (1, MAX_N),
    "min_n": (0, MAX_N),
    "max_n": (0, MAX_N),
    "buckets": (1, MAX_FEATURE_BUCKETS),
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


def check_settings(given: ClassifierSettings) -> None:
    for name, bounds in _BOUNDS.items():
        if (value := getattr(given, name)) is not None:
            check_integer(name, value, *bounds)
    if given.loss is not None:
        check_choice("loss", given.loss, get_args(Loss))
    if given.learning_rate is not None:
        check_number("learning_rate", given.learning_rate, 1e-9, 1e6)
    if given.min_n and given.max_n and given.min_n > given.max_n:
        raise InputError(f"min_n, {given.min_n}, must not be more than max_n, {given.max_n}")
    if not isinstance(given.vectors, Vectors | str | os.PathLike | None):
        raise InputError(f"vectors must be Vectors or a file, not {given.vectors!r:.40}")
    if given.freeze and given.vectors is None:
        raise InputError("freeze keeps pretrained vectors as they are, so it needs vectors")
    check_integer("seed", given.seed, 0)
    thread_count(given.threads)


def choose(given: ClassifierSettings, corpus: EncodedCorpus, labels: Labels) -> Chosen:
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


def _character_lengths(given: ClassifierSettings, corpus: EncodedCorpus) -> tuple[int, int]:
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
