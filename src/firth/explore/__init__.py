"""Seeing vectors and tokenizers: the explorer in a browser, and `plot` for figures."""
