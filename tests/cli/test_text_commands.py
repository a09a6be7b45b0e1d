import json

import pytest

from firth.corpus import batches, chunks


@pytest.fixture
def saved(tmp_path):
    def save(text, name="text.txt"):
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return tmp_path / name

    return save


def test_words(firth_command, saved):
    text, keep = saved("New York isn't [a] city.\n\nCats\n"), saved("New York\n", "keep.txt")
    assert firth_command("text", "words", text).out == "New York is n't [ a ] city .\n\nCats\n"
    kept = firth_command("text", "words", text, "--keep", keep, "--separator", "|", "--unique")
    assert kept.out.startswith("New York|is|n't|")
    rule = "english+strip-punctuation+stem"
    assert firth_command("text", "words", text, "--words", rule).out.startswith(
        "new york is nt a c"
    )
    rows = firth_command("text", "words", text, "--offsets").out.splitlines()
    assert list(map(json.loads, rows[1:])) == [[], [["Cats", 0, 4]]]
    assert "also an input" in firth_command("text", "words", text, "-o", text).err
    assert "also an input" in firth_command("text", "words", text, "--keep", keep, "-o", keep).err


@pytest.mark.parametrize("separator", ["", "·", " <" + "-" * 70 + "> "])
def test_words_of_any_length_are_joined(firth_command, saved, separator):
    rows = [["é" * size for size in range(1, 80)], [], ["a"]]
    text = saved("".join(" ".join(row) + "\n" for row in rows))
    for rule in ("whitespace", "default"):
        out = firth_command("text", "words", text, "--words", rule, "--separator", separator).out
        assert out.splitlines() == list(map(separator.join, rows))


def test_a_line_longer_than_a_block_stays_one_line(firth_command, saved, monkeypatch):
    for module in (batches, chunks):
        monkeypatch.setattr(module, "BLOCK_BYTES", 64)
    out = firth_command(
        "text", "words", saved("one two " * 100 + "\nthree\n"), "--words", "cased"
    ).out
    assert [line.split() for line in out.splitlines()] == [["one", "two"] * 100, ["three"]]


def test_sentences(firth_command, saved):
    text = saved("Dr. Lee came\nhome. He slept.\n\nYes.\n")
    found = firth_command("text", "sentences", text, "--document", "paragraph")
    assert found.out == "Dr. Lee came home.\nHe slept.\nYes.\n"


def test_stats(firth_command, saved):
    text = saved("Cats and a cat\n")
    figures = json.loads(firth_command("text", "stats", text, "--words", "stem", "--json").out)
    assert (figures["tokens"], figures["types"], figures["seen_once"]) == (4, 3, 2)
    assert "Zipf" in firth_command("text", "stats", text).out


def test_segmenter(firth_command, saved, tmp_path):
    gold, text = saved("人类/n 的/u 梦想/n\n" * 5, "gold.txt"), saved("人类的梦想\n\n梦想\n")
    model, words = tmp_path / "zh.firth", saved("人类 5 n\n梦想 2 n\n", "dict.txt")
    assert firth_command("segmenter", "train", gold, "-o", model).status == 0
    for source in (model, words):
        assert firth_command("segmenter", "run", source, text).out == "人类 的 梦想\n\n梦想\n"
    assert json.loads(firth_command("segmenter", "score", model, gold, "--json").out)["f1"] == 1
    assert "not a pipe" in firth_command("segmenter", "run", "-", text).err
    custom = firth_command("segmenter", "run", model, text, "--user-words", saved("的梦想", "user"))
    assert custom.out.startswith("人类 的梦想\n")
    firth_command("segmenter", "train", words, "--method", "words", "-o", model)
    assert firth_command("text", "words", text, "--words", model).out.startswith("人类 的 梦想\n")
    assert "not split into words" in firth_command("segmenter", "train", text, "-o", model).err


def test_a_segmenter_from_raw_text(firth_command, saved, tmp_path):
    text, model = saved("人类的梦想。梦想是人类的。\n人类梦想\n" * 5), tmp_path / "zh.firth"
    trained = firth_command("segmenter", "train", text, "--method", "raw", "-o", model)
    assert (trained.status, "warning" in trained.err) == (0, False)
    assert "梦想" in firth_command("segmenter", "run", model, text).out.split()


def test_a_segmenter_never_replaces_a_file_of_its_folder(firth_command, tmp_path):
    text = tmp_path / "a.txt"
    text.write_text("机器翻译", encoding="utf-8")
    result = firth_command("segmenter", "train", tmp_path, "--method", "raw", "-o", text)
    assert (result.status, text.read_text(encoding="utf-8")) == (2, "机器翻译")
    assert "also an input" in result.err


def test_a_named_format_gets_ids_and_fields(firth_command, tmp_path):
    (source := tmp_path / "in.csv").write_text('n,text\n7,"Hi there. Go\non."\n')
    for command, name in (("words", "a.tsv"), ("sentences", "a.jsonl")):
        firth_command("text", command, source, "-o", tmp_path / name)
    assert (tmp_path / "a.tsv").read_text() == (
        'id\tn\ttext\twords\n0\t7\t"Hi there. Go\non."\tHi there . Go on .\n'
    )
    assert json.loads((tmp_path / "a.jsonl").read_text()) == {
        "id": 0,
        "n": "7",
        "text": "Hi there. Go\non.",
        "sentences": ["Hi there.", "Go\non."],
    }


def test_a_later_word_list_adds_to_the_counts_of_an_earlier(firth_command, saved, tmp_path):
    counted, model = (
        saved("研究 100\n生命 100\n研究生 5\n命 5\n", "dict.txt"),
        tmp_path / "zh.firth",
    )
    lists = counted, saved("研究\n生命\n", "more.txt")
    firth_command("segmenter", "train", *lists, "--method", "words", "-o", model)
    assert firth_command("segmenter", "run", model, saved("研究生命\n")).out == "研究 生命\n"


def test_training_a_tokenizer_refuses_a_word_rule(firth_command, saved, tmp_path):
    options = "--words", "stem", "--vocab-size", "257", "-o", tmp_path / "tokenizer.json"
    assert "--words" in firth_command("tokenizer", "train", saved("cats\n"), *options).err
