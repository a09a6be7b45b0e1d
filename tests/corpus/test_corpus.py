import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, InputError, text_statistics, word_rule
from firth.analysis.encoder import reading, word_lister
from firth.corpus.corpus import as_corpus

NEWS = [
    {"text": "a", "lang": "en", "date": "2020-05-01", "tags": ["x", "y"], "ok": True},
    {"text": "b", "lang": "fr", "date": "1999-01-01", "tags": [], "ok": False},
    {"text": "c", "lang": "en", "date": "1/2/2020", "tags": ["y"]},
    {"text": "d"},
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["d/b.txt", "d/a/z.txt", "d/[c].txt", "d/.hidden", "d/.git/x.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    return tmp_path / "d"


def test_folders_and_patterns(folder):
    everything = ["d/[c].txt", "d/a/z.txt", "d/b.txt"]
    assert list(Corpus("d")) == list(Corpus("d/**")) == list(Corpus("d/**/*.txt")) == everything
    assert list(Corpus("d/.hidden", "d/[c].txt")) == ["d/.hidden", "d/[c].txt"]
    assert [list(group) for group in Corpus("d").groups("file").values()] == [
        [name] for name in everything
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("d/c.txt", "d/c.txt: there is no such file"),
        ("", "no such file"),
        ("d/*.csv", "no files match"),
        ("empty", "no files in empty"),
        ("the cat sat on the mat?", "from_texts"),
        ("the cat sat on the mat " * 500, "from_texts"),
    ],
)
def test_missing_files_fail_at_once(folder, source, message):
    (folder.parent / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        Corpus(source)


@pytest.mark.parametrize(
    "settings",
    [
        *({"sample": 0}, {"sample": 1.5}, {"sample": True}, {"seed": -1}, {"where": "a=b"}),
        *({"encoding": "hex"}, {"encoding": "klingon"}, {"errors": "ignore"}, {"field": 2}),
        *({"document": "page"}, {"format": "xml"}),
    ],
)
def test_bad_settings_fail_at_once(folder, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Corpus(folder, **settings)


def test_a_pickled_corpus_works_from_another_folder(folder, monkeypatch):
    corpus = Corpus("d/b.txt", unique=True)
    monkeypatch.chdir(folder)
    assert list(pickle.loads(pickle.dumps(corpus))) == ["d/b.txt"]
    assert corpus.locations == (str(folder / "b.txt"),)
    assert (corpus.size_hint, Corpus("b.txt").size_hint) == (None, 7)


def test_as_corpus(folder):
    assert list(as_corpus(folder / "b.txt")) == list(as_corpus([folder / "b.txt"])) == ["d/b.txt"]
    for texts in (["d/b.txt", "a cat"], ["long " * 5000, "a\0b"], ["", "a"], []):
        assert list(as_corpus(texts)) == list(as_corpus(np.array(texts))) == texts
    for mistake in ("a cat", b"a cat", ["d/b.txt"], None):
        with pytest.raises(TypeError, match=r"Corpus\(path.*Corpus.from_texts"):
            as_corpus(mistake)
    with pytest.raises(TypeError, match="gives its keys"):
        as_corpus({"id": "text"})


def test_a_list_of_corpora_is_read_as_one(folder):
    records = Corpus.from_texts(
        [{"id": "x", "body": "A cat", "n": 1}] * 2, field="body", unique=True
    )
    joined = as_corpus([Corpus(folder / "b.txt"), records])
    assert [(found.id, found.text) for found in joined.documents()] == [
        (0, "d/b.txt"),
        ("x", "A cat"),
    ]
    assert text_statistics(joined).vocabulary.words == ["a", "b.txt", "cat", "d"]
    with pytest.raises(InputError, match="the same words"):
        as_corpus([records, Corpus(folder / "b.txt", words="cased")])


def test_a_second_pass_over_a_one_shot_source_is_an_error(monkeypatch):
    class Wrapper:
        texts = iter(["a"])

        def __iter__(self):
            yield from self.texts

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a")))
    generator = (text for text in ["a"])
    for corpus in (as_corpus(generator), as_corpus(Wrapper()), Corpus("-")):
        assert list(corpus) == ["a"]
        with pytest.raises(InputError, match="only once"):
            list(corpus)
    with pytest.raises(InputError, match="only once"):
        as_corpus(generator)


@given(st.lists(st.lists(st.text("aB \0\né語", max_size=4)), min_size=1))
def test_tokens_are_kept_exactly(token_lists):
    corpus = Corpus.from_texts(token_lists)
    lister = word_lister(reading(word_rule(corpus.words), corpus))
    found = [tokens for batch in corpus.batches() for tokens in lister.of(batch.texts)]
    assert corpus.tokenized
    assert found == token_lists
    assert list(corpus) == [" ".join(tokens) for tokens in token_lists]
    assert word_rule(corpus.words).normalize(["B"]) == ["B"]


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([["a"], "b c"], "item 2: expected a list of tokens"),
        (["a", ["b"]], "item 2: expected a string"),
        (["a", float("nan")], "item 2: .*float nan"),
        ([b"a"], "item 1: .*bytes"),
        ([["a", 1]], "item 1: a token must be a string, not 1"),
        ([{"text": "a"}, "b"], "item 2: expected a mapping"),
        (["a\ud800"], "item 1: character 1 is a lone surrogate"),
    ],
)
def test_bad_items(items, message):
    with pytest.raises(InputError, match=message):
        list(Corpus.from_texts(items))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"Lang": "en"}, "ac"),
        ({"lang": ["fr", None]}, "bd"),
        ({"date.year": range(1990, 2000)}, "b"),
        ({"date.year": lambda year: year > 2000, "ok": "TRUE"}, "a"),
        ({"tags": "y"}, "ac"),
    ],
)
def test_where(where, expected):
    assert "".join(Corpus.from_texts(NEWS, where=where)) == expected


