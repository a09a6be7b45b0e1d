"""The settings of the models for graphs and items. `firth graph` offers them as options."""

from dataclasses import dataclass

from firth.models.settings.vectors import Word2VecSettings


@dataclass(eq=False, repr=False, kw_only=True)
class DeepWalkSettings(Word2VecSettings):
    """The settings of `DeepWalk`, with node2vec's defaults.

    Parameters
    ----------
    window
        The most steps on each side that count as context.
    epochs
        Passes over the walks.
    min_count
        Nodes with fewer uses are left out.
    walks
        Walks from each node.
    length
        Nodes in a walk.
    """

    dim: int = 128
    window: int = 10
    # One pass leaves a graph undertrained, and a higher rate diverges on stars and lone edges.
    epochs: int = 2
    subsample: float = 0
    min_count: int = 1
    walks: int = 10
    length: int = 80


@dataclass(eq=False, repr=False, kw_only=True)
class Node2VecSettings(DeepWalkSettings):
    """The settings of `Node2Vec`.

    Parameters
    ----------
    p
        A step back has its weight divided by this. With p = q = 1 the method is DeepWalk.
    q
        A step to a node that the one before has no edge to has its weight divided by this.
    """

    p: float = 1.0
    q: float = 1.0


@dataclass(eq=False, repr=False, kw_only=True)
class Item2VecSettings(Word2VecSettings):
    """The settings of `Item2Vec`.

    Parameters
    ----------
    ordered
        Whether the order in a list matters. If not, any two of its items may meet in a window.
    shuffles
        In how many random orders an epoch reads each set.
    """

    min_count: int = 1
    ordered: bool = False
    shuffles: int = 3
