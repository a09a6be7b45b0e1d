"""firth beside its peers. `python -m benchmarks [TASK...]` rewrites docs/performance."""
