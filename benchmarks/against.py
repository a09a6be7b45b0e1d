"""firth beside another revision of itself. The two take turns, so both meet the same machine."""

import io
import math
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import quick
from benchmarks.harness import ROOT, Contender, Task
from benchmarks.inputs import made
from benchmarks.processes import environment, run_contender

Timer = Callable[[], float]

_PEERS_AMONG_SETTINGS = ("fastText", "gensim", "Kneser-Ney")


@dataclass(frozen=True)
class Comparison:
    name: str
    old: Timer
    new: Timer
    limit: float


def source_of(revision: str) -> Path:
    """The `src` folder of a git revision, or of a folder that holds a copy of the repository."""
    if (folder := Path(revision, "src")).is_dir():
        return folder.resolve()

    def git(*arguments: str) -> bytes:
        command = ["git", *arguments]
        return subprocess.run(command, check=True, cwd=ROOT, stdout=subprocess.PIPE).stdout

    def unpack(path: Path) -> None:
        with tarfile.open(fileobj=io.BytesIO(git("archive", commit, "src"))) as archive:
            archive.extractall(path, filter="data")

    commit = git("rev-parse", "--verify", f"{revision}^{{commit}}").decode().strip()
    return made(f"revision-{commit}", unpack) / "src"


def is_firth(task: Task, contender: Contender) -> bool:
    """A table of firth's lead calls its rows firth. The other tables name their settings."""
    if task.ratio == Task.ratio:
        return contender.name.startswith("firth")
    return not contender.needs and not contender.name.startswith(_PEERS_AMONG_SETTINGS)


def task_comparisons(tasks: Iterable[Task], old: Path) -> Iterator[Comparison]:
    def seconds(task: Task, case: str, contender: Contender, source: Path) -> float:
        try:
            return run_contender(task, case, contender, source)["seconds"]
        except subprocess.CalledProcessError:
            return math.nan

    for task in tasks:
        limit = quick.CALL_LIMIT if task.name == "single-calls" else quick.BATCH_LIMIT
        for case, contenders in task.cases.items():
            for contender in filter(partial(is_firth, task), contenders):
                timers = (partial(seconds, task, case, contender, s) for s in (old, ROOT / "src"))
                yield Comparison(f"{task.name}: {case}, {contender.name}", *timers, limit)


@contextmanager
def quick_timer(source: Path) -> Iterator[Callable[[str], float]]:
    """One process for all the quick cases, so that imports and models are paid for once."""
    command = [sys.executable, "-m", "benchmarks.quick"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=environment(source), **pipes) as process,
    ):

        def seconds(name: str) -> float:
            print(name, file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                sys.exit(f"the process for {source} ended in the case {name!r}")
            return float(answer)

        yield seconds


def quick_comparisons(prefixes: Sequence[str], old: Path) -> Iterator[Comparison]:
    """The cases whose names start with one of the prefixes, or with none given, all."""
    if unknown := [p for p in prefixes if not any(name.startswith(p) for name in quick.CASES)]:
        sys.exit(f"no quick case starts with {unknown[0]!r}; there are {'; '.join(quick.CASES)}")
    quick.prepare()
    with quick_timer(old) as time_old, quick_timer(ROOT / "src") as time_new:
        for name, case in quick.CASES.items():
            if name.startswith(tuple(prefixes) or ""):
                yield Comparison(name, partial(time_old, name), partial(time_new, name), case.limit)


def take_turns(comparison: Comparison, rounds: int) -> list[tuple[float, float]]:
    """The old and the new time of each round. Each goes first in every other one."""
    pairs = []
    for number in range(rounds):
        step = -1 if number % 2 else 1
        times = [timer() for timer in (comparison.old, comparison.new)[::step]]
        pairs.append(tuple(times[::step]))
        if math.isnan(sum(times)):
            return []
    return pairs


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"


def report(comparisons: Iterable[Comparison], rounds: int) -> bool:
    """Print the median times, and the median and range of the ratios. Return whether all pass."""
    print(f"{'Case':36}{'Old':>12}{'New':>12}{'New/old':>9}  Range")
    faults = []
    for comparison in comparisons:
        if not (pairs := take_turns(comparison, rounds)):
            print(f"{comparison.name:36}{'failed':>12}", flush=True)
            faults.append(comparison.name)
            continue
        old, new = (duration(statistics.median(times)) for times in zip(*pairs, strict=True))
        ratios = sorted(new / old for old, new in pairs)
        ratio = statistics.median(ratios)
        line = f"{comparison.name:36}{old:>12}{new:>12}{ratio:9.2f}"
        line += f"  {ratios[0]:.2f} to {ratios[-1]:.2f}"
        if ratio > comparison.limit:
            line += f"  over {comparison.limit}"
            faults.append(comparison.name)
        print(line, flush=True)
    print(f"\nFailed or too slow: {'; '.join(faults) or 'none'}")
    return not faults
