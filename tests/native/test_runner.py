import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import FirthError
from firth.core.strings import Strings
from firth.native import assumptions
from firth.native.jit import kernel
from firth.native.pinning import unpin
from firth.native.runner import NEEDS_HELP, Program, RebindError
from firth.native.texts import NOT_TEXT, bind_texts, run_on_strings, run_on_utf8

LOADER = Program(bind_texts)


def loaded(program):
    data, offsets = program.output
    return Strings(data, offsets[: program.scratch.text_count + 1]).decode()


@given(st.lists(st.text(), max_size=80), st.sampled_from([1, 500]), st.booleans())
def test_a_block_of_any_size_is_loaded_whole(texts, repeats, as_utf8):
    texts = [text * repeats for text in texts]
    if as_utf8:
        strings = Strings.encode(["skipped", *texts])
        size = run_on_utf8(LOADER, strings.data, strings.offsets[1:])
    else:
        size = run_on_strings(LOADER, tuple(texts))
    assert (loaded(LOADER), size) == (texts, len("".join(texts).encode()))


@pytest.mark.parametrize("item", [None, 3, b"bytes", "lone \ud800"])
def test_what_is_no_text_stops_the_program(item):
    assert run_on_strings(LOADER, ("fine", item)) == NOT_TEXT


@kernel
def count_texts(arguments):
    texts, permit = unpin(arguments)
    return len(texts.offsets) - 1 if permit[0] else NEEDS_HELP


def test_helpers_and_python_steps_run_in_order_and_may_bind_again():
    log = []

    def bind(scratch):
        def rebind_once():
            log.append(("python", scratch.text_count))
            if not scratch.kept:
                scratch.kept["again"] = True
                raise RebindError

        def permit_it():
            log.append("help")
            permit[0] = 1

        texts, permit = bind_texts(scratch), np.zeros(1, np.int64)
        scratch.add_python(rebind_once)
        scratch.add(count_texts, texts, permit, helper=permit_it)

    program = Program(bind)
    assert [run_on_strings(program, ("a",) * count) for count in (3, 1)] == [3, 1]
    assert log == [("python", 3), ("python", 3), "help", ("python", 1)]

    gc.disable()
    try:
        scratch = weakref.ref(program.scratch)
        del program
        assert scratch() is None
    finally:
        gc.enable()


OVERRUN = """
import numpy as np
from firth.native.jit import kernel
from firth.native.pinning import unpin
from firth.native.runner import Program

@kernel
def overrun(arguments):
    (values,) = unpin(arguments)
    return values[len(values)]

Program(lambda scratch: scratch.add(overrun, np.zeros(1, np.int64))).run(0)
"""


def test_a_bad_index_in_a_program_is_an_error_under_bounds_checks(tmp_path):
    (tmp_path / "overrun.py").write_text(OVERRUN)
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    command = [sys.executable, tmp_path / "overrun.py"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "IndexError" in result.stderr


@pytest.mark.parametrize(
    ("owner", "name", "value", "cause"),
    [
        (assumptions, "TYPE_FIELD", 0, "type is not where"),
        (sys, "_is_gil_enabled", lambda: False, "need the GIL"),
        (assumptions, "Call", None, "internals have changed"),
    ],
)
def test_a_failed_assumption_is_a_clear_error(monkeypatch, owner, name, value, cause):
    monkeypatch.setattr(owner, name, value, raising=False)
    with pytest.raises(FirthError, match=cause):
        assumptions.check_assumptions.__wrapped__()
