"""DeepWalk (Perozzi et al. 2014) and node2vec: skip-gram on random walks."""

import warnings
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from firth.analysis.analyzer import WHITESPACE_WORDS
from firth.analysis.encoded import EncodedCorpus
from firth.analysis.generated import encoded_from_ids
from firth.core.workers import thread_count
from firth.errors import FirthWarning, InputError, check_integer, check_number
from firth.models.graphs.graph import GraphLike, as_graph
from firth.models.graphs.names import warn_if_alike
from firth.models.graphs.walks import random_walks
from firth.models.settings.graphs import DeepWalkSettings, Node2VecSettings
from firth.models.word2vec import SkipGram


@dataclass(eq=False, repr=False, kw_only=True)
class DeepWalk(DeepWalkSettings, SkipGram):
    """Vectors for the nodes of a graph, by skip-gram on random walks.

    `fit` takes a `Graph`, an edge list's path, edges, a SciPy matrix or a NetworkX graph.
    """

    method = "deepwalk"

    def check_settings(self) -> None:
        super().check_settings()
        check_integer("walks", self.walks, 1, 1_000_000)
        check_integer("length", self.length, 2, 1_000_000)
        if self.phrases or self.start is not None:
            raise InputError("a graph's model takes neither phrases nor start")

    def fit(self, corpus: GraphLike, y: None = None) -> Self:
        """Learn `vectors_` for the nodes of a graph."""
        return super().fit(cast(Any, corpus))

    def encode(self, corpus: Any, **options: Any) -> EncodedCorpus:
        """The walks, as documents."""
        graph = as_graph(corpus)
        warn_if_alike(graph.nodes)
        has_edge = graph.neighbours.lengths > 0
        has_edge[graph.neighbours.values] = True
        if lone := np.flatnonzero(~has_edge).tolist():
            message = f"{len(lone):,} nodes, such as {graph.nodes[lone[0]]!r}, have no edge"
            warnings.warn(f"{message}, and so get no vector", FirthWarning, stacklevel=3)
        threads = thread_count(self.threads)
        blocks = random_walks(graph, self.walks, self.length, *self._biases(), self.seed, threads)
        walks = encoded_from_ids(
            graph.nodes, blocks, WHITESPACE_WORDS, self.min_count, self.max_words
        )
        if not walks.vocabulary:
            raise InputError(f"no node is visited {self.min_count} times: lower min_count")
        return walks

    def _biases(self) -> tuple[float, float]:
        return 1, 1


@dataclass(eq=False, repr=False, kw_only=True)
class Node2Vec(Node2VecSettings, DeepWalk):
    """DeepWalk whose steps depend on the node before."""

    method = "node2vec"

    def check_settings(self) -> None:
        super().check_settings()
        check_number("p", self.p, 1e-6, 1e6)
        check_number("q", self.q, 1e-6, 1e6)

    def _biases(self) -> tuple[float, float]:
        return self.p, self.q
