import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from firth.cli import run

# Numba reads this as it is first imported, which any test may cause.
os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")

# No deadline, because the first example may compile a kernel.
settings.register_profile(
    "firth",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("firth")


@pytest.fixture
def firth_command(capsys):
    """Run a command in this process, and return its `status`, `out` and `err`."""

    def command(*arguments):
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return command
