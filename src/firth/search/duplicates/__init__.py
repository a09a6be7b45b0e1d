"""Near-duplicate documents, by their words or by their vectors."""
