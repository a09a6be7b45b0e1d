"""`firth graph`."""

import sys
import time
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from firth.cli.options import Seed, Threads, VectorsOutput
from firth.cli.train import save_or_rescue
from firth.errors import InputError
from firth.io.files import check_output
from firth.io.rows import read_rows


@Parameter(name="*", group=Group("Settings"))
@dataclass(frozen=True, kw_only=True)
class GraphSettings:
    """A graph has node2vec's defaults, and items have skip-gram's.

    Parameters
    ----------
    dim
        The length of a vector: 128 for a graph, and 100 for items.
    walks
        Walks from each node: 10.
    length
        Nodes in a walk: 80.
    p
        A step back has its weight divided by this. With p = q = 1 the method is DeepWalk.
    q
        A step away from the node before has its weight divided by this.
    window
        The most steps on each side that count as context: 10 for a graph, and 5 for items.
    negatives
        Random nodes to tell each target apart from.
    epochs
        Passes over the walks: 2 for a graph, and 5 for items.
    learning_rate
        The rate at the start.
    min_count
        Nodes or items with fewer uses are left out.
    subsample
        The share above which a node or item is thinned out; 0 keeps all.
    reproducible
        Give the same bytes every time.
    """

    dim: int | None = None
    walks: int | None = None
    length: int | None = None
    p: Annotated[float | None, Parameter(name=["-p", "--p"])] = None
    q: Annotated[float | None, Parameter(name=["-q", "--q"])] = None
    window: int | None = None
    negatives: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    min_count: int | None = None
    subsample: float | None = None
    reproducible: bool | None = None
    threads: Threads = None
    seed: Seed = 0


def graph(
    file: str,
    /,
    *,
    output: VectorsOutput,
    lines: Literal["edges", "sequences", "sets"] = "edges",
    directed: bool = False,
    ignore_weights: bool = False,
    settings: GraphSettings = GraphSettings(),
) -> None:
    """Learn vectors for the nodes of a graph, or for items in sequences or sets.

    Parameters
    ----------
    file
        An edge list: two nodes on each line, and perhaps a weight. - is standard input.
    lines
        What a line is. The items of a sequence or set have commas, tabs or spaces between them.
    directed
        Walk along each edge only from its first node to its second.
    ignore_weights
        The third column is not a weight.
    """
    from firth.models.graphs import Graph, Item2Vec, Node2Vec

    check_output(output, [file])
    if lines != "edges" and (directed or ignore_weights):
        raise InputError("--directed and --ignore-weights are only for --lines edges")
    model = Node2Vec() if lines == "edges" else Item2Vec(ordered=lines == "sequences")
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    model.set_params(progress=True, **given).check_settings()
    started = time.perf_counter()
    if isinstance(model, Node2Vec):
        model.fit(Graph.load(file, directed=directed, weighted=not ignore_weights))
    else:
        model.fit(filter(None, line.fields) for line in read_rows(file, comments="", even=False))
    save_or_rescue(model.vectors_, output)
    seconds = time.perf_counter() - started
    print(f"Saved {len(model.vectors_):,} vectors to {output} in {seconds:.1f} s.", file=sys.stderr)
