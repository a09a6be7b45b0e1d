import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from scipy import stats

from firth import Vectors, compare_vectors, evaluate_vectors
from firth.evaluate import download
from firth.evaluate.kinds.word_classes import word_classes
from firth.evaluate.statistics import Statistic, correlation, paired_p
from firth.text.languages import NAMES
from resources import shared_data
from texts import subword_vectors

WORDS = [f"w{i}" for i in range(300)]
TRUTH = np.random.default_rng(0).normal(size=(300, 6))
RATINGS = np.round(np.einsum("pd,pd->p", TRUTH[:150], TRUTH[150:]))
PAIRS = "".join(f"w{i} w{150 + i} {rating}\n" for i, rating in enumerate(RATINGS))


def noisy(seed, noise, words=300):
    matrix = TRUTH + np.random.default_rng(seed).normal(0, noise, TRUTH.shape)
    return Vectors(WORDS[:words], matrix[:words])


@pytest.mark.parametrize(
    ("figure", "theirs"), [("spearman", stats.spearmanr), ("pearson", stats.pearsonr)]
)
def test_intervals_equal_scipys(write, figure, theirs):
    vectors = noisy(1, 0.7)
    cosines = [vectors.similarity(f"w{i}", f"w{150 + i}") for i in range(150)]
    expected = stats.bootstrap(
        (RATINGS, cosines),
        lambda x, y: theirs(x, y)[0],
        paired=True,
        method="percentile",
        n_resamples=1000,
        rng=1,
    )
    found = evaluate_vectors(vectors, write(PAIRS))["benchmark"].intervals[figure]
    assert found == pytest.approx(tuple(expected.confidence_interval), abs=0.025)


def test_the_paired_test_on_right_and_wrong_is_mcnemars():
    differences = np.repeat([1.0, -1, 0], [18, 9, 100])
    assert paired_p(differences, 0) == pytest.approx(stats.binomtest(18, 27).pvalue, abs=0.02)
    assert paired_p(np.ones(1), 0) == paired_p(np.zeros(5), 0) == 1


def test_all_right_still_has_an_interval():
    statistic = Statistic(np.arange(5), np.ones(5, bool))
    expected = stats.binomtest(5, 5).proportion_ci()
    assert statistic.interval(statistic.bootstrap(np.arange(5), 0)) == pytest.approx(
        tuple(expected)
    )


def test_equally_good_models_differ_about_one_time_in_twenty():
    random, items, alarms = np.random.default_rng(0), np.arange(100), 0
    for seed in range(300):
        gold = random.normal(size=100)
        first, second = (
            correlation(items, gold, gold + random.normal(size=100), ranked=True) for _ in range(2)
        )
        alarms += paired_p(first.values - second.values, seed) < 0.05
    assert 5 <= alarms <= 25


def test_models_are_compared_on_the_items_that_all_cover(write):
    models = {"worse": noisy(1, 1), "better": noisy(2, 0.2, 250), "other": Vectors(["x"], [[1]])}
    worse, better, other = compare_vectors(models, write(PAIRS)).by_benchmark()["benchmark"]
    assert [(s.covered, s.scored) for s in (worse, better, other)] == [
        (150, 100),
        (100, 100),
        (0, 0),
    ]
    assert worse.figures == evaluate_vectors(noisy(1, 1, 250), write(PAIRS))["benchmark"].figures
    gap = better.versus_first["spearman"]
    assert gap.significant
    assert 0 < gap.interval[0] < gap.gain == better["spearman"] - worse["spearman"]
    assert (worse.versus_first, other.versus_first, other["spearman"]) == ({}, {}, None)


def test_unseen_words_count_only_when_asked_for(write):
    whole = subword_vectors([f"w{n}" for n in range(60)], 8)
    part = whole.shrink(max_words=30)
    plain = Vectors(part.words, part.matrix)
    pairs = write("".join(f"w{n} W{n + 1} {n % 7}\n" for n in range(59)), "pairs")
    groups = write("word,category\n" + "".join(f"w{n},c{n // 10}\n" for n in range(60)), "groups")
    answer = whole.analogy("w1", "w2", "w50", within=part.words)[0][0]
    questions = write(f": s\nw1 w2 w50 {answer}\nw1 w2 w3 w50\n", "questions")
    assert evaluate_vectors(part, pairs)["pairs"].covered == 29
    scores = evaluate_vectors(part, [pairs, groups, questions], unseen=True)
    for name, expected in evaluate_vectors(whole, [pairs, groups]).items():
        assert (scores[name].coverage, scores[name].figures) == (1, pytest.approx(expected.figures))
    assert (scores["questions"].covered, scores["questions"]["accuracy"]) == (1, 1)
    comparison = compare_vectors({"part": part, "plain": plain}, pairs, unseen=True)
    counts = [(score.covered, score.scored) for score in comparison.by_benchmark()["pairs"]]
    assert counts == [(59, 29), (29, 29)]


