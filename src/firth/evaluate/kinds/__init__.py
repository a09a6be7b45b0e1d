"""The kinds of benchmark. Each recognizes its own files, and measures a model on them."""
