"""Scoring one model, or several on the items that they all cover."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from firth.arrays import Array
from firth.core.progress import progress_bar
from firth.core.thread_limits import limited_threads
from firth.errors import InputError, check_choice, check_integer
from firth.evaluate.benchmark import Benchmark, BenchmarkLexicon, ScoringSettings, Trial, numbered
from firth.evaluate.comparison import BenchmarkScores, Comparison
from firth.evaluate.scores import Difference, Score
from firth.evaluate.statistics import Statistic, central_interval, paired_p, unit_sums
from firth.evaluate.suite import default_benchmarks, load_benchmarks
from firth.io.files import Location
from firth.vectors import Vectors
from firth.vectors.measures import ANALOGY_METHODS
from firth.vectors.sources import encodes_texts
from firth.vectors.vectors import check_vectors

if TYPE_CHECKING:
    from firth.vectors.encoders import TextEncoder

DEFAULT_RESTRICT = 300_000

Benchmarks = Location | Iterable[Location] | Mapping[str, Benchmark] | None


def evaluate_vectors(
    vectors: "Vectors | TextEncoder",
    on: Benchmarks = None,
    *,
    restrict: int = DEFAULT_RESTRICT,
    unseen: bool = False,
    analogy_method: str = "3cosadd",
    metric: str = "cosine",
    seed: int = 0,
    threads: int | None = None,
) -> dict[str, Score]:
    """Score vectors or a text encoder on benchmarks: files, folders or `load_benchmarks`' result.

    By default, on the word classes of the model's language and on what `fetch_benchmarks` has
    downloaded. Only the first `restrict` words take part, and with `unseen` any others that n-grams
    give a vector. Results are named by file.
    """
    comparison = compare_vectors(
        {"": vectors},
        on,
        restrict=restrict,
        unseen=unseen,
        analogy_method=analogy_method,
        metric=metric,
        seed=seed,
        threads=threads,
    )
    return BenchmarkScores(comparison.scores[""])


def compare_vectors(
    models: Mapping[str, "Vectors | TextEncoder"],
    on: Benchmarks = None,
    *,
    restrict: int = DEFAULT_RESTRICT,
    unseen: bool = False,
    analogy_method: str = "3cosadd",
    metric: str = "cosine",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Score named models on the items that all of them cover, and test each against the first.

    A model that covers nothing of a benchmark is left out of that benchmark's comparison.
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError("give the models by name, as in {'old': vectors, 'new': other}")
    for given in models.values():
        if not encodes_texts(given):
            check_vectors(given)
    check_integer("restrict", restrict, 1)
    check_choice("analogy_method", analogy_method, ANALOGY_METHODS)
    check_choice("metric", metric, ("cosine", "distance"))
    check_integer("seed", seed, 0)
    on = default_benchmarks(models.values()) if on is None else on
    benchmarks = on if isinstance(on, Mapping) else load_benchmarks(on)
    lexicons = [BenchmarkLexicon(vectors, restrict, unseen) for vectors in models.values()]
    settings = ScoringSettings(analogy_method, metric, seed)
    scores: dict[str, dict[str, Score]] = {model: {} for model in models}
    with (
        limited_threads(threads, scipy=True),
        progress_bar("Scoring", len(benchmarks), progress) as advance,
    ):
        for name, benchmark in benchmarks.items():
            for model, score in zip(models, _compare(benchmark, lexicons, settings), strict=True):
                scores[model][name] = score
            advance(1)
    return Comparison(scores)


class _BenchmarkResult:
    """One model's statistics on a benchmark, or on one section of it."""

    def __init__(
        self, covered: Array, statistics: dict[str, Statistic | None], units: Array, seed: int
    ) -> None:
        self.covered, self.names, self.units, self.seed = covered, list(statistics), units, seed
        self.statistics = {k: v for k, v in statistics.items() if v is not None and len(v.items)}

    @cached_property
    def draws(self) -> dict[str, Array]:
        return {k: v.bootstrap(self.units, self.seed) for k, v in self.statistics.items()}

    def section(self, members: Array) -> "_BenchmarkResult":
        within = {name: statistic.within(members) for name, statistic in self.statistics.items()}
        everything = dict.fromkeys(self.names) | within
        return _BenchmarkResult(self.covered[members], everything, self.units, self.seed)

    def score(self, kind: str, first: "_BenchmarkResult") -> Score:
        main = self.statistics.get(self.names[0])
        counts = len(self.covered), int(self.covered.sum()), len(main.items) if main else 0
        score = Score(kind, *counts, dict.fromkeys(self.names))
        for name, statistic in self.statistics.items():
            score.figures[name] = statistic.value
            score.intervals[name] = statistic.interval(self.draws[name])
            if statistic.chance is not None:
                score.chance[name] = float(np.mean(statistic.chance))
            if isinstance(statistic.chance, np.ndarray):
                shuffled = Statistic(statistic.items, statistic.chance)
                draws = shuffled.bootstrap(self.units, self.seed)
                score.versus_shuffled[name] = self._difference(name, shuffled, draws)
            if first is not self and name in first.statistics:
                rival = first.statistics[name]
                score.versus_first[name] = self._difference(name, rival, first.draws[name])
        return score

    def _difference(self, name: str, other: Statistic, other_draws: Array) -> Difference:
        own = self.statistics[name]
        gaps = unit_sums(own.values.astype(float) - other.values, self.units[own.items])
        interval = central_interval(self.draws[name] - other_draws)
        return Difference(own.value - other.value, interval, paired_p(gaps, self.seed))


def _compare(
    benchmark: Benchmark, lexicons: Sequence[BenchmarkLexicon], settings: ScoringSettings
) -> list[Score]:
    coverage = [
        benchmark.covered(lexicon) & (lexicon.has_words or benchmark.takes_encoders)
        for lexicon in lexicons
    ]
    rivals = [lexicon for lexicon, own in zip(lexicons, coverage, strict=True) if own.any()]
    shared = np.flatnonzero(np.all([own for own in coverage if own.any()] or coverage, 0))
    units = benchmark.units()
    units = np.arange(len(coverage[0])) if units is None else units
    results = []
    for lexicon, own in zip(lexicons, coverage, strict=True):
        statistics = dict.fromkeys(benchmark.figures)
        if len(shared) and own.any():
            measured = benchmark.measure(Trial(lexicon, shared, rivals, settings))
            statistics = dict(zip(benchmark.figures, measured, strict=True))
        results.append(_BenchmarkResult(own, statistics, units, settings.seed))

    def scores(of_models: list[_BenchmarkResult]) -> list[Score]:
        return [result.score(benchmark.kind, of_models[0]) for result in of_models]

    names = benchmark.section_names()
    section_ids = numbered(names)
    sections = {
        name: scores([result.section(section_ids == section_id) for result in results])
        for section_id, name in enumerate(dict.fromkeys(names))
        if name
    }
    return [
        replace(score, sections={name: row[model] for name, row in sections.items()})
        for model, score in enumerate(scores(results))
    ]
