import csv
import json
from pathlib import Path

import numpy as np
import pytest

from firth import Corpus, InputError, SentenceVectors, Vectors, near_duplicates
from firth.analysis.analyzer import DEFAULT_WORDS
from firth.cli import run as command
from firth.core.ragged import Ragged
from firth.core.strings import Strings
from firth.search.duplicates import cosine, minhash
from firth.search.duplicates.shingles import Shingler


def words(count, seed):
    return [f"w{n}" for n in np.random.default_rng(seed).integers(10**6, size=count).tolist()]


def text(count, seed):
    return " ".join(words(count, seed))


def grams(text, size):
    split = text.lower().split()
    return [tuple(split[at : at + size]) for at in range(max(len(split) - size + 1, bool(split)))]


@pytest.mark.parametrize("size", [1, 2, 5])
def test_equal_ngrams_and_no_others_have_equal_shingles(size):
    draw = np.random.default_rng(0)
    texts = [" ".join(draw.choice(["a", "A", "b", "é"], n % 12)) for n in range(300)]
    (found,) = Shingler(DEFAULT_WORDS, size).map(Strings.encode(texts), Ragged.copy)
    expected = [gram for each in texts for gram in grams(each, size)]
    assert found.lengths.tolist() == [len(grams(each, size)) for each in texts]
    pairs = set(zip(expected, found.values.tolist(), strict=True))
    assert len(pairs) == len(set(expected)) == len(set(found.values.tolist()))


def test_signatures_are_those_of_the_definition():
    values = np.random.default_rng(0).integers(2**63, size=45, dtype=np.uint64)
    sets = Ragged.trusted(values, np.cumsum([0, *range(10)]))
    first, *others = minhash.signatures(sets)
    assert not first.any()
    for row, shingles in zip(others, list(sets)[1:], strict=True):
        least = (shingles.astype(np.uint32)[:, None] * minhash._MULTIPLIERS).min(0)
        assert row.tolist() == (least * minhash._MULTIPLIERS >> 24).tolist()


@pytest.mark.parametrize(("threshold", "near", "far"), [(None, 0.9, 0.6), (0.5, 0.62, 0.3)])
@pytest.mark.parametrize("length", [24, 404])
def test_planted_pairs(threshold, near, far, length):
    """A start of a text has this share of its n-grams, and so this Jaccard similarity."""
    originals = [words(length, seed) for seed in range(400)]
    shares = [near, far] * 200
    starts = [w[: 4 + round(s * (length - 4))] for w, s in zip(originals, shares, strict=True)]
    firsts = near_duplicates([" ".join(each) for each in originals + starts], threshold)
    assert firsts.tolist() == [*range(400), *(n + 400 * (n % 2) for n in range(400))]


def test_small_changes_do_not_add_up():
    long = words(1000, 0)
    texts = [" ".join(long[start : start + 300]) for start in range(0, 600, 5)]
    behind = np.arange(len(texts)) - near_duplicates(texts)
    assert 4 <= behind.max() <= 10  # At 10 steps the similarity is 0.71.


def test_copies_meet_among_many_texts_of_one_template():
    template = text(80, 0)
    texts = [f"{template} {text(25, seed)}" for seed in range(1, 3001)]
    assert near_duplicates(texts * 2).tolist() == [*range(3000)] * 2


def test_texts_with_few_words_or_none():
    texts = ["", "", " ", "😀", "😡", "😀\n", "Yes.", "No.", "yes", "red fox", "fox red"]
    assert near_duplicates(texts).tolist() == [0, 1, 2, 3, 4, 3, 6, 7, 6, 9, 10]
    assert near_duplicates([]).tolist() == []
    assert near_duplicates([["a b", "c"], ["a", "b c"], ["a b", "c"]], 1).tolist() == [0, 1, 0]
    chinese = (
        "今天北京下雨气温下降明天上海多云转晴后天广州有台风请市民注意出行安全并且关好门窗减少外出"
    )
    assert near_duplicates(iter([chinese, chinese[::-1], chinese + "啊"])).tolist() == [0, 1, 0]


def test_threads_change_nothing(tmp_path):
    long = words(20_000, 0)
    starts = np.random.default_rng(0).integers(19_900, size=12_000).tolist()
    (path := tmp_path / "a.txt").write_text("\n".join(" ".join(long[n : n + 60]) for n in starts))
    firsts = near_duplicates(path, threads=1)
    assert 1000 < len(set(firsts.tolist())) < 6000
    assert firsts.tolist() == near_duplicates(Corpus(path), threads=3).tolist()


