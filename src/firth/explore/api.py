"""What the explorer answers, as plain data. docs/explorer.md describes each endpoint."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from firth import __version__
from firth.arrays import Array
from firth.errors import InputError
from firth.explore import layout, pieces, predictions, tsne
from firth.explore.background import TsneRuns
from firth.explore.comparison import Comparison
from firth.explore.documents import DocumentsApi
from firth.explore.layout import columns
from firth.explore.model_maps import ModelMaps
from firth.explore.query import Answer, ApiQuery
from firth.explore.spelling import divided, listed, spelled, unseen
from firth.vectors import UnknownWordError, Vectors
from firth.vectors.measures import ANALOGY_METHODS, METRICS, unit
from firth.vectors.vectors import as_records

if TYPE_CHECKING:
    from firth.models.classifier.classifier import Classifier
    from firth.subword.tokenizer import Tokenizer

Endpoint = Callable[[ApiQuery], Answer]

_AXIS_WORDS = 5000
_ZIPF_POINTS = 200
_SIDES = ("left", "right", "bottom", "top")
_ANALOGIES = [["man", "king", "woman"], ["row", "rows", "column"]]
_POLES = [["he", "she", "poor", "rich"], ["read", "write", "small", "large"]]


class ExplorerApi:
    def __init__(
        self,
        models: Mapping[str, ModelMaps],
        indexes: Mapping[str, DocumentsApi],
        classifiers: Mapping[str, "Classifier"],
        tokenizers: Mapping[str, "Tokenizer"],
        map_words: int,
    ) -> None:
        def of(kind: str, items: Mapping[str, Any], answer: Callable[..., Answer]) -> Endpoint:
            return lambda query: answer(query.named(kind, items), query)

        self.indexes, self.classifiers = indexes, classifiers
        self.models, self.tokenizers, self.map_words = models, tokenizers, map_words
        self.runs = TsneRuns()
        self._comparisons = lru_cache(4)(Comparison)
        self._movement = lru_cache(8)(Comparison.movement)
        self.endpoints: dict[str, Endpoint] = {
            "overview": self.overview,
            "neighbours": self.neighbours,
            "batch": self.batch,
            "vector": self.vector,
            "complete": self.complete,
            "analogy": self.analogy,
            "axes": self.axes,
            "map": self.map,
            "groups": self.groups,
            "tsne": self.tsne,
            "compare": self.compare,
            "moved": self.moved,
            "about": self.about,
            "tokenize": of("tokenizer", tokenizers, pieces.tokenize),
            "explain": of("tokenizer", tokenizers, pieces.explain),
            "fields": of("index", indexes, DocumentsApi.fields),
            "search": of("index", indexes, DocumentsApi.search),
            "similar": of("index", indexes, DocumentsApi.similar),
            "document": of("index", indexes, DocumentsApi.document),
            "document_map": of("index", indexes, DocumentsApi.document_map),
            "document_groups": of("index", indexes, DocumentsApi.document_groups),
            "document_places": of("index", indexes, DocumentsApi.document_places),
            "document_tsne": self.document_tsne,
            "classify": of("classifier", classifiers, predictions.classify),
            "features": of("classifier", classifiers, predictions.features),
        }

    @property
    def names(self) -> list[str]:
        """Of all that is served."""
        return [*self.models, *self.indexes, *self.classifiers, *self.tokenizers]

    def overview(self, query: ApiQuery) -> Answer:
        return {
            "version": __version__,
            "models": list(map(_summary, self.models.values())),
            "indexes": [index.summary() for index in self.indexes.values()],
            "classifiers": [predictions.summary(*item) for item in self.classifiers.items()],
            "tokenizers": [pieces.summary(*item) for item in self.tokenizers.items()],
            "map_words": self.map_words,
            "max_map_words": layout.MAX_POINTS,
            "min_tsne_words": tsne.MIN_WORDS,
        }

    def neighbours(self, query: ApiQuery) -> Answer:
        vectors, metric = self._vectors(query), query.choice("metric", METRICS, "cosine")
        numbers = query.all("vector")
        asked = _as_vector(numbers) if numbers else spelled(vectors, query.word("word"))
        model, size = self._map(query)
        within = model.words(size) if query.all("size") else None
        found = vectors.most_similar(asked, query.k(), metric=metric, within=within)
        facts = _word_facts(model, asked) if isinstance(asked, str) else {}
        return {**facts, "neighbours": as_records(found)}

    def batch(self, query: ApiQuery) -> Answer:
        vectors, words = self._vectors(query), query.words("words")
        metric = query.choice("metric", METRICS, "cosine")
        known = [word for word in dict.fromkeys(words) if _has_vector(vectors, word)]
        found = vectors.most_similar_batch(known, query.k(), metric=metric)
        records = dict(zip(known, map(as_records, found), strict=True))
        return {"neighbours": list(map(records.get, words))}

    def vector(self, query: ApiQuery) -> Answer:
        model = self._model(query)
        vectors, word = model.vectors, spelled(model.vectors, query.word("word"))
        vectors.check_finite()
        vector = vectors.directions([word])[0]
        return {**_word_facts(model, word), "vector": vector.tolist()}

    def complete(self, query: ApiQuery) -> Answer:
        return {"words": self._model(query).complete(query.word("text"), query.k())}

    def analogy(self, query: ApiQuery) -> Answer:
        vectors = self._vectors(query)
        asked = [spelled(vectors, query.word(name)) for name in "abc"]
        method = query.choice("method", ANALOGY_METHODS, "3cosadd")
        (found,) = vectors.analogy_batch([asked], query.k(), method=method)
        rows = unit(vectors.directions([*asked, *(word for word, _ in found)]))
        a, b, c = rows[:3]
        plane = layout.offset_plane(np.array([a, c]), np.array([b, c + b - a]))
        points = columns((rows - a) @ plane.T)
        return {"answers": as_records(found), "unseen": unseen(vectors, asked), **points}

    def axes(self, query: ApiQuery) -> Answer:
        vectors = self._vectors(query)
        asked = listed(vectors, query.words("words"))
        ids = [found for found in map(vectors.find, asked) if found is not None]
        if asked and not ids:
            vectors.id(asked[0])
        ids = list(dict.fromkeys(ids) or range(min(len(vectors), _AXIS_WORDS)))
        words = [vectors.words[i] for i in ids]
        ends = {side: listed(vectors, query.words(side)) for side in _SIDES}
        axes = [(ends["left"], ends["right"])]
        if any(upright := (ends["bottom"], ends["top"])):
            axes.append(upright)
        points = np.column_stack([layout.on_axis(vectors, poles, words) for poles in axes])
        absent = unseen(vectors, asked)
        return {
            "words": words,
            "ids": ids,
            "ends": {side: [vectors.words[i] for i in vectors.ids(ends[side])] for side in ends},
            "unknown": [record["word"] for record in absent],
            "unseen": absent,
            "divided": [
                e for name in (*_SIDES, "words") for e in divided(vectors, query.words(name))
            ],
            **columns(points),
        }

    def map(self, query: ApiQuery) -> Answer:
        model, size = self._map(query)
        (points, shares), ids, counts = model.pca(size), model.ids(size), model.counts
        return {
            "words": model.words(size),
            "ids": ids.tolist(),
            "counts": None if counts is None else counts[ids].tolist(),
            "order": model.order(size).tolist(),
            "shares": shares,
            **columns(points),
        }

    def groups(self, query: ApiQuery) -> Answer:
        model, size = self._map(query)
        by_cluster = query.choice("by", ["cluster", "label"]) == "cluster"
        names, members = model.clusters(size) if by_cluster else model.label_groups(size)
        return {"names": names, "members": members.tolist()}

    def tsne(self, query: ApiQuery) -> Answer:
        model, size = self._map(query)
        return self._follow_tsne((model, size), size, lambda: model.rows(size))

    def document_tsne(self, query: ApiQuery) -> Answer:
        drawn = query.named("index", self.indexes).map()
        return self._follow_tsne(drawn, len(drawn.rows), lambda: drawn.rows)

    def compare(self, query: ApiQuery) -> Answer:
        pair, typed, k = self._pair(query), query.word("word"), query.k()
        comparison, sides, keys = self._comparisons(*pair), [], []
        for model, side in zip(pair, comparison.sides, strict=True):
            try:
                found = model.vectors.most_similar(word := side.word(typed), k)
            except UnknownWordError as error:
                sides.append(unknown_word(error))
            else:
                sides.append({**_word_facts(model, word), "neighbours": as_records(found)})
                keys.append({side.key(word) for word, _ in found})
        shared = sorted(set.intersection(*keys)) if len(keys) == len(pair) else None
        return {"sides": sides, "shared": shared, "ignores_case": comparison.ignores_case}

    def moved(self, query: ApiQuery) -> Answer:
        comparison = self._comparisons(*self._pair(query))
        among = query.integer("among", 5000, layout.MAX_POINTS)
        words, distances = self._movement(comparison, among)
        first = words[: query.k()]
        near = (
            map(as_records, side.vectors.most_similar_batch(map(side.word, first), 3))
            for side in comparison.sides
        )
        rows = zip(first, distances, *near, strict=False)
        return {
            "compared": len(words),
            "median": distances[len(words) // 2],
            "ignores_case": comparison.ignores_case,
            "words": [
                dict(zip(["word", "distance", "here", "there"], r, strict=True)) for r in rows
            ],
        }

    def about(self, query: ApiQuery) -> Answer:
        model = self._model(query)
        vectors, zipf = model.vectors, None
        if model.counts is not None and (used := np.count_nonzero(model.counts > 0)):
            ranks = np.unique(np.geomspace(1, used, _ZIPF_POINTS).round().astype(int))
            ids = np.argsort(-model.counts, kind="stable")[ranks - 1].tolist()
            words = [vectors.words[i] for i in ids]
            zipf = {"ranks": ranks.tolist(), "counts": model.counts[ids].tolist(), "words": words}
        described = ("method", "settings", "corpus", "losses")
        info = {} if vectors.info.get("converted") else vectors.info
        return {
            **_summary(model),
            **{name: info.get(name) for name in described},
            "precision": vectors.precision,
            "ngrams": None if vectors.ngrams is None else len(vectors.ngrams.used),
            "zipf": zipf,
        }

    def _follow_tsne(self, key: Hashable, size: int, rows: Callable[[], Array]) -> Answer:
        tsne.check_size(size)
        if (run := self.runs.get(key, rows)) is None:
            return {"state": "waiting", "progress": 0}
        state = "done" if run.is_over else "running"
        if run.error:
            raise InputError(run.error)
        progress, points = run.frame
        return {"state": state, "progress": progress, **({} if points is None else columns(points))}

    def _model(self, query: ApiQuery) -> ModelMaps:
        return query.named("model", self.models)

    def _vectors(self, query: ApiQuery) -> Vectors:
        return self._model(query).vectors

    def _pair(self, query: ApiQuery) -> tuple[ModelMaps, ModelMaps]:
        model = self._model(query)
        if not (others := {name: m for name, m in self.models.items() if m is not model}):
            raise InputError("a comparison needs two models: firth explore OLD NEW")
        return model, query.named("other", others)

    def _map(self, query: ApiQuery) -> tuple[ModelMaps, int]:
        model = self._model(query)
        size = query.integer("size", self.map_words, layout.MAX_POINTS)
        return model, min(size, len(model.vectors))


def _word_facts(model: ModelMaps, word: str) -> Answer:
    """A word whose vector comes from its spelling has no id, but `suggestions`."""
    vectors = model.vectors
    if (found := vectors.find(word)) is None:
        return {**unseen(vectors, [word])[0], "id": None, "count": None}
    count = None if model.counts is None else int(model.counts[found])
    return {"word": vectors.words[found], "id": found, "count": count}


def unknown_word(error: UnknownWordError) -> Answer:
    return {"error": str(error), "word": error.word, "suggestions": error.suggestions}


def _summary(model: ModelMaps) -> Answer:
    vectors = model.vectors

    def known(examples: Iterable[list[str]]) -> list[str] | None:
        return next((words for words in examples if all(word in vectors for word in words)), None)

    return {
        "name": model.name,
        "words": len(vectors),
        "dim": vectors.dim,
        "labelled": len(model.labels),
        "counted": model.counts is not None,
        "examples": {"analogy": known(_ANALOGIES), "axes": known(_POLES)},
    }


def _has_vector(vectors: Vectors, word: str) -> bool:
    return word in vectors or bool(vectors.from_ngrams([word]).any())


def _as_vector(values: list[Any]) -> Array:
    try:
        return np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError("vector must be a list of numbers") from None
