"""firth as a user gets it: installed without extras, in a folder that it cannot write to.

FIRTH_PYTHON names another Python to install it for, and FIRTH_SOURCE a URL to install it from.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import resources
from texts import topical_texts

ROOT = Path(__file__).parents[1]
# A string of each width that CPython has: one byte a character, ASCII or not, two, and four.
TEXTS = ["plain words", "café crème brun", "ελληνικά 中文", "a 😀 face"]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


def set_mode_of_folders(root, mode):
    for folder, _, _ in os.walk(root):
        Path(folder).chmod(mode)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    base = tmp_path_factory.mktemp("installed")
    folder, home = base / "environment", base / "home"
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    uv("venv", "--python", os.environ.get("FIRTH_PYTHON", sys.executable), folder)
    if not (source := os.environ.get("FIRTH_SOURCE")):
        uv("build", "--out-dir", base, ROOT)  # The wheel is built from the source archive.
        (source,) = base.glob("*.whl")
    uv("pip", "install", "--python", folder, source)

    without_privilege = []
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        if not shutil.which("setpriv"):
            resources.missing("root needs setpriv to be kept from writing")
        without_privilege = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    home.mkdir()
    (home / "text.txt").write_text("\n".join(topical_texts() + TEXTS * 20), encoding="utf-8")
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= dict.fromkeys(["HOME", "USERPROFILE", "PYTHONPYCACHEPREFIX"], str(home))
    # ASCII, as the one encoding other than UTF-8 that every system has.
    environment |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    def run(program, *arguments, status=0, **variables):
        command = [*without_privilege, scripts / program, *arguments]
        done = subprocess.run(command, cwd=home, env=environment | variables, capture_output=True)
        result = SimpleNamespace(out=done.stdout.decode(), err=done.stderr.decode())
        assert done.returncode == status, result.err
        return result

    set_mode_of_folders(folder, 0o555)
    yield SimpleNamespace(run=run, folder=folder, home=home)
    set_mode_of_folders(folder, 0o755)


def test_every_file_of_the_package_is_installed(installed):
    (package,) = installed.folder.glob("**/site-packages/firth")
    source = ROOT / "src" / "firth"
    files = [file for file in source.rglob("*.*") if "__pycache__" not in file.parts]
    assert [file for file in files if not (package / file.relative_to(source)).exists()] == []


def test_every_public_name_and_command_loads(installed):
    script = "from firth import *; from firth import cli\n"
    script += "for command in cli._COMMANDS: assert cli.run([command, '--help']) == 0"
    assert installed.run("python", "-c", script).out.count("Usage:") >= 20


def test_the_demo_says_that_it_is_compiling(installed):
    first = installed.run("firth", "demo")
    assert first.err.count("Compiling") == 1
    assert re.search(r"^red .*(blue|green)", first.out, re.MULTILINE)
    assert not list(installed.folder.rglob("*.nbi"))


def test_training_compiles_once_and_a_query_answers(installed):
    command = ["firth", "train", "text.txt", "-o", "model.firth"]
    installed.run(*command)
    assert "Compiling" not in installed.run(*command).err
    assert "t3w" in installed.run("firth", "similar", "model.firth", "t3w0").out
    assert "cr\\xe8me" in installed.run("firth", "similar", "model.firth", "brun").out


SPAWNING = """
import concurrent.futures, multiprocessing, firth

def neighbour(word):
    return firth.train(firth.Corpus("text.txt")).most_similar(word)[0][0][:2]

if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(2, context) as pool:
        print(*pool.map(neighbour, ["t1w0", "t2w0"]))
"""


def test_training_in_spawned_processes(installed):
    (installed.home / "spawning.py").write_text(SPAWNING)
    assert installed.run("python", "spawning.py").out.split() == ["t1", "t2"]


def test_a_tokenizer_gives_the_text_back(installed):
    run, home = installed.run, installed.home
    run("firth", "tokenizer", "train", "text.txt", "-o", "bpe.json", "--vocab-size", "400")
    (home / "ids").write_text(run("firth", "tokenizer", "encode", "bpe.json", "text.txt").out)
    decoded = run("firth", "tokenizer", "decode", "bpe.json", "ids").out
    assert decoded == (home / "text.txt").read_bytes().decode()
    script = f"""
import firth
tokenizer, texts = firth.Tokenizer.load("./bpe.json"), {TEXTS!a}
rows = tokenizer.encode_batch(texts).tolist()
assert rows == [tokenizer.encode(text) for text in texts]
print(ascii([tokenizer.decode(row) for row in rows]))
"""
    assert run("python", "-c", script).out.strip() == ascii(TEXTS)


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("cluster", "train text.txt -o unused --method cbow --cluster local"),
        ("cuda", "train text.txt -o unused --method cbow --device cuda"),
        ("neural", "train text.txt -o unused --method nnlm"),
    ],
)
def test_a_missing_extra_is_named(installed, extra, command):
    message = installed.run("firth", *command.split(), status=2).err
    assert re.fullmatch(rf"firth: error: .*'{extra}' extra.*\s*", message)
