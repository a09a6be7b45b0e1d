"""What users stored with an earlier release opens whole, and answers as it did then."""

import json

import pytest

from released_files import FOLDER, answers

RECORDED = {
    f"{record.stem}/{name}": expected
    for record in FOLDER.glob("*.json")
    for name, expected in json.loads(record.read_bytes()).items()
}


def assert_same(found, expected):
    """Numbers may differ by rounding, and a description may gain entries."""
    if isinstance(expected, dict):
        assert_same([found[key] for key in expected], list(expected.values()))
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-6)
    else:
        assert found == expected


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_file_gives_its_recorded_answers(name):
    assert_same(answers(FOLDER / name), RECORDED[name])


def test_every_file_has_its_answers():
    files = {path.relative_to(FOLDER).as_posix() for path in FOLDER.glob("*/*")}
    assert files == set(RECORDED) >= {"0.1.0/vectors-ngrams.firth", "4c79a38/lda.firth"}
