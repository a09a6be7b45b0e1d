import socket
import subprocess
import sys
import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_model
from gensim.test.utils import datapath
from scipy.spatial import KDTree

import firth
from firth.explore import background
from firth.explore.hosts import AllowedHosts
from firth.explore.labels import grouped, read_labels
from firth.explore.model_maps import ModelMaps
from firth.explore.names import named
from texts import HOSTILE_WORDS


def pairs(records):
    return [(record["word"], record["score"]) for record in records]


def topic(word):
    return "t0" if word in HOSTILE_WORDS else word[:2]


def test_neighbours_are_those_of_the_full_vectors(explorer, fetch, vectors, other):
    answer = fetch(explorer, "/api/neighbours", word="t3w4", k=5).json
    assert pairs(answer["neighbours"]) == vectors.most_similar("t3w4", 5)
    assert answer["count"] == vectors.counts[vectors.id("t3w4")]
    body = {"vector": other["t3w4"].tolist(), "model": "new", "metric": "distance"}
    found = fetch(explorer, "/api/neighbours", body).json["neighbours"]
    assert pairs(found) == other.most_similar(other["t3w4"], metric="distance")
    on_map = fetch(explorer, "/api/neighbours", word="t3w4", size=20, k=99).json["neighbours"]
    mapped = fetch(explorer, "/api/map", size=20).json["words"]
    assert {record["word"] for record in on_map} == set(mapped) - {"t3w4"}


def test_a_batch_has_a_row_for_every_word(explorer, fetch, vectors):
    rows = fetch(explorer, "/api/batch", {"words": ["t1w1", "absent", "t1w1"]}).json["neighbours"]
    assert rows[1] is None
    assert pairs(rows[0]) == pairs(rows[2]) == vectors.most_similar("t1w1")
    assert fetch(explorer, "/api/vector", word="t1w1").json["vector"] == vectors["t1w1"].tolist()


def test_an_unknown_word_gets_suggestions(explorer, fetch):
    response = fetch(explorer, "/api/neighbours", word="t3w14x")
    assert response.status == 404
    assert response.json["suggestions"][0] == "t3w14"
    assert "'t3w14x' is not in the vocabulary" in response.json["error"]


def test_completion_puts_the_word_before_longer_ones(fetch):
    words = ["concat", "Cats", "dog", "cat", "caf\udce9"]
    with firth.Explorer(firth.Vectors(words, np.eye(5))).start(0) as served:
        assert fetch(served, "/api/complete", text="cat").json["words"] == ["cat", "Cats", "concat"]
        assert fetch(served, "/api/neighbours", {"word": words[-1]}).json["id"] == 4


def test_an_analogy_is_drawn_to_scale(explorer, fetch, vectors):
    a, b, c = asked = ["t1w1", "t2w1", "t3w1"]
    answer = fetch(explorer, "/api/analogy", a=a, b=b, c=c).json
    assert pairs(answer["answers"]) == vectors.analogy(*asked)
    points = np.column_stack([answer["x"], answer["y"]])
    for i, j in [(0, 1), (0, 2), (1, 2)]:
        distance = np.sqrt(2 - 2 * vectors.similarity(asked[i], asked[j]))
        assert np.linalg.norm(points[i] - points[j]) == pytest.approx(distance, abs=1e-4)


def test_axes_run_from_left_to_right(explorer, fetch):
    ends = {"left": ["t1w1", "t1w2"], "right": "t2w1", "bottom": "t3w1", "top": "t4w1"}
    words = ["t1w5", "t2w5", "t3w5", "t4w5"]
    answer = fetch(explorer, "/api/axes", **ends, words=[*words, "absent"]).json
    assert (answer["words"], answer["unknown"]) == (words, ["absent"])
    assert [pick(answer[axis]) for axis in "xy" for pick in (np.argmin, np.argmax)] == [0, 1, 2, 3]
    assert fetch(explorer, "/api/axes", left=["t1w1", "absent"], right="t2w1").status == 404


