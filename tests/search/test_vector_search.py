import json
import pickle

import numpy as np
import pytest

from firth import BM25, InputError, Vectors, VectorSearch, load_index
from firth.cli import run as command
from firth.search import dense, hybrid

WORDS = {"car": [1, 0, 0], "auto": [1, 0.1, 0], "pear": [0, 1, 0], "owl": [0, 0, 1]}
VECTORS = Vectors(list(WORDS), list(WORDS.values()))
RECORDS = [
    {"id": "a", "text": "pear", "kind": "food"},
    {"id": "b", "text": "an auto", "kind": "thing"},
    {"id": "c", "text": "xj220", "kind": "thing"},
    {"id": "d", "text": "a car owl", "kind": "bird"},
]


class Sums:
    def encode(self, texts):
        return [sum((VECTORS[w] for w in t.split() if w in WORDS), np.zeros(3)) for t in texts]


def found(hits):
    return [hit.id for hit in hits]


def clustered(count, dim, seed):
    centres, draw = np.random.default_rng(0).normal(size=(50, dim)), np.random.default_rng(seed)
    return (1 + centres[draw.integers(50, size=count)] + draw.normal(size=(count, dim))).astype(
        "f4"
    )


def test_has_all_that_bm25_has(tmp_path):
    index = VectorSearch(Sums(), True, fields="kind", keep_texts=True).fit(RECORDS)
    assert found(index.find("car", 2)) == ["d", "b"]
    assert found(index.find("car", 1, where={"kind": "thing"})) == ["b"]
    assert found(index.find("xj220")) == ["c"]
    assert found(index.similar("b", 1)) == ["d"]
    index.add([{"id": "a", "text": "car", "kind": "toy"}], replace=True).remove(["d"])
    assert (index.ids_, index.values("kind")) == (["b", "c", "a"], ["thing", "thing", "toy"])
    assert (
        index.vectors()[1:].tolist() == index.vectors(["c", "a"]).tolist() == [[0] * 3, [1, 0, 0]]
    )
    expected = index.find("car")
    assert expected[0][1:] == (pytest.approx(1), {"kind": "toy"}, "car")
    index.save(tmp_path / "index")
    assert load_index(tmp_path / "index", Sums()).find("car") == expected
    assert pickle.loads(pickle.dumps(index)).find("car") == expected
    bare = VectorSearch.load(tmp_path / "index")
    assert bare.find("car", vector=[2, 0, 0]) == expected
    with pytest.raises(InputError, match="has no encoder"):
        bare.find("car")


def test_the_weight_runs_from_words_to_vectors():
    index = VectorSearch(Sums(), BM25(k1=1)).fit(RECORDS)
    assert found(index.set_params(weight=0).find("car")) == ["d"]
    assert found(index.set_params(weight=1).find("car")) == ["b", "d", "a"]
    with pytest.raises(InputError, match="weight"):
        index.set_params(weight=2).find("car")


def test_vectors_that_are_noise_hardly_move_bm25s_ranking():
    draw = np.random.default_rng(0)
    texts = [" ".join(f"w{n % 500}" for n in draw.zipf(1.2, 5 + size % 40)) for size in range(2050)]
    texts, queries = texts[:2000], texts[2000:]
    index = VectorSearch(None, True).fit(texts, vectors=draw.normal(size=(2000, 32)))
    ours = index.search(queries, vectors=draw.normal(size=(50, 32)))[0].tolist()
    theirs = BM25().fit(texts).search(queries)[0].tolist()
    assert np.mean([len({*a} & {*b}) for a, b in zip(ours, theirs, strict=True)]) > 9.3


