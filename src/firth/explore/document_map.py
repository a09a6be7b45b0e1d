"""A map of an index's documents, or of a sample of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from firth.errors import InputError
from firth.explore import layout
from firth.explore.model_maps import COLOURS
from firth.vectors.measures import unit

if TYPE_CHECKING:
    from firth.search.vector_search import VectorSearch

_NAMING_BYTES = 600
_NAMING_WORDS = 3


class DocumentMap:
    """`title` takes a document's index and the start of its text."""

    def __init__(self, index: "VectorSearch", size: int, title: Callable[[int, str], str]) -> None:
        every = index.ids_
        # At random, since documents that take turns by source or language would defeat a stride.
        drawn = np.random.default_rng(0).permutation(len(every))[:size]
        rows = index.vectors([every[i] for i in drawn.tolist()])
        if not (has_vector := rows.any(1)).any():
            raise InputError("no document has a vector: the model knows none of their words")
        self._index, self._rows = index, rows[has_vector]
        indices = drawn[has_vector].tolist()
        self.ids = [str(every[i]) for i in indices]
        self._starts = _text_starts(index, self.ids)
        self.titles = list(map(title, indices, self._starts))
        self._places = {each: place for place, each in enumerate(self.ids)}
        # What all the documents share would crowd them together.
        self._mean = self._rows.mean(0)
        self.rows = unit(self._rows - self._mean)
        self.projection = layout.pca(self.rows, 3)

    def places(self, ids: Sequence[str]) -> list[int | None]:
        """Each document's index on the map, or that of the nearest there; None with no vector."""
        rows = self._index.vectors(ids)
        nearest = (unit(rows - self._mean) @ self.rows.T).argmax(1).tolist()
        return [
            self._places.get(each, near if row.any() else None)
            for each, near, row in zip(ids, nearest, rows, strict=True)
        ]

    def clusters(self) -> layout.Groups:
        with layout.clustering:
            return self._clusters

    @cached_property
    def _clusters(self) -> layout.Groups:
        """Named by their distinctive words or, with no words to go by, by typical documents."""
        from firth.models.topics.clusters import TopicClusters

        texts = [start or title for start, title in zip(self._starts, self.titles, strict=True)]
        count = layout.cluster_count(len(texts), COLOURS)
        # Threads only fight a browser for the cores.
        model = TopicClusters(count, vectors=self._rows, threads=1)
        with suppress(InputError):
            names = [
                ", ".join(word for word, _ in words) or f"Cluster {number}"
                for number, words in enumerate(model.fit(texts).top_words(_NAMING_WORDS), 1)
            ]
            return layout.Groups(names, model.labels_)
        return layout.clusters(self.rows, self.titles, COLOURS)


def _text_starts(index: "VectorSearch", ids: list[str]) -> list[str]:
    """`index.text` would look up each id alone, and read the whole of a long text."""
    from firth.search.ids import IdList

    snapshot = index.snapshot_
    if not snapshot.schema.keeps_texts:
        return [""] * len(ids)
    places = map(snapshot.locate, snapshot.slots(IdList(ids)).tolist())
    return [segment.text(document, _NAMING_BYTES) for segment, document in places]
