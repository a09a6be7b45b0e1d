"""Text encoders: whatever a user names as a way from texts to rows, behind one interface."""

import os
from collections.abc import Callable
from copy import copy, deepcopy
from typing import Any, Protocol

import numpy as np

from firth.arrays import Floats
from firth.core.estimator import Estimator
from firth.corpus.corpus import CorpusLike
from firth.corpus.texts import text_list
from firth.errors import InputError, check_choice
from firth.io import storage
from firth.io.files import Location
from firth.vectors.model2vec import Model2Vec
from firth.vectors.sentence_transformer import SentenceTransformer
from firth.vectors.sentence_vectors import SentenceVectors
from firth.vectors.sources import encodes_texts, load_model
from firth.vectors.vectors import Vectors

_STORED: dict[str, Any] = {
    kind.__name__: kind for kind in (SentenceVectors, Model2Vec, SentenceTransformer)
}


class TextEncoder(Protocol):
    """Anything that turns texts into vectors, such as `SentenceVectors` or `Model2Vec`."""

    def transform(self, X: CorpusLike) -> Floats:
        """A finite float32 row for each text."""


class Transforms(Protocol):
    """A model in scikit-learn's manner."""

    def transform(self, texts: list[str], /) -> Any: ...


class Encodes(Protocol):
    """A model in sentence-transformers' manner."""

    def encode(self, texts: list[str], /) -> Any: ...


EncoderLike = Vectors | Location | Transforms | Encodes
"""`Vectors`, a sentence model, its file, folder or hub name, or any object that encodes texts."""


class ForeignEncoder:
    """Another library's model, which is given lists of strings and whose answers are checked."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def transform(self, X: CorpusLike) -> Floats:
        texts = text_list(X)
        encode = getattr(self.model, "transform", None) or self.model.encode
        # Only an answer shows how wide the rows are, and few models answer an empty list.
        rows = as_rows(encode(texts or [""]), f"{type(self.model).__name__}'s answer")
        if len(rows) != max(len(texts), 1):
            raise InputError(f"the encoder gave {len(rows):,} rows for {len(texts):,} texts")
        return rows[: len(texts)]


def as_encoder(source: EncoderLike, texts: Callable[[], CorpusLike] | None = None) -> TextEncoder:
    """An encoder from a model, its file, folder or hub name, or an object that encodes texts.

    `Vectors` are composed by SIF. Any other object needs a method `transform` or `encode`. If the
    model has yet to be fitted, a copy of it is fitted to `texts()`.
    """
    model: Any = load_model(source) if isinstance(source, str | os.PathLike) else source
    model = model.model if isinstance(model, ForeignEncoder) else model
    if isinstance(model, Vectors):
        model = SentenceVectors(model, "sif")
    if not encodes_texts(model):
        raise TypeError(
            "expected Vectors, a Model2Vec, a model's file, folder or hub name, or an object with "
            f"a method transform or encode, not a {type(model).__name__}"
        )
    is_own = isinstance(model, tuple(_STORED.values()))
    if texts is not None and _needs_fit(model):
        duplicate: Any = copy if isinstance(model, Estimator) else deepcopy
        model = duplicate(model)
        model.fit(texts() if is_own else text_list(texts()))
    return model if is_own else ForeignEncoder(model)


def as_rows(given: Any, name: str) -> Floats:
    """Check vectors that were computed elsewhere. Mapped float32 rows are not copied."""
    try:
        rows = np.asarray(given.toarray() if hasattr(given, "toarray") else given, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a matrix of numbers, with a row for each text") from None
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"{name} must have a row for each text, not the shape {rows.shape}")
    if not np.isfinite([rows.min(initial=0), rows.max(initial=0)]).all():
        raise InputError(f"{name} must be finite, but there is a NaN or an infinity")
    return rows


def stored_encoder(encoder: TextEncoder | None) -> storage.Part | None:
    """The encoder for another model's file, or None if only its owner can make it again."""
    model: Any = encoder
    name = next((name for name, kind in _STORED.items() if isinstance(model, kind)), None)
    if name is None or (part := model.stored()) is None:
        return None
    return storage.Part(part.arrays, part.metadata | {"class": name})


def restore_encoder(stored: storage.Stored) -> TextEncoder:
    check_choice(f"the encoder of {stored.name}", name := stored.field("class", str), _STORED)
    encoder: TextEncoder = _STORED[name].restore(stored)
    return encoder


def _needs_fit(model: Any) -> bool:
    """By scikit-learn's conventions."""
    if not hasattr(model, "fit") or not hasattr(model, "transform"):
        return False
    if hasattr(model, "__sklearn_is_fitted__"):
        return not model.__sklearn_is_fitted__()
    return not any(name.endswith("_") and not name.startswith("__") for name in vars(model))
