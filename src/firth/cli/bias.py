"""`firth bias`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from firth.cli.options import Count, Limit, VectorsFile
from firth.cli.output import Cell, Figure, JsonFlag, TextTable, show
from firth.errors import InputError, check_integer
from firth.io.word_lists import read_words
from firth.vectors import Vectors
from firth.vectors.bias import PERMUTATIONS, project, weat


def bias(
    model: VectorsFile,
    /,
    *words: str,
    a: Annotated[list[str], Parameter(name=["-a", "--a"], consume_multiple=True)],
    b: Annotated[list[str], Parameter(name=["-b", "--b"], consume_multiple=True)],
    x: Annotated[list[str] | None, Parameter(name=["-x", "--x"], consume_multiple=True)] = None,
    y: Annotated[list[str] | None, Parameter(name=["-y", "--y"], consume_multiple=True)] = None,
    k: Count = 10,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    limit: Limit = None,
    json: JsonFlag = False,
) -> None:
    """Test whether targets x lean to attributes a and y to b (WEAT), or place words between them.

    Each set is words, with spaces or commas between them, or @FILE for a file of words.

    Parameters
    ----------
    words
        Words to project on the axis from b to a. By default, those at its two ends are listed.
    a
        Attributes, such as: he man male.
    b
        The other attributes, such as: she woman female.
    x
        Targets, such as: career salary office.
    y
        The other targets, such as: home family children.
    k
        How many words to list at each end.
    permutations
        The test is exact if there are at most this many ways to divide the targets.
    seed
        Seeds the test where it is not exact.
    """
    if (x is None) != (y is None) or (x and words):
        raise InputError("give both -x and -y for a test, or neither to project words")
    check_integer("k", k, 1)
    attributes, chosen = (_words(a), _words(b)), _words(list(words))
    targets = _words(x or []), _words(y or [])
    vectors = Vectors.load(model, limit=limit)
    if x is None:
        placed = project(vectors, *attributes, chosen if words else None)
        if not words and len(placed) > 2 * k:
            placed = placed[:k] + placed[-k:]
        show(dict(placed), TextTable(["word", "towards a"], placed), as_json=json)
        return
    result = weat(vectors, *targets, *attributes, permutations=permutations, seed=seed)
    rows: list[list[Cell]] = [
        [name, *pair] for name, values in result.associations.items() for pair in values.items()
    ]
    summary: list[Cell] = [result.effect_size, result.statistic, Figure(f"{result.p:.2g}")]
    show(
        asdict(result),
        TextTable(["set", "word", "towards a"], rows),
        TextTable(["effect size", "statistic", "exact p" if result.exact else "p"], [summary]),
        as_json=json,
    )


def _words(arguments: list[str]) -> list[str]:
    words = []
    for argument in arguments:
        if argument.startswith("@") and len(argument) > 1:
            words += read_words(argument[1:])
        else:
            words += argument.split(",")
    return [word.strip() for word in words if word.strip()]
