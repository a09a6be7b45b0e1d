"""Two writers at once, killed writers, and outputs that name the wrong file."""

import gzip
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import firth
from firth.core.escapes import spreadsheet_cell
from firth.corpus.shards import write_shards
from firth.errors import InputError
from firth.io import lines
from firth.io.files import replacing
from firth.io.kinds import check_output, file_kind
from firth.io.limits import RecordTooLongError
from firth.io.locks import TemporaryFolder, locked, locked_folder
from firth.io.tables import read_table

TEXTS = ["the red fox runs", "the blue owl flies"] * 20


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def in_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


@pytest.fixture(scope="module")
def vectors():
    return firth.Vectors(list("abcd"), np.random.default_rng(0).normal(size=(4, 8)))


@pytest.fixture(scope="module")
def tokenizer():
    return firth.Tokenizer.train(TEXTS, "bpe", vocab_size=270)


def test_no_rewrite_is_lost_and_no_lock_is_left(tmp_path):
    (path := tmp_path / "count").write_text("0")

    def increment(_):
        with locked(path), replacing(path) as temporary:
            temporary.write_text(str(int(path.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(40)))
    assert path.read_text() == "40"
    assert names(tmp_path) == ["count"]


def test_the_next_run_removes_what_a_killed_one_left(tmp_path):
    path = tmp_path / "out [1].txt"
    (tmp_path / ".0123abcd.other.txt").touch()
    program = (
        "import os, sys; from firth.io.files import replacing\n"
        "with replacing(sys.argv[1]): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 9
    assert len(names(tmp_path)) == 3
    with replacing(path):
        pass
    assert names(tmp_path) == [".0123abcd.other.txt", path.name]


def test_the_next_temporary_folder_removes_only_that_of_a_killed_run(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (users := tmp_path / "firth-main").mkdir()
    in_use = TemporaryFolder()
    script = "import os, firth.io.locks as locks; held = locks.TemporaryFolder(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert len(list(tmp_path.iterdir())) == 3
    TemporaryFolder()
    assert set(tmp_path.iterdir()) == {users, in_use.path}


def test_two_commands_that_change_an_index_both_count(tmp_path):
    from firth.cli import run

    firth.BM25().fit(TEXTS).save(index := tmp_path / "x.index")
    commands = [["index", "remove", str(index), str(number)] for number in range(2)]
    for name in "AB":
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"id": name, "text": "zebra"}))
        commands.append(["index", "add", str(index), str(tmp_path / f"{name}.jsonl")])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, commands)) == [0] * 4
    assert set(firth.BM25.load(index).ids_) == {*range(2, len(TEXTS)), "A", "B"}


def test_a_folder_or_checkpoint_in_use_is_refused(tmp_path, tokenizer):
    with locked_folder(tmp_path / "ids") as folder, pytest.raises(InputError, match="another run"):
        in_another_thread(write_shards, TEXTS, tokenizer, folder)
    assert names(folder) == []
    model = firth.CBOW(checkpoint=tmp_path / "run", min_count=1)
    with locked(tmp_path / "run"), pytest.raises(InputError, match="another run"):
        in_another_thread(model.fit, TEXTS)


def test_a_query_during_changes_finds_the_right_document():
    index = firth.BM25(keep_texts=True).fit([f"word{n}" for n in range(200)])
    index, stop = pickle.loads(pickle.dumps(index)), threading.Event()

    def query():
        found = set()
        while not found or not stop.is_set():
            found |= {(hit.id, hit.snippet) for hit in index.find("word199")}
        return found

    with ThreadPoolExecutor(3) as pool:
        answers = pool.submit(query)
        try:
            list(pool.map(lambda n: index.remove([n]).add([f"new{n}"]), range(40)))
        finally:
            stop.set()
    assert answers.result() == {(199, "word199")}
    assert sorted(index.ids_) == list(range(40, 240))


@pytest.mark.parametrize("name", ["v.firth", "v.firth.gz", "v.txt", "v.bin", "v.glove"])
def test_only_vectors_replace_vectors(tmp_path, vectors, name):
    vectors.save(path := tmp_path / name)
    check_output(path, kind="vectors")
    for kind in (None, "tokenizer", "bm25"):
        with pytest.raises(InputError, match="it is a vectors file"):
            check_output(path, kind=kind)


@pytest.mark.parametrize("name", ["t.json", "t.tiktoken"])
@pytest.mark.filterwarnings("ignore:a tiktoken file")
def test_tokenizers_are_recognised(tmp_path, tokenizer, name):
    tokenizer.save(tmp_path / name)
    assert file_kind((tmp_path / name).read_bytes()) == "tokenizer"


@pytest.mark.parametrize(
    "content", [b"", b"15496 995\n11 12 13\n", b"version 1.0 2.0\nis out\n", b'{"text": "a"}\n']
)
def test_ordinary_outputs_are_no_models(content):
    assert file_kind(content) is None


def test_a_page_does_not_replace_a_model(tmp_path, vectors, firth_command):
    for name in ("old.firth", "new.firth"):
        vectors.save(tmp_path / name)
    result = firth_command("explore", "--html", tmp_path / "old.firth", tmp_path / "new.firth")
    assert result.status == 2
    assert firth.Vectors.load(tmp_path / "old.firth").words == vectors.words


def test_a_full_disk_names_the_output(tmp_path):
    with pytest.raises(OSError, match=r"out\.txt"), replacing(tmp_path / "out.txt"):
        raise OSError(28, "No space left on device")
    assert names(tmp_path) == []


def test_a_table_refuses_an_endless_line(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 200_000)
    (path := tmp_path / "t.gz").write_bytes(gzip.compress(b"a b\n" * 99_999 + b"a" * 400_000))
    with pytest.raises(RecordTooLongError, match=r"t\.gz, line 100000: .* 256 MB") as caught:
        list(read_table(path))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_no_cell_is_a_formula():
    for text in ("=1+1", "+a", "-a", "@SUM(1)", "\t=1", '"=1"', "-1+1"):
        assert spreadsheet_cell(text) == f"'{text}"
    for text in ("a=b", "-1.5", "", "word"):
        assert spreadsheet_cell(text) == text
