import json

import numpy as np
import pytest

from firth import BM25, InputError, Vectors, read_judgements, score_run
from texts import topical_texts

DOCUMENTS = "id,text,lang\nd1,The red fox,en\nd2,Foxes \x1b[0m and owls,de\nd3,A blue owl,en\n"


@pytest.fixture
def folder(tmp_path, monkeypatch, firth_command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "documents.csv").write_text(DOCUMENTS)
    (tmp_path / "queries.txt").write_text("red fox\n\nzebra\nowl\n")
    (tmp_path / "topical.txt").write_text("\n".join(topical_texts(400)[:200]))
    assert firth_command("index", "build", "documents.csv", "-o", "i", "--keep", "lang").status == 0
    return tmp_path


def test_search_shows_ids_scores_and_snippets(folder, firth_command):
    table = firth_command("index", "search", "i", "foxes").out.splitlines()
    assert table[0].split() == ["id", "score", "lang", "text"]
    assert table[2].startswith("d1") and table[2].endswith("The red fox")
    assert "\x1b" not in table[3]
    hits = firth_command("index", "search", "i", "fox", "-k", 1, "--where", "lang=de", "--json")
    assert [hit["id"] for hit in json.loads(hits.out)] == ["d2"]
    nothing = firth_command("index", "search", "i", "zebra")
    assert (nothing.status, nothing.out, nothing.err) == (0, "", "No document matches.\n")
    mistyped = firth_command("index", "search", "i", "fox", "--where", "lang=eng")
    assert mistyped.err == "No document has 'eng' as its lang, whose values are 'en', 'de'.\n"
    many = json.loads(
        firth_command("index", "search", "i", "--queries", "queries.txt", "--json").out
    )
    assert {name: len(hits) for name, hits in many.items()} == {"1": 2, "3": 0, "4": 2}


def test_add_and_remove(folder, firth_command):
    (folder / "more.jsonl").write_text('{"id": "d1", "text": "cat"}\n{"id": "d4", "text": "cats"}')
    assert "already has the id 'd1'" in firth_command("index", "add", "i", "more.jsonl").err
    firth_command("index", "add", "i", "more.jsonl", "--replace")
    firth_command("index", "remove", "i", "d2")
    assert BM25.load(folder / "i").ids_ == ["d3", "d1", "d4"]


def test_scores_a_run(folder, firth_command):
    (folder / "qrels").write_text("1 0 d2 1\n1 0 d3 1\n3 0 d1 1\n")
    options = ["--queries", "queries.txt", "--judgements", "qrels", "--run", "run", "--json"]
    scores = json.loads(firth_command("index", "search", "i", *options).out)
    ndcg = 1 / np.log2(3) / (1 + 1 / np.log2(3))
    expected = {"ndcg@10": ndcg / 2, "map": 0.125, "recall@10": 0.25, "recall": 0.25, "mrr": 0.25}
    assert scores == pytest.approx({"queries": 2} | expected)
    assert (folder / "run").read_text().startswith("1 Q0 d1 1 ")
    (folder / "qrels").write_text("1 0 7 1\n")
    assert "--id-field" in firth_command("index", "search", "i", *options).err


@pytest.mark.parametrize(
    "content",
    [
        "q1 0 d1 2\nq1 0 d2 0\n",
        "query-id\tcorpus-id\tscore\nq1\td1\t2\nq1\td2\t0\n",
        "\ufeffMy judgements\r\n\r\nGrade;Document;Query\r\n2,0;d1;q1\r\n0;d2;q1\r\n",
    ],
)
def test_layouts_of_judgements(tmp_path, content):
    (tmp_path / "qrels").write_bytes(content.encode())
    assert read_judgements(tmp_path / "qrels") == {"q1": {"d1": 2, "d2": 0}}


