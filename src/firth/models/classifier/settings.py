"""Checks a classifier's settings, and chooses from the data those that are left open."""

import math
from typing import NamedTuple, get_args

import numpy as np

from firth.analysis.encoded import EncodedCorpus
from firth.core.workers import thread_count
from firth.errors import InputError, check_choice, check_integer, check_number
from firth.models.base import MAX_TRAINED_DIM
from firth.models.classifier.features import Weighting
from firth.models.classifier.hashing import MAX_FEATURE_BUCKETS, Hashing
from firth.models.classifier.labels import Labels
from firth.models.classifier.task import OUTPUT_LENGTH, Descent
from firth.models.settings.classifier import ClassifierSettings, Loss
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
_USUAL_N, _SPARING_N = (2, 5), 4
_MANY_UNSEEN = 0.04
_FEWEST_EPOCHS, _USUAL_EPOCHS, _MOST_EPOCHS = 2, 4, 6
_STEPS_A_LABEL = 60
_MUCH_TEXT = 2_000_000
"""In tokens. With more, features and passes are chosen to save time."""
_TEXTS_TO_CHOOSE_BY = 2500
_FEW_TEXTS_A_LABEL = 40

_MIDDLING = Weighting(power=1.0, word=1.0, phrase=0.75, character=0.45)
_FLAT = Weighting(power=0.5, word=1.0, phrase=0.85, character=0.4)
"""For questions and requests, in which common words say much."""
_STEEP = Weighting(power=1.5, word=1.0, phrase=0.7, character=0.35)
"""For subjects and opinions, which rarer words give away."""
_RATE, _MARGIN, _YES_OR_NO_RATE = 2.0, 10.0, 7.0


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
    if given.freeze and given.vectors is None:
        raise InputError("freeze keeps pretrained vectors as they are, so it needs vectors")
    check_integer("seed", given.seed, 0)
    thread_count(given.threads)


def is_large(corpus: EncodedCorpus) -> bool:
    return corpus.tokens > _MUCH_TEXT


def choose(given: ClassifierSettings, corpus: EncodedCorpus, labels: Labels) -> Chosen:
    counts, classes = corpus.vocabulary.counts, len(labels.names)
    min_n, max_n = _character_lengths(given, corpus)
    word_ngrams = given.word_ngrams or 2
    ngrams = corpus.tokens * (word_ngrams - 1) + 8 * len(counts) * (max_n - min_n + 1)
    epochs = _FEWEST_EPOCHS if is_large(corpus) else _USUAL_EPOCHS
    needed_epochs = _STEPS_A_LABEL * classes // labels.known.sum()
    usual_count = 2 if is_large(corpus) else 1
    return Chosen(
        loss=given.loss or ("one-vs-all" if labels.listed else "softmax"),
        # Rows start at zero and only ever move along the outputs, so they never leave the space
        # that those span. More dimensions would give the same model, turned.
        dim=int(min(given.dim or _USUAL_DIM, classes)),
        epochs=int(given.epochs or np.clip(needed_epochs, epochs, _MOST_EPOCHS)),
        learning_rate=float(given.learning_rate or 1),
        word_ngrams=int(word_ngrams),
        min_n=int(min_n),
        max_n=int(max_n),
        buckets=int(given.buckets or 1 << min(max(int(8 * ngrams).bit_length(), 16), 22)),
        min_count=usual_count if given.min_count is None else max(int(given.min_count), 1),
    )


def ngram_hashing(chosen: Chosen, corpus: EncodedCorpus) -> Hashing:
    skips = chosen.word_ngrams > 1 and not is_large(corpus)
    return Hashing(chosen.word_ngrams, chosen.min_n, chosen.max_n, chosen.buckets, True, skips)


def weightings(corpus: EncodedCorpus) -> list[Weighting]:
    """Those to try. Few texts could not tell them apart."""
    if is_large(corpus):
        return [_STEEP]
    return [_FLAT, _STEEP] if len(corpus.documents) >= _TEXTS_TO_CHOOSE_BY else [_MIDDLING]


def descent(corpus: EncodedCorpus, loss: Loss, classes: int) -> Descent:
    """Among more labels, the right one has further to rise. Much text needs shorter steps."""
    share = 0.5 if is_large(corpus) else 1
    if loss != "softmax":
        return Descent(share * _YES_OR_NO_RATE, 0.0)
    return Descent(share * _RATE * math.sqrt(math.log2(classes)), _MARGIN)


def encoder_length(labels: Labels) -> float:
    """Of a sentence model's row. With many texts a label, a long one crowds out their words."""
    texts_a_label = np.count_nonzero(labels.known) / len(labels.names)
    return OUTPUT_LENGTH * float(np.clip(math.sqrt(_FEW_TEXTS_A_LABEL / texts_a_label), 0.25, 1))


def _character_lengths(given: ClassifierSettings, corpus: EncodedCorpus) -> tuple[int, int]:
    least, most = _USUAL_N
    if is_large(corpus):
        # The share of tokens that occur once is about the chance that a new token is unseen.
        seen_once = np.count_nonzero(corpus.vocabulary.counts == 1) / corpus.tokens
        least, most = _SPARING_N, _SPARING_N if given.min_n or seen_once > _MANY_UNSEEN else 0
    max_n = max(given.min_n or 0, most) if given.max_n is None else given.max_n
    min_n = min(max_n, least) if given.min_n is None else given.min_n
    return (max(min_n, 1), max_n) if max_n else (1, 0)
