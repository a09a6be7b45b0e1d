"""Archives, nested records, the folders of data lakes, and markup."""

import gzip
import json
import shutil
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from firth import Corpus, FirthWarning, InputError
from firth.io.word_lists import read_words


@pytest.fixture
def read(tmp_path):
    def texts(name, content, **settings):
        (tmp_path / name).write_bytes(content.encode(settings.get("encoding", "utf-8")))
        return list(Corpus(tmp_path / name, **settings))

    return texts


@pytest.fixture
def packed(tmp_path):
    def pack(format, files):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content)
        return shutil.make_archive(tmp_path / "a", format, tmp_path / "in")

    return pack


FILES = {"d/a.csv": b"text\none\n", "d/b.gz": gzip.compress(b"two\n"), "__MACOSX/._a": bytes(9)}


@pytest.mark.parametrize("format", ["zip", "tar", "gztar"])
def test_an_archive_is_read_as_its_folder(packed, format):
    documents = list(Corpus(path := packed(format, FILES)).documents())
    assert [(found.text, found.file) for found in documents] == [
        ("one", f"{path}/d/a.csv"),
        ("two\n", f"{path}/d/b.gz"),
    ]
    with pytest.raises(InputError, match="holds several files"):
        read_words(path)


@pytest.mark.parametrize("format", ["zip", "xztar"])
def test_a_table_may_be_alone_in_an_archive(packed, format):
    assert read_words(packed(format, {"a.json": b'["a", "b"]'})) == ["a", "b"]


@pytest.mark.parametrize(("format", "size"), [("zip", 80), ("tar", 1024 * 2 + 512), ("gztar", -9)])
def test_an_archive_that_was_cut_off_is_refused(packed, tmp_path, format, size):
    path = tmp_path / packed(format, {"a": b"a", "b": b"b" * 600})
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match="cannot read"):
        list(Corpus(path))


def test_chained_urls(packed):
    path = packed("zip", FILES)
    assert list(Corpus(f"zip://d/a.csv::{path}")) == ["one"]
    for url in (f"zip://d/*::{path}", f"zip://::file://{path}", f"simplecache::file://{path}"):
        assert list(Corpus(url)) == ["one", "two\n"]


CHATS = [
    {"messages": [{"role": "user", "content": "Hi"}, {"role": "bot", "content": "Ho"}]},
    {"messages": [{"role": "bot", "content": None}, {"role": "tool", "content": "7"}]},
    {"messages": []},
    {"messages": None},
]


def test_chats_and_lists_of_strings(read, tmp_path):
    expected = ["Hi\nHo", "7", "", ""]
    pq.write_table(pa.Table.from_pylist(CHATS), tmp_path / "a.parquet")
    assert list(Corpus(tmp_path / "a.parquet", field="messages.content")) == expected
    assert list(Corpus.from_texts(CHATS, field="Messages.Content")) == expected
    lines = "\n".join(map(json.dumps, CHATS))
    assert read("a.jsonl", lines, field="messages.content") == expected
    assert read("a.jsonl", lines, field="messages.content", where={"messages.role": "tool"}) == [
        "7"
    ]
    parts = [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {"url": "u"}}]
    lines += "\n" + json.dumps({"messages": [{"content": parts}]})
    assert read("a.jsonl", lines, field="messages.content") == [*expected, "See"]
    assert read("a.jsonl", '{"text": ["a", "b"]}') == ["a\nb"]
    with pytest.raises(InputError, match=r"row 1: .*'messages\.role', 'messages\.content'"):
        list(Corpus(tmp_path / "a.parquet", field="messages"))


@pytest.mark.parametrize("indent", [None, 2])
def test_records_under_a_key(read, indent):
    data = [{"text": "a", "n": 1, "p": [{"q": "c"}]}, {"text": "b", "n": 2, "p": [{"q": "d"}] * 2}]
    content = json.dumps({"version": 1, "data": data}, indent=indent)
    assert read("a.json", content, field="data.text") == ["a", "b"]
    assert read("a.json", content, field="data.text", where={"n": 2}) == ["b"]
    assert read("a.json", content, field="data.p.q") == ["c", "d", "d"]


