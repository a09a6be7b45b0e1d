"""A graph as sorted lists of neighbours."""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from firth.arrays import Array, offsets_from
from firth.core.arguments import has_columns
from firth.core.ragged import Ragged
from firth.corpus.objects import is_missing
from firth.errors import InputError
from firth.io.files import Location
from firth.models.graphs.edge_lists import MAX_WEIGHT, read_edges, table_edges
from firth.models.graphs.names import name_of, node_names


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Named nodes and their edges.

    Repeated edges count once, or with the sum of their weights if any has a weight.
    """

    nodes: list[str]
    """The names, in the order of the rows of `neighbours`."""
    neighbours: Ragged
    """The ends of each node's edges, in rising order. An undirected edge is in two rows."""
    weights: Array | None
    """One for each of `neighbours.values`, or None if all are equal."""

    def __post_init__(self) -> None:
        nodes = _checked_nodes(self.nodes)
        neighbours = _checked_neighbours(self.neighbours, nodes)
        weights = None if self.weights is None else _checked_weights(self.weights, neighbours)
        vars(self).update(nodes=nodes, neighbours=neighbours, weights=weights)

    @classmethod
    def load(
        cls,
        location: Location,
        *,
        directed: bool = False,
        weighted: bool = True,
        header: bool | None = None,
    ) -> Self:
        """Read an edge list: two nodes on each line, and perhaps a weight.

        `header` says whether the first row names the columns, where the file does not show it.
        """
        return cls.from_edges(read_edges(location, weighted, header), directed=directed)

    @classmethod
    def from_edges(cls, edges: Iterable[Sequence[Any]], *, directed: bool = False) -> Self:
        """From pairs of nodes, triples with a weight, or a table. A name is a `str`: 1.0 is `1`."""
        ids: dict[str, int] = {}
        ends, weights, is_weighted = array("i"), array("d"), False
        for edge in table_edges(edges) if has_columns(edges) else edges:
            if isinstance(edge, str) or not 2 <= len(edge) <= 3:
                raise InputError(f"an edge is two nodes and perhaps a weight, not {edge!r}")
            ends.append(ids.setdefault(_node(edge[0], edge), len(ids)))
            ends.append(ids.setdefault(_node(edge[1], edge), len(ids)))
            if len(edge) == 3 and not isinstance(edge[2], float | Real):
                raise _bad_weight(*edge)
            weights.append(edge[2] if len(edge) == 3 else 1)
            is_weighted |= len(edge) == 3
        nodes: dict[str, int] = {}
        merged = [nodes.setdefault(name, len(nodes)) for name in node_names(list(ids))]
        sources, targets = np.array(merged, np.int32)[np.array(ends)].reshape(-1, 2).T
        given = np.array(weights) if is_weighted else None
        return cls._build(list(nodes), sources, targets, given, directed)

    @classmethod
    def from_matrix(cls, adjacency: "SparseMatrix") -> Self:
        """From a square SciPy matrix, whose rows are named "0", "1" and so on."""
        edges = adjacency.tocoo()
        if edges.shape[0] != edges.shape[1]:
            raise InputError(f"an adjacency matrix must be square, not {edges.shape}")
        nodes = list(map(str, range(edges.shape[0])))
        return cls._build(nodes, edges.row, edges.col, edges.data.astype(np.float64), True)

    @classmethod
    def _build(
        cls, nodes: list[str], sources: Array, targets: Array, weights: Array | None, directed: bool
    ) -> Self:
        size = len(nodes)
        if weights is not None:
            if not (valid := (weights >= 0) & (weights <= MAX_WEIGHT)).all():
                at = valid.argmin()
                raise _bad_weight(nodes[sources[at]], nodes[targets[at]], float(weights[at]))
            sources, targets, weights = (
                array[weights > 0] for array in (sources, targets, weights)
            )
        if not len(sources):
            raise InputError("the graph has no edges")
        keys = sources.astype(np.int64) * size + targets
        back = np.flatnonzero((sources != targets) & (not directed))
        keys = np.r_[keys, targets[back].astype(np.int64) * size + sources[back]]
        keys, inverse = np.unique(keys, return_inverse=True)
        if weights is not None:
            weights = np.bincount(inverse, np.r_[weights, weights[back]])
        offsets = offsets_from(np.bincount(keys // size, minlength=size))
        is_even = weights is None or not np.ptp(weights)
        return cls(
            nodes, Ragged((keys % size).astype(np.int32), offsets), None if is_even else weights
        )

    def __repr__(self) -> str:
        return f"<Graph of {len(self.nodes):,} nodes>"


@runtime_checkable
class SparseMatrix(Protocol):
    """One of SciPy's sparse arrays or matrices, in any format."""

    def tocoo(self) -> Any: ...


GraphLike = Graph | Location | SparseMatrix | Iterable[Any]


def as_graph(source: GraphLike) -> Graph:
    """Accept a Graph, a path, a SciPy matrix, a NetworkX graph or edges where a graph is due."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str | os.PathLike):
        return Graph.load(source)
    if isinstance(source, SparseMatrix):
        return Graph.from_matrix(source)
    if hasattr(source, "is_directed") and hasattr(source, "edges"):
        return Graph.from_edges(
            source.edges(data="weight", default=1), directed=source.is_directed()
        )
    return Graph.from_edges(source)


def _node(value: object, edge: Sequence[Any]) -> str:
    if type(value) is str:
        return value
    if is_missing(value):
        raise InputError(f"an edge needs two nodes, not {tuple(edge)!r}")
    return name_of(value)


def _checked_nodes(nodes: object) -> list[str]:
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise InputError(f"a graph's nodes must be a list of names, not {type(nodes).__name__}")
    names = list(map(str, nodes))
    if len(set(names)) < len(names):
        raise InputError(f"a graph has two nodes named {Counter(names).most_common(1)[0][0]!r}")
    return names


def _checked_neighbours(neighbours: object, nodes: list[str]) -> Ragged:
    if not isinstance(neighbours, Ragged) or len(neighbours) != len(nodes):
        raise InputError(
            f"a graph's neighbours must be a Ragged with a row for each of its {len(nodes):,} "
            "nodes; Graph.from_edges takes pairs of nodes"
        )
    ids = neighbours.values
    if not len(ids):
        raise InputError("the graph has no edges")
    if ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= len(nodes):
        raise InputError(f"a graph's neighbours must be whole numbers from 0 to {len(nodes) - 1:,}")
    # A walk finds an edge by binary search.
    falls = np.flatnonzero(ids[1:] <= ids[:-1]) + 1
    rows = neighbours.offsets.searchsorted(falls, "right") - 1
    if len(unsorted := rows[neighbours.offsets[rows] != falls]):
        raise InputError(f"the neighbours of {nodes[unsorted[0]]!r} must rise, without repeats")
    return Ragged(np.ascontiguousarray(ids, np.int32), neighbours.offsets)


def _checked_weights(weights: object, neighbours: Ragged) -> Array:
    numbers, edges = np.asarray(weights), len(neighbours.values)
    if numbers.shape != (edges,) or numbers.dtype.kind not in "fiu":
        raise InputError(f"a graph's weights must be {edges:,} numbers, one for each neighbour")
    numbers = np.ascontiguousarray(numbers, np.float64)
    with np.errstate(over="ignore"):
        if not (numbers > 0).all() or not np.isfinite(numbers.sum()):
            raise InputError("a graph's weights must be above 0, and have a finite sum")
    return numbers


def _bad_weight(source: object, target: object, weight: object) -> InputError:
    return InputError(
        f"the edge from {source!r} to {target!r} has the weight {weight!r}, "
        "which is not a finite number of at least 0"
    )
