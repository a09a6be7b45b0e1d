"""A Dask cluster whose workers have network namespaces of their own, behind links with delay.

This needs Linux, root, and Debian's iproute2, vde-switch and vde-wirefilter. The calling process
moves into a new namespace for good, so no packet can leave, and all goes away with the process.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

DELAY_MS = 10
"""Each way on each link, so a packet between two workers takes 20 ms."""
_CLONE_NEWNET = 0x40000000
_HEAD = "10.77.0.1"
_WORKER = """
import asyncio, logging, os, sys, threading
import firth.corpus.shards, firth.models.recipe
from distributed import Worker

async def serve(scheduler, host, folder):
    settings = {"host": host, "dashboard_address": f"{host}:0", "local_directory": folder}
    async with Worker(scheduler, nthreads=1, memory_limit=0, **settings) as worker:
        await worker.finished()

logging.disable()
print(flush=True)
if sys.stdin.readline():
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
    asyncio.run(serve(*sys.argv[1:]))
"""


class Host:
    """A worker's process in its namespace. It comes to the scheduler when told to `join`."""

    def __init__(self, number: int, scheduler: str, folder: Path, stack: ExitStack) -> None:
        self.address = f"10.77.0.{number + 1}"
        worker = [sys.executable, "-c", _WORKER, scheduler, self.address, folder]
        self._process = _started(stack, "unshare", "--net", *worker, stdout=subprocess.PIPE)
        self._process.stdout.readline()
        # The worker's link - a bridge - a tap - the delay - a tap - the network's bridge.
        _ip(
            f"link add bridge{number} up type bridge",
            f"link add link{number} type veth peer name eth0 netns {self._process.pid}",
            f"tuntap add near{number} mode tap",
            f"tuntap add far{number} mode tap",
            f"link set link{number} master bridge{number} up",
            f"link set near{number} master bridge{number} txqueuelen 10000 up",
            f"link set far{number} master network txqueuelen 10000 up",
        )
        inside = [f"address add {self.address}/24 dev eth0", "link set eth0 up", "link set lo up"]
        _ip(*inside, prefix=("nsenter", f"--target={self._process.pid}", "--net"))
        socket = folder / f"switch{number}"
        switch = _started(stack, "vde_switch", "--hub", "--tap", f"near{number}", "--sock", socket)
        while not (socket / "ctl").exists() and switch.poll() is None:
            time.sleep(0.01)
        _started(stack, "wirefilter", "-v", f"{socket}:tap://far{number}", "-d", str(DELAY_MS))

    def join(self) -> None:
        self._process.stdin.write(b"\n")
        self._process.stdin.flush()

    def kill(self) -> None:
        self._process.kill()


@contextmanager
def delayed_cluster(count: int):
    """Yield a client, and hosts that have not joined yet."""
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET):
        raise OSError(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    _ip("link set lo up", "link add network up type bridge", f"address add {_HEAD}/24 dev network")
    from distributed import Client, LocalCluster

    pages = {"dashboard_address": f"{_HEAD}:0"}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = LocalCluster(
            n_workers=0, host=_HEAD, dashboard_address=None, scheduler_kwargs=pages
        )
        stack.enter_context(cluster)
        hosts = [Host(n + 1, cluster.scheduler_address, folder, stack) for n in range(count)]
        yield stack.enter_context(Client(cluster, set_as_default=False)), hosts


def _ip(*commands: str, prefix: tuple[str, ...] = ()) -> None:
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def _started(stack: ExitStack, *command: object, stdout: int = subprocess.DEVNULL):
    """A process that ends with the stack, or with this process, as its standard input closes."""
    process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout))
    stack.callback(process.kill)
    return process
