import json

import numpy as np
import pytest
from sklearn.preprocessing import normalize

from firth import Corpus, InputError, Ragged, meaning_shift
from firth.evaluate.contexts import WINDOW, context_spread
from texts import topical_texts

pytestmark = pytest.mark.filterwarnings("ignore:one group uses the tested words only")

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


@pytest.mark.filterwarnings("default:one group uses")
def test_files_can_be_the_groups(firth_command, tmp_path):
    for year, texts in periods().items():
        (tmp_path / f"{year}.txt").write_text("\n".join(texts))
    files = sorted(tmp_path.iterdir())
    result = firth_command("shift", *files, "--runs", 3, "--dim", 8, "--word", "t1w1", "absent")
    assert "1990.txt" in result.out.splitlines()[2]
    assert "many changes cannot be told from chance" in result.err
    assert "'absent' was not tested" in result.err
    assert "--by" in firth_command("shift", files[0]).err


@pytest.mark.parametrize(
    ("years", "message"),
    [([1] * 50, "from 2 to"), ([1] * 50 + [2], "group 2 has 1 doc"), ([1, 2] * 50, "only 2 words")],
)
def test_too_little_text_is_refused(years, message):
    with pytest.raises(InputError, match=message):
        meaning_shift(Corpus.from_texts([{"text": "a b", "year": y} for y in years]), "year")


def test_a_word_that_only_gained_a_sense_is_found():
    texts = periods()
    texts[2020] = [text.replace("t5w19", "t0w19") for text in texts[2020]]
    assert [word.word for word in meaning_shift(texts, **SETTINGS).changed] == ["t0w19"]


def test_the_spread_of_contexts_is_a_sum_of_squares_between_groups():
    random = np.random.default_rng(0)
    rows = [random.integers(6, size=random.integers(1, 15)) for _ in range(40)]
    members, features = np.arange(40) % 3, random.normal(size=(6, 4)).astype(np.float32)
    expected = []
    for word in (4, 1):
        uses = [(n, at) for n, row in enumerate(rows) for at in np.flatnonzero(row == word)]
        windows = [rows[n][max(0, at - WINDOW) : at + WINDOW + 1] for n, at in uses]
        contexts = normalize([features[near[near != word]].sum(0) for near in windows])
        groups = members[[n for n, _ in uses]]
        means = np.array([contexts[groups == group].mean(0) for group in groups])
        expected.append(np.square(means - contexts.mean(0)).sum())
    found = context_spread(Ragged.from_rows(rows, np.int32), members, np.array([4, 1]), features)
    assert found == pytest.approx(expected, rel=1e-4)
