"""Scoring vectors on benchmarks."""

from firth.evaluate.comparison import Comparison
from firth.evaluate.download import fetch_benchmarks
from firth.evaluate.scores import Difference, Score
from firth.evaluate.scoring import compare_vectors, evaluate_vectors
from firth.evaluate.suite import load_benchmarks

__all__ = [
    "Comparison",
    "Difference",
    "Score",
    "compare_vectors",
    "evaluate_vectors",
    "fetch_benchmarks",
    "load_benchmarks",
]
