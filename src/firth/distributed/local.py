"""`cluster="local"`: a scheduler in this process, and workers that are programs of their own.

Whoever reaches a scheduler can run code through it, so this one listens on loopback alone, and lets
in only holders of a key that is made for it. Dask's own launchers do not fit: the workers of
`LocalCluster` import the user's script again, and so start a cluster each, and `SubprocessCluster`
takes no key.
"""

import asyncio
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from firth.errors import FirthError, import_extra

MAX_WORKERS = 4
"""Each holds a copy of the model, so further cores go to threads."""

_HOST = "127.0.0.1"
_NO_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
_WORKER = "import sys; sys.path[:] = sys.argv[1:]; import firth.distributed.local as c; c.work()"


@contextmanager
def local_cluster(threads: int) -> Iterator[tuple[Any, Callable[[], None]]]:
    """Yield a client, and a function that raises if every worker has ended."""
    import dask.config
    from distributed import Client, LocalCluster, Security

    import_extra("cryptography", "cluster")
    security, count = Security.temporary(), min(threads, MAX_WORKERS)
    workers: list[subprocess.Popen[bytes]] = []

    def check_alive() -> None:
        if all(worker.poll() is not None for worker in workers):
            raise FirthError("every worker of the local cluster has died; memory may have run out")

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="firth-"))
        with dask.config.set(_NO_PAGES):
            scheduler = LocalCluster(
                n_workers=0,
                host=_HOST,
                security=security,
                silence_logs=logging.CRITICAL,
                dashboard_address=None,
                # Dask always opens a port for its pages. By default that is 8787, with a warning
                # if it is taken.
                scheduler_kwargs={"dashboard_address": f"{_HOST}:0"},
            )
        stack.enter_context(scheduler)
        for number in range(count):
            command = [sys.executable, "-c", _WORKER, *sys.path]
            worker = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
            stack.callback(worker.kill)
            workers.append(worker)
            assert worker.stdin is not None
            share = (threads + number) // count
            pickle.dump((scheduler.scheduler_address, security, share, folder), worker.stdin)
            worker.stdin.flush()
        client = Client(scheduler, set_as_default=False, direct_to_workers=True)
        stack.enter_context(client)
        while len(client.nthreads()) < sum(worker.poll() is None for worker in workers):
            time.sleep(0.02)
        yield client, check_alive


def work() -> None:
    """Serve as a worker until standard input closes, as it does however the client ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the client's to handle.
    address, security, threads, folder = pickle.load(sys.stdin.buffer)
    logging.disable()  # A task's error reaches the client, which reports it.

    import dask.config
    from distributed import Worker

    def end_with_client() -> None:
        sys.stdin.buffer.read()
        shutil.rmtree(folder, ignore_errors=True)  # A client that was killed has left it.
        os._exit(0)

    async def serve() -> None:
        settings = {"host": _HOST, "local_directory": folder, "memory_limit": 0}
        async with Worker(address, security=security, nthreads=threads, **settings) as worker:
            await worker.finished()

    threading.Thread(target=end_with_client, daemon=True).start()
    dask.config.set(_NO_PAGES)
    asyncio.run(serve())
