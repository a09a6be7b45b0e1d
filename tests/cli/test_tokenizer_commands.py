import json

import numpy as np
import pytest

from firth import Corpus, InputError, TokenizerTrainer
from firth.corpus import batches, shards
from firth.corpus.shards import write_shards
from reference_tokenizers import cl100k_file, hub_file, ours, real_texts


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_bytes("".join(real_texts()[1:201]).encode())
    return path


def test_encode_count_and_decode(firth_command, corpus, tmp_path):
    gpt2 = hub_file("gpt2")
    encoded = firth_command("tokenizer", "encode", gpt2, corpus).out
    rows = ours("gpt2").encode_batch(Corpus(corpus))
    assert [list(map(int, line.split())) for line in encoded.splitlines()] == rows.tolist()
    counted = json.loads(firth_command("tokenizer", "count", gpt2, corpus, "--json").out)
    assert counted == {"documents": 200, "tokens": len(rows.values), "longest": max(rows.lengths)}
    (tmp_path / "ids").write_text(encoded)
    assert (
        firth_command("tokenizer", "decode", gpt2, tmp_path / "ids").out.encode()
        == corpus.read_bytes()
    )
    assert firth_command("tokenizer", "decode", gpt2, "[15496,", "995]").out == "Hello world\n"
    assert "line 1: expected ids" in firth_command("tokenizer", "decode", gpt2, corpus).err
    corpus.write_text("[64, 65]\r\n\r\n64 4294967360\r\n")
    assert "line 3: expected ids" in firth_command("tokenizer", "decode", gpt2, corpus).err


def test_ways_to_show_a_text(firth_command):
    def shown(*options):
        return firth_command("tokenizer", "encode", hub_file("bert"), "--text", *options).out

    assert shown("Unaffable", "--show", "pieces") == "[CLS] una ##ffa ##ble [SEP]\n"
    assert shown("Unaffable", "--show", "marked", "--no-template") == "Una@@ ffa@@ ble\n"
    assert json.loads(shown("Café au", "--json"))["offsets"][1:3] == [[0, 4], [5, 7]]
    coloured = shown("a\x1b]0;b", "--show", "colour")
    assert "\\x1b" in coloured
    assert "\x1b]" not in coloured


def test_convert(firth_command, tmp_path):
    output = tmp_path / "gpt2.tiktoken"
    assert firth_command("tokenizer", "convert", hub_file("gpt2"), output).status == 0
    assert (
        firth_command("tokenizer", "encode", output, "--text", "Hello world").out == "15496 995\n"
    )
    refused = firth_command("tokenizer", "convert", hub_file("bert"), output)
    assert refused.status == 2
    assert "only a byte-level BPE" in refused.err


def test_shards(firth_command, corpus, tmp_path):
    folder = tmp_path / "out"
    options = ["-o", folder, "--end-token", "<|endoftext|>", "--shard-tokens", 1000]
    assert firth_command("tokenizer", "encode", cl100k_file(), corpus, *options).status == 0
    manifest = json.loads((folder / "manifest.json").read_text())
    files = [np.fromfile(folder / shard["file"], "<u4") for shard in manifest["shards"]]
    assert manifest["dtype"] == "uint32"
    assert {len(file) for file in files[:-1]} == {1000}
    found = np.split(np.concatenate(files), np.fromfile(folder / "offsets.bin", "<i8")[1:-1])
    expected = [[*row, 100257] for row in ours("cl100k").encode_batch(Corpus(corpus)).tolist()]
    assert [row.tolist() for row in found] == expected
    assert (
        firth_command("tokenizer", "decode", cl100k_file(), folder).out.encode()
        == corpus.read_bytes()
    )


@pytest.mark.parametrize("format", ["megatron", "llm.c"])
def test_shards_for_a_framework_decode(format, firth_command, corpus, tmp_path):
    encode, folder = ["tokenizer", "encode", hub_file("gpt2"), corpus], tmp_path / "out"
    assert "need --output" in firth_command(*encode, "--format", format).err
    assert firth_command(*encode, "--format", format, "-o", folder).status == 0
    assert [path.name for path in folder.glob("*.bin")] == ["tokens-00000.bin"]
    decoded = firth_command("tokenizer", "decode", hub_file("gpt2"), folder)
    assert decoded.out.encode() == corpus.read_bytes()
    refused = firth_command("tokenizer", "decode", cl100k_file(), folder)
    assert (refused.out, "another tokenizer" in refused.err) == ("", True)
    assert "another format" in firth_command(*encode, "-o", folder).err


@pytest.mark.parametrize(
    ("survived", "format"),
    [(0, "firth"), (1, "firth"), (7, "firth"), (0, "llm.c"), (7, "llm.c"), (7, "megatron")],
)
def test_a_killed_run_resumes_to_the_same_bytes(survived, format, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(shards, "CHECKPOINT_SECONDS", 0)
    files = [tmp_path / f"{n:02}.txt" for n in range(12)]
    for n, file in enumerate(files):
        file.write_bytes("".join(real_texts()[20 * n : 20 * n + 20]).encode())

    def run(name, sources=files, **settings):
        settings |= {"format": format, "shard_tokens": 700}
        shards.write_shards(sources, ours("gpt2"), tmp_path / name, **settings)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    expected, save, calls = run("whole"), shards._ShardWriter._save, iter(range(99))

    def dying(writer, complete):
        if next(calls) == survived + 2:
            raise KeyboardInterrupt
        return save(writer, complete)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shards._ShardWriter, "_save", dying)
        run("killed")
    assert run("killed") == run("killed") == expected
    with pytest.raises(InputError, match="another corpus"):
        run("killed", files[::-1])
    with pytest.raises(InputError, match="another template"):
        run("killed", template=False)
    assert run("killed") == expected


def test_shards_know_their_tokenizer_once_it_is_saved(firth_command, tmp_path):
    texts = ["a fine film", "a dull film"]
    tokenizer = TokenizerTrainer(vocab_size=262).fit(texts).tokenizer_
    write_shards(texts, tokenizer, tmp_path / "out")
    tokenizer.save(tmp_path / "t.json")
    decoded = firth_command("tokenizer", "decode", tmp_path / "t.json", tmp_path / "out")
    assert decoded.out.splitlines() == texts


def test_comparing_groups_names_no_language(firth_command, tmp_path, caplog):
    caplog.set_level("INFO", "firth.language")
    file = tmp_path / "a.csv"
    file.write_text(
        "text,kind\n" + "これは日本語の文です,ja\nthe cat and the dog,en\n" * 9, "utf-8"
    )
    result = firth_command("tokenizer", "compare", hub_file("gpt2"), "--on", file, "--by", "kind")
    assert (result.status, caplog.text) == (0, "")
