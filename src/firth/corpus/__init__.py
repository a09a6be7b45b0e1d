"""A corpus as raw documents, and as word ids with their vocabulary."""