def test_the_map_is_pca_of_unit_vectors(explorer, fetch, vectors):
    answer = fetch(explorer, "/api/map").json
    rows = vectors.matrix / vectors.norms[:, None]
    left, spreads, _ = np.linalg.svd(rows - rows.mean(0), full_matrices=False)
    assert np.abs(answer["x"]) == pytest.approx(np.abs(left[:, 0] * spreads[0]), abs=1e-3)
    assert answer["shares"] == pytest.approx(spreads[:3] ** 2 / (spreads**2).sum(), abs=1e-4)


def test_groups(explorer, fetch, vectors):
    members = fetch(explorer, "/api/groups", size=150).json["members"]
    words = fetch(explorer, "/api/map", size=150).json["words"]
    assert len(set(zip(members, map(topic, words), strict=True))) == len(set(members)) == 8
    labelled = fetch(explorer, "/api/groups", by="label", size=4).json
    assert labelled["names"] == ["two", HOSTILE_WORDS[0]]
    assert sorted(labelled["members"]) == [-1, 0, 0, 1]
    names, places = grouped(["a", "b", "a", "c", None], 2)
    assert (names, places.tolist()) == (["a", "2 other labels"], [0, 1, 0, 1, -1])


def test_tsne_keeps_topics_together(explorer, fetch, vectors):
    shares = []
    while (report := fetch(explorer, "/api/tsne").json)["state"] != "done":
        shares.append(report["progress"])
        time.sleep(0.05)
    assert shares == sorted(shares)
    points = np.column_stack([report["x"], report["y"]])
    topics = np.array(list(map(topic, vectors.words)))
    assert (topics[KDTree(points).query(points, 6)[1]] == topics[:, None]).all()


def test_a_run_gives_way_only_once_nobody_asks_after_it(vectors):
    runs = background.TsneRuns()
    first = runs.get("first", lambda: vectors.matrix)
    assert runs.get("second", lambda: vectors.matrix) is None
    first.last_asked -= 60
    second = runs.get("second", lambda: vectors.matrix)
    assert first.is_over
    runs.stop()
    assert second.is_over


def test_the_planted_word_moved_most(explorer, fetch):
    first, second = fetch(explorer, "/api/moved", k=2).json["words"]
    assert first["word"] == "t1w7"
    assert first["distance"] > 5 * second["distance"]
    assert [topic(first[side][0]["word"]) for side in ("here", "there")] == ["t1", "t5"]


