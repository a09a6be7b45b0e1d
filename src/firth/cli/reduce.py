"""`firth reduce`."""

import sys
from typing import Literal

from firth.cli.options import Limit, Seed, Threads, VectorsFile, VectorsOutput
from firth.cli.output import TextTable, show
from firth.cli.saving import check_apart
from firth.errors import InputError
from firth.explore.labels import read_labels
from firth.io.kinds import check_output
from firth.vectors import Vectors
from firth.vectors.reduce import Reduction
from firth.vectors.reduce_methods import LABELLED

Method = Literal[
    "pca", "svd", "factor", "ica", "fisher", "select", "forward", "autoencoder", "sparse"
]


def reduce(
    model: VectorsFile,
    /,
    *,
    output: VectorsOutput,
    dim: int | None = None,
    method: Method | None = None,
    labels: str | None = None,
    save_map: str | None = None,
    use_map: str | None = None,
    limit: Limit = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Give vectors fewer dimensions.

    Parameters
    ----------
    dim
        How many dimensions to keep.
    method
        By default pca, or with labels fisher. select and forward keep some of the old dimensions.
        sparse learns factors, which may outnumber them, and lists the top words of each.
    labels
        A table with the columns `word` and `label`. The map is fitted on its words.
    save_map
        Also write the fitted map to this file.
    use_map
        Apply a saved map instead of fitting one.
    """
    inputs = [name for name in (model, labels, use_map) if name]
    check_output(output, inputs, kind="vectors")
    if save_map:
        check_output(save_map, inputs, kind="reduction")
    check_apart(output=output, save_map=save_map)
    if use_map and (dim or method or labels):
        raise InputError("a saved map has its own --dim, --method and --labels: leave them out")
    if labels and method and method not in LABELLED:
        raise InputError(f"{method} uses no labels; those that do are {', '.join(LABELLED)}")
    if use_map:
        reduction = Reduction.load(use_map).set_params(threads=threads)
        vectors = Vectors.load(model, limit=limit, threads=threads)
    elif dim is None:
        raise InputError("say how many dimensions to keep, with --dim")
    else:
        classes = read_labels(labels) if labels else None
        vectors = Vectors.load(model, limit=limit, threads=threads)
        reduction = Reduction(method or ("fisher" if labels else "pca"), dim, seed, threads)
        reduction.fit(vectors, classes)
    reduced = reduction.transform(vectors)
    reduced.save(output, threads=threads)
    if save_map:
        reduction.save(save_map)
    if reduction.method == "sparse":
        tops = [" ".join(word for word, _ in top) for top in reduced.top_words(8)]
        show(tops, TextTable(["factor", "top words"], list(enumerate(tops))), as_json=False)
        print(f"Saved {output}, with {reduction.dim} sparse factors.", file=sys.stderr)
        return
    shares = None if reduction.method in LABELLED else reduction.shares_
    kept = "" if shares is None else f", which keep {shares.sum():.1%} of the variance"
    print(
        f"Saved {output}, with {reduction.dim} of {vectors.dim} dimensions{kept}.", file=sys.stderr
    )
