"""gensim's names for what firth calls otherwise, so that an error can point to the right one."""

import inspect
import re
from collections.abc import Callable, Container, Iterable
from functools import wraps
from typing import ParamSpec, TypeVar

# Of the names that "or" divides, the first that an object has is the right one.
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
    "wv": "word_vectors_ or vectors_",
    "dv": "vectors_",
    "docvecs": "vectors_",
    "save": "vectors_.save",
    "most_similar": "vectors_.most_similar",
    "similarity": "vectors_.similarity",
    "model[...]": "transform or vectors_[word]",
    "freeze": "transform",
    "export_phrases": "phrases_",
    "get_document_topics": "transform",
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
# These hold wherever the name turns up.
_ELSEWHERE = {
    "sg": 'SkipGram or CBOW, or firth.train(corpus, "skipgram")',
    "Word2Vec": "firth.train(corpus), or SkipGram or CBOW",
    "KeyedVectors": "Vectors",
    "LdaModel": "LDA",
    "LdaMulticore": "LDA",
    "LsiModel": "LSA",
    "TfidfModel": "Tfidf",
    "Phraser": "Phrases",
    "FrozenPhrases": "Phrases",
    "LineSentence": 'Corpus(path, words="whitespace")',
    "simple_preprocess": "words",
    "TaggedDocument": "a list of each document's words, or a corpus with ids",
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def firth_name(name: str, known: Container[str]) -> str | None:
    """firth's name for one of gensim's, if that name is `known` and gensim's is not."""
    if name not in _FIRTH_NAMES or name in known:
        return None
    choices = _FIRTH_NAMES[name].split(" or ")
    return next((own for own in choices if re.split(r"\W", own)[0] in known), None)


def pointer(names: Iterable[str], known: Container[str] = ()) -> str:
    """A sentence on each of gensim's names among these, or nothing."""
    pairs = ((name, firth_name(name, known) or _ELSEWHERE.get(name)) for name in names)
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
