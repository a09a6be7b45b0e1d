"""Search: the index, ranking and snippets."""
