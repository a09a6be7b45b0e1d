import io
import json
from pathlib import Path

import pytest

from firth import Classifier, Vectors
from resources import language_identifier

ROWS = [
    ("good", "a fine film"),
    ("bad", "a dull film"),
    ("good", "fine acting"),
    ("bad", "dull plot"),
]


@pytest.fixture(autouse=True)
def model(firth_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.txt").write_text("".join(f"__label__{label} {text}\n" for label, text in ROWS))
    Path("new.csv").write_text('id,mood,body\n7,good,"so\nfine"\n8,good,dull\n9,bad,dull\n')
    result = firth_command("classifier", "train", "train.txt", "-o", "m.firth")
    assert result.err.startswith("Learned 2 labels from 4 texts")


def records(result):
    return list(map(json.loads, result.out.splitlines()))


def test_predict_writes_a_line_for_each_text_of_standard_input(firth_command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"fine\n\ndull")))
    result = firth_command("classifier", "predict", "m.firth", "-k", 2, "--threshold", 0.6)
    tops = Classifier.load("m.firth").predict_top(["fine", "dull"])
    assert result.out == f"good\t{tops[0][0][1]:.4f}\n\nbad\t{tops[1][0][1]:.4f}\n"


def test_filtering_writes_whole_records_and_overwrites_no_field(firth_command):
    options = "--field", "body", "--keep", "good", "--threshold", 0.6
    firth_command("classifier", "predict", "m.firth", "new.csv", *options, "-o", "kept.jsonl")
    (record,) = records(firth_command("classifier", "predict", "m.firth", "kept.jsonl", *options))
    score = pytest.approx(Classifier.load("m.firth").predict_top(["so fine"])[0][0][1], abs=1e-6)
    assert record == {
        "id": "7",
        "mood": "good",
        "body": "so\nfine",
        "labels": ["good"],
        "scores": [score],
        "predicted_labels": ["good"],
        "predicted_scores": [score],
    }


def test_plain_lines_become_records(firth_command):
    Path("mixed.txt").write_text("This is plain English.\r\nDas ist ein deutscher Satz.\n")
    result = firth_command("classifier", "predict", language_identifier(), "mixed.txt", "--json")
    assert [(record["text"], record["labels"]) for record in records(result)] == [
        ("This is plain English.", ["en"]),
        ("Das ist ein deutscher Satz.", ["de"]),
    ]


def test_test_scores_each_label(firth_command):
    command = "classifier", "test", "m.firth", "new.csv", "--field", "body", "--labels", "mood"
    lines = [line.split() for line in firth_command(*command).out.splitlines()]
    assert lines[2:4] == [
        ["bad", "0.500", "1.000", "0.667", "1"],
        ["good", "1.000", "0.500", "0.667", "2"],
    ]
    assert json.loads(firth_command(*command, "--json").out)["accuracy"] == pytest.approx(2 / 3)


def test_convert_shrinks_a_classifier(firth_command):
    options = "--precision", "int8", "--texts", "train.txt", "--json"
    facts = json.loads(firth_command("convert", "m.firth", "small.firth", *options).out)
    assert facts["bytes"] == [Path(name).stat().st_size for name in ("m.firth", "small.firth")]
    assert 0 < facts["error"] < 0.01
    assert facts["agreement"] == 1
    options = "--max-words", 1, "--max-ngrams", 0, "--texts", "train.txt"
    assert "same for 50.00%" in firth_command("convert", "m.firth", "small.firth", *options).err


def test_a_fasttext_classifier_converts_to_a_classifier_or_to_vectors(firth_command):
    for name in ("lid.firth", "lid.vec"):
        assert firth_command("convert", language_identifier(), name).status == 0
    assert len(Classifier.load("lid.firth").classes_) == 176
    assert Vectors.load("lid.vec").dim == 16


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("classifier train new.csv -o x --field body", "no field 'label'"),
        ("classifier train train.txt -o train.txt", "also an input"),
        ("classifier predict m.firth train.txt -o m.firth", "also an input"),
        ("classifier predict m.firth train.txt --keep god", "no label 'god'; it has 'good'"),
        ("classifier predict m.firth train.txt --threshold 80", "threshold"),
        ("classifier predict train.txt train.txt", "not a classifier"),
        ("classifier test m.firth", "name the files"),
        ("convert m.firth m.txt", "only firth's format"),
    ],
)
def test_mistakes_are_one_line(firth_command, command, message):
    result = firth_command(*command.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_the_suffix_jsonl_gives_records_and_keeping_says_how_many(firth_command):
    firth_command("classifier", "predict", "m.firth", "new.csv", "--field", "body", "-o", "a.JSONL")
    kept = firth_command(
        "classifier", "predict", "m.firth", "a.JSONL", "--field", "body", "--keep", "good"
    )
    assert (records(kept)[0]["id"], kept.err) == ("7", "Records kept: 1.\n")


def test_predictions_as_a_table(firth_command):
    options = "--field", "body", "-k", 2, "-o", "a.csv"
    firth_command("classifier", "predict", "m.firth", "new.csv", *options)
    header, first = Path("a.csv").read_text().split("\n", 1)
    assert header == "id,mood,body,labels,scores"
    assert first.startswith('7,good,"so\nfine",good|bad,0.')


def test_fields_and_weights_reach_the_model(firth_command):
    Path("w.csv").write_text("body,mood,w\n" + "same,good,1\nsame,bad,9\n" * 20)
    train = "classifier", "train", "w.csv", "--field", "body", "--labels", "mood", "-o", "w.firth"
    for options, label in [(["--sample-weight", "w"], "bad"), (["--class-weight=good=9"], "good")]:
        firth_command(*train, *options)
        assert firth_command("classifier", "predict", "w.firth", "w.csv").out.startswith(label)
    assert records(firth_command("classifier", "test", "w.firth", "w.csv", "--json"))[0][
        "mistakes"
    ] == [{"label": "bad", "predicted": "good", "texts": 20}]


def test_explanations(firth_command):
    lines = firth_command("classifier", "explain", "m.firth", "So dull").out.splitlines()
    assert [lines[2].split()[0], lines[6].split()[0]] == ["bad", "dull"]
    (found,) = records(firth_command("classifier", "features", "m.firth", "-k", 1, "--json"))
    assert [(row["label"], *row["words"]) for row in found] == [("bad", "dull"), ("good", "fine")]


def test_validation_finds_a_wrong_label(firth_command):
    lines = [f"__label__{label} {text} {n}\n" for n in range(20) for label, text in ROWS]
    Path("more.txt").write_text("".join(lines) + "__label__bad a fine film\n")
    result = firth_command("classifier", "validate", "more.txt", "--plot", "c.svg", "--json")
    assert records(result)[0]["accuracy"] == pytest.approx(80 / 81)
    assert "True label" in Path("c.svg").read_text()
    (row,) = firth_command("classifier", "mislabelled", "more.txt").out.splitlines()[2:]
    assert row.split()[:5] == ["more.txt,", "line", "81", "bad", "good"]
