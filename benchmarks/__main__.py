"""Run tasks, one process at a time, and write their tables into docs/performance.md."""

import argparse
import hashlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, THREADS, WORK, Contender, Task, all_tasks

PAGE = ROOT / "docs" / "performance.md"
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


def run_child(python: Path, *arguments: object) -> None:
    environment = os.environ | dict.fromkeys(_THREAD_SETTINGS, str(THREADS))
    command = [python, "-m", "benchmarks.child", *map(str, arguments)]
    subprocess.run(command, check=True, cwd=ROOT, env=environment, stdout=sys.stderr)


def measure(task: Task, case: str, contender: Contender) -> dict:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        for _ in range(contender.runs):
            index = task.cases[case].index(contender)
            run_child(python_with(contender.needs), task.name, case, index, result)
            results.append(json.loads(result.read_text()))
    figures = {
        name: statistics.fmean(result["figures"][name] for result in results)
        if isinstance(value, float)
        else value
        for name, value in results[0]["figures"].items()
    }
    seconds = statistics.median(result["seconds"] for result in results)
    return {"seconds": seconds, "peak_mb": results[0]["peak_mb"], "figures": figures}


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")
    return f"{value:,}" if isinstance(value, int) else str(value or "")


def table(task: Task) -> str:
    rows = []
    for case, contenders in task.cases.items():
        first = None
        for contender in contenders:
            result = measure(task, case, contender)
            row = {"Case": "" if first else case, "Program": contender.name}
            row["Seconds"] = result["seconds"]
            if task.ratio:
                row[task.ratio] = f"{result['seconds'] / first:.1f}×" if first else ""
            first = first or result["seconds"]
            rows.append(row | {"Peak MB": result["peak_mb"]} | result["figures"])
            print(*map(shown, rows[-1].values()), sep="  ", flush=True)
    columns = list({name: None for row in rows for name in row})
    lines = [columns, ["---"] * 2 + ["---:"] * (len(columns) - 2)]
    lines += [[shown(row.get(name)) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(task: Task, content: str) -> None:
    page = PAGE.read_text(encoding="utf-8")
    start, end = f"<!-- {task.name} -->", f"<!-- /{task.name} -->"
    if start not in page:
        page += f"\n## {task.title}\n\n{start}\n{end}\n"
    between = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    PAGE.write_text(between.sub(lambda _: f"{start}\n{content}\n{end}", page), encoding="utf-8")


def main() -> None:
    tasks = all_tasks()
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tasks", nargs="*", help=f"of {', '.join(tasks)}; by default, all")
    parser.add_argument("--prepare", action="store_true", help="only make inputs and environments")
    options = parser.parse_args()
    if unknown := set(options.tasks) - tasks.keys():
        parser.error(f"there is no task {', '.join(sorted(unknown))}")
    WORK.mkdir(exist_ok=True)
    for task in map(tasks.__getitem__, options.tasks or tasks):
        print(f"\n{task.title}", flush=True)
        run_child(Path(sys.executable), task.name)
        for contenders in task.cases.values():
            for contender in contenders:
                python_with(contender.needs)
        if not options.prepare:
            publish(task, table(task))


if __name__ == "__main__":
    main()
