"""What `firth classifier predict` writes for a batch of documents."""

import difflib
import json
from itertools import pairwise

import numpy as np

from firth.arrays import offsets_from
from firth.core.escapes import printable
from firth.corpus.batches import Batch
from firth.corpus.fields import ArticleFields, listing
from firth.errors import InputError
from firth.models.classifier.labels import PREFIX
from firth.models.classifier.predictor import Predictor, ranking

_DIGITS = 4


class Predictions:
    def __init__(
        self,
        predictor: Predictor,
        k: int | None,
        threshold: float | None,
        keep: list[str] | None,
        is_terminal: bool,
    ) -> None:
        self._ranker, self._classes = predictor.ranker(k, threshold), predictor.classes
        names = list(map(str, self._classes.tolist()))
        self._wanted = np.full(len(names), not keep)
        self._wanted[[_place(label, names) for label in keep or ()]] = True
        self._keeps_all = not keep
        self._cells = np.array([f"{printable(name)}\t" for name in names], object)
        steps = range(10**_DIGITS + 1)
        self._figures = np.array([f"{step / 10**_DIGITS:.{_DIGITS}f}" for step in steps], object)
        encoder = json.JSONEncoder(ensure_ascii=is_terminal, default=str)
        self._encode = encoder.encode

    def lines(self, batch: Batch) -> bytes:
        """Each label and its probability, with tabs between them."""
        ids, scores = ranking(self._ranker, batch.texts)
        steps = np.rint(scores.values * 10**_DIGITS).astype(int)
        lines = (self._cells[ids.values] + self._figures[steps]).tolist()
        if (ids.lengths != 1).any():
            lines = ["\t".join(lines[start:end]) for start, end in pairwise(ids.offsets.tolist())]
        return "\n".join([*lines, ""]).encode()

    def records(self, batch: Batch) -> bytes:
        ids, scores = ranking(self._ranker, batch.texts)
        has_wanted = np.diff(offsets_from(self._wanted[ids.values])[ids.offsets]) > 0
        rows = np.flatnonzero(has_wanted | self._keeps_all)
        ids, scores = ids.take(rows), scores.take(rows)
        labels = self._classes[ids.values].tolist()
        figures = scores.values.astype(float).round(6).tolist()
        lines = []
        for fields, text, (start, end) in zip(
            batch.fields[rows],
            batch.texts.take(rows).decode(),
            pairwise(ids.offsets.tolist()),
            strict=True,
        ):
            record = dict(fields)
            if not fields or isinstance(fields, ArticleFields):
                record["text"] = text.removesuffix("\n").removesuffix("\r")
            # A record may have these fields already, from an earlier filter or of its own.
            prefix = ""
            while f"{prefix}labels" in record or f"{prefix}scores" in record:
                prefix += "predicted_"
            record[f"{prefix}labels"], record[f"{prefix}scores"] = (
                labels[start:end],
                figures[start:end],
            )
            lines.append(self._encode(record))
        # A lone surrogate in some other field becomes the escape that it was read from.
        return "\n".join([*lines, ""]).encode(errors="backslashreplace")


def _place(label: str, names: list[str]) -> int:
    for form in (label, label.removeprefix(PREFIX)):
        if form in names:
            return names.index(form)
    close = difflib.get_close_matches(label.lower(), names, cutoff=0.5)
    others = [name for name in names if name not in close]
    raise InputError(f"the classifier has no label {label!r}; it has {listing(close + others)}")
