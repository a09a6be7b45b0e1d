"""Cross-validation: each text is judged by a classifier that was trained without it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.core.progress import progress_bar
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.corpus.sources import InMemory, Selected
from firth.errors import InputError, check_integer
from firth.models.classifier.examples import Examples
from firth.models.classifier.labels import Label, Labels
from firth.models.classifier.predictor import Predictor, label_order, ranking
from firth.models.classifier.report import Report, compare
from firth.models.classifier.settings import check_settings
from firth.models.classifier.spellings import respelled
from firth.models.classifier.training import pretrained_models, train
from firth.models.settings.classifier import ClassifierSettings

_SCORES_A_BLOCK = 1 << 22
_LEAST_DOUBT = 0.6
_FEWEST_TO_JUDGE = 3
"""A label with fewer texts cannot be learned from the others, so all of them would look wrong."""


class Suspect(NamedTuple):
    """A text whose label is probably wrong. If texts have lists of labels, these are lists too."""

    position: int
    """Among the texts, from 0."""
    origin: str
    """Its file and line, or its item number."""
    text: str
    label: Label | list[Label]
    predicted: Label | list[Label]
    doubt: float
    """The predicted label's probability less that of its own, or among lists the widest such gap
    between having a label and lacking it."""


class CrossValidation:
    """Holds the texts in memory. Copies of a text share a fold, or they would give it away."""

    def __init__(self, settings: ClassifierSettings, examples: Examples, folds: int) -> None:
        check_integer("folds", folds, 2, 100)
        check_settings(settings)
        read = list(examples.batches())
        self._batches = [batch for batch, _ in read]
        self._ends = np.cumsum([len(batch) for batch in self._batches])
        self._texts = [text for _, block in read for text in block.texts.to_bytes()]
        labels = examples.labels_to_learn()
        self._labels = labels.ordered(label_order(labels.names))
        self._corpus, self._weights = examples.corpus, examples.weights()
        self._folds = _assigned_folds(self._texts, self._labels, folds, settings.seed)
        vectors, encoder = pretrained_models(settings.vectors, self._part(labels.known).corpus)
        self._settings = replace(
            settings, vectors=vectors if encoder is None else encoder, progress=False
        )
        self._progress = settings.progress

    def report(self) -> Report:
        texts, predicted = [], []
        for held_out, predictor, places in self._trained():
            texts.append(held_out)
            predicted.append(self._predicted(held_out, predictor, places))
        truth = self._labels.take(np.concatenate(texts))
        return compare(Ragged.concatenate(predicted), self._labels.names, truth)

    def suspects(self) -> list[Suspect]:
        """The most doubtful first."""
        names, sets, listed = self._labels.names, self._labels.sets, self._labels.listed
        is_rare = np.bincount(sets.values) < _FEWEST_TO_JUDGE

        def named(ids: Array) -> Any:
            return [names[at] for at in ids] if listed else names[ids[0]]

        found = []
        for held_out, predictor, places in self._trained():
            blocks = np.array_split(held_out, len(held_out) * len(names) // _SCORES_A_BLOCK + 1)
            doubts = np.concatenate([self._doubts(block, predictor, places) for block in blocks])
            doubtful, doubts = held_out[doubts >= _LEAST_DOUBT], doubts[doubts >= _LEAST_DOUBT]
            predicted = self._predicted(doubtful, predictor, places)
            for at, doubt, ids in zip(doubtful.tolist(), doubts.tolist(), predicted, strict=True):
                if not is_rare[sets[at]].any() and set(ids) != set(sets[at]):
                    batch = int(np.searchsorted(self._ends, at, "right"))
                    origin = self._batches[batch].origin(at - self._ends[batch])
                    text = self._texts[at].decode().strip()
                    found.append(Suspect(at, origin, text, named(sets[at]), named(ids), doubt))
        return sorted(found, key=lambda suspect: -suspect.doubt)

    def _trained(self) -> Iterator[tuple[Array, Predictor, Array]]:
        """Each fold's texts, a classifier of the others, and its classes' places among all."""
        places = {name: at for at, name in enumerate(self._labels.names)}
        folds = np.unique(self._folds[self._labels.known])
        with progress_bar("Validating", len(folds), self._progress) as advance:
            for fold in folds:
                predictor = self._fit(self._labels.known & (self._folds != fold))
                held_out = np.flatnonzero(self._labels.known & (self._folds == fold))
                yield held_out, predictor, np.array([places[name] for name in predictor.labels])
                advance(1)

    def _fit(self, chosen: Array) -> Predictor:
        names, settings = self._labels.take(np.flatnonzero(chosen)).names, self._settings
        if len(names) == 1 < len(self._labels.names):
            raise InputError(f"too few texts have a label other than {names[0]!r} to hold some out")
        if isinstance(weights := settings.class_weight, Mapping):
            absent = set(self._labels.names) - set(names)
            pairs = zip(respelled(list(weights), self._labels.names), weights.values(), strict=True)
            settings = replace(settings, class_weight={a: b for a, b in pairs if a not in absent})
        return Predictor(train(settings, self._part(chosen)))

    def _part(self, chosen: Array) -> Examples:
        masks = np.split(chosen, self._ends[:-1])
        kept = (b.keep(mask) for b, mask in zip(self._batches, masks, strict=True) if mask.any())
        corpus = self._corpus.with_source(Selected(InMemory(kept)))
        return Examples(
            corpus, self._labels.take(np.flatnonzero(chosen)), None, self._weights[chosen]
        )

    def _strings(self, texts: Array) -> Strings:
        return Strings.from_bytes([self._texts[at] for at in texts.tolist()])

    def _predicted(self, texts: Array, predictor: Predictor, places: Array) -> Ragged:
        ids, _ = ranking(predictor.ranker(None, None), self._strings(texts), self._settings.threads)
        return Ragged(places[ids.values], ids.offsets)

    def _doubts(self, texts: Array, predictor: Predictor, places: Array) -> Array:
        chances = np.zeros((len(texts), len(self._labels.names)), np.float32)
        chances[:, places] = predictor.probabilities(self._strings(texts), self._settings.threads)
        sets = self._labels.sets.take(texts)
        own = np.repeat(np.arange(len(texts)), sets.lengths), sets.values
        if not self._labels.listed:
            return np.asarray(chances.max(1) - chances[own])
        chances[own] = 1 - chances[own]
        return np.asarray(2 * chances.max(1) - 1)


def _assigned_folds(texts: list[bytes], labels: Labels, folds: int, seed: int) -> Array:
    """A fold for each text. Each label's distinct texts are dealt out in turn."""
    seen: dict[bytes, int] = {}
    copied = np.arange(len(texts))
    for at in np.flatnonzero(labels.known).tolist():
        copied[at] = seen.setdefault(texts[at].strip(), at)
    if len(seen) < folds:
        raise InputError(f"{folds} folds need as many different texts, but there are {len(seen)}")
    firsts = np.random.default_rng(seed).permutation(list(seen.values()))
    label = np.r_[0, labels.sets.values][labels.sets.offsets[firsts + 1]]
    assigned = np.zeros(len(texts), int)
    assigned[firsts[np.argsort(label, kind="stable")]] = np.arange(len(firsts)) % folds
    return assigned[copied]
