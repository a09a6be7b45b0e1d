"""Categorization: how purely clusters of vectors follow people's groups of words."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.corpus.spellings import in_first_spelling
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial, numbered
from firth.evaluate.sheets import NotABenchmarkError, Sheet
from firth.evaluate.statistics import Statistic
from firth.io.dialects import column
from firth.io.tables import TableRow

MAX_WORDS = 20_000
_WORD_NAMES = {"word", "term", "concept", "item", "member", "exemplar"}
_CATEGORY_NAMES = {"category", "class", "group", "cluster", "label", "type"}
_SHUFFLES = 20


@dataclass(frozen=True)
class Categories(Benchmark):
    """Unit vectors are clustered by Ward's method, into as many clusters as there are groups."""

    kind = "categorization"
    figures = ("purity",)

    words: list[str]
    categories: list[str]

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """Named columns, or two columns of which one repeats a few values."""
        if headed := sheet.under_header(_WORD_NAMES, _CATEGORY_NAMES):
            names, sheet = headed
            word, category = column(names, _WORD_NAMES), column(names, _CATEGORY_NAMES)
        elif (category := _repeating_column(sheet)) is not None:
            word = 1 - category
        else:
            return None
        # Published sets end each group with a row that has no word.
        sheet = replace(sheet, rows=[r for r in sheet.rows if not _is_spacer(r, word, category)])
        parse = partial(_member, word=word, category=category)
        if not sheet.mostly(parse):
            return None
        if len(sheet.rows) > MAX_WORDS:
            raise NotABenchmarkError(f"{sheet.name} has over {MAX_WORDS:,} words to cluster")
        members = sheet.items(parse, "a word and its category")
        names = in_first_spelling(name for _, name in members)
        return cls([word for word, _ in members], names)

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return lexicon.ids(self.words) >= 0

    def measure(self, trial: Trial) -> Statistics:
        from scipy.cluster.hierarchy import fcluster, ward

        gold = np.unique(self.units()[trial.items], return_inverse=True)[1]
        if not 1 < gold.max() + 1 < len(gold):
            return [None]
        points = trial.lexicon.directions(trial.lexicon.ids(self.words)[trial.items])
        clusters = fcluster(ward(_distances(points)), gold.max() + 1, "maxclust")
        random = np.random.default_rng(trial.settings.seed)
        shuffled = [_in_majority(random.permutation(clusters), gold) for _ in range(_SHUFFLES)]
        return [Statistic(trial.items, _in_majority(clusters, gold), np.mean(shuffled, 0))]

    def units(self) -> Array:
        """Each word's category, which clustering keeps or loses as a whole."""
        return numbered([category.casefold() for category in self.categories])


def _distances(points: Array) -> Array:
    """Pairwise distances, as from SciPy's `pdist`, but by matrix products."""
    squares = np.einsum("nd,nd->n", points, points)
    distances, end = np.empty(len(points) * (len(points) - 1) // 2), 0
    for start in range(0, len(points), 256):
        block = points[start : start + 256]
        gaps = squares[start : start + 256, None] + squares[start:] - 2 * block @ points[start:].T
        above = np.concatenate([row[i + 1 :] for i, row in enumerate(gaps)])
        distances[end : (end := end + len(above))] = np.sqrt(np.maximum(above, 0))
    return distances


def _in_majority(clusters: Array, gold: Array) -> Array:
    """Whether each word is of the commonest category in its cluster."""
    counts = np.zeros((clusters.max() + 1, gold.max() + 1), np.int32)
    np.add.at(counts, (clusters, gold), 1)
    flags: Array = counts.argmax(1)[clusters] == gold
    return flags


def _repeating_column(sheet: Sheet) -> int | None:
    pairs = [row.fields for row in sheet.rows if len(row.fields) == 2 and not row.has_number()]
    # Slashes between several answers mark a file of BATS.
    if 2 * len(pairs) <= len(sheet.rows) or sum("/" in pair[1] for pair in pairs) > 1:
        return None
    distinct = [len(set(side)) for side in zip(*pairs, strict=True)]
    few, many = sorted(distinct)
    return distinct.index(few) if few > 1 and 2 * few <= many >= 0.75 * len(pairs) else None


def _is_spacer(row: TableRow, word: int | None, category: int | None) -> bool:
    return bool(row.field(category)) and not row.field(word) and row.text[-1] in ',;\t" '


def _member(row: TableRow, word: int | None, category: int | None) -> tuple[str, str] | None:
    member = row.field(word), row.field(category)
    return member if all(member) else None
