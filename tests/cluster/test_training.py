import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import firth
from firth.models.word2vec import rounds
from texts import topic_purity, topical_texts

SMALL = {"dim": 16, "subsample": 0, "epochs": 3}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("topics") / "topics.txt"
    path.write_text("\n".join(topical_texts(4000)))
    return firth.Corpus(path)


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext", "vlbl", None])
def test_workers_learn_what_one_machine_does(method, corpus, client, stop_reading):
    expected = firth.train(corpus, method, **SMALL)
    stop_reading()
    found = firth.train(corpus, method, cluster=client, **SMALL)
    assert found.words == expected.words
    assert topic_purity(found) > 0.99
    runs = ([info, *info.get("views", ())] for info in (found.info, expected.info))
    for ours, theirs in zip(*runs, strict=True):
        if "losses" in theirs:
            assert ours.pop("losses")[-1] < 1.25 * theirs.pop("losses")[-1]
    assert found.info == expected.info


def test_the_address_is_not_stored(corpus, client, tmp_path, firth_command):
    model, address = tmp_path / "model.firth", client.scheduler.address
    options = ["--method", "cbow", "--epochs", 1, "--cluster", address]
    assert firth_command("train", *corpus.locations, "-o", model, *options).status == 0
    assert b"127.0.0.1" not in model.read_bytes() and b"cluster" not in model.read_bytes()


def test_a_stopped_run_resumes_as_if_it_had_not_stopped(corpus, client, tmp_path):
    whole = firth.train(corpus, "cbow", cluster=client, **SMALL)
    settings = SMALL | {"cluster": client, "checkpoint": tmp_path / "run"}
    firth.train(corpus, "cbow", callback=lambda epoch: True, **settings)
    assert np.array_equal(firth.train(corpus, "cbow", **settings).matrix, whole.matrix)


def test_frozen_words_keep_their_bytes(corpus, client):
    start = firth.train(topical_texts()[:1000], "cbow", **SMALL)
    found = firth.train(corpus, "cbow", start=start, frozen=True, cluster=client, **SMALL)
    assert np.array_equal(found.matrix[: len(start)], start.matrix)
    assert topic_purity(found) > 0.99


def test_more_workers_than_documents(client):
    assert all(firth.CBOW(min_count=1, cluster=client, **SMALL).fit(["a b"]).losses_)


@pytest.mark.parametrize("snapshot_seconds", [0, 300])
def test_a_killed_worker_costs_only_time(
    snapshot_seconds, corpus, client, kill_a_worker, monkeypatch
):
    expected = firth.train(corpus, "skipgram", cluster=client, **SMALL)
    run, calls = rounds.ClusterTask._run, []

    def run_and_kill(task, shard):
        calls.append(shard)
        if len(calls) == 7:
            kill_a_worker()
        return run(task, shard)

    monkeypatch.setattr(rounds, "SNAPSHOT_SECONDS", snapshot_seconds)
    monkeypatch.setattr(rounds.ClusterTask, "_run", run_and_kill)
    found = firth.train(corpus, "skipgram", cluster=client, **SMALL)
    assert calls[7] is calls[6 if snapshot_seconds == 0 else 0]
    assert topic_purity(found) > 0.99
    assert found.info["losses"] == pytest.approx(expected.info["losses"], rel=0.1)


@pytest.mark.parametrize("waits", [True, False], ids=["between rounds", "during a round"])
def test_a_retired_worker_costs_only_time(waits, corpus, own_client):
    worker = min(own_client.nthreads())
    with ThreadPoolExecutor(1) as pool:
        retiring = []

        def retire(epoch):
            if epoch.number == 1:
                retiring.append(pool.submit(own_client.retire_workers, [worker]))
                wait(retiring, timeout=60 * waits)
                assert retiring[0].done() or not waits

        found = firth.train(corpus, "cbow", cluster=own_client, callback=retire, **SMALL)
        assert list(retiring[0].result(timeout=60)) == [worker]
    assert topic_purity(found) > 0.99 and len(found.info["losses"]) == 3


def test_a_late_worker_joins_at_the_snapshot_of_a_callback(corpus, client, monkeypatch):
    workers, run, epochs, teams = rounds.ClusterTask._workers, rounds.ClusterTask._run, [], []

    def counting_run(task, shard):
        teams.append(len(task._replicas))
        return run(task, shard)

    def arrived(task):
        return dict(list(workers(task).items())[: 1 + bool(epochs)])

    monkeypatch.setattr(rounds.ClusterTask, "_workers", arrived)
    monkeypatch.setattr(rounds.ClusterTask, "_run", counting_run)
    found = firth.train(corpus, "cbow", cluster=client, callback=epochs.append, **SMALL)
    assert (teams[0], teams[-1]) == (1, 2)
    assert topic_purity(found) > 0.99


def test_a_script_needs_no_guard_for_a_local_cluster_whose_workers_have_threads(corpus, tmp_path):
    (tmp_path / "script.py").write_text(
        "import firth, firth.distributed.local as local, sys\n"
        "local.MAX_WORKERS, corpus = 2, firth.Corpus(sys.argv[1])\n"
        "firth.train(corpus, 'cbow', subsample=0, cluster='local', threads=4).save('m.firth')\n"
    )
    command = [sys.executable, "script.py", *corpus.locations]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
    assert topic_purity(firth.Vectors.load(tmp_path / "m.firth")) > 0.99
