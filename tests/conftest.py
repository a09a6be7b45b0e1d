import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from firth.cli import run

# Numba reads this as it is first imported, which any test may cause.
os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")
# matplotlib reads this as it is first imported, in place of the user's own settings.
os.environ["MATPLOTLIBRC"] = os.devnull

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


@pytest.fixture(scope="session", autouse=True)
def neutral_environment(tmp_path_factory):
    """Keep the user's terminal, proxy, secret and downloaded benchmarks out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("FORCE_COLOR", "NO_COLOR", "COLORTERM", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
            patch.delenv(name, raising=False)
        patch.setenv("TERM", "xterm-256color")
        patch.setenv("COLUMNS", "80")
        patch.setenv("FIRTH_BENCHMARKS", str(tmp_path_factory.mktemp("benchmarks")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        direct = os.environ.get("no_proxy", os.environ.get("NO_PROXY"))
        patch.setenv("no_proxy", ",".join(filter(None, [direct, "127.0.0.1", "localhost"])))
        yield


@pytest.fixture
def firth_command(capsys):
    """Run a command in this process, and return its `status`, `out` and `err`."""

    def command(*arguments):
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return command
