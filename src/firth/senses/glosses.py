"""Vectors that need no corpus: from dictionary definitions, or from lists of features."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from firth.arrays import Floats
from firth.core.arguments import as_strings
from firth.core.ragged import Ragged
from firth.core.workers import thread_count
from firth.corpus.corpus import Corpus
from firth.errors import InputError, check_choice, check_integer
from firth.senses.network import FUNCTION_WORDS, load_network
from firth.senses.wordnet import WordNet
from firth.text.words import words
from firth.vectors import Vectors
from firth.vectors.measures import unit

_SVD_ITERATIONS = 5


class GlossBags(NamedTuple):
    """A sparse matrix with a row for each word and a column for each token."""

    words: list[str]
    tokens: list[str]
    matrix: Any


def definitions(of: str = "words", wordnet: WordNet | None = None) -> dict[str, str]:
    """WordNet as a dictionary: of `words`, with all their glosses, or of `senses`, by synset."""
    check_choice("of", of, ("words", "senses"))
    network = load_network((wordnet or WordNet()).path)
    texts = [
        f"{a.replace(',', ', ')}: {b}"
        for a, b in zip(network.synonyms, network.glosses, strict=True)
    ]
    if of == "senses":
        return dict(zip(network.names, texts, strict=True))
    inventory = network.inventory
    glosses: dict[str, list[str]] = {}
    for sense in np.argsort(-inventory.uses, kind="stable").tolist():
        word = inventory.keys[sense].partition("%")[0]
        glosses.setdefault(word, []).append(texts[inventory.synsets[sense]])
    return {word: "; ".join(found) for word, found in glosses.items()}


def gloss_bags(dictionary: Mapping[str, str], *, binary: bool = False) -> GlossBags:
    """The counts of each definition's tokens, in lower case; or with `binary`, 1 for each."""
    tokens, matrix = _bags(words([text.lower() for text in as_strings(dictionary.values())]))
    return GlossBags(list(dictionary), tokens, matrix.sign() if binary else matrix)


def gloss_vectors(
    dictionary: Mapping[str, str],
    vectors: Vectors | None = None,
    *,
    dim: int = 300,
    seed: int = 0,
    threads: int | None = None,
) -> Vectors:
    """A vector for each entry of a dictionary.

    Given word `vectors`, it is the mean of those of its definition, and lies in their space.
    Otherwise it is the definition's TF-IDF weights, reduced to `dim` by SVD.
    """
    from firth.counts.csr import Csr
    from firth.counts.factorization import truncated_svd
    from firth.counts.tfidf import Tfidf

    if not (texts := as_strings(dictionary.values())):
        raise InputError("the dictionary is empty")
    if vectors is not None:
        matrix = mean_vectors(texts, vectors)
    else:
        check_integer("dim", dim, 1, 10_000)
        tfidf = Tfidf(words="stem", stop_words=FUNCTION_WORDS, tf="sublinear", threads=threads)
        weights = tfidf.fit_transform(Corpus.from_texts(texts))
        dim = min(dim, *weights.shape)
        factors = truncated_svd(Csr.of(weights), dim, _SVD_ITERATIONS, seed, thread_count(threads))
        matrix = np.ascontiguousarray(factors.left)
    return Vectors(dictionary, matrix, info={"method": "glosses"})


def feature_vectors(features: Mapping[str, Collection[str]]) -> Vectors:
    """1 for each feature that a word has. `info["features"]` names the columns."""
    if any(isinstance(listed, str) for listed in features.values()):
        raise TypeError("each word needs a list of features, not one string")
    names, matrix = _bags(features.values())
    info = {"method": "features", "features": names}
    return Vectors(features, matrix.sign().toarray(), info=info)


def mean_vectors(texts: Sequence[str], vectors: Vectors) -> Floats:
    """The mean direction of each text's content words, or zeros if none has a vector."""
    tokens, bags = _bags(words(texts))
    ids = [_content_id(token, vectors) for token in tokens]
    known = [column for column, found in enumerate(ids) if found is not None]
    rows = unit(vectors.rows(np.array([ids[column] for column in known], np.int64)))
    bags = bags[:, known]
    means: Floats = bags @ rows / np.maximum(bags.sum(axis=1), np.float32(1))[:, None]
    return means


def _bags(token_lists: Iterable[Iterable[str]]) -> tuple[list[str], Any]:
    columns: dict[str, int] = {}
    rows = Ragged.from_rows(
        ([columns.setdefault(token, len(columns)) for token in row] for row in token_lists),
        np.int32,
    )
    cells = np.ones(len(rows.values), np.float32), rows.values, rows.offsets
    matrix = scipy.sparse.csr_array(cells, (len(rows), len(columns)))
    matrix.sum_duplicates()
    return list(columns), matrix


def _content_id(token: str, vectors: Vectors) -> int | None:
    if not token[0].isalpha() or token.lower() in FUNCTION_WORDS:
        return None
    found = vectors.find(token)
    return vectors.find(token.lower()) if found is None else found
