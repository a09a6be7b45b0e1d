"""Co-occurrence counting, GloVe and SVD, from a file, beside gensim's CBOW as a yardstick."""

import zlib
from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task, unmapped_memory
from benchmarks.inputs import prepared_corpus, zipf_corpus
from benchmarks.tasks.word2vec import with_firth, with_gensim


def count(clock: Clock, source=prepared_corpus, **settings) -> Figures:
    """With GloVe's settings."""
    import firth

    settings |= {"window": 10, "distance": "harmonic", "min_count": 5, "threads": THREADS}
    firth.cooccurrence(["a b"] * 5, **settings)  # Compile.
    samples = unmapped_memory()
    with clock:
        matrix = firth.cooccurrence(firth.Corpus(source(), words="whitespace"), **settings).matrix
    figures = {"Unmapped MB": max(samples) / 1e6, "Cells": matrix.nnz}
    return figures | {"Checksum": f"{zlib.crc32(matrix.data, zlib.crc32(matrix.indices)):08x}"}


def only_timed(clock: Clock) -> None:
    count(clock)


TASKS = [
    Task(
        "counts",
        "Counting, GloVe and SVD",
        {
            "prepared corpus": [
                Contender("gensim's CBOW", partial(with_gensim, method="cbow")),
                Contender("co-occurrence", only_timed),
                Contender("GloVe", partial(with_firth, method="glove")),
                Contender("SVD, dim 300", partial(with_firth, method="svd", dim=300)),
            ]
        },
        prepared_corpus,
        ratio=None,
    ),
    Task(
        "counts-memory",
        "Counting within a budget",
        {
            case: [
                Contender(f"memory={memory}", partial(count, source=source, memory=memory))
                for memory in ("8GB", "500MB")
            ]
            for case, source in {
                "prepared corpus": prepared_corpus,
                "100M generated tokens": partial(zipf_corpus, 100),
            }.items()
        },
        lambda: [prepared_corpus(), zipf_corpus(100)],
        ratio=None,
    ),
]
