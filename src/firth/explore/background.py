"""t-SNE in a process of low priority, so that it slows no query and can be stopped at once."""

import io
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress

import numpy as np

from firth.arrays import Array
from firth.core.workers import thread_count

_KEPT_RUNS = 16
_ABANDONED_SECONDS = 3


class TsneRun:
    """`frame` holds the share that is done and the latest points."""

    def __init__(self, rows: Array) -> None:
        self.frame: tuple[float, Array | None] = (0.0, None)
        self.error: str | None = None
        self.is_over = False
        self.last_asked = time.monotonic()
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        threads = max(1, thread_count(None) - 1)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "firth.explore.tsne", str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self._follower = threading.Thread(target=self._follow, args=[rows], daemon=True)
        self._follower.start()

    def stop(self) -> None:
        self._process.kill()
        self._follower.join()

    def _follow(self, rows: Array) -> None:
        process, sent = self._process, io.BytesIO()
        assert process.stdin and process.stdout
        np.save(sent, rows)
        with suppress(OSError), process.stdin:  # A process that ends early says why below.
            process.stdin.write(sent.getbuffer())
        frame_bytes = 4 * (1 + 2 * len(rows))
        with self._messages, process:
            while len(data := process.stdout.read(frame_bytes)) == frame_bytes:
                numbers = np.frombuffer(data, np.float32)
                self.frame = float(numbers[0]), numbers[1:].reshape(-1, 2)
            if status := process.wait():
                self._messages.seek(0)
                lines = self._messages.read().decode(errors="replace").strip().splitlines()
                self.error = f"t-SNE failed: {lines[-1] if lines else f'exit status {status}'}"
        self.is_over = True


class TsneRuns:
    """One run at a time. It gives way to another once nobody asks after it."""

    def __init__(self) -> None:
        self._runs: dict[Hashable, TsneRun] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, rows: Callable[[], Array]) -> TsneRun | None:
        """The run with this key, started if need be, or None if it has to wait."""
        with self._lock:
            if key not in self._runs:
                for other, run in list(self._runs.items()):
                    if not run.is_over:
                        if time.monotonic() - run.last_asked < _ABANDONED_SECONDS:
                            return None
                        self._runs.pop(other).stop()
                if len(self._runs) == _KEPT_RUNS:
                    del self._runs[next(iter(self._runs))]
                self._runs[key] = TsneRun(rows())
            self._runs[key].last_asked = time.monotonic()
            return self._runs[key]

    def stop(self) -> None:
        with self._lock:
            while self._runs:
                self._runs.popitem()[1].stop()
