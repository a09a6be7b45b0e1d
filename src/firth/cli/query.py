"""`firth similar` and `firth analogy`."""

import sys
from collections.abc import Iterable
from typing import Annotated, Literal

from cyclopts import Parameter

from firth.cli.options import AnalogyMethod, Limit, Several, Threads, VectorsFile, WordCount
from firth.cli.output import JsonFlag, TextTable, show
from firth.errors import InputError
from firth.vectors.keys import UnknownWordError
from firth.vectors.vectors import Vectors, as_records

Within = Annotated[Several, Parameter(help="Choose only among these words.")]


def similar(
    model: VectorsFile,
    /,
    *words: str,
    k: WordCount = 10,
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
    known, error = answerable(vectors, words)
    if known:
        found = vectors.most_similar_batch(known, k, metric=metric, within=within, threads=threads)
        results = dict(zip(known, found, strict=True))
        show(
            {word: as_records(nearest) for word, nearest in results.items()},
            *(TextTable([f"near {word}", metric], nearest) for word, nearest in results.items()),
            as_json=json,
        )
    if error:
        raise error


def answerable(vectors: Vectors, words: Iterable[str]) -> tuple[list[str], InputError | None]:
    """The words that have a vector, and an error for the others, to raise after the answers."""
    known, errors = [], []
    for word in dict.fromkeys(words):
        try:
            vectors.directions([word])
        except UnknownWordError as error:
            errors.append(str(error))
        else:
            known.append(word)
    _note_unseen(vectors, known)
    return known, UnknownWordError(" | ".join(errors)) if errors else None


def _note_unseen(vectors: Vectors, words: list[str]) -> None:
    """A misspelling gets an answer too, which would otherwise pass for the word's own."""
    for word in words:
        if word not in vectors:
            print(f"{word!r} is not in the vocabulary: its parts stand for it.", file=sys.stderr)


def analogy(
    model: VectorsFile,
    a: str,
    b: str,
    c: str,
    /,
    *,
    k: WordCount = 10,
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
    _note_unseen(vectors, [a, b, c])
    show(as_records(answers), TextTable([f"{a} : {b} :: {c} : ?", method], answers), as_json=json)
