"""Training by the name of a method."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from firth.core.errors import check_choice

if TYPE_CHECKING:
    from firth.corpus.corpus import CorpusLike
    from firth.models.base import VectorModel
    from firth.vectors import Vectors

METHODS = {
    "skipgram": ("word2vec", "SkipGram"),
    "cbow": ("word2vec", "CBOW"),
    "fasttext": ("word2vec", "FastText"),
    "nnlm": ("neural", "NNLM"),
    "softmax-skipgram": ("neural", "SoftmaxSkipGram"),
    "softmax-cbow": ("neural", "SoftmaxCBOW"),
    "glove": ("glove", "GloVe"),
    "svd": ("svd", "SVD"),
    "lsa": ("svd", "LSA"),
    "vlbl": ("word2vec", "VLBL"),
    "pairs": ("word2vec.pairs", "Pairs"),
    "doc2vec": ("word2vec.documents", "Doc2Vec"),
}


def model_for(method: str | None = None, **settings: Any) -> "VectorModel":
    """An unfitted model, with its settings checked."""
    method = "skipgram" if method is None else method
    check_choice("method", method, METHODS)
    module, name = METHODS[method]
    model: VectorModel = getattr(import_module(f"firth.models.{module}"), name)()
    if hasattr(start := settings.get("start"), "dim"):
        settings.setdefault("dim", start.dim)
    model.set_params(**settings).check_settings()
    return model


def train(corpus: "CorpusLike", method: str | None = None, **settings: Any) -> "Vectors":
    """Learn word vectors. The settings are those of the method's class, such as `SkipGram`."""
    return model_for(method, **settings).fit(corpus).vectors_
