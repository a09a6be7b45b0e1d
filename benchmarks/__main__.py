"""Run tasks, one process at a time, and write their tables into docs/performance.

With --against, time firth alone beside a revision of itself, and only print the ratios.
"""

import argparse
import statistics
import sys
from pathlib import Path

from benchmarks import tables
from benchmarks.harness import LEAD, WORK, Contender, Task, all_tasks
from benchmarks.processes import python_with, run_child, run_contender


def measure(task: Task, case: str, contender: Contender) -> dict:
    results = [run_contender(task, case, contender) for _ in range(contender.runs)]
    figures = {
        name: statistics.fmean(result["figures"][name] for result in results)
        if isinstance(value, float)
        else value
        for name, value in results[0]["figures"].items()
    }
    seconds = statistics.median(result["seconds"] for result in results)
    # The first run may compile kernels, which takes memory of its own.
    return {"seconds": seconds, "peak_mb": results[-1]["peak_mb"], "figures": figures}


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
            if task.timed:
                row["Seconds"] = result["seconds"]
            if task.timed and task.ratio:
                # firth has no lead over another setting of its own.
                compared = first and not (task.ratio == LEAD and contender.name.startswith("firth"))
                row[task.ratio] = f"{result['seconds'] / first:.1f}×" if compared else ""
            first = first or result["seconds"]
            if task.timed:
                row["Peak MB"] = result["peak_mb"]
            row |= result["figures"]
            rows.append({name: shown(value) for name, value in row.items()})
            print(*rows[-1].values(), sep="  ", flush=True)
    if all(row["Program"] == "firth" for row in rows):
        for row in rows:
            del row["Program"]
    return tables.markdown(rows)


def run_and_publish(tasks: list[Task], only_prepare: bool) -> None:
    for task in tasks:
        print(f"\n{task.title}", flush=True)
        run_child(Path(sys.executable), task.name)
        for contenders in task.cases.values():
            for contender in contenders:
                python_with(contender.needs)
        if not only_prepare:
            tables.publish(task.name, table(task))
            for name, summary in tables.summaries().items():
                tables.publish(name, summary)


def compare(options: argparse.Namespace, tasks: list[Task]) -> bool:
    # Not at the top: a contender's peak memory would start from that of NumPy here.
    from benchmarks import against

    old = against.source_of(options.against)
    if options.quick:
        return against.report(against.quick_comparisons(options.tasks, old), options.rounds or 7)
    for task in tasks:
        run_child(Path(sys.executable), task.name)
    return against.report(against.task_comparisons(tasks, old), options.rounds or 3)


def main() -> None:
    tasks = all_tasks()
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tasks", nargs="*", help=f"of {', '.join(tasks)}; by default, all")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--prepare", action="store_true", help="only make inputs and environments")
    mode.add_argument("--against", metavar="REV", help="a git revision, or a folder with a copy")
    parser.add_argument(
        "--rounds", type=int, help="with --against: turns for each; 3, or 7 if quick"
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="with --against: small cases in place of tasks, chosen by how their names start",
    )
    options = parser.parse_args()
    if options.quick and not options.against:
        parser.error("--quick needs --against")
    names = [] if options.quick else options.tasks or list(tasks)
    if unknown := set(names) - tasks.keys():
        parser.error(f"there is no task {', '.join(sorted(unknown))}")
    WORK.mkdir(exist_ok=True)
    chosen = [tasks[name] for name in names]
    if not options.against:
        run_and_publish(chosen, options.prepare)
    elif not compare(options, chosen):
        sys.exit(1)


if __name__ == "__main__":
    main()
