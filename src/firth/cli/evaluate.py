"""`firth evaluate`."""

import warnings
from typing import Annotated

from cyclopts import Parameter

from firth.cli.output import Cell, Figure, JsonFlag, Table, show
from firth.cli.query import AnalogyMethod
from firth.core.errors import FirthWarning, InputError, check_integer
from firth.core.streams import display_name
from firth.evaluate.benchmark import Score
from firth.evaluate.suite import DEFAULT_RESTRICT, evaluate_vectors, load_benchmarks
from firth.vectors import Vectors


def evaluate(
    *models: str,
    on: Annotated[list[str], Parameter(consume_multiple=True)],
    restrict: int = DEFAULT_RESTRICT,
    analogy_method: AnalogyMethod = "3cosadd",
    sections: bool = False,
    json: JsonFlag = False,
) -> None:
    """Score vectors on benchmarks.

    Parameters
    ----------
    models
        Files of vectors, in any format.
    on
        Benchmark files, or folders of them: word pairs with ratings, or analogies.
    restrict
        Use only this many words, from the start of each model.
    analogy_method
        How to answer analogies.
    sections
        Add a row for each section of a benchmark. JSON always has them.
    """
    if not models:
        raise InputError("name at least one model: firth evaluate MODEL... --on FILE_OR_FOLDER...")
    check_integer("restrict", restrict, 1)
    benchmarks = load_benchmarks(on)
    results = {
        display_name(model): evaluate_vectors(
            Vectors.load(model, limit=restrict),
            benchmarks,
            restrict=restrict,
            analogy_method=analogy_method,
        )
        for model in models
    }
    data = {
        model: {name: score.to_dict() for name, score in scores.items()}
        for model, scores in results.items()
    }
    rows = []
    for name in benchmarks:
        scores = [result[name] for result in results.values()]
        rows += _rows(name, scores, list(scores[0].figures))
        for section in scores[0].sections if sections else ():
            parts = [score.sections[section] for score in scores]
            rows += _rows(f"{name}: {section}", parts, list(parts[0].figures)[:1])
        for model, score in zip(results, scores, strict=True):
            if not score.covered:
                message = f"{name} has no score, as {model} covers none of its items"
                warnings.warn(message, FirthWarning, stacklevel=1)
    columns = ["benchmark", "items", "measure", *(c for m in results for c in (m, "covered"))]
    show(data, Table(columns, rows), as_json=json)


def _rows(name: str, scores: list[Score], figures: list[str]) -> list[list[Cell]]:
    """A row for each figure. Only the first names the benchmark and gives its coverage."""
    blank = Figure()
    rows: list[list[Cell]] = []
    for figure in figures:
        row: list[Cell] = [blank, blank, figure] if rows else [name, scores[0].items, figure]
        for score in scores:
            row += [score[figure], blank if rows else Figure(f"{score.coverage:.1%}")]
        rows.append(row)
    return rows
