import os
import subprocess
import sys

import numpy as np
import pytest

from firth.native import cache


@pytest.fixture
def built(tmp_path, monkeypatch):
    """A function that asks for a table, and says how many have been built so far."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_MIN_SECONDS", 0)
    calls = []

    def table(key):
        found = cache.cached(key, lambda: calls.append(key) or np.full(1000, key))
        assert found.tolist() == [key] * 1000
        return len(calls)

    return table


def test_an_entry_is_built_once_unless_its_file_is_damaged(built):
    assert [built(4), built(5), built(5)] == [1, 2, 2]
    other, file = cache._path(4), cache._path(5)
    whole = file.read_bytes()
    damages = [whole[:-1] + b"x", whole[:100], b"", bytes(len(whole)), other.read_bytes()]
    for count, damaged in enumerate(damages, 3):
        file.write_bytes(damaged)
        assert [built(5), built(5)] == [count, count]


def test_the_least_recently_used_entry_is_deleted(built, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    for key in (1, 2):
        built(key)
        os.utime(cache._path(key), (key, key))
    assert [built(1), built(3), built(1), built(2)] == [2, 3, 3, 4]


def test_a_folder_that_cannot_be_made_does_no_harm(built, tmp_path):
    (tmp_path / "firth").touch()
    assert [built(5), built(5)] == [1, 2]


def test_no_home_folder_does_no_harm(built, monkeypatch, tmp_path):
    pwd = pytest.importorskip("pwd")
    for name in ("NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    monkeypatch.chdir(tmp_path)
    assert [built(5), built(5)] == [1, 2]
    assert not list(tmp_path.iterdir())


LOOP = """
import numpy as np, constants
from firth.native.jit import inline, kernel, polymorphic
from firth.native.pinning import unpin
@polymorphic
def value(part): ...
@inline
def scaled(number): return number * constants.TABLE[1]
@kernel
def run(arguments): return scaled(value(unpin(arguments)[0]))
"""
PART = """
import typing, loop
from firth.native.jit import implements
class Part(typing.NamedTuple): x: int
@implements(loop.value, Part)
def _(part):
    "{note}"
    return part.x + {step}
"""
RUN = """
import loop, part
from firth.native.pinning import Call
call = Call(loop.run, (part.Part(1),))
print(call.enter(call.address), len(loop.run.stats.cache_hits))
"""


def test_a_kernel_is_compiled_again_exactly_when_something_in_it_changes(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)

    def result_and_hits(step=1, scale=1, note=""):
        (tmp_path / "part.py").write_text(PART.format(step=step, note=note))
        (tmp_path / "constants.py").write_text(f"import numpy\nTABLE = numpy.array([0, {scale}])")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        output = subprocess.check_output(
            [sys.executable, "-B", "-c", RUN], cwd=tmp_path, env=environment
        )
        return [*map(int, output.split())]

    assert result_and_hits() == [2, 0]
    assert result_and_hits(note="Only the docstring differs.") == [2, 1]
    assert result_and_hits(step=10) == [11, 0]
    assert result_and_hits(scale=3) == [6, 0]
    entries = (tmp_path / "firth").iterdir()
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-100])
    assert [result_and_hits(), result_and_hits()] == [[2, 0], [2, 1]]


def test_a_cached_kernel_runs_without_the_compiler():
    script = (
        "import sys, numpy; from firth.core.sampling import alias_table\n"
        "alias_table(numpy.ones(3)); print({'numba.np.linalg', 'scipy.linalg'} & set(sys.modules))"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)]
    assert outputs[1].strip() == b"set()"


EVERY_KERNEL = """
import importlib, pkgutil, numba, firth
from firth.native.fingerprint import fingerprint
from firth.core.unicode import code_version
print(code_version("firth.core.unicode"))
for found in pkgutil.walk_packages(firth.__path__, "firth."):
    if found.name.split(".")[1] not in ("__main__", "cli", "explore", "distributed"):
        if not {"neural", "cuda", "transformers"} & set(found.name.split(".")):
            for name, value in vars(importlib.import_module(found.name)).items():
                if numba.extending.is_jitted(value):
                    print(found.name, name, fingerprint(value))
"""


def test_every_kernel_has_the_same_key_in_another_process():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", EVERY_KERNEL], env=os.environ | {"PYTHONHASHSEED": seed}
        ).splitlines()
        for seed in "12"
    )
    assert len(first) > 50
    assert first == second


JOB_ARRAY = """
import os, sys, numba, numpy as np
from firth.native.jit import kernel
@kernel
def total(values):
    result = 0
    for at in range(len(values)):
        result += values[at]
    return result

def job(kind, stride):
    found = total(np.arange(10, dtype=kind)[::stride])
    return found == sum(range(0, 10, stride)) and len(total.stats.cache_hits) == int(sys.argv[1])

numba.njit(lambda: 0)()  # The compiler starts once, before the jobs part.
children = []
for kind in ("i1", "i2", "i4", "i8", "u1", "u2", "f4", "f8"):
    for stride in (1, 2):
        if not (child := os.fork()):
            os._exit(0 if job(kind, stride) else 1)
        children.append(child)
print(*(os.waitpid(child, 0)[1] for child in children))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the jobs are forked")
def test_sixteen_processes_fill_a_cold_cache_with_versions_of_one_kernel(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for hits in "01":
        statuses = subprocess.check_output([sys.executable, "-c", JOB_ARRAY, hits], env=environment)
        assert statuses.split() == [b"0"] * 16
    assert len(list((tmp_path / "firth").iterdir())) == 16


def test_what_a_killed_writer_left_is_deleted(built, tmp_path):
    built(1)
    (left := tmp_path / "firth" / "left.part").touch()
    os.utime(left, (0, 0))
    built(2)
    assert not left.exists()
