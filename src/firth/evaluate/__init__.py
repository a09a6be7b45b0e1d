"""Scoring vectors on benchmarks."""
