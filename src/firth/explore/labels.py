"""A user's own labels for words."""

import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from firth.errors import FirthWarning, InputError
from firth.explore.layout import Groups
from firth.io.files import Location
from firth.io.tables import TableRow, read_table
from firth.vectors import Vectors

LabelsLike = Mapping[str, object] | Location

_WORD_NAMES = {"word", "words", "term", "token", "item", "concept"}
_LABEL_NAMES = {"label", "labels", "category", "class", "group", "cluster", "tag", "type", "pos"}


def as_labels(labels: LabelsLike) -> dict[str, str]:
    if isinstance(labels, str | os.PathLike):
        return read_labels(labels)
    return {word: str(label) for word, label in labels.items()}


def read_labels(location: Location) -> dict[str, str]:
    """Rows of a word and its label, or columns that are so named. A word's first label counts."""
    columns = _WORD_NAMES, _LABEL_NAMES
    table = read_table(location, columns, comments=("# ",))  # Hashtags are words.
    named = table.columns(*columns)

    def parse(row: TableRow) -> tuple[str, str] | None:
        word, label = map(row.field, named or (0, 1))
        return (word, label) if word and label and (named or len(row.fields) == 2) else None

    if not table.mostly(parse):
        raise InputError(f"{table.name} must be a table with the columns word and label")
    labels: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for word, label in table.items(parse, "a word and its label"):
        labels.setdefault(word, spellings.setdefault(label.casefold(), label))
    return labels


def labels_by_id(vectors: Vectors, labels: Mapping[str, str], model: str) -> dict[int, str]:
    found = [(vectors.find(word), label) for word, label in labels.items()]
    if unknown := [word for word, (at, _) in zip(labels, found, strict=True) if at is None]:
        warnings.warn(
            f"{model} lacks {len(unknown):,} of the {len(labels):,} labelled words, "
            f"such as {unknown[0]!r}",
            FirthWarning,
            stacklevel=3,
        )
    return {at: label for at, label in reversed(found) if at is not None}


def grouped(labels: Sequence[str | None], most: int) -> Groups:
    """Words grouped by label, the commonest first. Beyond `most`, the rarest share a group."""
    counts = Counter(label for label in labels if label is not None)
    ranked = [label for label, _ in counts.most_common()]
    groups = {label: min(rank, most - 1) for rank, label in enumerate(ranked)}
    if len(ranked) > most:
        ranked[most - 1 :] = [f"{len(ranked) - most + 1:,} other labels"]
    return Groups(ranked, np.array([-1 if label is None else groups[label] for label in labels]))
