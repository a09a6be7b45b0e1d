"""`firth similar` and `firth analogy`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from firth.cli.options import AnalogyMethod, Count, Limit, Several, Threads, VectorsFile
from firth.cli.output import JsonFlag, TextTable, show
from firth.errors import InputError
from firth.vectors.vectors import Vectors, as_records

Within = Annotated[Several, Parameter(help="Choose only among these words.")]


def similar(
    model: VectorsFile,
    /,
    *words: str,
    k: Count = 10,
    metric: Literal["cosine", "dot", "distance"] = "cosine",
    within: Within = None,
    limit: Limit = None,
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """List the nearest neighbours of words.

    Parameters
    ----------
    words
        The words to look up.
    metric
        How to measure nearness.
    """
    if not words:
        raise InputError("name at least one word: firth similar MODEL WORD...")
    vectors = Vectors.load(model, limit=limit, threads=threads)
    found = vectors.most_similar_batch(words, k, metric=metric, within=within, threads=threads)
    results = dict(zip(words, found, strict=True))
    show(
        {word: as_records(neighbours) for word, neighbours in results.items()},
        *(TextTable([f"near {word}", metric], neighbours) for word, neighbours in results.items()),
        as_json=json,
    )


def analogy(
    model: VectorsFile,
    a: str,
    b: str,
    c: str,
    /,
    *,
    k: Count = 10,
    method: AnalogyMethod = "3cosadd",
    within: Within = None,
    limit: Limit = None,
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """A is to B as C is to what?

    Parameters
    ----------
    a
        As "man" in: man is to king as woman is to queen.
    b
        As "king".
    c
        As "woman".
    method
        How to score an answer.
    """
    vectors = Vectors.load(model, limit=limit, threads=threads)
    answers = vectors.analogy(a, b, c, k, method=method, within=within, threads=threads)
    show(as_records(answers), TextTable([f"{a} : {b} :: {c} : ?", method], answers), as_json=json)
