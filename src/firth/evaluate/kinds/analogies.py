"""Analogies: how often the best answer to "a is to b as c is to what?" is the expected word."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.core.filtering import row_counts
from firth.core.ragged import Ragged
from firth.corpus.spellings import in_first_spelling
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial, numbered
from firth.evaluate.sheets import Sheet, word_column
from firth.evaluate.statistics import Statistic
from firth.io.dialects import column
from firth.io.tables import TableRow
from firth.vectors.measures import analogy_query
from firth.vectors.neighbours import SearchSpace, search

_WORD_NAMES = [*map(word_column, (1, 2, 3)), word_column(4) | {"target", "answer", "expected"}]
_SECTION_NAMES = {"type", "section", "category", "relation"}
_QUESTIONS_A_BLOCK = 2048
_ANSWERS_TRIED = 5


@dataclass(frozen=True)
class Analogies(Benchmark):
    """A question's last word may be several right answers, with slashes between them."""

    kind = "analogy"
    figures = ("accuracy", "accuracy_of_all")

    questions: list[tuple[str, ...]]
    sections: list[str]

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """Four words: alone on lines under `: section` lines, or in named columns."""
        parse = _plain_question
        if headed := sheet.under_header(*_WORD_NAMES):
            names, sheet = headed
            columns = [column(names, choices) or 0 for choices in _WORD_NAMES]
            parse = partial(_named_question, columns=columns, section=column(names, _SECTION_NAMES))
        if not sheet.mostly(parse):
            return None
        items = sheet.items(parse, "four words")
        return cls([words for words, _ in items], in_first_spelling(name for _, name in items))

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return _covered(*self._ids(lexicon))

    def measure(self, trial: Trial) -> Statistics:
        correct = np.zeros(len(self.questions), bool)
        ids, method = self._ids(trial.lexicon), trial.settings.analogy_method
        correct[_answered_right(trial.lexicon, *ids, method)] = True
        everything = np.arange(len(correct))
        return [Statistic(items, correct[items], 0.0) for items in (trial.items, everything)]

    def units(self) -> Array:
        """Each question's second pair: sets repeat it, and a hard pair is hard every time."""
        return numbered([question[2:] for question in self.questions])

    def section_names(self) -> list[str]:
        return self.sections

    def _ids(self, lexicon: BenchmarkLexicon) -> tuple[Array, Ragged]:
        """The three words of each question, and its right answers."""
        asked = lexicon.ids([word for question in self.questions for word in question[:3]])
        answers = [(d, *d.split("/")) if "/" in d else (d,) for *_, d in self.questions]
        expected = lexicon.rows_of_ids(answers)
        expected.values[expected.values >= len(lexicon)] = -1  # No search finds an unseen word.
        return asked.reshape(-1, 3), expected


def _covered(asked: Array, expected: Ragged) -> Array:
    known: Array = (asked >= 0).all(1) & (row_counts(expected.values >= 0, expected.offsets) > 0)
    return known


def _plain_question(row: TableRow) -> tuple[tuple[str, ...], str] | None:
    if len(row.fields) != 4 or not all(row.fields):
        return None
    # Outside sections, a number shows a table of something else.
    if not row.section and row.has_number():
        return None
    return tuple(row.fields), row.section


def _named_question(
    row: TableRow, columns: list[int], section: int | None
) -> tuple[tuple[str, ...], str] | None:
    words = tuple(map(row.field, columns))
    name = row.section if section is None else row.field(section)
    return (words, name) if all(words) else None


def _answered_right(
    lexicon: BenchmarkLexicon, asked: Array, expected: Ragged, method: str
) -> Array:
    """The positions of the questions that the model gets right.

    One that is lost among a few words is lost among all, so each round searches more words for
    fewer questions: first the benchmark's own, and then ever more of the frequent ones too.
    """
    hopeful = np.flatnonzero(_covered(asked, expected))
    searched = np.isin(lexicon.first_variant, np.r_[asked.ravel(), expected.values])
    for frequent in (0, len(lexicon) // 8, len(lexicon)):
        searched[:frequent] = True
        questions, right = asked[hopeful], expected.take(hopeful)
        given = _answers(lexicon, np.flatnonzero(searched), questions, method)[:, None]
        if frequent < len(lexicon):  # A question's own word can still win, as the fifth answer.
            given = np.hstack([given, questions])
        hits = (np.repeat(given, right.lengths, 0) == right.values[:, None]).any(1)
        hopeful = hopeful[row_counts(hits & (right.values >= 0), right.offsets) > 0]
    return hopeful


def _answers(lexicon: BenchmarkLexicon, among: Array, questions: Array, method: str) -> Array:
    """Each answer: as in gensim, the first of the best five that is no variant of a, b or c."""
    answers = _best(lexicon, among, questions, method, 1)[:, 0]
    again = np.flatnonzero((answers[:, None] == questions).any(1))
    tried = _best(lexicon, among, questions[again], method, _ANSWERS_TRIED)
    is_variant = (tried[:, :, None] == questions[again, None]).any(2)
    is_variant[:, -1] = False
    answers[again] = tried[np.arange(len(again)), is_variant.argmin(1)]
    return answers


def _best(lexicon: BenchmarkLexicon, among: Array, questions: Array, method: str, k: int) -> Array:
    """The first variants of each question's k best answers, and -1 where there are too few."""
    vectors = lexicon.vectors
    candidates = SearchSpace(among, vectors.norms[among], vectors.rows)
    best = np.full((len(questions), k), -1)
    for start in range(0, len(questions), _QUESTIONS_A_BLOCK):
        block = slice(start, start + _QUESTIONS_A_BLOCK)
        query = analogy_query(method, lexicon.rows(questions[block].T))
        ids, scores = search(*query, candidates, k, questions[block].tolist())
        best[block, : ids.shape[1]] = np.where(scores > -np.inf, lexicon.first_variant[ids], -1)
    return best
