import json

import pytest

from firth import InputError, Tokenizer, compare_tokenizers
from firth.evaluate.tokenizers import Fit
from firth.subword.compare import smaller_tokenizers


def test_each_measure():
    tokenizer = Tokenizer.train({"ab": 2, "c": 1}, "wordpiece", 8)
    fits = compare_tokenizers({"tiny": tokenizer}, {"one": ["ab ab", "abb é"], "two": [" "]})
    assert fits == [
        Fit("tiny", "one", 8, 5, 11 / 5, 5 / 4, 1 / 5, 3 / 8, 1, 2),
        Fit("tiny", "two", 8, 0, None, None, None, 0, 1, 1),
    ]
    with pytest.raises(InputError, match="none is empty"):
        compare_tokenizers([tokenizer], {"none": []})


@pytest.mark.parametrize("model", ["bpe", "wordpiece"])
def test_the_curve_has_what_training_for_each_size_gives(model, texts):
    smaller = smaller_tokenizers(Tokenizer.train(texts, model, 1200))
    assert list(smaller) == [300, 600, 1200]
    for size, tokenizer in smaller.items():
        assert tokenizer.to_dict() == Tokenizer.train(texts, model, size).to_dict()


def test_the_curve_of_a_unigram_model_rises(texts):
    tokenizer = Tokenizer.train(texts, "unigram", 1000)
    fits = compare_tokenizers(smaller_tokenizers(tokenizer, [500, 700, 1000]), texts)
    assert [fit.vocab_size for fit in fits] == [500, 700, 1000]
    assert fits[0].tokens > fits[1].tokens > fits[2].tokens
    assert fits[2].tokens == len(tokenizer.encode_batch(texts).values)
    assert not any(fit.round_trip_failures for fit in fits)
    with pytest.raises(InputError, match="a size on the curve"):
        smaller_tokenizers(tokenizer, [100])


@pytest.fixture
def folder(tmp_path, monkeypatch, texts):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prose.txt").write_text("".join(texts[:-2]), "utf-8")
    (tmp_path / "code.txt").write_text(texts[-1], "utf-8")
    return tmp_path


def test_train_extend_and_compare(firth_command, folder):
    def run(line):
        result = firth_command("tokenizer", *line.split())
        assert result.status == 0, result.err
        return result.out

    run("train code.txt --vocab-size 400 --special-token <s> -o a.json")
    run("train prose.txt --like a.json --add 200 -o b.json")
    fits = json.loads(run("compare a.json b.json --on prose.txt code.txt --json"))
    assert [(fit["text"], fit["vocab_size"]) for fit in fits] == [
        (text, size) for text in ("prose.txt", "code.txt") for size in (400, 600)
    ]
    assert fits[1]["bytes_per_token"] > 2 * fits[0]["bytes_per_token"]
    table = run("compare b.json --on code.txt --curve").splitlines()
    assert [line.split()[1] for line in table[2:]] == ["b.json@300", "b.json@600"]


def test_languages_are_mixed_and_measured_by_a_field(firth_command, folder):
    records = [{"text": "ab", "lang": "x"}] * 9 + [{"text": "cd", "lang": "y"}]
    (folder / "all.jsonl").write_text("\n".join(map(json.dumps, records)))
    line = "train all.jsonl --by lang --balance 0 --vocab-size 258 --show-merges 9 --json -o a.json"
    merges = json.loads(firth_command("tokenizer", *line.split()).out)["merges"]
    assert [(merge["piece"], merge["uses"]) for merge in merges] == [("ab", 9), ("cd", 9)]
    line = "compare a.json --on all.jsonl --by lang --json"
    result = firth_command("tokenizer", *line.split())
    assert [(fit["text"], fit["tokens"]) for fit in json.loads(result.out)] == [("x", 9), ("y", 1)]


@pytest.mark.parametrize("separator", ["\t", "  ", ",", ", ", ";"])
def test_merges_of_word_counts_are_printed(firth_command, folder, separator):
    lines = ["\ufeffword count", "flow 2", "blow 2", "", "flat 1", "flag 4"]
    (folder / "counts.tsv").write_bytes("\r\n".join(lines).replace(" ", separator).encode())
    line = "train counts.tsv --counts --style characters --vocab-size 21 --show-merges 2 -o a.json"
    rows = firth_command("tokenizer", *line.split()).out.splitlines()[2:]
    assert [row.split() for row in rows] == [
        ["1", "f", "l", "fl", "7"],
        ["2", "fl", "a", "fla", "5"],
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train code.txt --counts -o a.json", "code.txt, line 1: expected a word"),
        ("train code.txt -o code.txt", "also an input"),
        ("train code.txt --vocab-size 10 -o a.json", "smaller than the alphabet"),
        ("train code.txt prose.txt --weight 2 -o a.json", "one number for each of the 2"),
        ("train code.txt --by lang -o a.json", "--by needs --balance"),
        ("train code.txt --balance 0.3 -o a.json", "only one corpus to mix"),
        ("compare --on code.txt", "name the tokenizers"),
    ],
)
def test_mistakes_are_one_line(firth_command, folder, line, message):
    result = firth_command("tokenizer", *line.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not (folder / "a.json").exists()
