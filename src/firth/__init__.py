"""firth takes raw text to tokens, word vectors and answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from firth.core.errors import FirthError as FirthError
    from firth.core.errors import FirthWarning as FirthWarning
    from firth.core.errors import InputError as InputError
    from firth.core.ragged import Ragged as Ragged
    from firth.corpus.corpus import Corpus as Corpus
    from firth.corpus.phrases import Phrases as Phrases
    from firth.evaluate import evaluate_vectors as evaluate_vectors
    from firth.models.training import train as train
    from firth.models.word2vec import CBOW as CBOW
    from firth.models.word2vec import VLBL as VLBL
    from firth.models.word2vec import FastText as FastText
    from firth.models.word2vec import SkipGram as SkipGram
    from firth.models.word2vec.documents import Doc2Vec as Doc2Vec
    from firth.models.word2vec.pairs import Pairs as Pairs
    from firth.text.normalization import Normalizer as Normalizer
    from firth.text.normalization import normalize as normalize
    from firth.text.stems import stem as stem
    from firth.vectors import UnknownWordError as UnknownWordError
    from firth.vectors import Vectors as Vectors

# Names load on first use, so that a query or `firth --help` never pays for Numba.
_HOMES = {
    "CBOW": "models.word2vec",
    "Corpus": "corpus.corpus",
    "Doc2Vec": "models.word2vec.documents",
    "FastText": "models.word2vec",
    "FirthError": "core.errors",
    "FirthWarning": "core.errors",
    "InputError": "core.errors",
    "Normalizer": "text.normalization",
    "Pairs": "models.word2vec.pairs",
    "Phrases": "corpus.phrases",
    "Ragged": "core.ragged",
    "SkipGram": "models.word2vec",
    "UnknownWordError": "vectors",
    "VLBL": "models.word2vec",
    "Vectors": "vectors",
    "evaluate_vectors": "evaluate",
    "normalize": "text.normalization",
    "stem": "text.stems",
    "train": "models.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'firth' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"firth.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
