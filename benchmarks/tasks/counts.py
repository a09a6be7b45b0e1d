"""Co-occurrence counting, GloVe and SVD, from a file, beside gensim's CBOW as a yardstick."""

import zlib
from functools import partial

from benchmarks.harness import THREADS, Clock, Contender, Figures, Task
from benchmarks.inputs import prepared_corpus, zipf_corpus
from benchmarks.tasks.word2vec import with_firth, with_gensim


def count(clock: Clock, source=prepared_corpus, **settings) -> Figures:
    """With GloVe's settings."""
    import firth

    settings |= {"distance": "harmonic", "min_count": 5, "threads": THREADS}
    firth.cooccurrence(["a b"] * 5, 10, **settings)  # Compile.
    with clock:
        matrix = firth.cooccurrence(
            firth.Corpus(source(), words="whitespace"), 10, **settings
        ).matrix
    checksum = zlib.crc32(matrix.data, zlib.crc32(matrix.indices))
    return {"Cells": matrix.nnz, "Checksum": f"{checksum:08x}"}


def without_checksum(clock: Clock) -> None:
    count(clock)


TASKS = [
    Task(
        "counts",
        "Counting, GloVe and SVD",
        {
            "prepared corpus": [
                Contender("gensim's CBOW", partial(with_gensim, method="cbow")),
                Contender("co-occurrence", without_checksum),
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
                "50M generated tokens": partial(zipf_corpus, 50),
            }.items()
        },
        lambda: [prepared_corpus(), zipf_corpus(50)],
        ratio=None,
    ),
]
