"""The share of a process's CPU time in which the running thread holds the GIL.

The system interrupts whichever thread is running. A profiler in another process would take a core
from the threads, and so count the time that one of them waits with the GIL in hand.
"""

import ctypes
import gc
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gil_samples() -> Iterator[list[int]]:
    """Yield a list that at the end has the numbers of samples without the GIL and with it."""
    import numba

    libc, integer = ctypes.CDLL(None), ctypes.c_int
    holds_gil = ctypes.CFUNCTYPE(integer)(("PyGILState_Check", ctypes.pythonapi))
    seek = ctypes.CFUNCTYPE(ctypes.c_long, integer, ctypes.c_long, integer)(("lseek", libc))
    with tempfile.TemporaryFile(buffering=0) as free, tempfile.TemporaryFile(buffering=0) as held:
        descriptors, counts = (free.fileno(), held.fileno()), []

        @numba.cfunc("void(intc)")
        def sample(_: int) -> None:
            """A file's position is a counter that a signal handler may add to."""
            seek(descriptors[holds_gil()], 1, os.SEEK_CUR)

        gc.collect()  # Or the compiler's garbage would be collected on the job's time.
        libc.signal(signal.SIGPROF, sample.ctypes)
        signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
        try:
            yield counts
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, signal.SIG_IGN)
        counts += free.tell(), held.tell()
