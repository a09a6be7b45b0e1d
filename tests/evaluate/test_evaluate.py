from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from firth import FirthWarning, InputError, Vectors, evaluate_vectors
from firth.evaluate import load_benchmarks
from resources import shared_data

ROYALS = Vectors(
    ["man", "king", "woman", "queen", "apple"],
    [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1], [1, -1, 0]],
)
PAIRS = [("man", "king"), ("King", "queen"), ("man", "woman")]
QUESTION = ("man", "king", "woman", "queen")


def cased_models(words, dim):
    """Ours and gensim's, with some words missing and others in several cases, close together."""
    random = np.random.default_rng(0)
    rows = {}
    for word in sorted({word.lower() for word in words}):
        centre = random.normal(size=dim)
        for form in [word, word.title(), word.upper()][: random.choice([0, 1, 1, 1, 2, 3, 3, 3])]:
            rows[form] = centre + 0.1 * random.normal(size=dim)
    order = random.permutation(list(rows)).tolist()
    ours = Vectors(order, [rows[word] for word in order])
    theirs = KeyedVectors(dim)
    theirs.add_vectors(ours.words, ours.matrix)
    return ours, theirs


def assert_pairs_equal_gensims(path):
    ours, theirs = cased_models(Path(path).read_text().split(), 10)
    restrict = len(ours) * 3 // 4
    pearson, spearman, unknown = theirs.evaluate_word_pairs(path, restrict_vocab=restrict)
    (score,) = evaluate_vectors(ours, path, restrict=restrict).values()
    assert score["pearson"] == pytest.approx(pearson[0], abs=1e-6)
    assert score["spearman"] == pytest.approx(spearman[0], abs=1e-4)
    assert score.coverage == pytest.approx(1 - unknown / 100)


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
def test_similarity_equals_gensims(name):
    assert_pairs_equal_gensims(datapath(name))


@pytest.mark.filterwarnings("error::firth.FirthWarning")
def test_published_benchmarks_are_read_whole():
    paths = ["similarity", "analogy", "crosslingual/semeval17-en-es.csv"]
    scores = evaluate_vectors(ROYALS, map(shared_data, paths))
    assert {name: score.items for name, score in scores.items()} == {
        "EN-MC-30.txt": 30,
        "EN-MTurk-287.txt": 287,
        "EN-VERB-143.txt": 144,
        "EN-WS-353-REL.txt": 252,
        "EN-WS-353-SIM.txt": 203,
        "EN-YP-130.txt": 130,
        "semeval2012.csv": 10_014,
        "semeval17-en-es.csv": 978,
    }
    assert len(scores["semeval2012.csv"].sections) == 79
    assert_pairs_equal_gensims(shared_data("similarity/EN-WS-353-REL.txt"))


