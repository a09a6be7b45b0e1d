"""Training on worker processes beside threads, and a corpus far larger than the memory used."""

import tempfile
from contextlib import contextmanager
from functools import partial

from benchmarks.harness import Clock, Contender, Figures, Task, unmapped_memory
from benchmarks.inputs import prepared_corpus, zipf_corpus
from benchmarks.quality import vector_quality
from benchmarks.tasks.word2vec import train_firth, with_firth

LARGE_MILLIONS = 1510


@contextmanager
def one_thread_workers(count: int):
    from distributed import Client, LocalCluster

    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        "memory_limit": 0,
    }
    with (
        LocalCluster(n_workers=count, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


def changes_received(dask_worker) -> list[int]:
    """The bytes of each transfer of changed rows since the last call."""
    log = dask_worker.transfer_incoming_log
    sizes = [size for entry in log for key, size in entry["keys"].items() if is_update(key)]
    log.clear()
    return sizes


def is_update(key: str) -> bool:
    return key.startswith(("call_resident-", "plus-"))


def with_workers(clock: Clock, method: str, workers: int, **settings) -> Figures:
    import firth

    with one_thread_workers(workers) as client:
        settings["cluster"] = client
        firth.train(
            [" ".join(map(str, range(2000)))] * 50, method, epochs=1, **settings
        )  # Compile.
        client.run(changes_received)
        with clock:
            corpus = firth.Corpus(prepared_corpus(), words="whitespace")
            vectors = firth.train(corpus, method, **settings)
        sizes = next(iter(client.run(changes_received).values()))
    rounds = len(sizes) // (workers.bit_length() - 1)
    exchange = {"Rounds": rounds, "MB a round": sum(sizes) / rounds / 1e6}
    return vector_quality(vectors.words, vectors.matrix) | exchange


def beside_threads(method: str, counts: tuple[int, ...], **settings) -> list[Contender]:
    return [
        Contender("2 threads", partial(with_firth, method=method, **settings)),
        *(
            Contender(f"{n} workers", partial(with_workers, method=method, workers=n, **settings))
            for n in counts
        ),
    ]


def train_large(clock: Clock) -> Figures:
    samples, path = unmapped_memory(), zipf_corpus(LARGE_MILLIONS)
    vectors = train_firth(clock, path, "cbow", epochs=1, threads=1)
    figures = {"Unmapped MB": max(samples) / 1e6, "GB of text": path.stat().st_size / 1e9}
    return figures | {"Vocabulary": len(vectors)}


def encode_large(clock: Clock) -> Figures:
    import firth
    from firth.corpus.shards import write_shards

    samples, path = unmapped_memory(), zipf_corpus(LARGE_MILLIONS)
    with tempfile.TemporaryDirectory() as folder, clock:
        tokenizer = firth.Tokenizer.train(path, threads=1)
        write_shards(path, tokenizer, folder, threads=1)
    figures = {"Unmapped MB": max(samples) / 1e6, "GB of text": path.stat().st_size / 1e9}
    return figures | {"Vocabulary": tokenizer.vocab_size}


TASKS = [
    Task(
        "cluster-speed",
        "Two workers beside two threads",
        {f"{m}, dim 300": beside_threads(m, (2,), dim=300) for m in ("skipgram", "cbow")},
        prepared_corpus,
        ratio="Time",
    ),
    *(
        Task(
            f"cluster-{method}",
            f"{method} on 2, 4 and 8 workers",
            {method: beside_threads(method, (2, 4, 8))},
            prepared_corpus,
            timed=False,
        )
        for method in ("skipgram", "cbow", "fasttext")
    ),
    Task(
        "large",
        "Five gigabytes of text",
        {
            "An epoch of CBOW": [Contender("firth", train_large)],
            "Train BPE, and encode": [Contender("firth", encode_large)],
        },
        partial(zipf_corpus, LARGE_MILLIONS),
        timed=False,
    ),
]
