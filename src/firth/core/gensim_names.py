"""gensim's names for what firth calls otherwise, so that an error can point to the right one."""

import inspect
from collections.abc import Callable, Container, Iterable
from functools import wraps
from typing import ParamSpec, TypeVar

_FIRTH_NAMES = {
    "size": "dim",
    "vector_size": "dim",
    "iter": "epochs",
    "alpha": "learning_rate",
    "workers": "threads",
    "sample": "subsample",
    "negative": "negatives",
    "ns_exponent": "noise_power",
    "hs": "loss",
    "min_n": "ngrams",
    "max_n": "ngrams",
    "bucket": "buckets",
    "max_final_vocab": "max_words",
    "max_vocab_size": "max_words",
    "callbacks": "callback",
    "num_topics": "topics",
    "topn": "k",
    "restrict_vocab": "within",
    "sg": "method",
    "sentences": "fit",
    "corpus_file": "fit",
    "build_vocab": "fit",
    "train": "fit",
    "infer_vector": "transform",
    "wv": "vectors_",
    "vectors": "matrix",
    "index_to_key": "words",
    "index2word": "words",
    "vocab": "words",
    "key_to_index": "id",
    "get_index": "id",
    "get_vector": "lookup",
    "similar_by_word": "most_similar",
    "similar_by_vector": "most_similar",
    "most_similar_cosmul": "analogy",
    "n_similarity": "similarity",
    "doesnt_match": "odd_one_out",
    "wmdistance": "word_movers_distance",
    "save_word2vec_format": "save",
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def firth_name(name: str, known: Container[str]) -> str | None:
    """firth's name for one of gensim's, if that name is `known` and gensim's is not."""
    own = _FIRTH_NAMES.get(name)
    return own if own in known and name not in known else None


def pointer(names: Iterable[str], known: Container[str]) -> str:
    """A sentence on each of gensim's names among these, or nothing."""
    pairs = ((name, firth_name(name, known)) for name in names)
    return "; ".join(f"for gensim's {name}, use {own}" for name, own in pairs if own)


def pointing(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A decorator for functions to which a gensim script would give its own keywords."""
    known = inspect.signature(function).parameters

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if keywords and (advice := pointer(keywords, known)):
            raise TypeError(f"{function.__name__}: {advice}")
        return function(*arguments, **keywords)

    return checked
