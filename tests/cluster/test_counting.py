"""Whatever is counted or encoded on a cluster equals what one machine gives, bit for bit."""

import gzip
import json
import os
import pickle
import queue
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

import firth
from firth.core.blocks import BLOCK_BYTES
from firth.core.executor import connect, map_reduce
from firth.corpus import mapping, shards
from firth.corpus.corpus import as_corpus
from firth.corpus.partitions import partition
from firth.counts import windows
from firth.distributed.cluster import PAGE_BYTES, Cluster
from texts import as_ids, topical_texts


def untidy_lines(count, seed):
    """With blank and indented lines, both line ends, and the BOMs of files that were joined."""
    generator = np.random.default_rng(seed)
    words = np.array([f"{'Wwé'[n % 3]}{n // 3:x}" for n in range(6000)], object)
    starts = generator.choice(["", "", "  ", "\t", "\ufeff"], count)
    ends = generator.choice([".\n", "\r\n", "\n\n"], count)
    rows = words[generator.zipf(1.3, (count, 40)) % len(words)].tolist()
    lengths = generator.integers(40, size=count)
    return [s + " ".join(r[:n]) + e for s, r, n, e in zip(starts, rows, lengths, ends, strict=True)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A file that is cut into several parts, among small and compressed ones."""
    folder = tmp_path_factory.mktemp("corpus")
    (folder / "a.txt").write_bytes("".join(untidy_lines(50, 0)).encode())
    (folder / "b.txt").write_bytes("".join(untidy_lines(110_000, 1)).rstrip().encode())
    (folder / "c.txt").write_bytes(b"")
    (folder / "d.txt.gz").write_bytes(gzip.compress("".join(untidy_lines(900, 2)).encode()))
    return folder


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Only the last records have the field `kind`."""
    path = tmp_path_factory.mktemp("records") / "records.jsonl"
    rows = [{"text": text, "padding": "." * 900} for text in untidy_lines(7000, 3)]
    for number, row in enumerate(rows[-500:]):
        row["kind"] = number % 2
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def tokenizer():
    return firth.Tokenizer.train(untidy_lines(500, 4), vocab_size=400, special_tokens=["<end>"])


def same_matrix(one, other):
    names = ("shape", "indptr", "indices", "data")
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_parts_give_the_batches_of_the_whole(folder, records, client):
    def batches(source):
        return [batch.texts.to_bytes() for batch in source.batches()]

    corpus = firth.Corpus(folder)
    with connect(client) as cluster:
        parts = list(partition(corpus.source, cluster))
        assert len(parts) >= 3 and len([*partition(firth.Corpus(records).source, cluster)]) >= 3
    assert [batch for part in parts for batch in batches(part)] == batches(corpus.source)


@pytest.mark.parametrize(
    "settings",
    [{}, {"where": {"kind": 1}}, {"unique": True}, {"sample": 0.3}, {"words": "stem"}],
    ids=str,
)
def test_vocabulary_and_ids(settings, records, client, stop_reading):
    corpus, limits = firth.Corpus(records, **settings), {"min_count": 2, "max_words": 900}
    expected = as_ids(corpus, **limits)
    stop_reading()
    with connect(client) as cluster:
        found = as_ids(corpus, executor=cluster, **limits)
        documents = found.documents
    assert found.vocabulary.words == expected.vocabulary.words
    assert np.array_equal(found.vocabulary.counts, expected.vocabulary.counts)
    assert (found.tokens, len(found.ids)) == (expected.tokens, len(expected.ids))
    assert documents.tolist() == expected.documents.tolist()


@pytest.mark.parametrize(
    ("model", "mix"), [("bpe", {"by": "file", "balance": 0.5}), ("wordpiece", {}), ("unigram", {})]
)
def test_tokenizers(model, mix, folder, client, stop_reading):
    expected = firth.TokenizerTrainer(model, 600, **mix).fit(folder)
    stop_reading()
    found = firth.TokenizerTrainer(model, 600, cluster=client, **mix).fit(folder)
    assert found.merges_ == expected.merges_
    assert found.tokenizer_.to_dict() == expected.tokenizer_.to_dict()


@pytest.mark.parametrize("context", [{"window": 7, "distance": "harmonic"}, {"window": "document"}])
def test_cooccurrence(context, folder, client, stop_reading, monkeypatch):
    monkeypatch.setattr(windows, "SHARD_TOKENS", 400_000)
    monkeypatch.setattr(Cluster, "page_bytes", 1 << 20)
    expected = firth.cooccurrence(folder, min_count=30, **context)
    stop_reading()
    found = firth.cooccurrence(folder, min_count=30, cluster=client, **context)
    assert found.words == expected.words
    assert same_matrix(found.matrix, expected.matrix)


def test_counted_vectors(records, client):
    found, expected = (firth.train(records, "svd", dim=8, cluster=c) for c in (client, None))
    assert np.array_equal(found.matrix, expected.matrix)
    assert found.info == expected.info


def test_term_matrices(folder, client, stop_reading):
    settings = {"ngrams": 2, "min_df": 3, "tf": "share"}
    local, remote = firth.Tfidf(**settings), clone(firth.Tfidf(cluster=client, **settings))
    expected, texts = local.fit_transform(folder), untidy_lines(300, 5)
    stop_reading()
    assert same_matrix(remote.fit_transform(folder), expected)
    assert remote.fit(folder).terms_ == local.terms_
    assert same_matrix(remote.transform(texts), local.transform(texts))
    assert remote.transform([]).shape == (0, len(local.terms_))
    assert pickle.loads(pickle.dumps(remote)).cluster is None


def test_shards_and_their_resumption(folder, tokenizer, client, tmp_path, stop_reading):
    def run(name, source=folder, **settings):
        options = {"end_token": "<end>", "shard_tokens": 1_000_000}
        shards.write_shards(source, tokenizer, tmp_path / name, **options, **settings)
        return contents(tmp_path / name)

    expected = run("local")
    start = tmp_path / "start.txt"  # It ends inside a part.
    text = (folder / "a.txt").read_bytes() + (folder / "b.txt").read_bytes()
    start.write_bytes(text[: text.index(b"\n", 3 * BLOCK_BYTES // 2) + 1])
    run("resumed", start)
    stop_reading()
    assert run("cluster", cluster=client) == expected
    assert run("resumed", cluster=client) == run("resumed", cluster=client) == expected
    for name, other in (("resumed", start), ("short", folder / "b.txt")):
        run("short", folder / "a.txt", cluster=client)
        with pytest.raises(firth.InputError, match="another corpus"):
            run(name, other, cluster=client)
    assert contents(tmp_path / "resumed") == expected


def test_results_come_in_pages(folder, client):
    def large(texts):
        return len(texts), bytes(PAGE_BYTES * 2 // 3)

    corpus = firth.Corpus(folder, unique=True)
    found = mapping.map_blocks(large, mapping.text_blocks, corpus, None, client)
    sizes = [size for size, _ in found]
    assert sizes == [len(block.texts) for block in corpus.blocks()] and len(sizes) > 2


def test_predictions(records, client, tmp_path, firth_command, stop_reading):
    texts, path = untidy_lines(400, 6), tmp_path / "classifier.firth"
    firth.Classifier().fit(texts, [len(text) % 3 for text in texts]).save(path)
    local, remote = (firth.Classifier.load(path, cluster=c) for c in (None, client))
    labels, shares = local.predict(records), local.predict_proba(records)
    command = ["classifier", "predict", path, records, "--json"]
    written = firth_command(*command).out
    stop_reading()
    assert np.array_equal(remote.predict(records), labels) and len(set(labels)) == 3
    assert np.array_equal(remote.predict_proba(records), shares)
    assert remote.predict_top(texts, 2) == local.predict_top(texts, 2)
    assert firth_command(*command, "--cluster", client.scheduler.address).out == written


def test_tokenizer_commands(records, client, tmp_path, firth_command):
    def run(name, *options):
        model, folder = tmp_path / f"{name}.json", tmp_path / name
        firth_command("tokenizer", "train", records, "-o", model, "--vocab-size", 300, *options)
        firth_command("tokenizer", "encode", model, records, "-o", folder, *options)
        shown = [
            firth_command("tokenizer", c, model, records, *options) for c in ("encode", "count")
        ]
        return model.read_bytes(), contents(folder), [result.out for result in shown]

    assert run("cluster", "--cluster", client.scheduler.address) == run("local")


def test_a_worker_that_dies_while_reading_costs_only_time(records, client, tmp_path):
    deaths, own = tmp_path / "deaths", os.getpid()

    def accepts(kind):
        if os.getpid() != own and not deaths.exists():
            deaths.touch()
            os._exit(1)
        return True

    corpus = firth.Corpus(records, where={"kind": accepts})
    found = firth.cooccurrence(corpus, cluster=client)
    assert deaths.exists()
    assert same_matrix(found.matrix, firth.cooccurrence(corpus).matrix)


def test_token_lists_are_sent_from_here(client):
    lists = [text.split() for text in topical_texts(200)]
    found, expected = (firth.cooccurrence(iter(lists), cluster=c) for c in (client, None))
    assert same_matrix(found.matrix, expected.matrix)


def test_each_corpus_of_a_list_keeps_its_settings(records, client, stop_reading):
    texts = firth.Corpus.from_texts(untidy_lines(300, 7), sample=0.5)
    corpora = [firth.Corpus(records, where={"kind": 0}), texts]
    expected = firth.Tfidf().fit_transform(corpora)
    stop_reading()
    assert same_matrix(firth.Tfidf(cluster=client).fit_transform(corpora), expected)


@pytest.mark.skipif(os.name != "posix", reason="limits open files")
def test_a_store_of_many_objects_needs_few_file_descriptors(tmp_path):
    for number in range(600):
        (tmp_path / f"{number:03}.txt").write_text(f"word{number % 7} and word{number % 11}\n")
    script = (
        "import resource, sys, firth\n"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512))\n"
        "corpus = firth.Corpus(sys.argv[1])\n"
        "found = firth.cooccurrence(corpus, threads=1, cluster='local')\n"
        "expected = firth.cooccurrence(corpus)\n"
        "assert found.words == expected.words and not (found.matrix != expected.matrix).nnz\n"
    )
    command = [sys.executable, "-c", script, tmp_path.as_uri()]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_many_corpora_make_few_partitions(client):
    texts = [f"text {number}" for number in range(1000)]
    corpus = as_corpus([firth.Corpus.from_texts([text]) for text in texts])
    with connect(client) as cluster:
        partitions = list(partition(corpus.source, cluster))
    assert len(partitions) < 130
    assert [text for source in partitions for text in corpus.with_source(source)] == texts


@pytest.mark.parametrize("on_cluster", [False, True])
def test_every_executor_merges_in_one_order_and_relays_progress(on_cluster, client):
    def task(number, advance):
        advance(number)
        return number

    reported = queue.SimpleQueue()
    with connect(client if on_cluster else None) as executor, executor.relay(reported.put) as relay:
        tree = map_reduce(task, lambda *pair: pair, [(n, relay) for n in range(5)], executor)
        assert executor.result(tree) == (((0, 1), (2, 3)), 4)
        assert sorted(reported.get(timeout=60) for _ in range(5)) == [0, 1, 2, 3, 4]


def test_near_duplicates(client, folder):
    corpus, options = firth.Corpus(folder), {"against": untidy_lines(50, 0), "ngrams": 3}
    expected = firth.near_duplicates(corpus, **options)
    assert (expected == -1).any()
    assert (expected[expected >= 0] < np.flatnonzero(expected >= 0)).any()
    np.testing.assert_array_equal(
        firth.near_duplicates(corpus, cluster=client, **options), expected
    )