@pytest.mark.parametrize("bm25", [False, True])
def test_the_quantized_scan_finds_what_the_exact_one_does(bm25, monkeypatch, tmp_path):
    monkeypatch.setattr(hybrid, "EXACT_BELOW", 1000)
    monkeypatch.setattr(hybrid, "_SHORTLIST", 300)
    monkeypatch.setattr(dense, "CODED_FROM", 4000)
    rows, asked = clustered(20_100, 40, 1), clustered(70, 40, 2)
    rows[::97] = 0
    records = [{"text": f"w{n % 300} v{n % 7}", "odd": n % 2} for n in range(len(rows))]
    index = VectorSearch(None, bm25, fields="odd").fit(records[:16_000], vectors=rows[:16_000])
    index.add(records[16_000:20_000], vectors=rows[16_000:20_000])
    index.save(tmp_path / "index")
    index = load_index(tmp_path / "index").add(records[20_000:], vectors=rows[20_000:])
    index.remove(range(0, len(rows), 5))
    kept, queries = index.ids_, [f"w{n}" for n in range(len(asked))]
    fresh = VectorSearch(None, bm25, fields="odd").fit(
        [records[n] for n in kept], vectors=rows[kept]
    )
    for where in (None, {"odd": 1}):
        options = {"vectors": asked, "where": where}
        exact, scores = index.search(queries, exact=True, **options)
        expected = fresh.search(queries, exact=True, **options)[1].values
        np.testing.assert_allclose(scores.values, expected, atol=1e-5)
        quick = index.search(queries, **options)[0]
        assert np.mean([len({*a} & {*b}) for a, b in zip(quick, exact, strict=True)]) >= 9.8
        alone = index.set_params(threads=3).search(queries[:5], vectors=asked[:5], where=where)
        assert alone[0].tolist() == quick.tolist()[:5]
        assert not where or all(kept[at] % 2 for at in quick.values)


@pytest.mark.parametrize("bm25", [False, True])
def test_an_empty_index_and_no_queries(bm25):
    index = VectorSearch(Sums(), bm25).fit([])
    assert index.search(["car", ""])[0].tolist() == [[], []]
    assert index.add(["car"]).search([])[0].tolist() == []
    assert index.remove([0]).find("car") == []


def test_rows_that_do_not_fit_are_refused():
    index = VectorSearch().fit(["a", "b"], vectors=np.eye(2))
    for call, message in [
        (lambda: VectorSearch().fit(["a"]), "name an encoder"),
        (lambda: index.add(["c"]), "has no encoder"),
        (lambda: index.add(["c"], vectors=np.eye(2)), "2 vectors for 1 documents"),
        (lambda: index.add(["c", "d"], vectors=[[1, 0]]), "1 vectors for 2 documents"),
        (lambda: index.add(["c"], vectors=[[1, 0, 0]]), "of 2 numbers, not 3"),
        (lambda: index.search(["c"], vectors=np.eye(2)), "2 vectors for 1 queries"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert index.ids_ == [0, 1]


def test_the_commands_remember_the_encoder_and_the_fields(tmp_path, monkeypatch, capsys):
    def run(line):
        assert not command(f"index {line}".split())
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    VECTORS.save("words.firth")
    (tmp_path / "first.csv").write_text("key,body\na,pear\nb,owl\nc,owl pear\n")
    (tmp_path / "more.csv").write_text("key,body\nd,auto\n")
    run("build first.csv --field body --id-field key --vectors words.firth -o x.index")
    (tmp_path / "words.firth").unlink()
    run("add x.index more.csv")
    run("remove x.index a")
    run("compact x.index")
    assert json.loads(run("search x.index car --exact --json"))[0]["id"] == "d"
    np.save("rows.npy", np.eye(3))
    np.save("query.npy", [[0, 0, 1]])
    run("build first.csv --field body --vectors rows.npy --no-bm25 -o x.index")
    assert json.loads(run("search x.index any --vectors query.npy --json"))[0]["id"] == 2


@pytest.mark.parametrize("words", [None, "default"])
def test_the_command_finds_the_terms_that_the_library_does(words, tmp_path):
    (path := tmp_path / "a.txt").write_text("Die Kinder spielen mit dem Fußball und der Katze.")
    option = ["--words", words] if words else []
    assert not command(["index", "build", str(path), "-o", str(tmp_path / "index"), *option])
    expected = BM25(words=words).fit(path).analyzer_
    assert BM25.load(tmp_path / "index").analyzer_.settings() == expected.settings()


def test_a_chance_likeness_does_not_outrank_the_meaning():
    index = VectorSearch(bm25=BM25(language="de")).fit(["Strophe", "Unglück"], vectors=np.eye(2))
    assert index.find("Katastrophenfall", vector=[0, 1])[0].id == 1
