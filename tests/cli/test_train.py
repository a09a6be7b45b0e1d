import json
import lzma
import os
import signal
import subprocess
import sys

import pytest

import firth
from resources import shared_data
from texts import topical_texts


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(topical_texts()))
    return tmp_path / "text.txt"


KINDS = {
    "March": "january february april may june july august september october november december",
    "red": "blue green yellow white black orange purple brown pink gray grey dark",
    "three": "two four five six seven eight nine ten eleven twelve",
    "France": "germany italy spain belgium britain portugal austria netherlands england russia "
    "switzerland denmark sweden poland prussia luxembourg",
    "father": "mother brother son wife uncle sister daughter husband grandfather parents cousin",
}


def test_from_wikipedia_to_answers(firth_command, tmp_path):
    corpus, model = tmp_path / "wiki.txt", tmp_path / "wiki.firth"
    with lzma.open(shared_data("corpora/enwiki-AA.txt.xz")) as file:
        corpus.write_bytes(b"".join(file.readlines(12_000_000)))
    assert firth_command("train", corpus, "-o", model, "--reproducible").status == 0
    found = json.loads(firth_command("similar", model, *KINDS, "goverment", "--json").out)
    near = {word: [row["word"] for row in rows] for word, rows in found.items()}
    for word, kind in KINDS.items():
        assert len({*near[word]} & {*kind.split()}) >= 5, near[word]
    assert "government" in near["goverment"]
    assert "larger" in firth_command("analogy", model, "small", "smaller", "large").out
    assert "EN-MC-30" in firth_command("evaluate", model, "--on", shared_data("similarity")).out
    vectors = firth.Vectors.load(model)
    assert vectors.morphemes("played") == ["play", "ed"]
    scores = firth.evaluate_vectors(vectors, shared_data("similarity"))
    assert scores["EN-WS-353-SIM.txt"]["spearman"] > 0.65


def test_settings_reach_the_model(firth_command, text):
    options = ["--method", "cbow", "--dim", 7, "--epochs", 2, "--max-words", 9, "--json"]
    result = firth_command("train", text, "-o", "model.vec", *options)
    assert len(json.loads(result.out)["losses"]) == 2
    assert firth.Vectors.load("model.vec").matrix.shape == (9, 7)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.txt -o model.firth", "missing.txt"),
        ("empty.txt -o model.firth", "empty"),
        ("text.txt -o missing/model.firth", "no folder missing"),
        ("text.txt -o text.txt", "also an input"),
        ("text.txt -o model.firth --method lsd", "method must be one of"),
        ("text.txt -o model.firth --dim many", "--dim"),
        ("text.txt -o model.firth --method cbow --learning-rate 50", "learning rate 50"),
        ("text.txt", "-o"),
        ("text.txt --output=- --json", "both go to standard output"),
    ],
)
def test_a_mistake_is_one_line_and_saves_nothing(firth_command, text, arguments, cause):
    text.with_name("empty.txt").touch()
    result = firth_command("train", *arguments.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert sorted(path.name for path in text.parent.iterdir()) == ["empty.txt", "text.txt"]


def test_a_model_that_its_format_cannot_hold_is_still_kept(firth_command, text, monkeypatch):
    from firth import rules
    from firth.text.splitters import PatternSplitter

    monkeypatch.setitem(rules._NAMED, "pairs", rules.word_rule(PatternSplitter(r"\w \w")))
    result = firth_command("train", text, "-o", "model.vec", "--words", "pairs", "--method", "cbow")
    (rescued,) = text.parent.glob("model.vec.*.firth")
    assert (result.status, rescued.name in result.err) == (2, True)
    assert "0 t" in firth.Vectors.load(rescued)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("threads", [1, 8])
def test_ctrl_c_ends_a_long_run_and_saves_nothing(text, threads):
    script = (
        "import signal, firth.cli; from firth.models.sgd import driver\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "seed = driver.stream_seed\n"
        "driver.stream_seed = lambda *path: print(flush=True) or seed(*path)\n"
        "firth.cli.main()"
    )
    arguments = (
        f"train {text.name} -o model.firth --method cbow --epochs 10000000 --threads {threads}"
    )
    command = [sys.executable, "-c", script, *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(20):
            process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, errors.splitlines()[-1]) == (130, b"firth: interrupted")
    assert not text.with_name("model.firth").exists()


def test_the_demo_finds_colours_and_overwrites_nothing(firth_command, text):
    text.with_name("demo.firth").write_text("mine")
    result = firth_command("demo")
    (red,) = (line for line in result.out.splitlines() if line.startswith("red "))
    assert "blue" in red or "green" in red
    assert text.with_name("demo.firth").read_text() == "mine"
    for line in result.out.splitlines():
        if line.startswith(("  firth similar", "  firth analogy")):
            assert firth_command(*line.split()[1:]).status == 0


def test_a_forgotten_option_is_called_required(firth_command):
    assert "-o is required: see firth train --help" in firth_command("train", "x").err
    assert "requires an argument" in firth_command("train", "x", "-o").err


def test_help_imports_no_numerical_library():
    script = "import sys, firth.cli; firth.cli.run(['--help']); sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
