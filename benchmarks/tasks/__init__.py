"""Each module here has a list of `TASKS`.

A peer may run in an environment of its own, so modules import only the standard library and
`benchmarks` at the top, and all else inside functions.
"""
