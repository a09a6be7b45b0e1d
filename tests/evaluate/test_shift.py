import json

import numpy as np
import pytest

from firth import Corpus, InputError, meaning_shift
from texts import topical_texts

SETTINGS = {"dim": 16, "subsample": 0, "epochs": 3, "reproducible": True}


def periods():
    return {year: topical_texts(1500, seed=year) for year in (1990, 2020)}


def test_a_planted_change_is_found_with_its_neighbours(firth_command, tmp_path):
    texts = periods()
    texts[2020] = [t.replace("t0w19", "t0w0").replace("t5w19", "t0w19") for t in texts[2020]]
    records = [{"text": t, "date": f"{year}-05-01"} for year in texts for t in texts[year]]
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, records)))
    options = ["--by", "date.year", "--dim", 16, "--subsample", 0, "--epochs", 3, "--reproducible"]
    result = json.loads(firth_command("shift", tmp_path / "news.jsonl", *options, "--json").out)
    (found,) = result["words"]
    assert (found["word"], result["tested"]) == ("t0w19", 159)
    assert found["control"] < found["interval"][0] < found["change"] < found["interval"][1]
    for year, topic in {1990: "t0", 2020: "t5"}.items():
        group = found["groups"][str(year)]
        assert {word[:2] for word in group["neighbours"]} == {topic}
        assert group["uses"] == " ".join(texts[year]).count("t0w19")


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_found_where_nothing_changed(seed):
    texts = {**periods(), 2030: topical_texts(700, seed=seed)}
    result = meaning_shift(texts, seed=seed, runs=3, **SETTINGS)
    assert result.changed == []
    assert abs(np.mean([word.z for word in result.words])) < 1


def test_a_word_that_only_became_rare_has_not_changed():
    texts = periods()
    texts[1990] = [
        " ".join("t0w5" if w[:2] == "t0" and len(w) > 4 else w for w in t.split())
        for t in texts[1990]
    ]
    word = meaning_shift(texts, **SETTINGS)["T0w5"]
    assert word.counts[1990] > 10 * word.counts[2020]
    assert not word.significant


def test_files_can_be_the_groups(firth_command, tmp_path):
    for year, texts in periods().items():
        (tmp_path / f"{year}.txt").write_text("\n".join(texts))
    files = sorted(tmp_path.iterdir())
    result = firth_command("shift", *files, "--runs", 3, "--dim", 8, "--word", "t1w1", "absent")
    assert "1990.txt" in result.out.splitlines()[2]
    assert "'absent' was not tested" in result.err
    assert "--by" in firth_command("shift", files[0]).err


@pytest.mark.parametrize(
    ("years", "message"),
    [([1] * 50, "from 2 to"), ([1] * 50 + [2], "group 2 has 1 doc"), ([1, 2] * 50, "only 2 words")],
)
def test_too_little_text_is_refused(years, message):
    with pytest.raises(InputError, match=message):
        meaning_shift(Corpus.from_texts([{"text": "a b", "year": y} for y in years]), "year")
