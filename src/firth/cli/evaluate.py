"""`firth evaluate`."""

import sys
import warnings
from collections.abc import Iterator
from typing import Literal

from firth.cli.options import AnalogyMethod, Several, Threads
from firth.cli.output import Cell, Figure, JsonFlag, TextTable, show
from firth.errors import FirthWarning, InputError, check_integer
from firth.evaluate import Comparison, Score, compare_vectors, fetch_benchmarks, load_benchmarks
from firth.evaluate.download import GITHUB, has_fetched
from firth.evaluate.scoring import DEFAULT_RESTRICT
from firth.io.kinds import check_output
from firth.io.streams import display_name, open_output
from firth.vectors.sources import load_model

_BLANK = Figure()


def evaluate(
    *models: str,
    on: Several = None,
    restrict: int = DEFAULT_RESTRICT,
    unseen: bool = False,
    analogy_method: AnalogyMethod = "3cosadd",
    metric: Literal["cosine", "distance"] = "cosine",
    sections: bool = False,
    html: str | None = None,
    fetch: bool = False,
    mirror: str = GITHUB,
    seed: int = 0,
    threads: Threads = None,
    json: JsonFlag = False,
) -> None:
    """Score vectors on benchmarks.

    Parameters
    ----------
    models
        Files of vectors, in any format, or text encoders as for `firth embed`. Several
        are compared on the items that all of them cover.
    on
        Benchmark files, or folders of them; by default, the word classes of the model's language
        and what --fetch has downloaded. `wordnet`, or WordNet's folder, tests agreement with it.
        A row may be: two words and a rating; four words, or a pair in one relation (analogies);
        a word, its synonym and three or more other words; a word and its category; columns
        `words` and `outliers`; `word` and measurements; `prime`, `target` and `rt`; a word and JSON
        of its features (QVEC); a label and a text; a word and its tag, or CoNLL-U; two sentences
        and a rating. A folder with `corpus`, `queries` and `qrels` files tests retrieval.
    restrict
        Use only this many words, from the start of each model.
    unseen
        Also score the words that a model has only character n-grams for.
    analogy_method
        How to answer analogies.
    metric
        How to measure the nearness of a pair of words.
    sections
        Add a row for each section of a benchmark. JSON always has them.
    html
        Also write a report to this file.
    fetch
        Download the published English benchmarks, about 7 MB, each under its authors' terms.
    mirror
        Where to download from.
    seed
        Seeds resampling, folds and shuffled baselines.
    """
    if not models and not fetch:
        raise InputError("name at least one model: firth evaluate MODEL... --on FILE_OR_FOLDER...")
    check_integer("restrict", restrict, 1)
    if html:
        check_output(html, [*models, *(on or ())])
    if fetch:
        folder = fetch_benchmarks(mirror=mirror, progress=True)
        print(f"The benchmarks are in {folder}.", file=sys.stderr)
    if not models:
        return
    benchmarks = None if on is None else load_benchmarks(on)
    comparison = compare_vectors(
        {display_name(model): load_model(model, restrict, threads) for model in models},
        benchmarks,
        restrict=restrict,
        unseen=unseen,
        analogy_method=analogy_method,
        metric=metric,
        seed=seed,
        threads=threads,
        progress=True,
    )
    _warn_of_missing_scores(comparison)
    if html:
        with open_output(html) as stream:
            stream.write(comparison.to_html(sections).encode())
    show(comparison.to_dict(), _table(comparison, sections), as_json=json)
    if on is None and not has_fetched():
        print(
            "These few words are only a first check. Name your own benchmarks with --on, "
            "or download English ones with `firth evaluate --fetch`.",
            file=sys.stderr,
        )


def _warn_of_missing_scores(comparison: Comparison) -> None:
    for name, scores in comparison.by_benchmark().items():
        for model, score in zip(comparison.models, scores, strict=True):
            if not score.covered:
                reason = f"{model} covers none of its items"
            elif not score.scored:
                others = ", together with the other models," * (len(scores) > 1)
                reason = f"{model}{others} covers too few of its items that differ"
            else:
                continue
            warnings.warn(f"{name} has no score, as {reason}", FirthWarning, stacklevel=1)


def _table(comparison: Comparison, sections: bool) -> TextTable:
    columns = ["benchmark", "kind", "scored", "measure", "chance"]
    for position, model in enumerate(comparison.models):
        columns += [model, "95% interval", "covered", *(["gain", "p"] if position else [])]
    whole = comparison.by_benchmark()
    rows = [
        row
        for name, scores in comparison.by_benchmark(sections).items()
        for row in _rows(name, scores, list(scores[0].figures)[: None if name in whole else 1])
    ]
    return TextTable(columns, rows)


def _rows(name: str, scores: list[Score], figures: list[str]) -> Iterator[list[Cell]]:
    """A row for each figure. Only the first names the benchmark and gives its coverage."""
    for figure in figures:
        is_main = figure == figures[0]
        row: list[Cell] = [name, scores[0].kind, max(s.scored for s in scores)]
        row = row if is_main else [_BLANK] * len(row)
        row += [figure, max((s.chance[figure] for s in scores if figure in s.chance), default=None)]
        for position, score in enumerate(scores):
            interval = score.intervals.get(figure)
            row += [
                score[figure],
                Figure("[{:z.3f}, {:z.3f}]".format(*interval) if interval else ""),
            ]
            row.append(Figure(f"{score.coverage:.1%}") if is_main else _BLANK)
            if gap := score.versus_first.get(figure):
                row += [Figure(f"{gap.gain:+z.3f}{'*' if gap.significant else ' '}"), gap.p]
            elif position:
                row += [None, None]
        yield row