def test_a_misspelt_field_is_an_error():
    with pytest.raises(InputError, match=r"no document has a field 'lnag'.*'lang'"):
        list(Corpus.from_texts(NEWS, where={"lnag": "en"}))


@pytest.mark.parametrize("source", [list, iter])
def test_groups(source):
    groups = Corpus.from_texts(source(NEWS), by="date.year").groups()
    assert [(year, "".join(group)) for year, group in groups.items()] == [
        (1999, "b"),
        (2020, "ac"),
        (None, "d"),
    ]
    assert [document.id for document in groups[2020].documents()] == [0, 2]


def test_unique_ignores_line_ends_and_keeps_blank_lines(tmp_path):
    (tmp_path / "a").write_bytes(b"a\n\nA\na\r\n\nb\na")
    found = [(doc.id, doc.text) for doc in Corpus(tmp_path, unique=True).documents()]
    assert found == [(0, "a\n"), (1, "\n"), (2, "A\n"), (4, "\n"), (5, "b\n")]


def test_samples_are_seeded_even_and_in_order():
    def sample(size, seed):
        texts = map(str, range(20_000))
        return list(map(int, Corpus.from_texts(texts, sample=size, seed=seed)))

    share, counted = sample(0.1, 1), sample(2000, 1)
    assert share == sample(0.1, 1) == sorted(share)
    assert counted == sorted(counted)
    assert (len(share), len(counted)) == (pytest.approx(2000, abs=150), 2000)
    assert np.mean(counted) == pytest.approx(10_000, abs=400)
    assert len(set(share) & set(sample(0.1, 2))) == pytest.approx(200, abs=60)
    assert len(sample(30_000, 1)) == len(sample(1.0, 1)) == 20_000


def test_reading_a_local_file_imports_nothing_heavy(folder):
    script = (
        "import sys, firth; list(firth.Corpus('d'));"
        "sys.exit(bool({'numba', 'fsspec', 'requests', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
