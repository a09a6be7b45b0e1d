import time

import numpy as np
import pytest

from firth.core import cache


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda *_: tmp_path)
    monkeypatch.setattr(cache, "_LEAST_SECONDS", 0)
    calls = []

    def tables(key):
        found = cache.cached_tables(key, lambda: calls.append(key) or {"a": np.arange(key)})
        assert found["a"].tolist() == list(range(key))
        return len(calls)

    return tables


def test_tables_are_built_once_unless_their_file_is_damaged(built, tmp_path):
    assert [built(5), built(5)] == [1, 1]
    (file,) = (tmp_path / "tables").iterdir()
    for damaged in (file.read_bytes()[:-1] + b"x", b"junk"):
        file.write_bytes(damaged)
        assert built(5) == built(5)
    assert built(5) == 3


def test_only_the_newest_are_kept(built, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_FILES", 2)
    for key in (1, 2, 3):
        built(key)
        time.sleep(0.02)
    assert [built(3), built(2), built(1)] == [3, 3, 4]


def test_a_folder_that_cannot_be_made_does_no_harm(built, tmp_path):
    (tmp_path / "tables").touch()
    assert [built(5), built(5)] == [1, 2]
