"""Things that tests need from outside the repository."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("FIRTH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def missing(reason):
    """Skip the test, except in CI, where nothing may be missing."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def shared_data(name):
    path = DATA / name
    if not path.exists():
        missing(f"{name} is not in {DATA}; set FIRTH_DATA to the data folder")
    return path
