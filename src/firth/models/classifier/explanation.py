"""Which words speak for a label: in one text, and in the whole model."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from firth.analysis.encoder import term_lister
from firth.arrays import Array
from firth.core.html import html_table
from firth.core.ngram_hash import END_OF_LINE
from firth.core.text_tables import TextTable, render
from firth.core.topk import top_k
from firth.errors import InputError, check_integer
from firth.models.classifier.labels import Label, without_labels
from firth.models.classifier.predictor import Predictor
from firth.models.sgd.hierarchical import huffman_paths
from firth.text.dictionary import unspaced
from firth.text.splitters import Span

MAX_EXPLAINED_CHARACTERS = 50_000
_LEAST_CHANCE = 1e-37
_SHOWN_WORDS = 15
_TEXTS_A_BLOCK = 256


class WordWeight(NamedTuple):
    """A word as the text has it, from character `start` up to `end`."""

    text: str
    start: int
    end: int
    weight: float
    """How far the label's log-odds fall when the word is removed, wherever it stands."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a text has a label's probability. It prints as a table of the words that matter most."""

    label: Label
    probability: float
    words: list[WordWeight]
    """In the text's order."""

    def to_dict(self) -> dict[str, Any]:
        """The label, its probability and the words as plain values, for JSON."""
        words = [word._asdict() for word in self.words]
        return {"label": self.label, "probability": self.probability, "words": words}

    def __repr__(self) -> str:
        head = TextTable(["label", "probability"], [[str(self.label), self.probability]])
        return f"{render(head)}\n\n{render(self._table())}"

    def _repr_html_(self) -> str:
        return html_table(f"{self.label}: {self.probability:.3f}", *self._table())

    def _table(self) -> TextTable:
        rows = {(w.text.casefold(), w.weight): (w.text, w.weight) for w in self.words}.values()
        strongest = sorted(rows, key=lambda row: -abs(row[1]))[:_SHOWN_WORDS]
        return TextTable(["word", "weight"], sorted(strongest, key=lambda row: -row[1]))


def explained(
    predictor: Predictor, text: str, label: Label | None, threads: int | None
) -> Explanation:
    """By removing each word in turn, which also covers its n-grams and a sentence model."""
    if not isinstance(text, str):
        raise TypeError(f"explain takes one text, not a {type(text).__name__}")
    if len(text) > MAX_EXPLAINED_CHARACTERS:
        raise InputError(f"a text to explain may have {MAX_EXPLAINED_CHARACTERS:,} characters")
    text = without_labels(text)
    spans = term_lister(predictor.model.rule).of(text, offsets=True)
    uses: dict[str, list[Span]] = {}
    for span in spans:
        uses.setdefault(span.text, []).append(span)
    whole = predictor.probabilities([text], 1)
    place = int(whole.argmax()) if label is None else predictor.place(label)

    shortened = (_without(text, places) for places in uses.values())
    falls = _log_odds(predictor, [text], place, 1) - _log_odds(predictor, shortened, place, threads)
    weights = dict(zip(uses, falls.tolist(), strict=True))
    words = [WordWeight(text[start:end], start, end, weights[form]) for form, start, end in spans]
    return Explanation(predictor.labels[place], float(whole[0, place]), words)


def top_words(predictor: Predictor, label: Label, k: int) -> list[tuple[str, float]]:
    """The words that, with their character n-grams, raise a label's score the most."""
    check_integer("k", k, 1)
    model = predictor.model
    if model.unspaced_words:
        return _top_whole_words(predictor, predictor.place(label), k)
    own = model.labels.index(predictor.labels[predictor.place(label)])
    if model.loss == "hierarchical":
        # A word is as good as its worst choice on the way to the label.
        path = huffman_paths(model.counts.clip(1))[own]
        mixes = np.zeros((len(path), len(model.outputs)), np.float32)
        mixes[np.arange(len(path)), path // 2] = 2 * (path % 2) - 1
    else:
        mixes = np.eye(1, len(model.outputs), own, np.float32)
        mixes -= (model.loss == "softmax") / len(model.outputs)
    scores = predictor.word_scores(mixes).min(0)
    best = top_k(scores, k + 1)
    words = model.words.take(best).decode("surrogateescape")
    pairs = zip(words, scores[best].tolist(), strict=True)
    return [(word, score) for word, score in pairs if score > 0 and word != END_OF_LINE][:k]


def _top_whole_words(predictor: Predictor, place: int, k: int) -> list[tuple[str, float]]:
    """Words that the model knows only by their characters and pairs are scored as texts."""
    known = predictor.model.words.decode("replace")
    words = [word for word, is_part in zip(known, unspaced(known), strict=True) if not is_part]
    words = [word for word in words if word != END_OF_LINE] + [*predictor.model.unspaced_words]
    scores = _log_odds(predictor, words, place, 1) - _log_odds(predictor, [""], place, 1)
    return [(words[best], float(scores[best])) for best in top_k(scores, k) if scores[best] > 0]


def _log_odds(predictor: Predictor, texts: Iterable[str], place: int, threads: int | None) -> Array:
    """A label's log-odds for each text."""
    texts, odds = iter(texts), [np.empty(0, np.float32)]
    while block := list(islice(texts, _TEXTS_A_BLOCK)):
        rows = predictor.probabilities(block, threads)
        chances = rows[:, place].clip(_LEAST_CHANCE)
        if predictor.model.loss == "one-vs-all":
            odds.append(chances / (1 - chances).clip(np.finfo(np.float32).eps))
        else:  # The others' sum keeps its digits where 1 - p would round to 0.
            odds.append(chances / np.delete(rows, place, 1).sum(1).clip(_LEAST_CHANCE))
    logs: Array = np.log(np.concatenate(odds))
    return logs


def _without(text: str, spans: list[Span]) -> str:
    starts, ends = [0, *(span.end for span in spans)], [*(span.start for span in spans), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))
