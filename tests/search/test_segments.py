"""An index that grows in segments, and the file that is appended to."""

import os
import pickle
import shutil

import numpy as np
import pytest

from firth import BM25, Corpus, InputError
from firth.counts.csr import Csr
from firth.search import journal
from firth.search.formula import VARIANTS
from firth.search.postings import Postings, pack, unpack


def texts(count, seed, longest=12):
    generator = np.random.default_rng(seed)
    sizes = generator.integers(0, longest, size=count)
    ranks = iter((generator.zipf(1.2, sizes.sum()) % 2000).tolist())
    return [" ".join(f"w{next(ranks)}" for _ in range(size)) for size in sizes.tolist()]


QUERIES = texts(60, 1, 7)


def answers(index, k=10, **options):
    return [rows.tolist() for rows in index.search(QUERIES, k, **options)]


@pytest.fixture
def appending(monkeypatch):
    monkeypatch.setattr(journal, "SMALL_BYTES", 0)


def test_packing_keeps_the_widest_gaps_and_counts():
    rows = [[0], [2**31 - 3], [], [*range(32)], [*range(33), 2**30], [*range(5, 10**9, 10**7)]]
    offsets = np.cumsum([0, *map(len, rows)])
    counts = np.resize(np.float32([1, 1, 2**24, 3]), offsets[-1])
    matrix = Csr(offsets, np.concatenate(rows).astype(np.int32), counts, 2**31 - 2)
    data, sizes = pack(matrix, 1)
    data.flags.writeable = False
    postings = Postings(data, np.r_[0, sizes.cumsum()], matrix.lengths.astype(np.int32))
    for found, expected in zip(unpack(postings, offsets, matrix.width), matrix, strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("variant", VARIANTS)
def test_any_history_gives_the_scores_of_a_fresh_index(variant):
    documents, draw = dict(enumerate(texts(3000, 0))), np.random.default_rng(2)
    index = BM25(variant=variant, language="en").fit(list(documents.values()))
    for step, size in enumerate([400, 1, 50, 1, 1, 7, 30]):
        gone = draw.permutation(np.array(list(documents), object))[: 4 * size].tolist()
        new = {f"{step}-{n}" if n % 2 else gone[n]: t for n, t in enumerate(texts(size, 3 + step))}
        index.remove(gone[size:]).add(list(new.values()), ids=new, replace=True)
        documents = {n: t for n, t in documents.items() if n not in {*gone[size:], *new}} | new
    assert len(index.snapshot_.segments) > 1
    assert len(index.snapshot_.deleted)
    fresh = BM25(variant=variant, language="en").fit(list(documents.values()), ids=documents)
    assert index.ids_ == fresh.ids_
    assert answers(index) == answers(fresh) == answers(pickle.loads(pickle.dumps(index)))


def test_segments_stay_few():
    index = BM25().fit([])
    for text in texts(100, 0):
        index.add([text])
    assert index.ids_ == list(range(100))
    assert len(index.snapshot_.segments) <= 4


def test_a_small_budget_gives_more_segments_and_the_same_answers(tmp_path):
    lines = texts(150_000, 0, 14)
    (path := tmp_path / "lines.txt").write_text("\n".join(lines) + "\n")
    whole, tight = (BM25(memory=size, keep_texts=True).fit(path) for size in ("2GB", "1MB"))
    assert len(whole.snapshot_.segments) == 1 < len(tight.snapshot_.segments)
    tight.save(tmp_path / "index")
    assert answers(whole) == answers(tight) == answers(BM25.load(tmp_path / "index"))
    indices, scores = answers(whole, 2000)
    assert answers(whole) == [[row[:10] for row in rows] for rows in (indices, scores)]
    assert tight.text(149_999).strip() == lines[-1]
    with pytest.raises(InputError, match="'0' is given to more than one"):
        BM25(memory="1MB").fit(path, ids=[*range(149_999), "0"])


@pytest.mark.parametrize(
    "ids", [[3, 4, 9, 10**17], [4, 3, -1, 10**30], ["007", "7", "é\ud800", ""], [5, "x", "٣", 3]]
)
def test_ids_keep_their_type_and_are_found_as_text(ids, tmp_path):
    BM25(keep_texts=True).fit(list("wxyz"), ids=ids).save(tmp_path / "index")
    index = BM25.load(tmp_path / "index")
    assert index.ids_ == [hit.id for hit in index.get(ids)] == ids
    assert [index.text(str(name)) for name in ids] == list("wxyz")
    for absent in ("03", 8, "y", -2):
        with pytest.raises(InputError, match="no document with the id"):
            index.text(absent)


def test_later_records_are_read_as_the_first_were(tmp_path):
    first = Corpus.from_texts([{"key": "a", "body": "fox"}], field="body", id_field="key")
    BM25().fit(first).save(tmp_path / "index")
    index = BM25.load(tmp_path / "index").add([{"key": "b", "body": "owl", "text": "no"}])
    assert [hit.id for hit in index.find("owl")] == ["b"]
    (tmp_path / "more.csv").write_text("key,body\nc,cat\n")
    (tmp_path / "more.txt").write_text("cat\n")
    index.add(tmp_path / "more.csv").add([{"id": "d", "text": "cat"}]).add(tmp_path / "more.txt")
    assert [hit.id for hit in index.find("cat")] == ["c", "d", 0]


def test_saving_appends_only_the_change_and_disturbs_no_reader(tmp_path, appending):
    BM25(keep_texts=True).fit(texts(20_000, 0)).save(path := tmp_path / "index")
    before, reader, index = path.read_bytes(), BM25.load(path), BM25.load(path)
    expected = answers(reader)
    for step in range(3):
        index.add([f"secret{step}"]).remove([step]).save(path)
        assert answers(BM25.load(path)) == answers(index)
    BM25.load(path).remove([20_000]).save(path)
    after = path.read_bytes()
    assert len(before) < len(after) < len(before) + 10_000
    assert sum(a != b for a, b in zip(before, after, strict=False)) <= 64
    assert answers(reader) == expected
    (latest := BM25.load(path)).save(path, compact=True)
    assert b"secret0" not in path.read_bytes()
    assert answers(BM25.load(path)) == answers(latest)


def test_a_kill_at_any_moment_leaves_the_old_index_or_the_new(tmp_path, appending):
    BM25().fit(texts(5000, 0)).save(path := tmp_path / "index")
    BM25.load(path).add(["fox"]).save(path)
    old = path.read_bytes()
    BM25.load(path).add(["owl"]).save(path)
    new = path.read_bytes()
    slot = [at for at in range(len(old)) if old[at] != new[at]]
    moments = [old + new[len(old) : end] for end in range(len(old), len(new) + 1, 199)]
    moments += [new[:at] + old[at:] + new[len(old) :] for at in slot]
    for number, content in enumerate(moments):
        (killed := tmp_path / f"killed{number}").write_bytes(content)
        assert BM25.load(killed).size_ == 5001
        BM25.load(killed).add(["cat"]).save(killed)
        assert [hit.id for hit in BM25.load(killed).find("cat owl")] == [5001]
    (tmp_path / "cut").write_bytes(new[:-1])
    with pytest.raises(InputError, match="is cut off"):
        BM25.load(tmp_path / "cut")


def test_only_the_file_that_was_loaded_is_appended_to(tmp_path, appending):
    BM25().fit(texts(5000, 0)).save(path := tmp_path / "index")
    index = BM25.load(path).add(["fox"])
    BM25.load(path).add(["owl", "cat"]).save(path)
    index.save(path)
    assert BM25.load(path).ids_ == index.ids_
    os.link(path, tmp_path / "backup")
    index.add(["owl"]).save(path)
    assert BM25.load(tmp_path / "backup").size_ == 5001
    index.save(tmp_path / "index.gz")
    BM25.load(tmp_path / "index.gz").add(["cat"]).save(tmp_path / "index.gz")
    assert BM25.load(tmp_path / "index.gz").size_ == 5003


def test_a_longer_file_that_is_copied_over_an_open_index_is_no_append(tmp_path):
    BM25().fit(texts(100, 0)).save(tmp_path / "index")
    BM25().fit(texts(900, 0)).save(tmp_path / "other")
    index = BM25.load(tmp_path / "index")
    shutil.copyfile(tmp_path / "other", tmp_path / "index")
    with pytest.raises(InputError, match="has changed since it was opened"):
        index.find("w1")


def test_a_snippet_of_a_long_text_reads_one_passage(tmp_path, monkeypatch):
    filler = " ".join(texts(20_000, 0))
    documents = [f"fox {filler} Red foxes, {filler} fox", "red", f"{filler} red fox!"]
    BM25(keep_texts=True).fit(documents).save(tmp_path / "index")
    index = BM25.load(tmp_path / "index")
    reader, sizes = index.snapshot_.schema.snippet_reader, []
    split = reader.words
    monkeypatch.setattr(reader, "words", lambda text: sizes.append(len(text)) or split(text))
    hits = {hit.id: hit for hit in index.find("red fox")}
    for name, words in {0: ["Red", "foxes"], 1: ["red"], 2: ["red", "fox"]}.items():
        assert [hits[name].snippet[start:end] for start, end in hits[name].matches] == words
    assert hits[0].snippet[0] == hits[0].snippet[-1] == hits[2].snippet[0] == "…"
    assert max(sizes) <= 2048
    assert pickle.loads(pickle.dumps(hits[0])).matches == hits[0].matches


def test_the_budget_allows_for_the_pieces_of_words(tmp_path):
    (path := tmp_path / "lines.txt").write_text("Haustuer Gartenzaun Kinderzimmer\n" * 140_000)
    english, german = (BM25(language=name, memory="70MB").fit(path) for name in ("en", "de"))
    assert len(english.snapshot_.segments) == 1 < len(german.snapshot_.segments)
