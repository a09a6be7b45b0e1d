"""Opening what a user gives the explorer, each by its kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from firth.explore.names import named
from firth.io.files import Location
from firth.io.kinds import FASTTEXT_MAGIC, file_kind
from firth.io.streams import is_url, open_input
from firth.search.settings import BM25_KIND, VECTOR_KIND
from firth.vectors import Vectors

if TYPE_CHECKING:
    from firth.models.classifier.classifier import Classifier
    from firth.search.bm25 import BM25
    from firth.search.vector_search import VectorSearch

    ModelLike = Vectors | BM25 | VectorSearch | Classifier | Location
    ModelsLike = ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike]


@dataclass
class LoadedModels:
    """By name. One of fastText's classifiers is among the vectors too."""

    vectors: dict[str, Vectors] = field(default_factory=dict)
    indexes: "dict[str, BM25 | VectorSearch]" = field(default_factory=dict)
    classifiers: "dict[str, Classifier]" = field(default_factory=dict)


def load_models(given: "ModelsLike | LoadedModels", limit: int | None = None) -> LoadedModels:
    """Only indexes and classifiers load Numba."""
    if isinstance(given, LoadedModels):
        return given
    loaded = LoadedModels()
    for name, item in named(given, "model", lambda location: _opened(location, limit)).items():
        for model in item if isinstance(item, tuple) else [item]:
            _section(loaded, model)[name] = model
    return loaded


def _opened(location: Location, limit: int | None) -> tuple[Any, ...]:
    head = b""
    if is_url(location) or Path(location).expanduser().is_file():  # A pipe can be read only once.
        with open_input(location) as stream:
            head = stream.peek()
    if (kind := file_kind(head)) in (BM25_KIND, VECTOR_KIND):
        from firth.search.loading import load_index

        return (load_index(location),)
    if kind != "classifier":
        return (Vectors.load(location, limit=limit),)
    from firth.models.classifier.classifier import Classifier

    words = [Vectors.load(location, limit=limit)] if head.startswith(FASTTEXT_MAGIC) else []
    return Classifier.load(location), *words


def _section(loaded: LoadedModels, model: object) -> dict[str, Any]:
    if isinstance(model, Vectors):
        return loaded.vectors
    from firth.models.classifier.classifier import Classifier
    from firth.search.index import Index

    if isinstance(model, Index):
        return loaded.indexes
    if isinstance(model, Classifier):
        return loaded.classifiers
    raise TypeError(
        f"expected Vectors, an index, a Classifier or a file of one, not {type(model).__name__}"
    )
