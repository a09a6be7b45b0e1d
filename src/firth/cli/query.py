"""`firth similar` and `firth analogy`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from firth.cli.options import AnalogyMethod, Count, Limit, Several, Threads, VectorsFile
from firth.cli.output import JsonFlag, TextTable, show
from firth.errors import InputError
from firth.vectors.keys import UnknownWordError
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
        The words to look up. Any that have no vector are named after the others' results.
    metric
        How to measure nearness.
    """
    if not words:
        raise InputError("name at least one word: firth similar MODEL WORD...")
    vectors = Vectors.load(model, limit=limit, threads=threads)
    known, errors = [], []
    for word in dict.fromkeys(words):
        try:
            vectors.directions([word])
            known.append(word)
        except UnknownWordError as error:
            errors.append(str(error))
    if known:
        found = vectors.most_similar_batch(known, k, metric=metric, within=within, threads=threads)
        results = dict(zip(known, found, strict=True))
        show(
            {word: as_records(nearest) for word, nearest in results.items()},
            *(TextTable([f"near {word}", metric], nearest) for word, nearest in results.items()),
            as_json=json,
        )
    if errors:
        raise UnknownWordError(" | ".join(errors))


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