def test_tokenizers(explorer, fetch, tokenizers):
    for name, tokenizer in tokenizers.items():
        answer = fetch(explorer, "/api/tokenize", tokenizer=name, text="the slowest é").json
        assert answer["ids"] == tokenizer.encode("the slowest é")
        assert " slowest" in [stretch["word"] for stretch in answer["stretches"]]
    merged = fetch(explorer, "/api/explain", tokenizer="bpe", word=" lowest").json
    assert merged["merges"][-1]["pieces"] == merged["pieces"] != merged["merges"][0]["pieces"]
    ranked = fetch(explorer, "/api/explain", tokenizer="unigram", word="lowest", k=2).json
    assert [way["pieces"] == ranked["pieces"] for way in ranked["alternatives"]] == [True, False]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/api/neighbours?word=t1w1&k=1001", None, 400, "from 1 to 1,000"),
        ("/api/neighbours?word=t1w1&k=ten", None, 400, "whole number"),
        ("/api/neighbours?word=t1w1&model=/etc/passwd", None, 400, "one of old, new"),
        ("/api/neighbours", None, 400, "word is missing"),
        ("/api/neighbours", {"word": 7}, 400, "must be text"),
        ("/api/neighbours", {"word": "x" * 1001}, 400, "at most 1,000 characters"),
        ("/api/neighbours", {"vector": ["one"]}, 400, "list of numbers"),
        ("/api/neighbours", {"vector": [1, 2]}, 400, "24 numbers"),
        ("/api/neighbours", "[" * 100_000, 400, "JSON object"),
        ("/api/neighbours", " " * (2**20 + 1), 413, "at most 1,048,576 bytes"),
        ("/api/batch", {"words": ["a"] * 1001}, 400, "at most 1,000 words"),
        ("/api/map?size=100001", None, 400, "from 1 to 100,000"),
        ("/api/tokenize", {"text": "x" * 20_001}, 400, "at most 20,000"),
        ("/../app.py", None, 404, "no such page"),
        ("/%2e%2e/app.py", None, 404, "no such page"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests(explorer, fetch, path, body, status, message):
    response = fetch(explorer, path, body)
    assert response.status == status
    assert message in response.json["error"]


def test_other_hosts_and_websites_are_refused(explorer, fetch):
    assert explorer.url.startswith("http://127.0.0.1:")
    for host in ["evil.example", "localhost.evil.example", "evil.example@localhost", "192.0.2.1"]:
        for path in ["/", "/api/overview"]:
            assert fetch(explorer, path, headers={"Host": host}).status == 403
    for host in ["localhost:9000", "LOCALHOST", "[::1]:80"]:
        assert fetch(explorer, "/", headers={"Host": host}).status == 200
    assert fetch(explorer, "/api/map", headers={"Sec-Fetch-Site": "cross-site"}).status == 403


def test_off_loopback_addresses_are_allowed_but_not_foreign_names():
    hosts = AllowedHosts("0.0.0.0", ["https://Hub.example/user"])
    assert all(map(hosts.allows, ["192.0.2.1:8357", "hub.example", socket.gethostname()]))
    assert not hosts.allows("evil.example")


def test_a_prefix_may_be_kept_or_stripped(vectors, fetch):
    with firth.Explorer(vectors).start(0, prefix="user/me/proxy/{port}/") as served:
        prefix = f"/user/me/proxy/{urlsplit(served.url).port}/"
        assert f'src="{prefix}' in served._repr_html_()
        stripped = SimpleNamespace(url=served.url.replace(prefix, "/"))
        assert fetch(stripped, "/api/about").json == fetch(served, "/api/about").json
        assert fetch(served, "/api/about").status == 200
        assert fetch(served, "").headers["location"] == f"./{served.url.split('/')[-2]}/"


@pytest.mark.parametrize("matrix", [[[1.0]], [[1, 0], [0, 1]], [[0, 0], [0, 0], [0, 0]]])
def test_the_smallest_models(matrix, fetch):
    tiny = firth.Vectors("abc"[: len(matrix)].replace("", " ").split(), matrix)
    with firth.Explorer([tiny, tiny]).start(0) as served:
        for path in ["map", "groups", "about", "neighbours?word=a", "analogy?a=a&b=a&c=a"]:
            response = fetch(served, f"/api/{path}")
            assert response.status == 200
            assert "NaN" not in response.text
        assert "at least 10 words" in fetch(served, "/api/tsne").json["error"]


def test_names_show_no_more_of_a_path_than_is_needed():
    paths = ["/home/me/a/m.firth", "/home/me/b/m.firth", "x.bin", "x.bin", "https://u:p@h/y?key=1"]
    assert list(named(paths, "model", str)) == ["a/m.firth", "b/m.firth", "x.bin 1", "x.bin 2", "y"]


@pytest.mark.parametrize(
    "text",
    [
        "cat\tpet\nnew york\tbig city\n",
        "\ufeffMy words\r\nLabel;Word\r\n\r\npet;cat\r\nbig city;new york\r\n",
        'word,count,category\ncat,3,pet\n"new york",1,big city\n',
        'word,label\ncat,pet\n"new\nyork","big\r\ncity"\n',
        '# Pets and places\nnew york\t"big\ncity"\ncat\tpet\n',
    ],
)
def test_label_files(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels.csv") == {"cat": "pet", "new york": "big city"}


def test_hashtags_and_stray_quotes_are_words(tmp_path):
    labels = {"#love": "tag", '"': "mark", "cat": "pet", "inch": '1"'}
    (tmp_path / "labels").write_text("".join(f"{word}\t{name}\n" for word, name in labels.items()))
    assert read_labels(tmp_path / "labels") == labels


def test_labels_that_differ_in_case_are_one(tmp_path):
    (tmp_path / "labels.csv").write_text("cat,Pet\ndog,pet\n")
    assert read_labels(tmp_path / "labels.csv") == {"cat": "Pet", "dog": "Pet"}


@pytest.mark.parametrize(
    "text",
    [
        "word;pos;label\ncat;noun;pet\ndog;noun;pet\n",
        "Word;Kind of animal\ncat;pet\ndog;pet\n",
        "word,label\ncat,pet\nox,\nelk,\nyak,\nemu,\ndog,pet\n",
        "cat\tpet\nsea lion\nelk\nyak\ndog\tpet\n",
    ],
)
def test_the_label_column_is_found_and_may_be_mostly_blank(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    assert read_labels(tmp_path / "labels.csv") == {"cat": "pet", "dog": "pet"}


def test_a_header_of_unknown_names_is_no_label(tmp_path):
    rows = "nurse;health\ndoctor;health\nteacher;school\n"
    (tmp_path / "labels.csv").write_text(f"Occupation;Sector\n{rows}")
    with pytest.raises(firth.InputError, match="first row may be a header"):
        read_labels(tmp_path / "labels.csv")
    (tmp_path / "labels.csv").write_text("word,label\ncat,\n")
    with pytest.raises(firth.InputError, match="has a label beside it"):
        read_labels(tmp_path / "labels.csv")


def test_function_words_and_numbers_are_named_last():
    words = ["der", "1984", "und", "die", "Haus", "ist", "nicht", "x", "mit", "Garten", "ein"]
    maps = ModelMaps("m", firth.Vectors(words, np.eye(len(words))), {})
    assert [words[i] for i in maps.order(len(words))[:2]] == ["Haus", "Garten"]


def test_case_is_ignored_beside_a_model_in_lower_case(vectors, fetch):
    """The cased model has the same words with a capital, and other senses of two without."""
    words = [*map(str.capitalize, vectors.words), "t1w7", "t2w7"]
    matrix = np.vstack([vectors.matrix, vectors["t5w7"], vectors["t5w8"]])
    counts = [*vectors.counts, 1, vectors.counts[vectors.id("t2w7")]]
    cased = firth.Vectors(words, matrix, counts=counts)
    with firth.Explorer({"cased": cased, "lower": vectors}).start(0) as served:
        moved = fetch(served, "/api/moved").json
        assert moved["compared"] == len(vectors) - 2
        assert moved["words"][0]["distance"] < 1e-3
        for typed in ["t1w7", "T1w7"]:
            answer = fetch(served, "/api/compare", word=typed).json
            assert [side["word"] for side in answer["sides"]] == ["T1w7", "t1w7"]
            assert len(answer["shared"]) == 10


def test_about_says_only_what_a_file_holds(fetch, tmp_path):
    bare = firth.Vectors(list("abcde"), np.eye(5))
    bare.save(tmp_path / "converted.bin", "fasttext")
    bare.save(tmp_path / "bare.txt")
    models = {
        "real": datapath("lee_fasttext_new.bin"),
        "converted": tmp_path / "converted.bin",
        "gensim": firth.Vectors.from_gensim(
            KeyedVectors.load_word2vec_format(tmp_path / "bare.txt")
        ),
    }
    with firth.Explorer(models).start(0) as served:
        real, *others = (fetch(served, "/api/about", model=name).json for name in models)
    peer = load_facebook_model(models["real"])
    assert real["method"] == ("skipgram" if peer.sg else "cbow")
    settings = [real["settings"][name] for name in ("window", "epochs", "min_count", "max_n")]
    assert settings == [peer.window, peer.epochs, peer.min_count, peer.wv.max_n]
    assert real["zipf"]
    for about in others:
        assert (about["method"], about["settings"], about["zipf"]) == (None, None, None)


def test_a_busy_port_is_reported_before_any_model_loads(firth_command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = firth_command("explore", "absent.firth", "--port", port)
    assert result.status == 2
    assert f"port {port} is in use: choose another" in result.err


def test_the_command_serves_without_numba(vectors, tmp_path, fetch):
    vectors.save(tmp_path / "m.firth")
    program = "import sys; sys.modules['numba'] = None; from firth.cli import main; main()"
    arguments = [sys.executable, "-c", program, "explore", tmp_path / "m.firth", "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            served = SimpleNamespace(url=process.stdout.readline().strip())
            assert fetch(served, "/api/about").json["name"] == "m.firth"
            assert fetch(served, "/api/map").json["words"] == vectors.words
            assert fetch(served, "/api/neighbours", word="t1w1").json["neighbours"]
        finally:
            process.terminate()
