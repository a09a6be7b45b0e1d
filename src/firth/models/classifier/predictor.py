"""From texts to the probabilities of their labels."""

import difflib
import math
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from firth.analysis.analyzer import Analyzer
from firth.analysis.encoder import CorpusRunner
from firth.arrays import Array, Floats
from firth.core.executor import ClusterLike
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.core.text_runner import TEXT_COST
from firth.corpus.corpus import CorpusLike
from firth.corpus.fields import listing
from firth.errors import InputError, check_integer, check_number
from firth.io.mapped import FileWatch
from firth.models.classifier.labels import PREFIX
from firth.models.classifier.model import Model
from firth.models.classifier.outputs import Best, Limits, Outputs, Sums
from firth.models.classifier.spellings import respelled
from firth.models.classifier.text_sums import TextSums
from firth.models.sgd.rows import stride_for
from firth.native.runner import Scratch
from firth.native.texts import TextBuffer
from firth.vectors.precision import stored_numbers

Ranking = tuple[Ragged, Ragged]

_KEPT_RUNNERS = 8


class Predictor:
    """Labels are numbered as in `classes`, which is sorted. Any thread may use it."""

    def __init__(self, model: Model) -> None:
        order = label_order(model.labels)
        self.classes = _as_array([model.labels[i] for i in order])
        self.labels: list[Any] = self.classes.tolist()
        self.model, rows = model, model.outputs
        self._file = FileWatch(rows, *map(stored_numbers, (model.word_rows, model.bucket_rows)))
        if not np.isfinite(rows).all() or not np.isfinite(model.biases).all():
            raise InputError("the classifier is damaged: it holds NaN or infinity")
        projects = stride_for(len(rows) + 1) < stride_for(rows.shape[1] + 1)
        sums = TextSums(model, rows.T if projects else None)
        self._sums = _Summing(sums, model, None if model.loss == "hierarchical" else order)
        rows = np.eye(len(rows), dtype=np.float32) if projects else rows
        self._text_sums, self._output_rows = sums, rows
        self._outputs = Outputs.of(model, order, rows, self._sums.stride)
        self._all = self._runner(_bind_all, len(order))
        self._best: dict[tuple[Any, Any], CorpusRunner[Best]] = {}

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return Predictor, (self.model,)

    def place(self, label: Any) -> int:
        """Where a label, in any of its spellings, is in `classes`."""
        forms = [label, label.removeprefix(PREFIX)] if isinstance(label, str) else [label]
        for form in respelled(forms, self.labels):
            if form in self.labels:
                return self.labels.index(form)
        names = list(map(str, self.labels))
        close = difflib.get_close_matches(str(label).lower(), names, cutoff=0.5)
        others = [name for name in names if name not in close]
        raise InputError(f"the classifier has no label {label!r}; it has {listing(close + others)}")

    def word_scores(self, mixes: Floats) -> Floats:
        """For each mix of the model's outputs, what each of its words scores alone."""
        return self._text_sums.word_scores(mixes @ self._output_rows)

    def probabilities(
        self, texts: CorpusLike | Strings, threads: int | None, cluster: ClusterLike = None
    ) -> Floats:
        self._file.check()
        blocks = self._all.map(texts, _read_rows, threads, cluster)
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def ranker(self, k: int | None, threshold: float | None) -> CorpusRunner[Best]:
        """The steps that find each text's best labels, for `ranking`.

        With neither limit, they are the labels that the model itself would give.
        """
        self._file.check()
        if (runner := self._best.get((k, threshold))) is None:
            limits = self._limits(k, threshold)
            if len(self._best) >= _KEPT_RUNNERS:
                self._best.clear()
            runner = self._best[k, threshold] = self._runner(partial(_bind_best, limits), limits.k)
        return runner

    def _runner(self, bind: Any, width: int) -> CorpusRunner[Any]:
        steps = partial(bind, self._sums, self._outputs)
        text_cost = max(TEXT_COST, (self._sums.width + width) // 8)
        return CorpusRunner(self.model.rule, steps, text_cost, splits_token_lists=True)

    def _limits(self, k: int | None, threshold: float | None) -> Limits:
        answer, is_own = self.model.answer, k is None and threshold is None
        if is_own:
            k, threshold = (1, 0) if answer == "one" else (None, 0.5)
        if k is not None:
            check_integer("k", k, 1)
        check_number("threshold", threshold := threshold or 0, 0, 1)
        k = min(k or len(self.classes), len(self.classes))
        if self.model.loss != "one-vs-all" and threshold * k > 1:
            k = math.ceil(1 / threshold)  # No more can reach it, as they sum to 1.
        return Limits(int(k), float(threshold), is_own and answer == "some")


class _Summing:
    """The steps from texts to all that their scores depend on. Outputs are put in this order."""

    def __init__(self, sums: TextSums, model: Model, order: list[int] | None) -> None:
        self._sums, self.stride, self._encoder = sums, sums.stride, model.encoder
        self._order = np.arange(len(model.biases)) if order is None else np.array(order)
        self._biases = model.biases[self._order]
        self.width = self.stride + len(self._biases) * (model.encoder is not None)

    def bind(self, analyzer: Analyzer, scratch: Scratch, texts: TextBuffer) -> Sums:
        rows, encoder = self._sums.bind(analyzer, scratch, texts), self._encoder
        if encoder is None:
            return Sums(rows, self._biases, 0)
        biases = scratch.per_text(np.float32, len(self._biases))

        def consult() -> None:
            block = Strings(texts.data, texts.offsets[: scratch.text_count + 1]).decode()
            scores = encoder.scores(block)[:, self._order] + self._biases
            biases[: scores.size] = scores.ravel()

        scratch.add_python(consult)
        return Sums(rows, biases, len(self._biases))


def ranking(
    ranker: CorpusRunner[Best],
    texts: CorpusLike | Strings,
    threads: int | None = 1,
    cluster: ClusterLike = None,
) -> Ranking:
    """The numbers of each text's best labels, best first, and their probabilities."""
    return joined(ranker.map(texts, _read_ranking, threads, cluster))


def _bind_all(
    sums: _Summing, outputs: Outputs, analyzer: Analyzer, scratch: Scratch, texts: TextBuffer
) -> Floats:
    return outputs.bind_all(scratch, texts, sums.bind(analyzer, scratch, texts))


def _bind_best(
    limits: Limits,
    sums: _Summing,
    outputs: Outputs,
    analyzer: Analyzer,
    scratch: Scratch,
    texts: TextBuffer,
) -> Best:
    return outputs.bind_best(limits, scratch, sums.bind(analyzer, scratch, texts))


def _read_rows(rows: Floats, count: int) -> Floats:
    return rows[:count].copy()


def _read_ranking(best: Best, count: int) -> Ranking:
    offsets = best.offsets[: count + 1].copy()
    size = offsets.item(count)
    ids, probabilities = best.ids[:size].copy(), best.probabilities[:size].copy()
    return Ragged.trusted(ids, offsets), Ragged.trusted(probabilities, offsets)


def joined(blocks: list[Ranking]) -> Ranking:
    if len(blocks) == 1:
        return blocks[0]
    ids, probabilities = zip(*blocks, strict=True)
    return Ragged.concatenate(ids), Ragged.concatenate(probabilities)


def label_order(labels: list[Any]) -> list[int]:
    """Numbers by size, and then other labels by their text."""
    return sorted(range(len(labels)), key=lambda at: _sort_key(labels[at]))


def _sort_key(label: Any) -> tuple[bool, Any]:
    return (False, label) if isinstance(label, Real) else (True, str(label))


def _as_array(labels: list[Any]) -> Array:
    """Numbers of one type become NumPy's, as scikit-learn needs. All else stays as it is."""
    if set(map(type, labels)) in ({int}, {float}, {bool}):
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))
