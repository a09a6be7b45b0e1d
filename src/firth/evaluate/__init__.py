"""Scoring vectors on benchmarks."""

from firth.evaluate.benchmark import Score
from firth.evaluate.suite import evaluate_vectors, load_benchmarks

__all__ = ["Score", "evaluate_vectors", "load_benchmarks"]