@pytest.mark.parametrize("indent", [None, 2])
def test_json_of_strings_or_of_columns(read, indent):
    def texts(value, **settings):
        return read("a.json", json.dumps(value, indent=indent), **settings)

    assert texts(["a", "b"]) == read("a.jsonl", '"a"\n"b"\n') == ["a", "b"]
    assert texts({"n": [1, 2], "text": ["a", "b"]}, where={"n": 2}) == ["b"]
    assert texts({"n": {"0": 1, "5": 2}, "text": {"0": "a", "5": "b"}}, where={"n": 2}) == ["b"]
    assert texts({"title": "T", "text": ["a", "b"]}) == ["a\nb"]


def test_where_finds_a_number_however_it_is_written(read):
    cells = ["5", "5.0", "５", "5e0", "005", "1,200", "3.10", "3.1", str(2**60), str(2**60 + 1)]
    table = "n;text\n" + "".join(f"{cell};{cell}\n" for cell in cells)
    for wanted, rows in [(5, 4), ("5", 4), ([5, "005", 1200], 6)]:
        assert read("a.csv", table, where={"n": wanted}) == cells[:rows]
    for wanted, found in [(3.1, cells[6:8]), ("3.1", ["3.1"]), (2**60, [str(2**60)])]:
        assert read("a.csv", table, where={"n": wanted}) == found
    with pytest.raises(InputError, match="thousands, or a decimal"):
        read("a.csv", "n;text\n1.200;a\n", where={"n": 1200})


def test_parquets_types(tmp_path):
    columns = {
        "text": pa.array([b"a", "é".encode()]),
        "price": [Decimal("5.00"), Decimal("0.10")],
        "score": pa.array([0.1, 0.2], pa.float32()),
        "at": pa.array([1_600_000_000_000_000_001, None], pa.timestamp("ns")),
        "meta": pa.array([{"lang": "en"}, {"x": "y"}], pa.map_(pa.string(), pa.string())),
        "kind": pa.array(["p", "q"]).dictionary_encode(),
    }
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    for where in (
        {"price": 5},
        {"score": 0.1},
        {"at.year": 2020},
        {"meta.lang": "en"},
        {"kind": "p"},
    ):
        assert list(Corpus(path, where=where)) == ["a"]
    assert list(Corpus(path, where={"price": 0.1})) == ["é"]
    assert list(Corpus(path, field=["meta.lang", "kind"])) == ["en\np", "\nq"]
    fields = next(Corpus(path).documents()).fields
    assert (fields["score"], fields["at"].year, fields["meta"]) == (0.1, 2020, {"lang": "en"})
    pq.write_table(pa.table({"text": [b"a", b"\xff"]}), path, row_group_size=1)
    assert list(Corpus(path, errors="replace")) == ["a", "\ufffd"]
    with pytest.raises(InputError, match="row 2: byte 0xFF"):
        list(Corpus(path))


def test_a_large_row_group_comes_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("firth.corpus.parquet._MAX_TASK_ROWS", 5)
    monkeypatch.setattr("firth.corpus.parquet._MAX_BATCH_ROWS", 3)
    pq.write_table(pa.table({"text": list("abcdefghij")}), tmp_path / "a", row_group_size=7)
    assert [(d.line, d.text) for d in Corpus(tmp_path).documents()] == [*enumerate("abcdefghij", 1)]


def test_a_folder_as_spark_writes_it(tmp_path):
    table = pa.table({"text": ["a", "b", "c"], "lang": ["en", "f r", None], "year": [1, 2, 2]})
    for folder in (tmp_path, tmp_path / "_temporary"):
        pq.write_to_dataset(table, folder, partition_cols=["lang", "year"])
    for name in ("_SUCCESS", "_metadata", "_committed_123"):
        (tmp_path / name).write_text('{"a": 1}')
    for source in (tmp_path, tmp_path / "**" / "*.parquet"):
        found = sorted((d.fields for d in Corpus(source).documents()), key=lambda f: f["text"])
        assert found == table.to_pylist()
    assert list(Corpus(tmp_path, where={"lang": "f r", "year": 2})) == ["b"]
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta Lake"):
        Corpus(tmp_path)