def test_bad_judgements(tmp_path):
    (tmp_path / "qrels").write_text("q1 0 d1 2\nq1 0 d2 high\n")
    with pytest.raises(InputError, match="line 2"):
        read_judgements(tmp_path / "qrels")
    with pytest.raises(InputError, match="no query has judgements"):
        score_run({"1": {"d1": 1.0}}, {"q1": {"d1": 1}})


def test_topics(folder, firth_command):
    options = ["-n", 4, "--epochs", 5, "-o", "topics", "--mixes", "mixes", "--json"]
    topics = json.loads(firth_command("topics", "topical.txt", *options).out)
    assert [len({word[:2] for word in topic["words"]}) for topic in topics] == [1] * 4
    mixes = [json.loads(line) for line in (folder / "mixes").read_text().splitlines()]
    assert [mix["id"] for mix in mixes] == list(range(200))
    assert next(iter(topics[np.argmax(mixes[0]["topics"])]["words"])).startswith("t0")
    assert Vectors.load(folder / "topics").matrix.shape == (80, 4)
    options = ["-n", 4, "--vectors", "topics", "--typical", 2, "--coherence", "c_v", "--json"]
    clusters = json.loads(firth_command("topics", "topical.txt", *options, "--plot", "t.svg").out)
    for cluster in clusters:
        assert {d["text"][:2] for d in cluster["typical"]} == {w[:2] for w in cluster["words"]}
    assert (folder / "t.svg").read_text().startswith("<?xml")


def test_topics_as_a_table(folder, firth_command):
    (folder / "t.csv").write_text("text,team\n" + "red fox,a\nblue owl,b\n" * 9 + ",c\n")
    firth_command("topics", "t.csv", "-n", 2, "--mixes", "out.csv")
    header, *rows = (row.split(",") for row in (folder / "out.csv").read_text().splitlines())
    assert header == ["id", "text", "team", "topic", "topic_0", "topic_1"]
    assert [row[3] for row in rows[:-1]] == [str(np.argmax(np.float64(r[4:]))) for r in rows[:-1]]
    assert rows[-1] == ["18", "", "c", "", "0.5", "0.5"]


@pytest.mark.parametrize("method", ["glove", "svd", "lsa"])
def test_train_and_reduce(folder, firth_command, method):
    options = ["--method", method, "--dim", 8, "--memory", "1MB"]
    assert firth_command("train", "topical.txt", "-o", "model", *options).status == 0
    result = firth_command("reduce", "model", "-o", "small", "--dim", 3, "--save-map", "map")
    assert "3 of 8 dimensions" in result.err
    firth_command("reduce", "model", "-o", "again", "--use-map", "map")
    assert (folder / "small").read_bytes() == (folder / "again").read_bytes()
    labels = [f"t{topic}w{word},{topic}" for topic in range(2) for word in range(20)]
    (folder / "labels.csv").write_text("\n".join(labels))
    fitting = ["--dim", 1, "--labels", "labels.csv", "--save-map", "map"]
    firth_command("reduce", "model", "-o", "line", *fitting)
    reused = firth_command("reduce", "model", "-o", "again", "--use-map", "map")
    assert reused.err.endswith("1 of 8 dimensions.\n")
    line = Vectors.load(folder / "line")
    assert line["t0w1"] * line["t1w1"] < 0


def test_files_as_documents_and_a_file_of_stop_words(folder, firth_command):
    (folder / "notes").mkdir()
    (folder / "notes" / "a.txt").write_text("Der Fuchs\nund die Eule")
    (folder / "notes" / "b.txt").write_text("Der Hund")
    (folder / "stop").write_bytes("\ufeffDer\r\ndie, und\r\n".encode())
    options = ["--document", "file", "--id-field", "file", "--words", "stem:german"]
    firth_command("index", "build", "notes", "-o", "n", "--stop-words", "stop", *options)
    hits = BM25.load(folder / "n").find("der Eulen")
    assert [(hit.id[-5:], hit.snippet) for hit in hits] == [("a.txt", "Der Fuchs und die Eule")]
