"""From texts to the probabilities of their labels."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from firth.arrays import Array, Floats
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.errors import InputError, check_integer, check_number
from firth.models.classifier.encoder import Encoder, ShortEncoder
from firth.models.classifier.model import Model
from firth.models.classifier.outputs import Limits, Outputs
from firth.models.sgd.rows import stride_for
from firth.native.steps import AT_ONCE, Steps

Ranking = tuple[Ragged, Ragged]

_SCORES_A_BLOCK = 1 << 20
_KEPT_RANKERS = 8


class Predictor:
    """Labels are numbered as in `classes`, which is sorted. Any thread may use it."""

    def __init__(self, model: Model) -> None:
        order = sorted(range(len(model.labels)), key=lambda i: _sort_key(model.labels[i]))
        self.classes = _as_array([model.labels[i] for i in order])
        self.labels: list[Any] = self.classes.tolist()
        self.model, rows = model, model.outputs
        if not np.isfinite(rows).all():
            raise InputError("the classifier is damaged: it holds NaN or infinity")
        projects = stride_for(len(rows) + 1) < stride_for(rows.shape[1] + 1)
        self._encoder = Encoder(model, rows.T if projects else None)
        rows = np.eye(len(rows), dtype=np.float32) if projects else rows
        self._outputs = Outputs.of(model, order, rows, self._encoder.stride)
        self._short = ShortEncoder(self._encoder, self._outputs.probabilities)
        self._short_rankers: dict[Any, ShortEncoder[tuple[Any, ...]]] = {}

    def __reduce__(self) -> tuple[type, tuple[Model]]:
        return Predictor, (self.model,)

    def probabilities(self, texts: Strings) -> Floats:
        return self._outputs.probabilities(self._encoder.encode(texts), AT_ONCE)

    def ranker(self, k: int | None, threshold: float | None) -> Callable[[Strings], Ranking]:
        """A function that gives each text's best labels, best first, and their probabilities.

        With neither limit, they are the labels that the model itself would give.
        """
        limits = self._limits(k, threshold)

        def best(sums: Floats) -> Ranking:
            ids, probabilities, offsets = self._outputs.best(limits, sums, AT_ONCE)
            size = offsets[-1]
            return Ragged.trusted(ids[:size].copy(), offsets), Ragged.trusted(
                probabilities[:size].copy(), offsets
            )

        def rank(texts: Strings) -> Ranking:
            sums, step = self._encoder.encode(texts), _SCORES_A_BLOCK // limits.k + 1
            return joined(best(sums[at : at + step]) for at in range(0, len(sums) or 1, step))

        return rank

    def probabilities_of(self, texts: list[str]) -> Floats:
        """`probabilities` for a few texts, with a call for each."""
        rows = np.empty((len(texts), len(self.labels)), np.float32)
        for at, text in enumerate(texts):
            row = self._short.run(text)
            rows[at] = self.probabilities(Strings.encode([text])) if row is None else row
        return rows

    def best_of(
        self, text: str, k: int | None, threshold: float | None
    ) -> tuple[list[int], list[float]]:
        """What `ranker` gives one text."""
        if (short := self._short_rankers.get((k, threshold))) is None:
            if len(self._short_rankers) >= _KEPT_RANKERS:
                self._short_rankers.clear()
            finish = partial(_viewed, self._outputs, self._limits(k, threshold))
            short = self._short_rankers[k, threshold] = ShortEncoder(self._encoder, finish)
        if (found := short.run(text)) is None:
            ranked = self.ranker(k, threshold)(Strings.encode([text]))
            return ranked[0].values.tolist(), ranked[1].values.tolist()
        ids, probabilities, offsets = found
        return ids[: offsets[1]].tolist(), probabilities[: offsets[1]].tolist()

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


def _viewed(outputs: Outputs, limits: Limits, sums: Floats, steps: Steps) -> tuple[Any, ...]:
    """A memoryview makes a short list sooner than NumPy does."""
    return tuple(array.data for array in outputs.best(limits, sums, steps))


def joined(parts: Iterable[Ranking]) -> Ranking:
    ids, probabilities = zip(*parts, strict=True)
    if len(ids) == 1:
        return ids[0], probabilities[0]
    return Ragged.concatenate(ids), Ragged.concatenate(probabilities)


def _sort_key(label: Any) -> tuple[bool, Any]:
    return (False, label) if isinstance(label, Real) else (True, str(label))


def _as_array(labels: list[Any]) -> Array:
    """Numbers of one type become NumPy's, as scikit-learn needs. All else stays as it is."""
    if set(map(type, labels)) in ({int}, {float}, {bool}):
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))
