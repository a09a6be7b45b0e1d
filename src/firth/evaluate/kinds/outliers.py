"""Outlier detection (Camacho-Collados and Navigli 2016): is the intruder the least typical word?"""

import ast
import re
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from firth.arrays import Array
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial
from firth.evaluate.sheets import Sheet
from firth.evaluate.statistics import Statistic
from firth.io.dialects import column
from firth.io.tables import TableRow
from firth.vectors.measures import unit

_WORDS_NAMES = {"words", "inliers", "members", "cluster"}
_OUTLIERS_NAMES = {"outliers", "outlier", "intruders", "intruder"}
_MAX_LIST_CHARACTERS = 100_000


class OutlierGroup(NamedTuple):
    words: list[str]
    outliers: list[str]


@dataclass(frozen=True)
class Outliers(Benchmark):
    """An item is one outlier among the known words of its group, of which it needs two."""

    kind = "outliers"
    figures = ("accuracy", "position")

    groups: list[OutlierGroup]

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        if not (headed := sheet.under_header(_WORDS_NAMES, _OUTLIERS_NAMES)):
            return None
        names, body = headed
        parse = partial(_group, columns=[column(names, n) for n in (_WORDS_NAMES, _OUTLIERS_NAMES)])
        groups = body.items(parse, "a list of words and a list of outliers")
        return cls(groups) if groups else None

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        flags = []
        for words, outliers in self.groups:
            is_group = sum(bool(_parts(lexicon, word)) for word in words) > 1
            flags += [is_group and bool(_parts(lexicon, outlier)) for outlier in outliers]
        return np.array(flags)

    def measure(self, trial: Trial) -> Statistics:
        outliers = [outlier for group in self.groups for outlier in group.outliers]
        items, beaten, sizes = [], [], []
        groups = self.units()
        for members in np.split(trial.items, np.flatnonzero(np.diff(groups[trial.items])) + 1):
            words = self.groups[groups[members[0]]].words
            words = [word for word in words if all(_parts(rival, word) for rival in trial.rivals)]
            if len(words) < 2:
                continue
            inside = _directions(trial.lexicon, words)
            across = _directions(trial.lexicon, [outliers[i] for i in members]) @ inside.T
            # A set is most compact without the word whose cosines to the others sum lowest.
            among = inside @ inside.sum(0) - np.einsum("wd,wd->w", inside, inside)
            beaten += (among + across > across.sum(1, keepdims=True) + 1e-12).sum(1).tolist()
            items += members.tolist()
            sizes += [len(words)] * len(members)
        if not items:
            return None, None
        scored, position = np.array(items), np.divide(beaten, sizes)
        chance = float(np.mean(1 / np.add(sizes, 1)))
        return Statistic(scored, position == 1, chance), Statistic(scored, position, 0.5)

    def units(self) -> Array:
        return np.repeat(np.arange(len(self.groups)), [len(g.outliers) for g in self.groups])


def _parts(lexicon: BenchmarkLexicon, phrase: str) -> list[int]:
    """The id of a phrase, or else those of its words, or none if any is unknown."""
    if (whole := lexicon.id(phrase)) >= 0:
        return [whole]
    ids = lexicon.ids(phrase.replace("_", " ").split()).tolist()
    return [] if -1 in ids else ids


def _directions(lexicon: BenchmarkLexicon, phrases: list[str]) -> Array:
    rows = [lexicon.rows(np.array(_parts(lexicon, phrase))) for phrase in phrases]
    return unit(np.array([parts.mean(0, np.float64) for parts in rows]))


def _group(row: TableRow, columns: list[int | None]) -> OutlierGroup | None:
    group = OutlierGroup(*(_words(row.field(position)) for position in columns))
    return group if len(group.words) > 1 and group.outliers else None


def _words(field: str) -> list[str]:
    """A list in Python's or JSON's notation, or words with commas, or else spaces, between them."""
    if not field.startswith("["):
        words = re.split("[,;]", field) if re.search("[,;]", field) else field.split()
    else:
        try:
            words = ast.literal_eval(field[:_MAX_LIST_CHARACTERS])
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            return []
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            return []
    return [word.strip() for word in words if word.strip()]
