"""`firth similar` and `firth analogy`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from firth.cli.output import JsonFlag, Table, show
from firth.core.errors import InputError
from firth.vectors.vectors import Neighbours, Vectors

AnalogyMethod = Literal["3cosadd", "3cosmul", "direction"]
Count = Annotated[int, Parameter(name=["-k", "--k"], help="How many words to list.")]
Limit = Annotated[int | None, Parameter(help="Load only this many words, from the file's start.")]
Within = Annotated[
    list[str] | None, Parameter(consume_multiple=True, help="Choose only among these words.")
]


def similar(
    model: str,
    /,
    *words: str,
    k: Count = 10,
    metric: Literal["cosine", "dot", "distance"] = "cosine",
    within: Within = None,
    limit: Limit = None,
    json: JsonFlag = False,
) -> None:
    """List the nearest neighbours of words.

    Parameters
    ----------
    model
        A file of vectors, in any format.
    words
        The words to look up.
    metric
        How to measure nearness.
    """
    if not words:
        raise InputError("name at least one word: firth similar MODEL WORD...")
    vectors = Vectors.load(model, limit=limit)
    found = vectors.most_similar_batch(words, k, metric=metric, within=within)
    results = dict(zip(words, found, strict=True))
    show(
        {word: _records(neighbours) for word, neighbours in results.items()},
        *(Table([f"near {word}", metric], neighbours) for word, neighbours in results.items()),
        as_json=json,
    )


def analogy(
    model: str,
    a: str,
    b: str,
    c: str,
    /,
    *,
    k: Count = 10,
    method: AnalogyMethod = "3cosadd",
    within: Within = None,
    limit: Limit = None,
    json: JsonFlag = False,
) -> None:
    """A is to B as C is to what?

    Parameters
    ----------
    model
        A file of vectors, in any format.
    a
        As "man" in: man is to king as woman is to queen.
    b
        As "king".
    c
        As "woman".
    method
        How to score an answer.
    """
    answers = Vectors.load(model, limit=limit).analogy(a, b, c, k, method=method, within=within)
    show(_records(answers), Table([f"{a} : {b} :: {c} : ?", method], answers), as_json=json)


def _records(neighbours: Neighbours) -> list[dict[str, object]]:
    return [{"word": word, "score": score} for word, score in neighbours]
