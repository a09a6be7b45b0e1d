"""Telling word vectors from text encoders, with no Numba loaded for the former."""

from pathlib import Path
from typing import TYPE_CHECKING

from firth.io.files import Location
from firth.io.kinds import stored_kind_of
from firth.io.streams import is_url
from firth.subword.formats.sources import is_hub_name
from firth.vectors.vectors import Vectors

if TYPE_CHECKING:
    from firth.vectors.model2vec import Model2Vec
    from firth.vectors.sentence_transformer import SentenceTransformer
    from firth.vectors.sentence_vectors import SentenceVectors


def load_model(
    source: Location, limit: int | None = None, threads: int | None = None
) -> "Vectors | SentenceVectors | Model2Vec | SentenceTransformer":
    """The sentence model or the first word vectors in a file, in a folder or on the hub."""
    path = Path(source).expanduser()
    if not is_url(source) and (path.is_dir() or is_hub_name(source, path)):
        from firth.vectors.model2vec import Model2Vec
        from firth.vectors.sentence_transformer import SentenceTransformer, is_static_model

        if is_static_model(source):
            return Model2Vec.load(source)
        return SentenceTransformer.load(source)
    if stored_kind_of(path) == "sentence vectors":
        from firth.vectors.sentence_vectors import SentenceVectors

        return SentenceVectors.load(source)
    return Vectors.load(source, limit=limit, threads=threads)


def encodes_texts(model: object) -> bool:
    """Strings, and the models that train word vectors, have an `encode` of another meaning."""
    is_other = isinstance(model, str | bytes) or hasattr(model, "vectors_")
    return hasattr(model, "transform") or (hasattr(model, "encode") and not is_other)
