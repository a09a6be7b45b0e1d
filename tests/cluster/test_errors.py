import ipaddress
import socket
import sys

import fsspec
import psutil
import pytest
from distributed import Client

import firth
from firth.core.executor import connect
from firth.corpus import partitions as parts
from firth.corpus.shards import write_shards
from firth.distributed import connection


def test_a_file_that_workers_cannot_see_stops_the_work_before_it_starts(client, tmp_path):
    with fsspec.open("memory://here/only.txt", "w") as file:
        file.write("some text")
    corpus, tokenizer = firth.Corpus("memory://here/only.txt"), firth.Tokenizer.plain("bytes")
    with pytest.raises(firth.InputError, match=r"worker at .* cannot read memory://here/only\.txt"):
        write_shards(corpus, tokenizer, tmp_path / "shards", cluster=client)
    assert not (tmp_path / "shards").exists()


@pytest.mark.parametrize(("there", "cause"), [(None, "no such file"), ("other", "finds 5 bytes")])
def test_a_path_must_be_the_same_file_on_workers(there, cause, client, tmp_path, monkeypatch):
    path = tmp_path / "text.txt"
    path.write_text("some text")
    corpus = firth.Corpus(path, language="en")  # So that this process reads no sample.
    monkeypatch.setattr(parts, "_size", lambda file: len("some text"))
    path.write_text(there) if there else path.unlink()
    with pytest.raises(firth.InputError, match=f"worker at .*{cause}"):
        firth.train(corpus, "cbow", cluster=client)


def test_errors_in_a_part_are_those_of_the_whole(client, tmp_path):
    path = tmp_path / "text.txt"
    path.write_bytes(b"a line of text\n" * 500_000 + b"\xff\n")
    with pytest.raises(firth.InputError, match="line 500001: byte 0xFF"):
        firth.cooccurrence(path, cluster=client)
    path.write_text("one\ntwo\n")
    with pytest.raises(firth.InputError, match="no document has a field 'lang'"):
        firth.cooccurrence(firth.Corpus(path, where={"lang": "en"}), cluster=client)
    with pytest.raises(firth.InputError, match="no document has two words"):
        firth.train(path, "cbow", min_count=1, cluster=client)
    with pytest.raises(firth.InputError, match="the corpus is empty"):
        firth.train([], cluster=client)
    with pytest.raises(firth.InputError, match="cannot read standard input"):
        firth.train(firth.Corpus("-"), cluster=client)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cluster": "locl"}, "cluster must be 'local'"),
        ({"cluster": 4}, "cluster must be 'local'"),
        ({"method": "doc2vec"}, "doc2vec does not run on a cluster"),
        ({"phrases": 1}, "phrases are not found on a cluster"),
        ({"reproducible": True}, "reproducible"),
        ({"device": "cuda"}, "device"),
    ],
)
def test_settings_that_cannot_work(settings, cause):
    with pytest.raises(firth.InputError, match=cause):
        firth.train(["a b"], **{"cluster": "local"} | settings)


def test_an_address_without_a_scheduler(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(firth.InputError, match="cannot reach a Dask scheduler at 127"):
            firth.train(["a b"], cluster=f"127.0.0.1:{unused.getsockname()[1]}")


def test_a_worker_with_another_version(client, monkeypatch):
    monkeypatch.setattr(firth, "__version__", "99.0")
    with pytest.raises(firth.InputError, match=r"has firth .*: install 99\.0"):
        firth.train(["a b"], cluster=client)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(firth.FirthError, match="'cluster' extra"):
        firth.train(["a b"], cluster="local")


def test_a_local_cluster_is_private_and_ends_with_its_work():
    def listening(process):
        return {c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN}

    here = psutil.Process()
    children, ports = set(here.children()), listening(here)
    with connect("local", threads=2) as cluster:
        workers = set(here.children()) - children
        opened = set().union(*map(listening, [here, *workers])) - ports
        assert len(workers) == 2 and len(opened) >= 3
        assert all(ipaddress.ip_address(address.ip).is_loopback for address in opened)
        with pytest.raises(OSError):
            Client(cluster._client.scheduler.address.replace("tls:", "tcp:"), timeout=0.5)
        for worker in workers:
            worker.kill()
        with pytest.raises(firth.FirthError, match="every worker of the local cluster has died"):
            cluster.result(cluster.submit(int))
    assert set(here.children()) == children and listening(here) == ports
