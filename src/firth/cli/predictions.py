"""What `firth classifier predict` writes for a batch of documents."""

import numpy as np
import pyarrow as pa

from firth.arrays import offsets_from
from firth.core.escapes import printable
from firth.corpus.batches import Batch
from firth.corpus.results import Results
from firth.io.arrow import TEXT, as_lists, content, from_numbers, from_python, join_items, joined
from firth.models.classifier.predictor import Predictor, ranking

_DIGITS = 4


class Predictions:
    def __init__(
        self, predictor: Predictor, k: int | None, threshold: float | None, keep: list[str] | None
    ) -> None:
        self._ranker = predictor.ranker(k, threshold)
        self._labels = from_python(predictor.classes.tolist())
        names = list(map(str, predictor.classes.tolist()))
        self._wanted = np.isin(range(len(names)), list(map(predictor.place, keep or ())))
        self._cells = from_python(list(map(printable, names)))
        steps = range(10**_DIGITS + 1)
        self._figures = from_python([f"{step / 10**_DIGITS:.{_DIGITS}f}" for step in steps])

    def lines(self, batch: Batch) -> pa.Buffer:
        """Each label and its probability, with tabs between them."""
        ids, scores = ranking(self._ranker, batch.texts)
        steps = from_numbers(np.rint(scores.values * 10**_DIGITS).astype(int))
        pairs = joined(self._cells.take(from_numbers(ids.values)), "\t", self._figures.take(steps))
        lines = join_items(as_lists(ids.offsets, pairs), pairs, "\t")
        return pa.py_buffer(content(joined(lines, "\n")))

    def results(self, as_cells: bool, batch: Batch) -> Results:
        """Lists of labels and scores. In cells, their items have a bar between them."""
        ids, scores = ranking(self._ranker, batch.texts)
        items = {
            "labels": self._labels.take(from_numbers(ids.values)),
            "scores": from_numbers(scores.values.astype(float).round(6)),
        }
        columns = {name: as_lists(ids.offsets, values) for name, values in items.items()}
        if as_cells:
            columns = {n: join_items(columns[n], items[n].cast(TEXT), "|") for n in columns}
        has_wanted = np.diff(offsets_from(self._wanted[ids.values])[ids.offsets]) > 0
        return Results(columns, has_wanted if self._wanted.any() else None)
