"""A cluster over delayed links, in which workers join, retire and die, beside one machine."""

import hashlib
import socket
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import accumulate, takewhile
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.harness import Clock, Contender, Figures, Task
from benchmarks.inputs import made, made_of_lines, prepared_corpus, raw_corpus, read_lines
from benchmarks.network import delayed_cluster
from benchmarks.quality import vector_quality

WORDS = 1_100_000


def short_corpus() -> Path:
    def lines() -> list[str]:
        every = read_lines(prepared_corpus())
        totals = accumulate(line.count(" ") + 1 for line in every)
        return every[: sum(1 for _ in takewhile(WORDS.__gt__, totals))]

    return made_of_lines("network.txt", lines)


def tokenizer_file() -> Path:
    import firth

    return made("network.json", lambda path: firth.Tokenizer.train(short_corpus()).save(path))


@contextmanager
def changing_cluster(steps: Callable[[], int], figures: Figures):
    """Three workers. After one of the work's `steps` a fourth joins, then one retires, one dies."""
    with delayed_cluster(4) as (client, hosts), ThreadPoolExecutor(1) as pool:
        for host in hosts[:3]:
            host.join()
        client.wait_for_workers(3, timeout=60)

        ports = {urlsplit(at).hostname: urlsplit(at).port for at in client.nthreads()}
        leaving, _, staying = ((host.address, ports[host.address]) for host in hosts[:3])
        round_trips = []

        def retire() -> None:
            client.retire_workers(["tcp://{}:{}".format(*leaving)])

        def change() -> None:
            for step, event in enumerate([hosts[3].join, retire, hosts[1].kill], 1):
                while steps() < step:
                    if is_done.wait(0.02):
                        raise RuntimeError("the work ended before the cluster had changed")
                started = time.perf_counter()
                socket.create_connection(staying, timeout=10).close()
                round_trips.append(time.perf_counter() - started)
                event()

        is_done = threading.Event()
        changes = pool.submit(change)
        try:
            yield client
        finally:
            is_done.set()
        changes.result()
        figures["Round trip, ms"] = 1000 * statistics.median(round_trips)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        figures["Tasks of the late worker"] = sum(
            count for at, count in done.items() if f"{hosts[3].address}:" in at
        )


def encode(clock: Clock, on_cluster: bool) -> Figures:
    import firth
    from firth.corpus.shards import write_shards

    tokenizer, figures = firth.Tokenizer.load(tokenizer_file()), {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def shards() -> int:
            return len(list(folder.glob("tokens-*.bin"))) // 2

        with changing_cluster(shards, figures) if on_cluster else nullcontext() as client, clock:
            write_shards(raw_corpus(), tokenizer, folder, shard_tokens=2_000_000, cluster=client)
        content = b"".join(path.read_bytes() for path in sorted(folder.iterdir()))
    return {"Checksum": hashlib.sha256(content).hexdigest()[:12]} | figures


def train(clock: Clock, on_cluster: bool) -> Figures:
    import firth

    corpus, ends, figures = firth.Corpus(short_corpus(), words="whitespace"), [], {}

    def epochs() -> int:
        """Each counts a little after its end, so that the change falls within a round."""
        return sum(time.monotonic() > end + 0.5 for end in ends)

    with changing_cluster(epochs, figures) if on_cluster else nullcontext() as client, clock:
        vectors = firth.train(
            corpus, cluster=client, callback=lambda _: ends.append(time.monotonic())
        )
    quality = vector_quality(vectors.words, vectors.matrix)
    return {name: quality[name] for name in ("WordSim", "Analogies")} | figures


def both(run: Callable[..., Figures]) -> list[Contender]:
    places = {"One machine": False, "4 changing workers": True}
    return [Contender(name, partial(run, on_cluster=on)) for name, on in places.items()]


TASKS = [
    Task(
        "network",
        "A cluster over a network",
        {
            "Shards": both(encode),
            "The default recipe": both(train),
        },
        tokenizer_file,
        timed=False,
    )
]