def test_google_analogies_equal_gensims():
    path = datapath("questions-words.txt")
    ours, theirs = cased_models(Path(path).read_text().split(), 3)
    assert_analogies_equal(ours, theirs, path, len(ours) // 2)


def test_case_variants_that_crowd_the_answers_count_as_in_gensim(write):
    words = [f"word{letter}" for letter in "abcdefghijkl"]
    rows = np.random.default_rng(1).choice(words, (1500, 4))
    path = write(": all\n" + "".join(" ".join(row) + "\n" for row in rows))
    ours, theirs = cased_models(words, 8)
    assert_analogies_equal(ours, theirs, path, 1000)


def assert_analogies_equal(ours, theirs, path, restrict):
    accuracy, sections = theirs.evaluate_word_analogies(path, restrict_vocab=restrict)
    (score,) = evaluate_vectors(ours, path, restrict=restrict).values()
    assert score["accuracy"] == accuracy > 0
    for section in sections[:-1]:
        right, wrong = len(section["correct"]), len(section["incorrect"])
        found = score.sections[section["section"]]
        assert (found.covered, found["accuracy"]) == (right + wrong, right / (right + wrong))


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul", "direction"])
def test_coverage_and_both_accuracies_come_together(write, method):
    lines = ["man king woman queen"] * 3 + ["man king woman apple"] * 3 + ["man king x y"] * 4
    before = ROYALS.matrix.copy(), list(ROYALS.words)
    score = evaluate_vectors(ROYALS, write("\n".join(lines)), analogy_method=method)["benchmark"]
    assert (score.coverage, score["accuracy"], score["accuracy_of_all"]) == (0.6, 0.5, 0.3)
    assert np.array_equal(ROYALS.matrix, before[0])
    assert ROYALS.words == before[1]


@pytest.mark.parametrize(
    "content", ["x y 1\ny z 2", "man king 1\nx y 2", "man king 1\nman queen 1", ": s\nw x y z"]
)
@pytest.mark.filterwarnings("error")
def test_too_little_covered_gives_no_figure(write, content):
    assert set(evaluate_vectors(ROYALS, write(content))["benchmark"].figures.values()) == {None}


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("", "{1} {2}  {3}\n"),
        ("\ufeff# a comment\r\n", "{1}\t{2}\t{3}\r\n\r\n"),
        ("", "{1}\t{2}\t{3}\r"),
        ("Ratings of 2020\n\nWord 1,Word 2,Human (mean)\n", '"{1}", {2},{3},,\n'),
        ("My ratings\nleft;right;rating\n", "{1};{2};{4}\n"),
        (",word1,word2,similarity\n", "{0},{1},{2},{3}\n"),
        ("Score,WORD2,word1\n", "{3},{2},{1}\n"),
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\n", "{1}\t{2}\tN\t{3}\t{0}\n"),
        ("", "{1}\t{2}\tV\t{3}\tNONE\n"),
        ("", "{1}\t{2}\t{3}\t{0}\t{0}\n"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_layouts_of_word_pairs(write, heading, row):
    ratings = ["9.5", "7", "0.25"]
    rows = [row.format(i, *PAIRS[i], r, r.replace(".", ",")) for i, r in enumerate(ratings)]
    found = load_benchmarks(write(heading + "".join(rows)))["benchmark"]
    assert (found.pairs, found.ratings) == (PAIRS, [9.5, 7, 0.25])


@pytest.mark.parametrize(
    "content",
    [
        ": royal\nman king woman queen\n",
        "\ufeff: royal,,,\r\nman,king,woman,queen\r\n",
        ",type,word1,word2,word3,target\n0,royal,man,king,woman,queen\n",
        "Word 4;Word 1;Word 2;Word 3;Section\nqueen;man;king;woman;royal",
    ],
)
def test_layouts_of_analogies(write, content):
    found = load_benchmarks(write(content))["benchmark"]
    assert (found.questions, found.sections) == ([QUESTION], ["royal"])


@pytest.mark.parametrize("content", ["a b 1\n\na c nan\nb c 2", ": s\na b c d\na b c\na b d c"])
def test_a_malformed_row_is_reported_with_its_line(write, content):
    with pytest.warns(FirthWarning, match="line 3: skipped"):
        assert evaluate_vectors(ROYALS, write(content))["benchmark"].items == 2


def test_a_malformed_first_row_is_not_taken_for_a_header(write):
    with pytest.warns(FirthWarning, match="line 1: skipped"):
        assert load_benchmarks(write("a b n/a\na c 1\nb c 2"))["benchmark"].ratings == [1, 2]


def test_decomposed_accents_match(write):
    vectors = Vectors(["café", "tea"], np.eye(2))
    assert evaluate_vectors(vectors, write("cafe\u0301 tea 1"))["benchmark"].covered == 1


def test_folders_are_searched_at_any_depth(write, tmp_path):
    for name in ["en/pairs.txt", "de/deep/pairs.txt", "only.txt", ".git/hidden.txt"]:
        write("man king 1\n", name)
    readme = write("These are benchmarks of ours.\n", "README")
    with pytest.warns(FirthWarning, match="README is not a benchmark"):
        names = list(load_benchmarks(tmp_path))
    assert names == [
        str(tmp_path / "de/deep/pairs.txt"),
        str(tmp_path / "en/pairs.txt"),
        "only.txt",
    ]
    with pytest.raises(InputError, match="README is not a benchmark"):
        load_benchmarks(readme)
