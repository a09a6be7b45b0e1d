"""What a gensim user brings: a trained model, and calls that firth spells otherwise."""

from collections.abc import Container
from typing import Any

import numpy as np

from firth.core.gensim_names import pointer
from firth.vectors.formats.contents import Contents
from firth.vectors.ngrams import NGrams

# The calls that become more than another name.
_EXPRESSIONS = {
    "wv": "the Vectors itself: leave out .wv",
    "get_vector": "vectors[word]",
    "has_index_for": "word in vectors",
    "get_vecattr": "vectors.counts[vectors.id(word)]",
    "get_normed_vectors": "vectors.matrix / vectors.norms[:, None]",
    "distance": "1 - vectors.similarity(first, second)",
    "most_similar_to_given": "vectors.most_similar(word, 1, within=words)",
    "get_mean_vector": 'firth.SentenceVectors(vectors, "mean").transform([words])',
    "evaluate_word_pairs": "firth.evaluate_vectors(vectors, file)",
    "evaluate_word_analogies": "firth.evaluate_vectors(vectors, file)",
}


def advice_on(name: str, known: Container[str]) -> str:
    """What to use for this attribute of gensim's, or nothing."""
    if name in _EXPRESSIONS:
        return f"for gensim's {name}, use {_EXPRESSIONS[name]}"
    return pointer([name], known)


def contents_of(model: Any) -> Contents:
    """A copy of the word vectors of a model or of its `KeyedVectors`."""
    keyed = getattr(model, "wv", model)
    if not hasattr(keyed, "index_to_key"):
        raise TypeError(
            f"expected a gensim model or KeyedVectors, not {type(model).__name__}; "
            "Vectors.load reads files"
        )
    # gensim leaves None in the slots that duplicates in a file did not fill.
    ids = [i for i, key in enumerate(keyed.index_to_key) if key is not None]
    counts = keyed.expandos.get("count")
    ngrams = None
    if getattr(keyed, "bucket", 0) and keyed.max_n >= (min_n := max(keyed.min_n, 1)):
        used = np.arange(keyed.bucket, dtype=np.int32)
        ngrams = NGrams(min_n, keyed.max_n, keyed.bucket, used, keyed.vectors_ngrams.copy())
    words = [str(keyed.index_to_key[i]) for i in ids]
    return Contents(
        words, keyed.vectors[ids], None if counts is None else counts[ids], ngrams=ngrams
    )
