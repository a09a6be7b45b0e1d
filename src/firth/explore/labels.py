"""A user's own labels for words."""

import os
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from firth.corpus.spellings import in_first_spelling
from firth.errors import FirthWarning, InputError
from firth.explore.layout import Groups
from firth.io.dialects import column_name
from firth.io.files import Location
from firth.io.tables import TableRow, read_table
from firth.vectors import Vectors

PointLabelsLike = Mapping[str, object] | Location

# Where a header has several of these names, the earliest counts.
_WORD_NAMES = ("word", "words", "term", "token", "item", "concept")
_LABEL_NAMES = ("label", "labels", "category", "class", "group", "cluster", "tag", "type", "pos")


def as_labels(labels: PointLabelsLike) -> dict[str, str]:
    if isinstance(labels, str | os.PathLike):
        return read_labels(labels)
    return {word: str(label) for word, label in labels.items()}


def read_labels(location: Location) -> dict[str, str]:
    """Rows of a word and its label, or columns that are so named. A word's first label counts."""
    columns = _WORD_NAMES, _LABEL_NAMES
    table = read_table(location, columns, comments=("# ",), sparse=True)  # Hashtags are words.
    named = table.columns(*columns) and [
        next(table.names.index(name) for name in names if name in table.names) for names in columns
    ]

    def parse(row: TableRow) -> tuple[str, str] | None:
        word, label = map(row.field, named or (0, 1))
        return (word, label) if word and (named or len(row.fields) <= 2) else None

    if not table.mostly(parse):
        raise InputError(f"{table.name} must be a table with the columns word and label")
    rows = table.items(parse, "a word and its label")
    if not table.header and _starts_with_header(table.name, rows):
        del rows[0]
    labels: dict[str, str] = {}
    for (word, _), label in zip(rows, in_first_spelling(name for _, name in rows), strict=True):
        if label:
            labels.setdefault(word, label)
    if not labels:
        raise InputError(f"no word in {table.name} has a label beside it")
    return labels


def _starts_with_header(name: str, rows: list[tuple[str, str]]) -> bool:
    """A header of unknown names gives itself away as a label of one word, among labels of many."""
    (word, label), *others = rows
    uses = Counter(other.casefold() for _, other in others if other)
    if not label or not uses or label.casefold() in uses:
        return False
    if column_name(word) in _WORD_NAMES or column_name(label) in _LABEL_NAMES[:3]:
        return True
    shared = sum(count for count in uses.values() if count > 1)
    if uses.total() > 2 and 2 * shared > uses.total():
        raise InputError(
            f"{name}: the first row may be a header, since no other has the label {label!r}; "
            "make the first line word,label"
        )
    return False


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
