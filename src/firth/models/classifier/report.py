"""Precision, recall and F1, for each label and over all."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.core.ragged import Ragged
from firth.corpus.fields import as_text
from firth.models.classifier.labels import Labels


class Scores(NamedTuple):
    """A share of nothing is 0."""

    precision: float
    recall: float
    f1: float
    support: int
    """How many texts truly have the label."""


@dataclass(frozen=True)
class Report:
    texts: int
    accuracy: float
    """The share of texts whose labels are all and only the right ones."""
    micro: Scores
    """Over all pairs of text and label, as fastText's P@k and R@k."""
    macro: Scores
    """The mean over labels."""
    by_label: dict[Any, Scores]
    """For each label that is true of some text or was given to one."""

    def to_dict(self) -> dict[str, Any]:
        means = {"micro": self.micro._asdict(), "macro": self.macro._asdict()}
        labels = [{"label": label, **row._asdict()} for label, row in self.by_label.items()]
        return {"texts": self.texts, "accuracy": self.accuracy, **means, "labels": labels}


def compare(predicted: Ragged, classes: Array, truth: Labels) -> Report:
    """Texts without labels are left out. A label that the model lacks counts as a miss."""
    names = classes.tolist()
    # A label is a number in JSON and a string in CSV.
    places = {as_text(name): i for i, name in enumerate(names)} | {
        n: i for i, n in enumerate(names)
    }
    for name in truth.names:
        if places.setdefault(name, places.get(as_text(name), len(names))) == len(names):
            names.append(name)
    known = np.flatnonzero(truth.known)
    predicted, sets = predicted.take(known), truth.sets.take(known)
    true = Ragged(np.array([places[name] for name in truth.names])[sets.values], sets.offsets)

    def cells(rows: Ragged) -> Array:
        pairs: Array = np.repeat(np.arange(len(rows)), rows.lengths) * len(names) + rows.values
        return pairs

    hit_texts, hit_labels = np.divmod(np.intersect1d(cells(predicted), cells(true)), len(names))
    hits = np.bincount(hit_texts, minlength=len(known))
    counts = [
        np.bincount(ids, minlength=len(names))
        for ids in (hit_labels, predicted.values, true.values)
    ]
    by_label = {
        name: _scores(*row)
        for name, row in zip(names, np.transpose(counts), strict=True)
        if row.any()
    }
    micro = _scores(*np.sum(counts, 1))
    precision, recall, f1, _ = np.mean(list(by_label.values()), 0).tolist()
    accuracy = float(np.mean((hits == predicted.lengths) & (hits == true.lengths)))
    return Report(
        len(known), accuracy, micro, Scores(precision, recall, f1, micro.support), by_label
    )


def _scores(right: int, given: int, true: int) -> Scores:
    shares = right / max(given, 1), right / max(true, 1), 2 * right / max(given + true, 1)
    return Scores(float(shares[0]), float(shares[1]), float(shares[2]), int(true))
