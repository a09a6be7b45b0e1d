"""Training by the name of a method."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Unpack, get_args

from firth.errors import InputError, check_choice
from firth.models.settings.keywords import TrainingKeywords
from firth.models.settings.vectors import PresetName

if TYPE_CHECKING:
    from firth.corpus.corpus import CorpusLike
    from firth.models.base import VectorModel
    from firth.models.recipe import Recipe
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


def model_for(method: str | None = None, **settings: Any) -> "VectorModel | Recipe":
    """An unfitted model, with its settings checked."""
    is_preset = method in get_args(PresetName) and "preset" not in settings
    old = getattr(settings.get("start"), "ngrams", None)
    if old is not None and method == "fasttext":
        settings = {"ngrams": (old.min_n, old.max_n), "buckets": old.buckets} | settings
    teacher = settings.pop("teacher", None)
    model: VectorModel | Recipe
    if method is None or is_preset:
        from firth.models import recipe

        model = recipe.Recipe(settings.pop("preset", method or "default"), settings, teacher)
    elif teacher is not None:
        raise InputError(f"only the default recipe takes a teacher: leave out the method {method}")
    else:
        check_choice("method", method, METHODS)
        module, name = METHODS[method]
        model = getattr(import_module(f"firth.models.{module}"), name)().set_params(**settings)
    model.check_settings()
    return model


def train(
    corpus: "CorpusLike", method: str | None = None, **settings: Unpack[TrainingKeywords]
) -> "Vectors":
    """Learn word vectors, by the default recipe or by a method with fixed defaults.

    The settings are those of the method's class, such as `SkipGram`. The recipe takes those too,
    `preset="fast"` or `preset="best"`, and a sentence transformer's name as `teacher`.
    """
    return model_for(method, **settings).fit(corpus).vectors_
