"""Word tagging, from the vectors of a word and of its two neighbours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from firth.arrays import Array
from firth.core.filtering import kept
from firth.core.ragged import Ragged
from firth.evaluate.benchmark import BenchmarkLexicon
from firth.evaluate.kinds.downstream import MAX_LABELS, Downstream
from firth.evaluate.sheets import Sheet
from firth.io.tables import SAMPLE_LINES, TableRow

Token = tuple[int, str, str]
"""A line number, a word and its tag."""


@dataclass(frozen=True, eq=False)
class TaggedWords(Downstream):
    kind = "tagging"

    words: list[str]
    sentences: Array

    @classmethod
    def recognize(cls, sheet: Sheet) -> Self | None:
        """CoNLL-U, or a word and a tag in capitals on each line, with blank lines between."""
        if sheet.mostly(_universal):
            parse, expected = _universal, "the ten columns of CoNLL-U"
        elif _has_tagged_sentences(sheet):
            parse, expected = _plain, "a word and its tag"
        else:
            return None
        raw = sheet.raw()
        raw = replace(raw, rows=[row for row in raw.rows if row.text[0] != "#" or parse(row)])
        # Words that are joined or understood have a line but no tag.
        tokens = [token for token in raw.items(parse, expected) if token[2]]
        labels = [tag for _, _, tag in tokens]
        if not 1 < len(set(labels)) <= MAX_LABELS:
            return None
        sentence_of_line = np.cumsum([not line.strip() for line in sheet.lines])
        sentences = sentence_of_line[[line - 1 for line, _, _ in tokens]]
        return cls(labels, None, [word for _, word, _ in tokens], sentences)

    def inputs(self, lexicon: BenchmarkLexicon) -> list[Ragged]:
        ids, offsets = lexicon.ids(self.words), np.arange(len(self.words) + 1)
        beside = [
            np.where(np.roll(self.sentences, step) == self.sentences, np.roll(ids, step), -1)
            for step in (1, -1)
        ]
        return [kept(Ragged(part, offsets), part >= 0) for part in (ids, *beside)]

    def units(self) -> Array:
        return self.sentences

    def copies(self) -> Array:
        return self.sentences


def _universal(row: TableRow) -> Token | None:
    fields = row.text.split("\t")
    if len(fields) != 10 or not fields[0][:1].isdigit():
        return None
    return row.line, fields[1], fields[3] if fields[0].isdigit() else ""


def _plain(row: TableRow) -> Token | None:
    fields = row.text.split()
    is_tag = 2 <= len(fields) <= 4 and fields[-1][:2] == fields[-1][:2].upper()
    return (row.line, fields[0], fields[-1]) if is_tag else None


def _has_tagged_sentences(sheet: Sheet) -> bool:
    """Unlike the other kinds, running text repeats its words, and has few tags for them."""
    sample = sheet.rows[:: max(1, len(sheet.rows) // (5 * SAMPLE_LINES))]
    tokens = [token[1:] for token in map(_plain, sample) if token and token[2].isupper()]
    has_gaps = any(
        not line.strip() for line in sheet.lines[sheet.rows[0].line : sheet.rows[-1].line]
    )
    repeats = len(set(tokens)) < 0.9 * len(tokens) > 4 * len({tag for _, tag in tokens})
    return has_gaps and repeats and 2 * len(tokens) > len(sample) and not sample[-1].section
