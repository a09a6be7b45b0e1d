import json
import subprocess
import sys

import pytest

from firth import Vectors
from firth.cli.output import TextTable, render

HOSTILE = "[red]\x1b[2J\x9b\u202e\udcc3"


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["man", "king", "woman", "queen", HOSTILE]
    matrix = [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1], [-1, 0, 0]]
    Vectors(words, matrix, rule="default").save("m.firth")
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets/pairs.txt").write_text("man king 9\nking queen 5\nman woman 1\nman x 2\n")
    (tmp_path / "sets/questions.txt").write_text(": royal\nman king woman queen\n")


def test_similar(firth_command):
    assert firth_command("similar", "m.firth", "King", "-k", 2).out.splitlines() == [
        "near King  cosine",
        "---------  ------",
        "man         0.707",
        "queen       0.500",
    ]
    result = firth_command("similar", "m.firth", "man", "king", "--within", "queen", "--json")
    assert json.loads(result.out) == {
        "man": [{"word": "queen", "score": 0}],
        "king": [{"word": "queen", "score": 0.5}],
    }


def test_analogy(firth_command):
    result = firth_command("analogy", "m.firth", "man", "king", "woman", "--json")
    assert json.loads(result.out)[0]["word"] == "queen"


def test_words_stay_text(firth_command):
    table = firth_command("similar", "m.firth", "man").out
    assert r"[red]\x1b[2J\x9b\u202e\udcc3" in table
    data = firth_command("similar", "m.firth", "man", "--json").out
    assert data.strip().isprintable()
    assert json.loads(data)["man"][-1]["word"] == HOSTILE


def test_tables_align_wide_characters_and_numbers():
    assert render(
        TextTable(["w", "n"], [["中文", 1200], ["a", None], ["", -1e-9]])
    ).splitlines() == [
        "w         n",
        "----  -----",
        "中文  1,200",
        "a         -",
        '""    0.000',
    ]


def test_evaluate_as_json(firth_command):
    result = firth_command("evaluate", "m.firth", "--on", "sets", "--restrict", 3, "--json")
    scores = json.loads(result.out)["m.firth"]
    assert scores["pairs.txt"]["coverage"] == 0.5
    assert scores["questions.txt"]["sections"]["royal"]["accuracy"] is None


def test_convert_takes_the_format_over_the_suffix(firth_command, tmp_path):
    firth_command("convert", "m.firth", "m.bin", "--format", "glove", "--limit", 1)
    assert (tmp_path / "m.bin").read_text() == "man 1.0 0.0 0.0\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("similar m.firth kign", "did you mean 'king'"),
        ("similar m.firth", "at least one word"),
        ("similar absent.firth man", "no such file"),
        ("similar sets man", "cannot read sets"),
        ("evaluate absent.firth --on absent.txt", "absent.txt"),
        ("evaluate --on sets", "at least one model"),
        ("convert m.firth m.firth", "also an input"),
        ("convert m.firth m.csv", "add --format"),
        ("convert absent.firth nowhere/m.txt", "no folder"),
        ("convert m.firth - --format projector", "two files"),
    ],
)
def test_mistakes_are_one_line(firth_command, command, message):
    result = firth_command(*command.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_small_jobs_never_import_numba():
    commands = [
        "similar m.firth King",
        "convert m.firth m.txt --limit 4",
        "analogy m.txt man king woman",
        "evaluate m.txt --on sets",
    ]
    script = (
        "import sys; from firth.cli import run\n"
        f"assert not any(run(command.split()) for command in {commands})\n"
        "assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_an_unknown_word_leaves_the_others_their_neighbours(firth_command):
    result = firth_command("similar", "m.firth", "kign", "man", "zzz", "--json")
    assert list(json.loads(result.out)) == ["man"]
    assert (result.status, "'kign'" in result.err, "'zzz'" in result.err) == (2, True, True)
