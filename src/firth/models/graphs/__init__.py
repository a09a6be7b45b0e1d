"""Vectors for the nodes of a graph, and for items that come in sequences or sets."""

from firth.models.graphs.graph import Graph
from firth.models.graphs.items import Item2Vec
from firth.models.graphs.node2vec import DeepWalk, Node2Vec

__all__ = ["DeepWalk", "Graph", "Item2Vec", "Node2Vec"]
