"""The processes in which contenders run."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, THREADS, WORK, Contender, Task

_THREAD_SETTINGS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"]


def python_with(needs: tuple[str, ...]) -> Path:
    if not needs:
        return Path(sys.executable)
    folder = WORK / "environments" / hashlib.sha256(repr(needs).encode()).hexdigest()[:12]
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        install = [*uv, "pip", "install", "--compile-bytecode", "--python", python, *needs]
        subprocess.run(install, check=True, cwd=folder)
        (folder / "ready").touch()
    return python


def environment(source: Path | None = None) -> dict[str, str]:
    """With a `source` folder, firth is imported from there and not from where it is installed."""
    variables = os.environ | dict.fromkeys(_THREAD_SETTINGS, str(THREADS))
    return variables | ({"PYTHONPATH": f"{source}{os.pathsep}{ROOT}"} if source else {})


def run_child(python: Path, *arguments: object, source: Path | None = None) -> None:
    command = [python, "-m", "benchmarks.child", *map(str, arguments)]
    subprocess.run(command, check=True, cwd=ROOT, env=environment(source), stdout=sys.stderr)


def run_contender(task: Task, case: str, contender: Contender, source: Path | None = None) -> dict:
    """The seconds, peak memory and figures of one run."""
    with tempfile.TemporaryDirectory() as folder:
        result, index = Path(folder, "result.json"), task.cases[case].index(contender)
        run_child(python_with(contender.needs), task.name, case, index, result, source=source)
        return json.loads(result.read_text())
