"""The process of one measurement: `TASK` prepares it, and `TASK CASE INDEX RESULT` runs it."""

import json
import sys
from pathlib import Path

from benchmarks.harness import Clock, all_tasks

if __name__ == "__main__":
    task = all_tasks()[sys.argv[1]]
    if len(sys.argv) == 2:
        task.prepare()
    else:
        case, index, result = sys.argv[2:]
        clock = Clock()
        figures = task.cases[case][int(index)].run(clock) or {}
        measured = {"seconds": clock.seconds, "peak_mb": clock.peak_mb, "figures": figures}
        Path(result).write_text(json.dumps(measured, default=float))
