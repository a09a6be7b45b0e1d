"""How much the words around a word speak for each of its senses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from firth.arrays import Array, Ids
from firth.core.ragged import Ragged
from firth.senses.glosses import mean_vectors
from firth.senses.network import FUNCTION_WORDS, WordNetArrays
from firth.text.stems import stem
from firth.vectors import Vectors
from firth.vectors.measures import unit

# These were chosen on SemEval-2007 alone.
_HALF_WEIGHT_AT = 5
_NOTABLE_LIFT = 0.3
_PAGERANK_WEIGHT = 9
_VECTOR_WEIGHT = 20

_LESK_WINDOW = 20
_LEAST_TOTAL_WEIGHT = 6


class ContextWord(NamedTuple):
    form: str
    senses: tuple[int, ...]


class Evidence(Protocol):
    def affinities(self, words: Sequence[ContextWord], synsets: Ids) -> Array:
        """`[word, synset]`: what that word nearby adds to the log of that synset's odds."""

    def weights(self, distances: Array) -> Array:
        """How much each word of the context counts, from its distance in tokens."""


@dataclass(frozen=True)
class Overlap:
    """Lesk (1986): the number of the context's words that are in the gloss or the examples."""

    network: WordNetArrays

    def affinities(self, words: Sequence[ContextWord], synsets: Ids) -> Array:
        rows: dict[str, list[int]] = {}
        for row, form in enumerate(stem([word.form for word in words])):
            rows.setdefault(form, []).append(row)
        shared = np.zeros((len(words), len(synsets)), np.float32)
        for column, synset in enumerate(synsets.tolist()):
            found = re.findall(r"\w+", _description(self.network, synset).lower())
            for form in rows.keys() & stem([w for w in found if w not in FUNCTION_WORDS]):
                shared[rows[form], column] = 1
        return shared

    def weights(self, distances: Array) -> Array:
        # So large that a sense's frequency only settles ties.
        return 100.0 * (distances <= _LESK_WINDOW)


@dataclass(frozen=True)
class VectorOverlap:
    """After Basile et al. (2014): the cosine of each word with the mean vector of a gloss."""

    network: WordNetArrays
    vectors: Vectors

    def affinities(self, words: Sequence[ContextWord], synsets: Ids) -> Array:
        texts = [word.form.replace("_", " ") for word in words]
        texts += [_description(self.network, synset) for synset in synsets.tolist()]
        means = mean_vectors(texts, self.vectors)
        is_known = means.any(axis=1)
        # What all texts share says nothing, and would favour the vaguest gloss.
        means[is_known] -= means[is_known].sum(axis=0) / max(is_known.sum(), 1)
        means = unit(means)
        return _VECTOR_WEIGHT * means[: len(words)] @ means[len(words) :].T

    def weights(self, distances: Array) -> Array:
        return _fading(distances)


@dataclass(frozen=True)
class WalkEvidence:
    """After Agirre et al. (2014): how much likelier a walk from a word is to be at a synset."""

    network: WordNetArrays
    threads: int

    def affinities(self, words: Sequence[ContextWord], synsets: Ids) -> Array:
        from firth.senses.pagerank import personalized_pagerank

        inventory, graph = self.network.inventory, self.network.graph
        senses = Ragged.from_rows([word.senses for word in words], np.int32)
        uses = inventory.uses[senses.values]
        shares = uses / np.repeat(np.add.reduceat(uses, senses.offsets[:-1]), senses.lengths)
        starts = Ragged(inventory.synsets[senses.values], senses.offsets)
        ranks = personalized_pagerank(graph, starts, shares, synsets, self.threads)
        lifts = ranks * (graph.degrees.sum() / graph.degrees[synsets])
        evidence: Array = _PAGERANK_WEIGHT * np.log1p(np.maximum(lifts, 0) / _NOTABLE_LIFT)
        return evidence

    def weights(self, distances: Array) -> Array:
        return _fading(distances)


def _fading(distances: Array) -> Array:
    """Weights by distance. They sum to 1, or to less in a short text, which is weaker evidence."""
    weights: Array = 1 / (1 + distances / _HALF_WEIGHT_AT)
    return weights / max(float(weights.sum()), _LEAST_TOTAL_WEIGHT)


def _description(network: WordNetArrays, synset: int) -> str:
    return f"{network.synonyms[synset]} {network.glosses[synset]} {network.examples[synset]}"