def test_overlap_is_containment_either_way():
    question, article = text(12, 1), text(300, 2)
    tests = [question, article, "yes", "thank you very much indeed", ""]
    cases = {
        f"{text(500, 3)} {question.upper()} {text(500, 4)}": -1,
        f"{text(500, 3)} {text(500, 4)}": 1,
        " ".join(article.split()[100:120]): -1,
        " ".join(article.split()[:150] + words(150, 5)): 3,
        "Yes!": -1,
        "yes and thank you very much indeed for all of that": 5,
        "": 6,
    }
    assert near_duplicates(list(cases), against=tests).tolist() == list(cases.values())
    assert near_duplicates([question.split(), ["no"]], against=tests).tolist() == [-1, 1]


class Rows:
    def __init__(self, rows):
        self.rows = rows

    def encode(self, texts):
        return self.rows[list(map(int, texts))]


def test_vectors_are_grouped_as_one_at_a_time(monkeypatch):
    monkeypatch.setattr(cosine, "_ROWS_A_BLOCK", 50)
    monkeypatch.setattr(cosine, "_ROWS_A_TILE", 30)
    rows = np.random.default_rng(0).normal(size=(410, 5))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    rows[::50], expected = 0, []
    for row, alike in enumerate(rows[:400] @ rows.T >= 0.9):
        earlier = [other for other in range(row) if alike[other] and expected[other] == other]
        expected.append(-1 if alike[400:].any() else min(earlier, default=row))
    names = list(map(str, range(410)))
    found = near_duplicates(names[:400], encoder=Rows(rows), against=names[400:], threads=2)
    assert found.tolist() == expected
    assert near_duplicates(names[1:50] * 2, 1, encoder=Rows(rows)).tolist() == [*range(49)] * 2
    assert near_duplicates([], encoder=Rows(rows)).tolist() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [({"threshold": 80}, "from 0.5 to 1"), ({"ngrams": 0}, "ngrams"), ({"against": []}, "empty")],
)
def test_bad_settings(options, message):
    with pytest.raises(InputError, match=message):
        near_duplicates(["a"], **options)


@pytest.fixture
def dedupe(tmp_path, monkeypatch, capfd):
    def run(line, status=0):
        assert (command(f"text dedupe {line}".split()) or 0) == status
        return capfd.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_the_command_keeps_plain_text_as_it_is(dedupe):
    Path("a.txt").write_bytes(b"Red  fox\n\nAn owl\n\nred fox!\n\ncat")
    Path("b.txt").write_bytes(b"dog\ncat\n")
    assert dedupe("a.txt b.txt") == (
        "Red  fox\n\nAn owl\n\n\ncat\ndog\n",
        "Kept 7 of 9 documents.\n",
    )
    dedupe("a.txt --document paragraph -o c.txt")
    assert Path("c.txt").read_text() == "Red  fox\n\nAn owl\n\ncat\n\n"
    Path("c.jsonl").write_text('{"text": "owl", "n": 1}\n')
    assert "keep their fields" in dedupe("b.txt c.jsonl -o d.txt", 2).err
    assert "another file" in dedupe("a.txt -o d.txt --groups ./d.txt", 2).err
    dedupe("a.txt -o a.txt", 2)


def test_the_command_keeps_fields_and_lists_groups(dedupe):
    texts = ["red fox", "skipped", "owl", "Red fox", "cat", "auto", "car"]
    records = [{"id": f"d{n}", "body": t, "meta": {"ok": n != 1}} for n, t in enumerate(texts)]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    Path("test.txt").write_text("Cat\n")
    reading = "a.jsonl --field body --where meta.ok=true"
    out, err = dedupe(f"{reading} --against test.txt --groups groups.csv")
    assert list(map(json.loads, out.splitlines())) == [records[n] for n in (0, 2, 5, 6)]
    assert err == "Kept 4 of 6 documents. Overlapping the test set: 1.\n"
    rows = csv.DictReader(Path("groups.csv").read_text("utf-8-sig").splitlines())
    listed = [(row["id"], row["group"], row["status"]) for row in rows]
    assert listed == [("d0", "d0", "kept"), ("d3", "d0", "duplicate"), ("d4", "", "overlap")]
    vectors = Vectors(["car", "auto", "owl"], [[1, 0, 0], [1, 0.1, 0], [0, 0, 1]])
    SentenceVectors(vectors).fit(texts).save("words.firth")
    dedupe(f"{reading} --vectors words.firth -o kept.jsonl")
    assert list(Corpus("kept.jsonl", field="body")) == [texts[n] for n in (0, 2, 3, 4, 5)]
