import logging
import os
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client, LocalCluster

from firth.corpus import sampling
from firth.corpus.readers import Reader


@contextmanager
def loopback_cluster(workers):
    """A client of a scheduler and worker processes on loopback. A killed worker is replaced."""
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="package")
def running():
    with loopback_cluster(3) as client:
        yield client


@pytest.fixture
def own_client():
    """Two workers that a test may retire for good."""
    with loopback_cluster(2) as client:
        yield client


@pytest.fixture
def client(running):
    running.wait_for_workers(3)
    return running


@pytest.fixture
def kill_a_worker(client):
    def kill():
        psutil.Process(min(client.run(os.getpid).items())[1]).kill()

    return kill


@pytest.fixture
def stop_reading(monkeypatch):
    """After a call, it is a failure if this process reads more of a corpus's file than a sample."""
    stream_tasks, sample = Reader.stream_tasks, sampling._sample

    def read(*_):
        pytest.fail("text passed through the client")

    def read_sample(*arguments):
        with monkeypatch.context() as allowed:
            allowed.setattr(Reader, "stream_tasks", stream_tasks)
            return sample(*arguments)

    monkeypatch.setattr(sampling, "_sample", read_sample)
    return lambda: monkeypatch.setattr(Reader, "stream_tasks", read)
