"""Multiple choice, as in the TOEFL test: is the synonym the nearest of a few candidates?"""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, Statistics, Trial
from firth.evaluate.sheets import Sheet, word_column
from firth.evaluate.statistics import Statistic
from firth.io.dialects import column
from firth.io.tables import TableRow

_WORD_NAMES = {"word", "question", "target", "stem", "problem", "prompt"}
_ANSWER_NAMES = {"answer", "correct", "correctanswer", "solution", "synonym", "gold", "key"}
_CHOICE_NAME = re.compile(r"[a-h]|(?:choice|option|candidate|distractor|wrong|decoy)[a-h\d]?")

Question = tuple[str, ...]


@dataclass(frozen=True)
class Choices(Benchmark):
    kind = "choice"
    figures = ("accuracy",)

    questions: list[Question]
    """A word, its answer, and then the wrong candidates."""

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """Named columns, or else five words or more on every line, of which the second is right."""
        parse = _plain_question
        if headed := sheet.under_header(_WORD_NAMES, _ANSWER_NAMES):
            names, sheet = headed
            choices = [i for i, name in enumerate(names) if _CHOICE_NAME.fullmatch(name)]
            columns = [column(names, _WORD_NAMES), column(names, _ANSWER_NAMES), *choices]
            parse = partial(_named_question, columns=columns)
        elif sheet.under_header(word_column(1)):
            return None
        elif sheet.separator is None:  # Prose, too, has many words on a line, but not evenly.
            width = len(sheet.rows[-1].fields)
            if len(sheet.rows) < 3 or not sheet.mostly(lambda r: len(r.fields) == width or None):
                return None
        if not sheet.mostly(parse):
            return None
        return cls(sheet.items(parse, "a word, its answer and wrong candidates"))

    def covered(self, lexicon: BenchmarkLexicon) -> Array:
        return lexicon.knows_all(self.questions)

    def measure(self, trial: Trial) -> Statistics:
        ids = trial.lexicon.rows_of_ids(self.questions).take(trial.items)
        starts = ids.offsets[:-1]
        asked = np.repeat(ids.values[starts], ids.lengths)
        nearness = trial.lexicon.nearness(asked, ids.values, trial.settings.metric)
        right = nearness[starts + 1]
        nearness[starts] = nearness[starts + 1] = -np.inf
        correct = right > np.maximum.reduceat(nearness, starts)
        return [Statistic(trial.items, correct, float(np.mean(1 / (ids.lengths - 1))))]


def _plain_question(row: TableRow) -> Question | None:
    if len(row.fields) < 5 or not all(row.fields) or row.has_number():
        return None
    word, *candidates = row.fields
    # A last word that repeats a candidate is the answer.
    answer = candidates[-1] if candidates[-1] in candidates[:-1] else candidates[0]
    return _question(word, answer, candidates)


def _named_question(row: TableRow, columns: list[int | None]) -> Question | None:
    word, answer, *candidates = map(row.field, columns)
    if answer not in candidates and len(answer) == 1:
        if answer.isdigit():  # Counted from 0 or from 1?
            return None
        answer = dict(zip("abcdefgh", candidates, strict=False)).get(answer.lower(), answer)
    return _question(word, answer, candidates)


def _question(word: str, answer: str, candidates: list[str]) -> Question | None:
    wrong = [other for other in candidates if other and other.lower() != answer.lower()]
    return (word, answer, *wrong) if word and answer and wrong else None
