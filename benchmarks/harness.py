"""What a benchmark is made of, and how one contender is measured."""

import pkgutil
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

THREADS = 2
LEAD = "firth's lead"
ROOT = Path(__file__).parents[1]
WORK = ROOT / "benchmarks" / ".work"

Figures = dict[str, float | int | str]


class Clock:
    """Times a `with` block, and notes the process's peak memory at its end."""

    seconds: float
    peak_mb: float | None = None

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._started
        if sys.platform != "win32":
            import resource

            whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
            peak = max(resource.getrusage(who).ru_maxrss for who in whose)
            self.peak_mb = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def unmapped_memory() -> list[int]:
    """A list that from now on fills with samples of the resident bytes, less mapped files."""
    import psutil

    samples = []

    def sample() -> None:
        while True:
            memory = psutil.Process().memory_info()
            samples.append(memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.02)

    threading.Thread(target=sample, daemon=True).start()
    return samples


@dataclass(frozen=True)
class Contender:
    """`run` gets a process of its own, does its work under the clock, and returns its quality."""

    name: str
    run: Callable[[Clock], Figures | None]
    needs: tuple[str, ...] = ()
    """Requirements for an environment of its own. With none, it runs in this one."""
    runs: int = 1
    """With several, the table has the median time and the mean of each figure."""


@dataclass(frozen=True)
class Task:
    """One table. In each case firth comes first, and the others' times are divided by its time."""

    name: str
    title: str
    cases: dict[str, list[Contender]]
    prepare: Callable[[], object] = lambda: None
    """Makes the input files, in a process of its own so that its memory counts for nobody."""
    ratio: str | None = LEAD
    """The heading of the column that divides the times, if there is one."""
    timed: bool = True
    """If not, the table has only the contenders' own figures, and needs no quiet machine."""


def all_tasks() -> dict[str, Task]:
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("tasks"))])
    loaded = [import_module(f"benchmarks.tasks.{module.name}") for module in modules]
    return {task.name: task for module in loaded for task in module.TASKS}
