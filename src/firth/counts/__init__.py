"""Counts of words in documents and near other words, their weights, and search."""
