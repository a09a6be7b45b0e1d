"""Retrofitting vectors to a lexicon (Faruqui et al. 2015)."""

import os
from collections.abc import Iterable, Mapping

import numpy as np
import scipy.sparse

from firth.errors import InputError, check_integer, check_number
from firth.io.files import Location
from firth.io.tables import read_table
from firth.senses.network import load_network
from firth.senses.wordnet import WordNet
from firth.vectors import Vectors
from firth.vectors.measures import unit


def retrofit(
    vectors: Vectors,
    lexicon: Mapping[str, Iterable[str]] | WordNet | Location | None = None,
    *,
    strength: float = 1.0,
    iterations: int = 10,
) -> Vectors:
    """New vectors, in which each word has moved toward its neighbours in a lexicon.

    Each step gives a word the direction (its own at the start + strength · the mean of its
    neighbours') / (1 + strength). Lengths are kept, so words without neighbours do not change.

    `lexicon` gives each word its neighbours: a mapping, a file with a word and its neighbours on
    each line, or WordNet's synonyms, which are the default.
    """
    check_number("strength", strength, 0, 1000)
    check_integer("iterations", iterations, 1, 1000)
    if isinstance(lexicon, str | os.PathLike):
        lexicon = read_lexicon(lexicon)
    elif not isinstance(lexicon, Mapping):
        lexicon = synonym_lexicon(lexicon)
    pairs = np.array(sorted(_pairs(vectors, lexicon)), np.int64)
    if not len(pairs):
        raise InputError("no word of the lexicon has a vector and a neighbour with one")
    ids, ends = np.unique(pairs, return_inverse=True)
    rows, columns = ends.reshape(-1, 2).T
    degrees = np.bincount(rows, minlength=len(ids))
    pull = strength / (1 + strength)
    shares = (pull / degrees[rows]).astype(np.float32)
    means = scipy.sparse.csr_array((shares, (rows, columns)), (len(ids), len(ids)))

    vectors.check_finite()
    matrix, current = np.array(vectors.matrix), unit(vectors.rows(ids))
    anchors = current * np.where(degrees, 1 - pull, 1).astype(np.float32)[:, None]
    for _ in range(iterations):
        current = anchors + means @ current
    moved = ids[degrees > 0]
    matrix[moved] = unit(current[degrees > 0]) * vectors.norms[moved, None]
    info = vectors.info | {"retrofitted": {"strength": strength, "iterations": iterations}}
    return vectors.with_matrix(matrix, vectors.ngrams, info)


def synonym_lexicon(wordnet: WordNet | None = None) -> dict[str, list[str]]:
    """Each word of WordNet with its synonyms in all senses. Phrases have underscores."""
    lexicon: dict[str, list[str]] = {}
    for listed in load_network((wordnet or WordNet()).path).synonyms:
        if len(synonyms := listed.replace(" ", "_").split(",")) > 1:
            for word in synonyms:
                lexicon.setdefault(word, []).extend(other for other in synonyms if other != word)
    return lexicon


def read_lexicon(location: Location) -> dict[str, list[str]]:
    """Lines of a word and its neighbours, with tabs, commas, semicolons or else spaces between."""
    lexicon: dict[str, list[str]] = {}
    table = read_table(location, comments=())
    for row in table:
        # Text from a web page has no-break spaces, which the fields of a table keep.
        word, *neighbours = filter(None, row.fields) if table.separator else row.text.split()
        lexicon.setdefault(word, []).extend(neighbours)
    return lexicon


def _pairs(vectors: Vectors, lexicon: Mapping[str, Iterable[str]]) -> set[tuple[int, int]]:
    pairs = set()
    for word, neighbours in lexicon.items():
        if isinstance(neighbours, str):
            raise TypeError(f"the neighbours of {word!r} must be a list, not one string")
        if (own := vectors.find(word)) is not None:
            pairs |= {(own, i) for i in map(vectors.find, neighbours) if i is not None and i != own}
    return pairs
