"""How a command ends when it is told to, and what its messages let through."""

import os
import signal
import subprocess
import sys

import pytest

WRITING = """
import sys, time, firth.cli
from firth.io.files import replacing

def write(*_, **__):
    with replacing(sys.argv[1]):
        print(flush=True)
        time.sleep(60)

firth.cli.build_app = lambda: write
firth.cli.main()
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without telling it")
def test_termination_cleans_up_like_an_interrupt(tmp_path):
    command = [sys.executable, "-c", WRITING, tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        assert list(tmp_path.iterdir())
        process.terminate()
        assert process.communicate()[1] == b"firth: interrupted\n"
    assert process.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_a_file_name_cannot_drive_the_terminal(firth_command):
    result = firth_command("similar", "a\x1b]0;title\x07\x9b.firth", "word")
    assert r"a\x1b]0;title\x07\x9b.firth" in result.err
    assert result.err[:-1].isprintable()
