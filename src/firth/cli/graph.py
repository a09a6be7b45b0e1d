"""`firth graph`."""

import sys
import time
from typing import Annotated, Literal

from cyclopts import Parameter

from firth.cli.options import Header, VectorsOutput
from firth.cli.saving import save_or_rescue
from firth.cli.setting_options import SettingOptions, options_from
from firth.errors import InputError
from firth.io.kinds import check_output
from firth.models.settings.graphs import Item2VecSettings, Node2VecSettings


@options_from(
    {"a graph": Node2VecSettings, "items": Item2VecSettings},
    omit="max_words phrases cluster checkpoint callback loss noise_power positional ngrams buckets "
    "ngram_min_count word_share result whiten start frozen device ordered shuffles",
)
class GraphOptions(SettingOptions):
    p: Annotated[float | None, Parameter(name=["-p", "--p"])]
    q: Annotated[float | None, Parameter(name=["-q", "--q"])]


def graph(
    file: str,
    /,
    *,
    output: VectorsOutput,
    lines: Literal["edges", "sequences", "sets"] = "edges",
    directed: bool = False,
    ignore_weights: bool = False,
    header: Header = None,
    settings: GraphOptions = GraphOptions(),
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
    from firth.models.graphs.items import read_items

    check_output(output, [file], kind="vectors")
    if lines != "edges" and (directed or ignore_weights):
        raise InputError("--directed and --ignore-weights are only for --lines edges")
    model = Node2Vec() if lines == "edges" else Item2Vec(ordered=lines == "sequences")
    model.set_params(progress=True, **settings.given()).check_settings()
    started = time.perf_counter()
    if isinstance(model, Node2Vec):
        model.fit(Graph.load(file, directed=directed, weighted=not ignore_weights, header=header))
    else:
        model.fit(read_items(file, header))
    save_or_rescue(model.vectors_, output)
    seconds = time.perf_counter() - started
    print(f"Saved {len(model.vectors_):,} vectors to {output} in {seconds:.1f} s.", file=sys.stderr)