PAGE = """<!DOCTYPE html><html><head><title>R&amp;D</title><style>p {}</style></head><body>
<script>var a</script><!-- no --><p class="x">r<b>e</b>d
  fox<br>é<table><tr><td>a<td>b</table><pre>c\nd</pre>"""
SUBRIP = "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>red</i>\r\nfox\r\n\r\n"
SUBRIP += "2\r\n0:00:03,0 --> 0:00:04,0\r\n42\r\n"
WEBVTT = "WEBVTT\n\nNOTE no\n\nid\n00:01.000 --> 00:02.000 align:start\n<v Al>red fox\n\n"
WEBVTT += "00:03.000 --> 00:04.000\n42"
SUBSTATION = "[Script Info]\n\n[Events]\nDialogue: 0,0,0,A,,0,0,0,,{\\i1}red\\Nfox, 42\n"


def conllu(*words):
    return "".join("\t".join([*word[:2], *"____0__", *word[2:], "_"][:10]) + "\n" for word in words)


TREEBANK = "# text = red fox\n" + conllu(("1", "red"), ("2", "fox")) + "\n"
TREEBANK += conllu(
    ("1-2", "del"), ("1", "de"), ("2", "el"), ("3", "sur", "SpaceAfter=No"), ("4", ".")
)


@pytest.mark.parametrize(
    ("suffix", "content", "expected"),
    [
        (".html", PAGE, ["R&D", "red fox", "é", "a b", "c", "d"]),
        (".srt", SUBRIP, ["red fox", "42"]),
        (".vtt", WEBVTT, ["red fox", "42"]),
        (".ass", SUBSTATION, ["red fox, 42"]),
        (".sbv", "0:00:01.000,0:00:02.000\nred\nfox\n\n", ["red fox"]),
        (".sub", "{1}{25}{y:i}red|fox\n{26}{50}42\n", ["red fox", "42"]),
        (".conllu", TREEBANK, ["red fox", "del sur."]),
    ],
    ids=["html", "srt", "vtt", "ass", "sbv", "sub", "conllu"],
)
def test_markup_gives_its_text(read, suffix, content, expected):
    lines = [f"{text}\n" for text in expected]
    assert read(f"a{suffix}", content) == read("a", content, encoding="utf-16") == lines
    assert read("a", content, document="file") == ["".join(lines)]
    assert read("a", content, document="paragraph") == [f"{line}\n" for line in lines]
    assert "".join(read("a", content, format="text")) == content


def test_wikiextractors_entities(read):
    text = "AT&amp;T &lt;/doc&gt; a&amp;nbsp;b &#233; ?a&copy=1 &no; &"
    expected = "AT&T </doc> a\xa0b é ?a&copy=1 &no; &"
    assert read("a", f'<doc id="1" url="u" title="T">\n{text}\n</doc>\n') == [f"{expected}\n"]
    assert read("a", json.dumps({"id": "1", "revid": "2", "url": "u", "text": text})) == [expected]


def test_other_xml_is_refused(read):
    with pytest.raises(InputError, match="wikiextractor"):
        read("a", '<mediawiki xmlns="x">\n')
    with pytest.raises(InputError, match="is XML; set format"):
        read("a", '<?xml version="1.0"?><a>b</a>')
    assert read("a", '<?xml version="1.0"?><a>b</a>', format="html") == ["b\n"]


def test_where_that_keeps_nothing_says_so(read):
    with pytest.warns(FirthWarning, match="where keeps no document: .* 'lang'"):
        assert read("a.csv", "lang,text\nen,a\n", where={"lang": "EN"}) == []