def test_the_command_prints_a_table_and_writes_a_report(
    firth_command, write, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    noisy(1, 1).save("old.firth")
    noisy(2, 0.2, 250).save("new.txt")
    write(PAIRS, "sets/a&b.txt")
    write(": <script>\nw x y z\n", "sets/questions.txt")
    arguments = "evaluate old.firth new.txt --on sets --sections --html report.html"
    result = firth_command(*arguments.split())
    lines = [line.split() for line in result.out.splitlines()]
    assert lines[0][:6] == ["benchmark", "kind", "scored", "measure", "chance", "old.firth"]
    assert lines[2][:4] == ["a&b.txt", "similarity", "100", "spearman"]
    assert (lines[2][-3], lines[2][-2][-1]) == ("66.7%", "*")
    assert "questions.txt has no score, as new.txt covers none" in result.err
    report = (tmp_path / "report.html").read_text()
    assert all(
        text in report for text in ["a&amp;b.txt", "&lt;script&gt;", lines[2][5], "no score"]
    )
    assert not any(text in report for text in ["<script", "http", "src="])


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server with one benchmark, and a catalogue that names it."""
    served = tmp_path / "served/owner/repository/abc/pairs.txt"
    served.parent.mkdir(parents=True)
    served.write_text(PAIRS)
    files = {"similarity/pairs.txt": ["pairs.txt", hashlib.sha256(served.read_bytes()).hexdigest()]}
    catalogue = [{"repository": "owner/repository", "commit": "abc", "files": files}]
    (tmp_path / "catalogue.json").write_text(json.dumps(catalogue))
    monkeypatch.setattr(download, "CATALOGUE", tmp_path / "catalogue.json")
    monkeypatch.setenv("FIRTH_BENCHMARKS", str(tmp_path / "fetched"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", served
        server.shutdown()


def test_benchmarks_are_fetched_only_when_asked_for(firth_command, mirror, tmp_path):
    (url, served), model = mirror, tmp_path / "m.firth"
    noisy(1, 1).save(model)
    assert "firth evaluate --fetch" in firth_command("evaluate", model).err
    served.write_text("tampered")
    assert "checksum" in firth_command("evaluate", "--fetch", "--mirror", url).err
    assert not (tmp_path / "fetched").exists()
    served.write_text(PAIRS)
    assert firth_command("evaluate", "--fetch", "--mirror", url).status == 0
    served.unlink()
    assert "pairs.txt" in firth_command("evaluate", model, "--fetch", "--mirror", url).out


@pytest.mark.parametrize(
    ("first", "name", "months", "numbers"),
    [
        ("de het een van en dat is op te niet", "Dutch", "januari maart mei", "twee drie twintig"),
        ("ja on että ei se ovat myös joka mutta", "Finnish", "toukokuu kesäkuu", "kaksi viisi"),
        ("", "English", "January March", "two forty"),
    ],
)
def test_word_classes_are_scored_with_no_download(
    first, name, months, numbers, firth_command, monkeypatch, tmp_path
):
    monkeypatch.setenv("FIRTH_BENCHMARKS", str(tmp_path / "none"))
    classes = [first.split(), months.split(), numbers.split()]
    words = [word for members in classes for word in members]
    rows = np.eye(3).repeat(list(map(len, classes)), 0)
    Vectors(words, rows).save(tmp_path / "good.firth")
    Vectors(words, np.roll(rows, 1, 0)).save(tmp_path / "bad.firth")
    result = firth_command("evaluate", tmp_path / "good.firth", tmp_path / "bad.firth", "--json")
    good, bad = (scores[f"{name} word classes"] for scores in json.loads(result.out).values())
    assert good["scored"] == len(classes[1] + classes[2])
    assert good["accuracy"] == 1 > bad["accuracy"]


def test_no_language_gets_the_word_classes_of_the_machines_own():
    def words(language):
        return frozenset(word for group in word_classes(language).groups for word in group.words)

    fallback = words("mul")
    borrowers = {code for code in NAMES if len(words(code) & fallback) > 25} - {"mul", "la"}
    assert len(borrowers) <= 2  # The machine's language, and perhaps a close relative.
    assert "three" not in words("bn")


def test_the_catalogues_checksums_are_those_of_the_published_files():
    checksums = {name: checksum for name, _, checksum in download._catalogue()}
    for name in ["similarity/EN-MC-30.txt", "analogy/semeval2012.csv", "qvec/ptb.pos_tags"]:
        assert checksums[name] == hashlib.sha256(shared_data(name).read_bytes()).hexdigest()
