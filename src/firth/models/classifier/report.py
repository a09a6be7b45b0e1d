"""Precision, recall and F1, for each label and over all, and which labels are confused."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array, offsets_from
from firth.core.html import html_table
from firth.core.ragged import Ragged
from firth.core.text_tables import TextTable, render
from firth.corpus.fields import listing
from firth.errors import FirthWarning
from firth.models.classifier.labels import Label, Labels
from firth.models.classifier.spellings import respelled

_FIGURES = "precision", "recall", "F1", "support"
_SHOWN_MISTAKES = 10


class Scores(NamedTuple):
    """A share of nothing is 0."""

    precision: float
    recall: float
    f1: float
    support: int
    """How many texts truly have the label."""


@dataclass(frozen=True, repr=False)
class Report:
    """How well predictions agree with the true labels. It prints as tables."""

    texts: int
    accuracy: float
    """The share of texts whose labels are all and only the right ones."""
    micro: Scores
    """Over all pairs of text and label, as fastText's P@k and R@k."""
    macro: Scores
    """The mean over labels."""
    by_label: dict[Label, Scores]
    """For each label that is true of some text or was given to one."""
    mistakes: dict[tuple[Label, Label], int]
    """How many texts missed the first label and wrongly got the second, the commonest first."""

    def confusion(self, labels: Sequence[Label] | None = None) -> Array:
        """Counts of texts, with a row for each true label and a column for each predicted one.

        The labels are by default those of `by_label`.
        """
        places = {label: at for at, label in enumerate(self.by_label if labels is None else labels)}
        rows = (self.by_label.get(label, Scores(0, 0, 0, 0)) for label in places)
        matrix = np.diag([round(row.recall * row.support) for row in rows])
        for (true, given), count in self.mistakes.items():
            if true in places and given in places:
                matrix[places[true], places[given]] = count
        return matrix

    def to_dict(self) -> dict[str, Any]:
        """The scores and mistakes as plain values, for JSON."""
        return {
            "texts": self.texts,
            "accuracy": self.accuracy,
            "micro": self.micro._asdict(),
            "macro": self.macro._asdict(),
            "labels": [{"label": label, **row._asdict()} for label, row in self.by_label.items()],
            "mistakes": [
                {"label": true, "predicted": given, "texts": count}
                for (true, given), count in self.mistakes.items()
            ],
        }

    def __repr__(self) -> str:
        return "\n\n".join(map(render, self._tables().values()))

    def _repr_html_(self) -> str:
        return "".join(html_table(title, *table) for title, table in self._tables().items())

    def _tables(self) -> dict[str, TextTable]:
        by_label: list[Any] = [[str(label), *row] for label, row in self.by_label.items()]
        averages: list[Any] = [["micro", *self.micro], ["macro", *self.macro]]
        commonest = Counter(self.mistakes).most_common(_SHOWN_MISTAKES)
        mistakes = [(str(true), str(given), count) for (true, given), count in commonest]
        tables = {
            "Labels": TextTable(["label", *_FIGURES], by_label),
            "Commonest mistakes": TextTable(["label", "taken for", "texts"], mistakes),
            "Averages": TextTable(["average", *_FIGURES], averages),
            "All": TextTable(["texts", "accuracy"], [[self.texts, self.accuracy]]),
        }
        return {title: table for title, table in tables.items() if table.rows}


def compare(predicted: Ragged, classes: list[Any], truth: Labels) -> Report:
    """Texts without labels are left out. A label that the model lacks counts as a miss."""
    known = np.flatnonzero(truth.known)
    predicted, truth = predicted.take(known), truth.renamed(respelled(truth.names, classes))
    if set(classes).isdisjoint(truth.names):
        message = f"the classifier has none of the labels {listing(truth.names)}"
        warnings.warn(f"{message}; its own are {listing(classes)}", FirthWarning, stacklevel=3)
    places = {name: at for at, name in enumerate(dict.fromkeys([*classes, *truth.names]))}
    names, sets = list(places), truth.sets.take(known)
    true = Ragged(np.array([places[name] for name in truth.names])[sets.values], sets.offsets)

    def cells(rows: Ragged) -> Array:
        pairs: Array = np.repeat(np.arange(len(rows)), rows.lengths) * len(names) + rows.values
        return pairs

    def rows_of(cells: Array) -> Ragged:
        texts, labels = np.divmod(cells, len(names))
        return Ragged(labels, offsets_from(np.bincount(texts, minlength=len(known))))

    given, due = cells(predicted), cells(true)
    is_right = np.isin(given, due)
    hits, wrong, missed = map(
        rows_of, (given[is_right], given[~is_right], due[~np.isin(due, given)])
    )
    counts = [np.bincount(rows.values, minlength=len(names)) for rows in (hits, predicted, true)]
    by_label = {
        name: _scores(*row)
        for name, row in zip(names, np.transpose(counts), strict=True)
        if row.any()
    }
    micro = _scores(*np.sum(counts, 1))
    precision, recall, f1, _ = np.mean(list(by_label.values()), 0).tolist()
    accuracy = float(np.mean(wrong.lengths + missed.lengths == 0))
    instead = wrong.take(np.repeat(np.arange(len(known)), missed.lengths))
    pairs = zip(
        missed.values.repeat(instead.lengths).tolist(), instead.values.tolist(), strict=True
    )
    mistakes = {(names[a], names[b]): count for (a, b), count in Counter(pairs).most_common()}
    macro = Scores(precision, recall, f1, micro.support)
    return Report(len(known), accuracy, micro, macro, by_label, mistakes)


def _scores(right: int, given: int, true: int) -> Scores:
    shares = right / max(given, 1), right / max(true, 1), 2 * right / max(given + true, 1)
    return Scores(float(shares[0]), float(shares[1]), float(shares[2]), int(true))
